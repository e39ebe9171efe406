// Small SVG charts. Their scales give most room to few errors and to confidences near 0 and 1.
const PLOT = { width: 300, height: 270, left: 52, right: 284, top: 12, bottom: 228 };

function draw(svg, tag, attributes, text = "") {
  const shape = document.createElementNS(svg.namespaceURI, tag);
  place(shape, attributes).textContent = text;
  return svg.appendChild(shape);
}

function place(shape, attributes) {
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

/** An axis has a name, ticks, and `share`, which maps a value to its place from 0 to 1. */
function countAxis(name, most) {
  const top = Math.max(most, 1);
  const ticks = [0];
  for (let power = 1; power <= top; power *= 10) ticks.push(power, 2 * power, 5 * power);
  return { name, ticks: ticks.filter((tick) => tick <= top), share: (count) => Math.log1p(count) / Math.log1p(top) };
}

function confidenceAxis(name, low, high) {
  const isProbability = low >= 0 && high <= 1.001;
  const warp = isProbability ? (p) => Math.log((p + 0.002) / (1.003 - p)) : (score) => score;
  const share = (value) => (warp(Math.min(Math.max(value, low), high)) - warp(low)) / (warp(high) - warp(low));
  const even = [0, 0.25, 0.5, 0.75, 1].map((part) => Number((low + part * (high - low)).toPrecision(3)));
  const usual = isProbability ? [0.5, 0.9, 0.1, 0.99, 0.01, 0.7, 0.3, 0.97, 0.03, 0.999] : [];
  return { name, ticks: [...usual, ...even].filter((tick) => low <= tick && tick <= high), share };
}

/** Return those of an axis's ticks, earlier ones first, that stand at least `gap` apart. */
function spaced(axis, gap) {
  const kept = [];
  for (const tick of axis.ticks)
    if (kept.every((other) => Math.abs(axis.share(tick) - axis.share(other)) >= gap)) kept.push(tick);
  return kept;
}

/** Draw the axes, and return the functions that place values in the chart. */
function chart(svg, across, up) {
  const { width, height, left, right, top, bottom } = PLOT;
  const x = (value) => left + (right - left) * across.share(value);
  const y = (value) => bottom - (bottom - top) * up.share(value);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  for (const tick of spaced(up, 0.09)) {
    draw(svg, "line", { x1: left, x2: right, y1: y(tick), y2: y(tick) });
    draw(svg, "text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, counted(tick));
  }
  for (const tick of spaced(across, 0.15)) {
    draw(svg, "line", { x1: x(tick), x2: x(tick), y1: top, y2: bottom });
    draw(svg, "text", { x: x(tick), y: bottom + 18, "text-anchor": "middle" }, counted(tick));
  }
  draw(svg, "text", { x: (left + right) / 2, y: height - 6, "text-anchor": "middle" }, across.name);
  draw(svg, "text", { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, up.name);
  return { x, y };
}

const diamond = (x, y) => `M${x - 8},${y}l8,-8 8,8 -8,8z`;
