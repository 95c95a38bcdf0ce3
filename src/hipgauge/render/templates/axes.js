// What every chart draws with. Text only ever goes in through textContent.
const PREFIXES = {
  ns: [1000, ["ns", "µs", "ms", "s"]],
  bytes: [1024, ["B", "KiB", "MiB", "GiB", "TiB"]],
  "bytes/s": [1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]],
};

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
const dataOf = (element) => JSON.parse(element.querySelector(":scope > script").textContent);

const add = (parent, tag, attributes = {}, text = "") => {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
};

const written = (value, unit) => {
  const [step, names] = Object.hasOwn(PREFIXES, unit) ? PREFIXES[unit] : [1000, ["", "k", "M", "G", "T"]];
  const rank = clamp(Math.floor(Math.log(Math.abs(value)) / Math.log(step) + 1e-9), 0, names.length - 1);
  return `${+(value / step ** rank).toPrecision(3)} ${names[rank]}`.trim();
};

const evenTicks = (low, high, most) => {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= most);
  return range(Math.ceil(low / step), Math.floor(high / step)).map((index) => index * step);
};

// The finest round values that do not crowd the axis.
const logTicks = (low, high, most, unit) => {
  const [base, log] = unit === "bytes" ? [2, Math.log2] : [10, Math.log10];
  const powers = range(Math.floor(log(low)), Math.ceil(log(high)));
  const ladders = base === 2 ? [] : [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3]];
  const choices = [
    ...ladders.map((ladder) => powers.flatMap((power) => ladder.map((rung) => rung * base ** power))),
    ...[1, 2, 4, 5, 10, 20, 50].map((stride) => powers.filter((p) => p % stride === 0).map((p) => base ** p)),
  ];
  const inside = choices.map((choice) => choice.filter((tick) => low <= tick && tick <= high));
  return inside.find((ticks) => ticks.length <= most) ?? [];
};

// Logarithmic unless it must hold zero. It spans at least the factor `least`, so that what is flat looks flat.
const axis = (values, unit, [start, end], least, most = 6) => {
  const [smallest, largest] = values.length ? [Math.min(...values), Math.max(...values)] : [1, 1];
  const [scale, unscale] = smallest > 0 ? [Math.log, Math.exp] : [Number, Number];
  const span = scale(largest) - scale(smallest);
  const margin = smallest > 0 ? Math.max(span / 12, (Math.log(least) - span) / 2) : (span || 1) / 12;
  const [low, high] = [scale(smallest) - margin, scale(largest) + margin + (smallest <= 0 && !span)];
  const [from, to] = [unscale(low), unscale(high)];
  const even = smallest <= 0 || to / from < 1.99;
  return {
    unit,
    ticks: even ? evenTicks(from, to, most - 1) : logTicks(from, to, most, unit),
    holds: (value) => from <= value && value <= to,
    at: (value) => +(start + clamp((scale(value) - low) / (high - low) || 0, 0, 1) * (end - start)).toFixed(1),
  };
};

// A long name breaks after a slash, and is still copied and found whole.
const breakable = (element) => {
  const parts = element.textContent.split(/(?<=\/)/);
  element.replaceChildren(...parts.flatMap((part) => [part, document.createElement("wbr")]));
  return element;
};
