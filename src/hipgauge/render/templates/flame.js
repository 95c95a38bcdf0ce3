// Draws a flame graph when it is first opened. A click on a box zooms to it, and one on a caller zooms out.
{
  const [ROW, LETTER] = [20, 8];
  const whole = (count) => count.toLocaleString("en");
  const signed = (count) => (count > 0 ? "+" : "") + whole(count);

  const drawFlames = (section) => {
    const { unit, boxes: stored } = dataOf(section);
    const [graph, readout] = [section.querySelector(".flames"), section.querySelector("output")];
    const boxes = [];
    for (const [parent, name, place, width, old, now] of stored) {
      const caller = boxes[parent];
      const [start, depth] = caller ? [caller.free, caller.depth + 1] : [0, 0];
      if (caller) caller.free += width;
      boxes.push({ caller, name, place, width, old, now, start, depth, free: start, change: old === null ? 0 : now - old });
    }

    const describe = ({ name, place, old, now, change }) => {
      const ratio = !old ? "new" : !now ? "gone" : `${signed(+((100 * change) / old).toPrecision(2))}%`;
      const counts = change
        ? `${whole(old)} to ${whole(now)} ${unit} (${signed(change)}, ${ratio})`
        : `${whole(now)} ${unit}${old === null ? "" : ", unchanged"}`;
      readout.value = `${name}${place ? ` (${place})` : ""}: ${counts}`;
    };

    const zoom = (focus) => {
      const callers = new Set();
      for (let box = focus; box; box = box.caller) callers.add(box);
      const inside = new Set([focus]);
      for (const box of boxes) {
        if (inside.has(box.caller)) inside.add(box);
        const [left, share] = callers.has(box) ? [0, 1] : [box.start - focus.start, box.width].map((n) => n / focus.width);
        box.element.hidden = !inside.has(box) && !callers.has(box);
        box.element.classList.toggle("above", !inside.has(box));
        const pixels = share * document.body.clientWidth;
        box.element.classList.toggle("narrow", pixels < 32);
        box.element.textContent = pixels > LETTER * box.name.length ? box.name : box.name.replace(/^(\w+::)+/, "");
        Object.assign(box.element.style, { left: `${100 * left}%`, width: `${100 * share}%` });
      }
      graph.style.height = `${ROW * (1 + Math.max(...Array.from(inside, (box) => box.depth)))}px`;
    };

    for (const box of boxes) {
      const element = (box.element = graph.appendChild(document.createElement("button")));
      element.className = box.change > 0 ? "bad" : box.change < 0 ? "good" : "";
      element.style.top = `${ROW * box.depth}px`;
      // The deeper the colour, the more of the call is new, or gone.
      const depthOfColour = box.change && 12 + 68 * Math.sqrt(Math.abs(box.change) / Math.max(box.old, box.now));
      element.style.setProperty("--changed", `${depthOfColour}%`);
      element.addEventListener("click", () => zoom(box));
      for (const event of ["pointerenter", "focus"]) element.addEventListener(event, () => describe(box));
    }
    zoom(boxes[0]);
    describe(boxes[0]);
  };

  for (const section of document.querySelectorAll("details.flame")) {
    if (section.open) drawFlames(section);
    else section.addEventListener("toggle", () => drawFlames(section), { once: true });
  }
}
