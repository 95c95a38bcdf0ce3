// The chart of one metric over a board's runs. A run is an index into them.

const unpacked = (packed) => {
  const steps = packed?.steps.flatMap((step) => (Array.isArray(step) ? Array(step[1]).fill(step[0]) : [step])) ?? [];
  const value = (number) => (packed.scale ? packed.scale * Math.sinh(number / 1000) : number);
  return steps.map((step) => (step === null ? null : value(packed.middle + step)));
};

// `shown` is what the judge saw: the adjusted values, where there are any.
const valuesOf = (history) => {
  const [measured, adjusted, level] = [history.measured, history.adjusted, history.level].map(unpacked);
  return { measured, adjusted, level, shown: adjusted.length ? adjusted : measured };
};

const amount = (value, unit) =>
  Object.hasOwn(PREFIXES, unit)
    ? written(value, unit)
    : value.toLocaleString("en", Number.isInteger(value) ? {} : { maximumSignificantDigits: 3 });

const percent = (ratio) =>
  (ratio - 1).toLocaleString("en", { style: "percent", signDisplay: "exceptZero", maximumSignificantDigits: 2 });

const dayOf = (run) => run.date.slice(0, 10);

// What a run measured, and why it stands out if it does.
const runInWords = (runs, history, index) => {
  const { measured, adjusted, level, shown } = valuesOf(history);
  const run = runs[index];
  const words = [];
  if (measured[index] !== null) {
    const after = adjusted[index] == null ? "" : `, adjusted ${amount(adjusted[index], history.unit)}`;
    const noun = Object.hasOwn(PREFIXES, history.unit) ? "" : ` ${history.unit}`;
    words.push(amount(measured[index], history.unit) + noun.trimEnd() + after);
  }
  if (run.excluded) words.push(`Excluded: ${run.excluded}`);
  if (history.outliers.includes(index)) {
    const distance = level[index] && shown[index] ? `${percent(shown[index] / level[index])} from` : "away from";
    const fate = index < runs.length - 2 ? "and it did not last" : "and only later runs can tell if it lasts";
    words.push(`Outlier: ${distance} the usual level, ${fate}`);
  }
  if (!words.length) words.push("not measured");
  if (run.new_software) words.push(`New: ${run.new_software}`);
  return `Run ${run.number}, ${dayOf(run)}: ${words.join(". ")}.`;
};

// `view` has the first and last run to show and the one to mark, and may have onPick(run) and onZoom(first, last).
const drawHistory = (figure, runs, history, view) => {
  const [svg, readout] = [figure.querySelector("svg"), figure.querySelector("output")];
  const { width, height } = svg.getBoundingClientRect();
  const [left, right, top, bottom] = [58, width - 4, 20, height - 22];
  const { measured, adjusted, level, shown } = valuesOf(history);
  const inView = range(view.first, view.last);
  const step = (right - left) / inView.length;
  const x = (run) => +clamp(left + (run - view.first + 0.5) * step, left, right).toFixed(1);
  const path = (name, d, more = {}) => add(svg, "path", { class: name, d, ...more });
  const upright = (run) => `M${x(run)},${top}V${bottom}`;
  const column = (first, last) => `M${x(first - 0.5)},${top}H${x(last + 0.5)}V${bottom}H${x(first - 0.5)}Z`;
  svg.replaceChildren();
  svg.setAttribute("aria-label", `${history.benchmark}: ${history.metric}, run by run`);

  // Outliers and excluded runs do not stretch the axis: they are drawn at its edge.
  const outliers = new Set(history.outliers);
  const usual = inView.filter((run) => shown[run] !== null && !outliers.has(run) && !runs[run].excluded);
  const levelled = inView.filter((run) => level[run] != null);
  const strayed = (run, factor) => {
    const value = (level[run] + history.offset) * factor - history.offset;
    return level[run] < 0 ? value : Math.max(value, 0);
  };
  const edges = levelled.flatMap((run) => [strayed(run, 1 + history.band), strayed(run, 1 / (1 + history.band))]);
  const y = axis([...usual.map((run) => shown[run]), ...edges], history.unit, [bottom, top], 1.06, height < 220 ? 5 : 7);

  for (const tick of y.ticks) {
    path("grid", `M${left},${y.at(tick)}H${right}`);
    const label = Object.hasOwn(PREFIXES, y.unit) || tick >= 1e6 ? written(tick, y.unit) : amount(+tick.toPrecision(6), "");
    add(svg, "text", { x: left - 7, y: y.at(tick), dy: 4, "text-anchor": "end" }, label);
  }
  const spansDays = dayOf(runs[view.first]) !== dayOf(runs[view.last]);
  const nameOf = spansDays ? dayOf : (run) => `run ${run.number}`;
  const labels = Math.min(inView.length, Math.max(2, Math.floor((right - left) / 140)));
  for (const place of range(0, labels - 1)) {
    const run = view.first + Math.round((place * (inView.length - 1)) / Math.max(labels - 1, 1));
    path("grid", `M${x(run)},${bottom}v5`);
    add(svg, "text", { x: clamp(x(run), left + 20, right - 36), y: bottom + 17, "text-anchor": "middle" }, nameOf(runs[run]));
  }

  for (const run of inView) {
    if (runs[run].excluded) path("excluded", column(run, run));
    if (runs[run].new_software && run > view.first) path("driver", upright(run - 0.5));
  }
  if (levelled.length) {
    const outline = (factor) =>
      levelled.flatMap((run) => [run - 0.5, run + 0.5].map((edge) => `${x(edge)},${y.at(strayed(run, factor))}`));
    path("band", `M${[...outline(1 + history.band), ...outline(1 / (1 + history.band)).reverse()].join("L")}Z`);
    path("level", `M${outline(1).join("L")}`);
  }

  let free = 0;
  for (const [first, last, change, , tone] of [...history.marks].sort((a, b) => a[0] - b[0])) {
    if (last < view.first || first > view.last) continue;
    const [from, to] = [x(first - 0.5), x(first === last ? first - 0.5 : last + 0.5)];
    path(`mark ${tone}`, `M${from},${top + 4}v-7H${to}v7`);
    const [middle, half] = [clamp((from + to) / 2, left, right - 4 * change.length), 4 * change.length];
    if (middle - half < free) continue;
    add(svg, "text", { class: `mark ${tone}`, x: middle, y: top - 7, "text-anchor": "middle" }, change);
    free = middle + half;
  }

  const size = clamp(36 / Math.sqrt(inView.length), 2, 7);
  const dots = (some, values) => some.map((run) => `M${x(run)},${y.at(values[run])}h0`).join("");
  const inside = usual.filter((run) => measured[run] !== null && y.holds(measured[run]));
  if (adjusted.length) path("measured", dots(inside, measured), { "stroke-width": size });
  path("adjusted", dots(usual, shown), { "stroke-width": size });
  for (const run of inView.filter((one) => outliers.has(one) && shown[one] !== null)) {
    const [across, up] = [x(run), y.at(shown[run])];
    const back = up === top ? 8 : -8;
    if (y.holds(shown[run])) path("outlier", `M${across - 4},${up}a4,4 0 1 0 8,0a4,4 0 1 0 -8,0`);
    else path("outlier beyond", `M${across},${up}l5,${back}h-10Z`);
  }

  const isMarked = inView.includes(view.marked);
  if (isMarked && view.onPick) path("picked", upright(view.marked));
  const [cursor, dragged] = [path("cursor", ""), path("dragged", "")];
  const readOut = (run = isMarked ? view.marked : view.last) => (readout.value = runInWords(runs, history, run));
  const runAt = (event) =>
    clamp(view.first + Math.floor((event.clientX - svg.getBoundingClientRect().left - left) / step), view.first, view.last);
  let start = null;
  const stretch = (event) => [Math.min(start, runAt(event)), Math.max(start, runAt(event))];
  svg.onpointerdown = (event) => {
    if (!view.onZoom || event.button) return;
    start = runAt(event);
    svg.setPointerCapture(event.pointerId);
  };
  svg.onpointermove = (event) => {
    cursor.setAttribute("d", upright(runAt(event)));
    if (start !== null) dragged.setAttribute("d", column(...stretch(event)));
    readOut(runAt(event));
  };
  svg.onpointerup = (event) => {
    if (start === null) return view.onOpen?.(runAt(event));
    const [first, last] = stretch(event);
    svg.onpointercancel();
    // A finger or a mouse slips by a few pixels in a click.
    if ((last - first) * step > 8) view.onZoom(first, last);
    else view.onPick(runAt(event));
  };
  svg.onpointercancel = svg.onpointerleave = () => {
    start = null;
    for (const mark of [cursor, dragged]) mark.setAttribute("d", "");
    readOut();
  };
  readOut();
};
