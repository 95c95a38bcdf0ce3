// Sorts tables, and filters the page.
{
  const collator = new Intl.Collator("en", { numeric: true });

  const sortKey = (cell) => {
    const number = parseFloat(cell.dataset.value);
    return { number, text: cell.textContent, rank: !isNaN(number) ? 0 : cell.textContent ? 1 : 2 };
  };

  // Cells with a number come first and empty ones last, in either direction.
  const sortBy = (heading) => {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const keyed = Array.from(body.rows, (row) => ({ row, ...sortKey(row.cells[heading.cellIndex]) }));
    keyed.sort((a, b) => a.rank - b.rank || sign * (a.rank ? collator.compare(a.text, b.text) : a.number - b.number));
    body.append(...keyed.map(({ row }) => row));
  };

  for (const heading of document.querySelectorAll("table.sortable th")) {
    heading.addEventListener("click", () => sortBy(heading));
  }

  document.querySelectorAll("td:first-child, .bar span").forEach(breakable);

  const box = document.getElementById("filter");
  const items = Array.from(document.querySelectorAll("[data-filter]"), (element) => {
    const text = element.dataset.filter || Array.from(element.children, (child) => child.textContent).join(" ");
    return { element, text: text.toLowerCase() };
  });

  const applyFilter = () => {
    const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const { element, text } of items) element.hidden = !words.every((word) => text.includes(word));
    for (const section of document.querySelectorAll("section")) {
      section.hidden = !!section.querySelector("[data-filter]") && !section.querySelector("[data-filter]:not([hidden])");
    }
    const shown = items.filter(({ element }) => !element.hidden).length;
    document.getElementById("matches").value = words.length ? `${shown} of ${items.length} match` : "";
  };

  if (box && items.length) {
    box.parentNode.hidden = false;
    box.addEventListener("input", applyFilter);
  }
}
