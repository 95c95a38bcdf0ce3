// Draws the charts of curves and of intervals, from the data that the page holds.
{
  const WIDTH = Math.max(300, Math.min(520, document.documentElement.clientWidth - 60));
  const [LEFT, RIGHT, TOP, BOTTOM] = [68, WIDTH - 12, 10, 178];
  // The axes that an interval chart chooses from, narrowest first, in percent.
  const CHANGE_TICKS = [
    [-2, -1, 0, 1, 2], [-4, -2, 0, 2, 4], [-10, -5, 0, 5, 10], [-15, -10, 0, 10, 20], [-25, -15, 0, 20, 40],
    [-40, -20, 0, 30, 60], [-50, -30, 0, 50, 100], [-75, -50, 0, 100, 300], [-90, -70, 0, 200, 900],
  ];

  const frame = (figure, y) => {
    const svg = figure.querySelector("svg");
    svg.setAttribute("viewBox", `0 0 ${WIDTH} ${BOTTOM + 22}`);
    for (const tick of y.ticks) {
      add(svg, "path", { class: "grid", d: `M${LEFT},${y.at(tick)}H${RIGHT}` });
      add(svg, "text", { x: LEFT - 7, y: y.at(tick), dy: 4, "text-anchor": "end" }, written(tick, y.unit));
    }
    return {
      svg,
      path: (name, d, more = {}) => add(svg, "path", { class: name, d, ...more }),
      below: (x, text, anchor) => add(svg, "text", { x, y: BOTTOM + 17, "text-anchor": anchor }, text),
    };
  };

  const upright = (x) => `M${x},${TOP}V${BOTTOM}`;

  const drawCurves = (figure) => {
    const chart = dataOf(figure);
    const curves = chart.series.map(({ label, x, y }) => ({
      label,
      points: x.map((across, index) => [across, y[index]]).filter((point) => point.every((n) => 0 < n && n < 1e99)),
    }));
    const points = curves.flatMap((curve) => curve.points);
    const x = axis(points.map((point) => point[0]), chart.x_unit, [LEFT, RIGHT], 2, WIDTH < 420 ? 4 : 6);
    const y = axis(points.map((point) => point[1]), chart.y_unit, [BOTTOM, TOP], 2);
    const { svg, path, below } = frame(figure, y);
    for (const tick of x.ticks) {
      path("grid", upright(x.at(tick)));
      below(x.at(tick), written(tick, x.unit), "middle");
    }
    curves.forEach(({ label, points }, index) => {
      const group = add(svg, "g", { class: `series-${index % 6}` });
      add(group, "polyline", { points: points.map(([across, up]) => `${x.at(across)},${y.at(up)}`).join(" ") });
      for (const [across, up] of points) {
        const dot = add(group, "circle", { cx: x.at(across), cy: y.at(up), r: 3 });
        add(dot, "title", {}, `${label}, ${written(across, x.unit)}: ${written(up, y.unit)}`);
      }
    });
  };

  // On a logarithmic axis, so that twice as slow and twice as fast lie equally far from zero.
  const drawIntervals = (card) => {
    const log = (change) => Math.log1p(Math.max(change, -1));
    const bars = Array.from(card.querySelectorAll(".bar svg"), (svg) => ({
      svg,
      logs: svg.dataset.at.split(" ").map((number) => log(parseFloat(number.replace("inf", "Infinity")))),
    }));
    const ends = bars.flatMap(({ logs }) => [logs[0], logs[2]]).filter(isFinite).map(Math.abs).sort((a, b) => a - b);
    // The axis holds every change, but a few very wide intervals may run off it.
    const needed = Math.max(ends[Math.ceil(0.9 * ends.length) - 1] ?? 0, ...bars.map(({ logs }) => Math.abs(logs[1])));
    const ticks = CHANGE_TICKS.find((choice) => log(choice.at(-1) / 100) >= needed) ?? CHANGE_TICKS.at(-1);
    const at = (value, absent) => `${isNaN(value) ? absent : clamp(50 + (43 * value) / log(ticks.at(-1) / 100), 0, 100)}%`;
    for (const tick of ticks) {
      const label = tick ? `${tick > 0 ? "+" : ""}${tick}%` : "0";
      add(card.querySelector(".axis svg"), "text", { x: at(log(tick / 100)), y: 16, "text-anchor": "middle" }, label);
    }
    for (const { svg, logs } of bars) {
      const [x1, x2] = [at(logs[0], 0), at(logs[2], 100)];
      add(svg, "line", { class: "zero", x1: "50%", x2: "50%", y2: 22 });
      add(svg, "line", { class: "range", x1, x2, y1: 11, y2: 11 });
      if (x1 === "0%") add(svg, "text", { class: "beyond", x: -3, y: 15, "text-anchor": "end" }, "‹");
      if (x2 === "100%") add(svg, "text", { class: "beyond", x: x2, dx: 3, y: 15 }, "›");
      add(svg, "circle", { cx: at(logs[1]), cy: 11, r: 3.5 });
    }
  };

  document.querySelectorAll(".forest").forEach(drawIntervals);
  document.querySelectorAll(".plot").forEach(drawCurves);
}
