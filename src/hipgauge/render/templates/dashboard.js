{
  const [LEFT, RIGHT, TOP, BOTTOM] = [60, 516, 10, 168];

  const duration = (nanoseconds) => {
    const rank = Math.min(Math.max(Math.floor(Math.log10(nanoseconds) / 3), 0), 3);
    return `${+(nanoseconds / 1000 ** rank).toPrecision(3)} ${["ns", "µs", "ms", "s"][rank]}`;
  };

  const add = (parent, tag, attributes, text = "") => {
    const element = document.createElementNS(parent.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return parent.appendChild(element);
  };

  const roundTimes = (low, high) => {
    if (high / low > 20) {
      const powers = Array.from({ length: 16 }, (_, exponent) => 10 ** (exponent - 3));
      return powers.filter((time) => low <= time && time <= high);
    }
    const power = 10 ** Math.floor(Math.log10((high - low) / 4));
    const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= 5);
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
  };

  // A few wild runs must not flatten the rest: they are drawn at the edge.
  const extent = (plot) => {
    const values = [...plot.measured, ...(plot.adjusted ?? [])].filter((value) => value !== null).sort((a, b) => a - b);
    const skipped = Math.floor(values.length / 100);
    const levels = plot.levels.map(([, level]) => level);
    const low = Math.min(values[skipped], Math.min(...levels) - plot.band);
    const high = Math.max(values.at(-1 - skipped), Math.max(...levels) + plot.band);
    const margin = Math.max((high - low) / 15, 20);
    return [low - margin, high + margin];
  };

  const draw = (figure, plot, { runs, drivers }) => {
    const svg = figure.querySelector("svg");
    const [low, high] = extent(plot);
    const time = (value) => plot.middle * Math.exp(value / 1000);
    const x = (run) => (LEFT + ((run + 0.5) / runs.length) * (RIGHT - LEFT)).toFixed(1);
    const y = (value) => (BOTTOM - Math.min(Math.max((value - low) / (high - low), 0), 1) * (BOTTOM - TOP)).toFixed(1);
    const upright = (run) => `M${x(run)},${TOP}V${BOTTOM}`;
    const path = (name, d, more = {}) => add(svg, "path", { class: name, d, ...more });

    for (const tick of roundTimes(time(low), time(high))) {
      const height = y(1000 * Math.log(tick / plot.middle));
      path("grid", `M${LEFT},${height}H${RIGHT}`);
      add(svg, "text", { x: LEFT - 8, y: height, dy: 4, "text-anchor": "end" }, duration(tick));
    }
    add(svg, "text", { x: LEFT, y: BOTTOM + 17 }, runs[0].day);
    add(svg, "text", { x: RIGHT, y: BOTTOM + 17, "text-anchor": "end" }, runs.at(-1).day);

    const outline = (offset) =>
      plot.levels.flatMap(([run, level], index) =>
        [run, plot.levels[index + 1]?.[0] ?? runs.length].map((edge) => `${x(edge - 0.5)},${y(level + offset)}`),
      );
    if (plot.band) {
      path("band", `M${[...outline(plot.band), ...outline(-plot.band).reverse()].join("L")}Z`);
      path("level", `M${outline(0).join("L")}`);
    }
    for (const { run } of drivers) path("driver", upright(run - 0.5));

    const size = { "stroke-width": Math.min(Math.max(40 / Math.sqrt(runs.length), 1.6), 6) };
    const dots = (values) => values.map((value, run) => (value === null ? "" : `M${x(run)},${y(value)}h0`)).join("");
    if (plot.adjusted) path("measured", dots(plot.measured), size);
    path("adjusted", dots(plot.adjusted ?? plot.measured), size);

    const cursor = path("cursor", "");
    const readOut = (run) => {
      const measured = plot.measured[run] === null ? "no figure" : duration(time(plot.measured[run]));
      const adjusted = plot.adjusted?.[run] == null ? "" : ` (adjusted ${duration(time(plot.adjusted[run]))})`;
      const notes = [runs[run].tags, drivers.find((driver) => driver.run === run)?.label];
      figure.querySelector("output").value = [`${runs[run].label}: ${measured}${adjusted}`, ...notes].filter(Boolean).join("; ");
    };
    svg.addEventListener("pointermove", (event) => {
      const across = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse()).x;
      const run = Math.min(Math.max(Math.floor(((across - LEFT) / (RIGHT - LEFT)) * runs.length), 0), runs.length - 1);
      cursor.setAttribute("d", upright(run));
      readOut(run);
    });
    svg.addEventListener("pointerleave", () => cursor.setAttribute("d", ""));
    readOut(runs.length - 1);
  };

  for (const section of document.querySelectorAll("section.device")) {
    const device = JSON.parse(section.querySelector("script").textContent);
    const plots = new Map(Array.from(section.querySelectorAll("figure"), (figure, index) => [figure, device.plots[index]]));
    const observer = new IntersectionObserver(
      (sightings) => {
        for (const { target } of sightings.filter((sighting) => sighting.isIntersecting)) {
          observer.unobserve(target);
          draw(target, plots.get(target), device);
        }
      },
      { rootMargin: "600px" },
    );
    for (const figure of plots.keys()) observer.observe(figure);
  }
}
