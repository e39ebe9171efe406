"use strict";
// Users' text only ever reaches the page through textContent.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const PAGE = 100;
const EDITS = { C: "correct", S: "substituted", D: "deleted", I: "inserted" };
const FIELDS = ["text", "heard", "label", "result", "candidate"];

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

// Utterances

function steps(index) {
  const { edits, ref, hyp, starts } = data.alignments[byId("alignment").value];
  const found = [];
  for (let at = starts[index]; at < starts[index + 1]; at++) {
    const [said, written] = [ref[at], hyp[at]].map((symbol) => data.words[symbol] ?? "");
    found.push({ edit: "CSDI"[edits[at]], ref: said, hyp: written, garbage: hyp[at] === data.garbage });
  }
  return found;
}

const searchable = (text) => text.normalize("NFC").toLowerCase().replace(/\s+/g, " ");

function matches(index, query, show) {
  const utterance = data.utterances[index];
  if (subsetMenus.some(([menu, numbers]) => menu.value && numbers[index] !== Number(menu.value))) return false;
  if (show === "errors") {
    if (!data.faults.includes(utterance.outcome) && steps(index).every((step) => step.edit === "C")) return false;
  } else if (show === "garbage") {
    if (!steps(index).some((step) => step.garbage) && !utterance.text?.includes("GARB")) return false;
  } else if (show !== "all" && show !== utterance.outcome) {
    return false;
  }
  if (!query) return true;
  const aligned = steps(index);
  const lines = ["ref", "hyp"].map((side) => aligned.map((step) => step[side]).join(" "));
  lines.push(utterance.id, ...FIELDS.map((field) => utterance[field] ?? ""));
  return lines.some((line) => query.test(searchable(line)));
}

function showUtterance(index) {
  const utterance = data.utterances[index];
  const card = add(byId("list"), "article");
  const title = add(card, "div", "title");
  add(title, "strong", "", utterance.id);
  if (utterance.outcome) add(title, "span", data.faults.includes(utterance.outcome) ? "fault" : "fine", utterance.outcome);
  if (utterance.status) add(title, "span", "quiet", utterance.status);
  if (utterance.confidence) add(title, "span", "quiet", `confidence ${utterance.confidence}`);
  if (data.audio[index]) Object.assign(add(title, "audio"), { controls: true, preload: "none", src: data.audio[index] });

  const row = (name) => {
    const line = add(card, "div", "row");
    add(line, "div", "", name);
    return add(line, "div");
  };
  const aligned = steps(index);
  if (aligned.length) {
    const columns = Object.assign(row("ref\nhyp"), { className: "steps" });
    for (const step of aligned) {
      const column = add(columns, "div", `step ${step.edit}${step.garbage ? " G" : ""}`);
      column.title = EDITS[step.edit];
      add(column, "div", "", step.ref);
      add(column, "div", "", step.hyp);
    }
  }
  for (const field of FIELDS) if (utterance[field]) row(field).textContent = utterance[field];
}

let chosen = [];

function showMore() {
  const shown = byId("list").childElementCount;
  chosen.slice(shown, shown + PAGE).forEach(showUtterance);
  byId("more").hidden = shown + PAGE >= chosen.length;
}

/** Text in double quotes matches whole words only. */
function readQuery() {
  const text = searchable(byId("search").value).trim();
  const quoted = text.match(/^"(.+)"$/);
  const literal = (quoted ? quoted[1] : text).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text && new RegExp(quoted ? `(?<![\\p{L}\\p{N}'])${literal}(?![\\p{L}\\p{N}'])` : literal, "u");
}

function filter() {
  const [query, show] = [readQuery(), byId("show").value];
  const order = byId("order").value === "worst" ? data.worstFirst : [...data.utterances.keys()];
  chosen = order.filter((index) => matches(index, query, show));
  byId("count").textContent = `${chosen.length.toLocaleString("en")} of ${order.length.toLocaleString("en")}`;
  byId("list").replaceChildren();
  showMore();
}

const subsetMenus = data.subsets.map(([name, values, numbers]) => {
  const menu = add(byId("filters"), "select", "subset");
  menu.ariaLabel = name;
  menu.add(new Option(`any ${name}`, ""));
  values.forEach((value, number) => menu.add(new Option(`${name}: ${value}`, number)));
  return [menu, numbers];
});
for (const outcome of new Set(data.utterances.map((utterance) => utterance.outcome))) {
  if (outcome) byId("show").add(new Option(outcome, outcome));
}
for (const button of document.querySelectorAll(".find")) {
  button.addEventListener("click", () => {
    byId("search").value = `"${button.textContent}"`;
    filter();
    byId("utterances").scrollIntoView();
  });
}
byId("filters").addEventListener("input", filter);
byId("more").addEventListener("click", showMore);
filter();

// The trade-off

const LINES = {
  command_accuracy: ["green", "right commands"],
  false_reject_rate: ["blue", "false rejects"],
  false_accept_rate: ["red", "false accepts"],
};
const percent = (rate) => `${(100 * rate).toFixed(1)}%`;

function draw(parent, tag, attributes, text = "") {
  const shape = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

/** Plot some of LINES against one of the curve's columns. Return a function that marks a point. */
function plot(title, across, acrossName, tick, names) {
  const card = add(byId("curves"), "div");
  add(card, "h3", "", title);
  const svg = card.appendChild(byId("axes").content.firstElementChild.cloneNode());
  const xs = data.curve.map((point) => point[across]);
  const [low, high] = [Math.min(0, ...xs), Math.max(across === "threshold" ? 1 : 0.04, ...xs)];
  const x = (value) => 44 + (350 * (value - low)) / (high - low);
  const y = (rate) => 230 - 220 * rate;
  for (const part of [0, 0.25, 0.5, 0.75, 1]) {
    const value = low + part * (high - low);
    draw(svg, "line", { x1: x(low), x2: x(high), y1: y(part), y2: y(part) });
    draw(svg, "text", { x: 38, y: y(part) + 4, "text-anchor": "end" }, `${100 * part}%`);
    draw(svg, "text", { x: x(value), y: 248, "text-anchor": "middle" }, tick(value));
  }
  draw(svg, "text", { x: 219, y: 266, "text-anchor": "middle" }, acrossName);
  const legend = add(card, "p", "legend");
  const marks = names.map((name) => {
    const [colour, text] = LINES[name];
    add(legend, "span", colour, `― ${text}`);
    draw(svg, "polyline", { class: colour, points: data.curve.map((p) => `${x(p[across])},${y(p[name])}`).join(" ") });
    return draw(svg, "circle", { class: colour, r: 4 });
  });
  return (point) => marks.forEach((mark, n) => {
    mark.setAttribute("cx", x(point[across]));
    mark.setAttribute("cy", y(point[names[n]]));
  });
}

if (data.curve.length) {
  data.curve.reverse();
  const names = Object.keys(LINES).filter((name) => data.curve[0][name] !== null);
  const markers = [plot("By threshold", "threshold", "confidence threshold", (value) => value.toFixed(2), names)];
  if (names.length === 3 && data.curve[0].false_accept_rate > 0) {
    markers.push(plot("By false accepts", "false_accept_rate", "off-topic speech accepted", percent, names.slice(0, 2)));
  }
  const slider = byId("threshold");
  const mark = () => {
    const point = data.curve[slider.value];
    markers.forEach((marker) => marker(point));
    const rates = names.map((name) => `${LINES[name][1]} ${percent(point[name])}`);
    byId("point").textContent = `${point.threshold.toPrecision(3)}: ${rates.join(", ")}`;
  };
  slider.max = data.curve.length - 1;
  slider.value = Math.max(0, data.curve.findIndex((point) => point.false_accept_rate <= 0.01));
  slider.addEventListener("input", mark);
  mark();
}
