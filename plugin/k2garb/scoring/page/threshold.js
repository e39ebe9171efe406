// Choosing a threshold: what each one would do to these utterances.

function tally(threshold) {
  const counts = new Map();
  const count = (name) => counts.set(name, (counts.get(name) ?? 0) + 1);
  for (const utterance of data.utterances) {
    const outcome = outcomeAt(utterance, threshold);
    count(outcome);
    if (isWrongAccept(outcome)) count(ANY_WRONG_ACCEPT);
    if (outcome !== utterance.outcome) count(CHANGED);
  }
  return (name) => counts.get(name) ?? 0;
}

/** Return the shortest number above `low` and at most `high`, so that a threshold is exact and easy to type. */
function shortestBetween(low, high) {
  if (low < 0.5 && 0.5 <= high) return 0.5;
  for (let digits = 0; digits < 16; digits++) {
    const middle = Number(((low + high) / 2).toFixed(digits));
    if (low < middle && middle <= high) return middle;
  }
  return high;
}

/** Return, from the lowest up, a threshold for each way that the results can fall, with its errors. */
function operatingPoints(guesses) {
  const all = tally(guesses[0].confidence);
  let [wrong, rejected] = [all(ANY_WRONG_ACCEPT), all(OUTCOME.FALSE_REJECT)];
  const points = [{ threshold: guesses[0].confidence, until: guesses[0].confidence, wrong, rejected }];
  guesses.forEach((utterance, index) => {
    wrong -= utterance.guess === "wrong";
    rejected += outcomeAt(utterance, Infinity) === OUTCOME.FALSE_REJECT;
    const { confidence } = utterance;
    const until = guesses[index + 1]?.confidence ?? (confidence <= 1 ? 1 : confidence + 1);
    if (until > confidence) points.push({ threshold: shortestBetween(confidence, until), until, wrong, rejected });
  });
  return points;
}

/** Draw both charts, and return a function that marks a threshold in them. */
function drawCharts(points, decoded, decodedAt) {
  const [first, last] = [points[0], points.at(-1)];
  const [left, right] = [byId("by-threshold"), byId("trade-off")];
  const confidences = confidenceAxis("threshold", first.until - (points.length > 1 ? 0 : 0.01), last.until);
  const a = chart(left, confidences, countAxis("utterances", Math.max(first.wrong, last.rejected)));
  for (const [name, colour] of [
    ["wrong", "red"],
    ["rejected", "blue dashed"],
  ]) {
    const stairs = points.map((point) => `V${a.y(point[name])}H${a.x(point.until)}`).join("");
    draw(left, "path", { class: `curve ${colour}`, d: `M${PLOT.left},${a.y(first[name])}${stairs}` });
  }
  draw(left, "path", { class: "decoded", d: diamond(a.x(decodedAt), PLOT.top) });
  const rule = draw(left, "line", { class: "chosen", y1: PLOT.top, y2: PLOT.bottom });
  const knob = draw(left, "circle", { class: "chosen", cy: PLOT.top, r: 4 });

  const b = chart(right, countAxis("wrong accepts", first.wrong), countAxis("commands rejected", last.rejected));
  draw(right, "path", {
    class: "curve blue",
    d: `M${points.map((point) => `${b.x(point.wrong)},${b.y(point.rejected)}`).join("L")}`,
  });
  draw(right, "path", {
    class: "decoded",
    d: diamond(b.x(decoded(ANY_WRONG_ACCEPT)), b.y(decoded(OUTCOME.FALSE_REJECT))),
  });
  const dot = draw(right, "circle", { class: "chosen", r: 4 });
  return (threshold, counts) => {
    place(rule, { x1: a.x(threshold), x2: a.x(threshold) });
    place(knob, { cx: a.x(threshold) });
    place(dot, { cx: b.x(counts(ANY_WRONG_ACCEPT)), cy: b.y(counts(OUTCOME.FALSE_REJECT)) });
  };
}

/** Fill the table of effects, and return a function that updates its last column. */
function drawEffects(decoded) {
  const link = (cell, parameters) =>
    Object.assign(add(cell, "a", "view"), { href: `#${new URLSearchParams(parameters)}` });
  const names = [
    ANY_WRONG_ACCEPT,
    OUTCOME.WRONG_COMMAND,
    OUTCOME.FALSE_ACCEPT,
    OUTCOME.FALSE_REJECT,
    OUTCOME.RIGHT_COMMAND,
    CHANGED,
  ];
  const links = names.map((name) => {
    const row = add(byId("effects"), "tr");
    add(row, "td", isWrongAccept(name) ? "name part" : "name", name);
    const before = add(row, "td", "figure");
    if (name !== CHANGED) link(before, { show: name }).textContent = counted(decoded(name));
    return link(add(row, "td", "figure"), { show: name, judged: 1 });
  });
  return (counts) => links.forEach((each, row) => (each.textContent = counted(counts(names[row]))));
}

function setUpThreshold() {
  const guesses = data.utterances.filter((utterance) => utterance.guess).sort((a, b) => a.confidence - b.confidence);
  const points = operatingPoints(guesses);
  const pointAt = (threshold) => {
    const index = points.findIndex((point) => threshold <= point.until);
    return index < 0 ? points.length - 1 : index;
  };
  // Results do not record their threshold, but any between the last rejected and the first accepted gives them.
  const firstAccepted = guesses.find((utterance) => outcomeAt(utterance, -Infinity) === utterance.outcome);
  const decodedAt = points[pointAt(firstAccepted?.confidence ?? Infinity)].threshold;
  const decoded = tally(null);
  const [markCharts, markEffects] = [drawCharts(points, decoded, decodedAt), drawEffects(decoded)];
  const [field, slider] = [byId("threshold"), byId("slider")];
  const safest = points.find((point) => point.wrong === 0);

  slider.max = points.length - 1;
  slider.addEventListener("input", () => setView("threshold", points[slider.value].threshold));
  field.addEventListener("input", () => field.value === "" || setView("threshold", field.value));
  byId("as-decoded").addEventListener("click", () => setView("threshold", ""));
  if (safest) byId("safest").addEventListener("click", () => setView("threshold", safest.threshold));
  else Object.assign(byId("safest"), { disabled: true, textContent: "No threshold stops every wrong accept" });
  onView(() => {
    const threshold = chosenThreshold() ?? decodedAt;
    const counts = tally(threshold);
    if (field.valueAsNumber !== threshold) field.value = threshold;
    slider.value = pointAt(threshold);
    slider.setAttribute(
      "aria-valuetext",
      `${threshold}: ${counts(ANY_WRONG_ACCEPT)} wrong accepts, ${counts(OUTCOME.FALSE_REJECT)} commands rejected`,
    );
    byId("option").textContent = `--threshold ${threshold}`;
    markEffects(counts);
    markCharts(threshold, counts);
  });
}

if (byId("thresholds")) setUpThreshold();
