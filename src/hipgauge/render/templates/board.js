// The dashboard. The selection lives in the address, after the #, so that a link to it can be shared.
{
  const data = dataOf(document.getElementById("dashboard"));
  const explorer = document.getElementById("explorer");
  const [find, chooser] = ["find", "board"].map((id) => document.getElementById(id));
  const figure = explorer.querySelector("figure");
  const [SPANS, RUNS_BEFORE_EVENT] = [[30, 90, 365], 40];
  const TONES = ["bad", "unsure", "good", "plain"];

  const grouped = (items, keyOf) => {
    const groups = new Map();
    for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
    return groups;
  };
  for (const board of data.boards) board.benchmarks = grouped(board.histories, (history) => history.benchmark);

  // The change that matters most, as { history, change, status, tone }, or nothing.
  const worst = (histories) =>
    histories
      .flatMap((history) => history.marks.map(([, , change, status, tone]) => ({ history, change, status, tone })))
      .sort((a, b) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone))[0];
  const telling = (histories) => worst(histories)?.history ?? histories[0];

  const asked = (hash = location.hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));
  const address = (changes) =>
    `#${new URLSearchParams(Object.entries({ board: data.boards[0].name, ...asked(), ...changes }).filter(([, value]) => value))}`;
  const link = (parent, changes, text = "", name = "") => add(parent, "a", { href: address(changes), class: name }, text);

  const matching = (board, filter = "") => {
    const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
    const has = (name, word) => (word[0] === "^" ? `^${name}/`.startsWith(word) : name.includes(word));
    return [...board.benchmarks.keys()].filter((name) => words.every((word) => has(name.toLowerCase(), word)));
  };

  // Whatever an old or mistyped link names that is not there falls back on a default.
  const selection = (wanted) => {
    const board = data.boards.find(({ name }) => name === wanted.board) ?? data.boards[0];
    const names = matching(board, wanted.filter);
    const listed = (names.length ? names : matching(board)).flatMap((name) => board.benchmarks.get(name));
    const histories = board.benchmarks.get(wanted.benchmark) ?? board.benchmarks.get(telling(listed)?.benchmark) ?? [];
    const indexOf = (number, absent) => {
      const index = board.runs.findIndex((run) => String(run.number) === number);
      return index < 0 ? absent : index;
    };
    const [first, last] = [indexOf(wanted.from, 0), indexOf(wanted.to, board.runs.length - 1)].sort((a, b) => a - b);
    const history = histories.find(({ metric }) => metric === wanted.metric) ?? telling(histories);
    return { board, names, histories, history, first, last, marked: indexOf(wanted.run, null) };
  };

  // Lines on one logarithmic scale, each against where it began. At most `points` of each are drawn.
  const drawLines = (parent, lines, points) => {
    const svg = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "svg"));
    svg.setAttribute("viewBox", "0 0 100 100");
    svg.setAttribute("preserveAspectRatio", "none");
    const logs = lines.map(({ values }) => {
      const start = values.find((value) => value !== null);
      const log = (value) => (value === start ? 0 : clamp(Math.log(value / start), -1, 1) || 0);
      const runs = range(0, points).map((point) => Math.round((point * (values.length - 1)) / points));
      return runs.flatMap((run, point) => (values[run] == null ? [] : [[(100 * point) / points, log(values[run])]]));
    });
    const ups = logs.flat().map(([, up]) => up);
    const [low, high] = [ups.reduce((a, b) => Math.min(a, b), -0.06), ups.reduce((a, b) => Math.max(a, b), 0.06)];
    lines.forEach(({ tone }, index) => {
      const through = logs[index].map(([across, up]) => `${across.toFixed(1)},${((100 * (high - up)) / (high - low)).toFixed(1)}`);
      add(svg, "polyline", { class: tone, points: through.join(" ") });
    });
  };

  const lineOf = (histories) => {
    const history = telling(histories);
    return { values: unpacked(history.level ?? history.measured), tone: worst(histories)?.tone ?? "plain" };
  };

  const drawOverview = (board) => {
    const families = document.querySelector(".families");
    families.replaceChildren();
    for (const [family, members] of grouped(board.benchmarks.values(), ([{ benchmark }]) => benchmark.split("/")[0])) {
      const tone = worst(members.flat())?.tone ?? "plain";
      const href = `#${new URLSearchParams({ board: board.name, filter: `^${family}/` })}`;
      const card = add(families, "a", { href, class: `card ${tone}` });
      add(card, "b", {}, family);
      const alike = members.map(worst).filter((change) => change?.tone === tone);
      add(card, "small", { class: "size", title: "benchmarks" }, members.length);
      add(card, "small", { class: "state" }, tone === "plain" ? "nothing open" : `${alike.length} ${alike[0].status}`);
      drawLines(card, members.map(lineOf).sort((a, b) => TONES.indexOf(b.tone) - TONES.indexOf(a.tone)), 90);
    }
  };

  const drawList = ({ board, names }) => {
    const list = explorer.querySelector(".list nav");
    list.replaceChildren();
    const rank = (name) => TONES.indexOf(worst(board.benchmarks.get(name))?.tone ?? "plain");
    for (const name of names.map((one) => [rank(one), one]).sort((a, b) => a[0] - b[0]).map(([, one]) => one)) {
      const [row, change] = [add(list, "a", { "data-name": name }), worst(board.benchmarks.get(name))];
      breakable(add(row, "span", {}, name));
      if (change) add(row, "b", { class: change.tone, title: `${change.history.metric}, ${change.status}` }, change.change);
    }
    if (!names.length) add(list, "p", { class: "muted" }, "No benchmark matches.");
  };

  const markList = ({ history }) => {
    const list = explorer.querySelector(".list nav");
    for (const row of list.querySelectorAll("a")) {
      row.href = address({ benchmark: row.dataset.name, metric: "" });
      row.ariaCurrent = row.dataset.name === history.benchmark ? "true" : null;
      const below = row.offsetTop - list.scrollTop;
      if (row.ariaCurrent && (below < 0 || below + row.offsetHeight > list.clientHeight)) list.scrollTop += below - 40;
    }
  };

  const drawControls = ({ board: { runs }, histories, history, first, last }) => {
    const [caption, metrics, spans] = ["figcaption", ".metrics", ".spans"].map((name) => figure.querySelector(name));
    for (const part of [caption, metrics, spans]) part.replaceChildren();
    breakable(add(caption, "span", {}, history.benchmark));
    for (const [, , change, status, tone] of history.marks.slice(0, 4)) {
      add(caption, "span", { class: `badge ${tone}` }, `${change}, ${status}`);
    }
    for (const one of histories) {
      const tab = link(metrics, { benchmark: one.benchmark, metric: one.metric }, one.metric, worst([one])?.tone);
      if (one === history) tab.ariaCurrent = "true";
    }
    for (const span of [...SPANS.filter((count) => count < runs.length), runs.length]) {
      const isAll = span === runs.length;
      const tab = link(spans, { from: isAll ? "" : runs.at(-span).number, to: "" }, isAll ? "all runs" : `last ${span}`);
      if (last === runs.length - 1 && last - first + 1 === span) tab.ariaCurrent = "true";
    }
  };

  // The picked run against the one before it, or else the two ends of the zoom.
  const drawRun = ({ board: { runs }, first, last, marked }) => {
    const panel = figure.querySelector(".run");
    panel.replaceChildren();
    const isZoomed = marked === null && last - first + 1 < runs.length;
    const index = marked ?? last;
    const [run, earlier] = [runs[index], isZoomed ? runs[first] : runs.slice(0, index).findLast((one) => !one.excluded)];
    const facts = add(panel, "p", { class: "came" });
    add(facts, "b", {}, `Run ${run.number}`);
    add(facts, "span", {}, run.date);
    for (const [text, url] of run.tags) add(facts, url ? "a" : "span", url ? { href: url, rel: "noreferrer" } : {}, text);
    for (const note of run.notes) add(panel, "p", { class: "muted" }, note);
    if (!earlier || earlier === run) return;
    const command = add(panel, "p", { class: "command" });
    add(command, "small", {}, `To compare it with run ${earlier.number}`);
    add(command, "code", {}, `${data.compare} ${earlier.number} ${run.number}`);
  };

  const drawChart = ({ board: { runs }, history, first, last, marked }) => {
    const pinned = { benchmark: history.benchmark, metric: history.metric };
    const onPick = (run) => location.replace(address({ ...pinned, run: runs[run].number }));
    const onZoom = (from, to) => location.assign(address({ ...pinned, from: runs[from].number, to: runs[to].number, run: "" }));
    drawHistory(figure, runs, history, { first, last, marked, onPick, onZoom });
    figure.querySelector("svg").onkeydown = (event) => {
      const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (move && !event.altKey) onPick(clamp((marked ?? last) + move, first, last));
    };
  };

  let drawn = {};
  const show = () => {
    const wanted = asked();
    const chosen = selection(wanted);
    explorer.hidden = !chosen.history;
    if (chosen.board !== drawn.board) drawOverview(chosen.board);
    if (chosen.board !== drawn.board || wanted.filter !== drawn.filter) drawList(chosen);
    drawn = { board: chosen.board, filter: wanted.filter };
    chooser.value = chosen.board.name;
    if (document.activeElement !== find) find.value = wanted.filter ?? "";
    if (chosen.history) for (const draw of [markList, drawControls, drawRun, drawChart]) draw(chosen);
  };

  // An event's chart is drawn once it has a width, and shows the member that is pointed at.
  const watchEvent = (card) => {
    const [chart, marked] = [card.querySelector("figure"), Number(card.dataset.run)];
    let member = card.querySelector(".members a");
    const draw = () => {
      if (!member || !card.open) return;
      const { board, history } = selection(asked(member.hash));
      const caption = chart.querySelector("figcaption a");
      Object.assign(caption, { href: member.hash, textContent: history.benchmark });
      breakable(caption).nextElementSibling.textContent = history.metric;
      const onOpen = (run) => go(`${member.hash}&run=${board.runs[run].number}`);
      const view = { first: Math.max(marked - RUNS_BEFORE_EVENT, 0), last: board.runs.length - 1, marked, onOpen };
      drawHistory(chart, board.runs, history, view);
    };
    for (const other of card.querySelectorAll(".members a")) {
      breakable(other).onpointerenter = other.onfocus = () => {
        member = other;
        draw();
      };
    }
    card.addEventListener("toggle", draw);
    addEventListener("resize", draw);
    draw();
  };

  const reveal = () => (innerWidth < 860 && asked().benchmark ? figure : explorer).scrollIntoView();
  const go = (hash) => {
    location.assign(hash);
    reveal();
  };

  // The names in the full report's tables lead to their charts too.
  for (const cell of document.querySelectorAll(".rest td:first-child")) {
    const [, benchmark, metric = ""] = cell.textContent.match(/^(.*?)(?: \((\w+)\))?$/s);
    // A table does not say which of several devices it is about.
    const [board, another] = data.boards.filter(({ benchmarks }) => benchmarks.has(benchmark));
    if (!board || another) continue;
    const [text, href] = [cell.textContent, `#${new URLSearchParams({ board: board.name, benchmark, metric })}`];
    cell.replaceChildren();
    breakable(add(cell, "a", { href }, text));
  }

  document.addEventListener("click", (event) => {
    const anchor = event.target.closest("a[href^='#']");
    if (!anchor || anchor.closest("#explorer figure") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (explorer.contains(anchor) && innerWidth >= 860) return;
    event.preventDefault();
    go(anchor.hash);
  });
  find.addEventListener("input", () => location.replace(address({ filter: find.value, benchmark: "", metric: "" })));
  chooser.addEventListener("change", () => location.assign(address({ board: chooser.value, from: "", to: "", run: "" })));
  addEventListener("hashchange", show);
  addEventListener("resize", show);
  show();
  document.querySelectorAll(".event").forEach(watchEvent);
  if (asked().benchmark || asked().filter) reveal();
}
