// The list of utterances, and its filters.
const PAGE_SIZE = 50;
const EDITS = { C: "correct", S: "substituted", D: "left out", I: "added" };
const ALIGNMENTS = {
  garb: "garb: GARB fits the words it covers",
  nist: "nist: GARB is one word",
  transcript: "transcript: GARB filled in",
};
const LINES = {
  recognised: "recognised",
  transcript: "GARB filled in",
  greedy: "without grammar",
  label: "should be",
  accepted: "accepted as",
  candidate: "rejected guess",
  unexplained: "extra words",
  reason: "rejected because",
  note: "note",
};
const ANY_WRONG_ACCEPT = "wrong accepts of any kind";
const CHANGED = "changed by the threshold";
const filters = byId("filters");

function steps(index) {
  const { edits, ref, hyp, starts } = data.alignments[filters.elements.alignment.value || "garb"];
  const found = [];
  for (let at = starts[index]; at < starts[index + 1]; at++) {
    const [said, written] = [ref[at], hyp[at]].map((symbol) => data.words[symbol] ?? "");
    found.push({ edit: "CSDI"[edits[at]], ref: said, hyp: written, garbage: hyp[at] === data.garbage });
  }
  return found;
}

function hasGarbage(index) {
  const { hyp, starts } = data.alignments.garb;
  return (
    hyp.slice(starts[index], starts[index + 1]).includes(data.garbage) ||
    /\bGARB\b/.test(data.utterances[index].recognised)
  );
}

/** The threshold at which the list is judged. It is null, for the results as decoded, unless a link beside the threshold asked. */
const listThreshold = () => (view.has("judged") ? chosenThreshold() : null);
const outcomeOf = (index) => outcomeAt(data.utterances[index], listThreshold());

const SHOWS = new Map([["", () => true]]);
if (data.utterances.some((utterance) => utterance.label && utterance.outcome)) {
  SHOWS.set(ANY_WRONG_ACCEPT, (index) => isWrongAccept(outcomeOf(index)));
}
for (const outcome of Object.values(OUTCOME)) {
  const possible = outcome.endsWith("not labelled")
    ? data.utterances.some((each) => each.outcome === outcome)
    : SHOWS.has(ANY_WRONG_ACCEPT);
  if (possible) SHOWS.set(outcome, (index) => outcomeOf(index) === outcome);
}
if (byId("thresholds")) {
  SHOWS.set(
    CHANGED,
    (index) => outcomeAt(data.utterances[index], chosenThreshold()) !== data.utterances[index].outcome,
  );
}
SHOWS.set("word errors", (index) => steps(index).some((step) => step.edit !== "C"));
SHOWS.set("with GARB", hasGarbage);

const searchable = (text) => text.normalize("NFC").toLowerCase().replace(/\s+/g, " ");

/** Return a test for the utterances that hold a text. In double quotes, it matches whole words only. */
function searchFor(typed) {
  const text = searchable(typed).trim();
  const quoted = text.match(/^"(.+)"$/);
  const literal = (quoted ? quoted[1] : text).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const query = new RegExp(quoted ? `(?:^|[^\\p{L}\\p{N}'])${literal}(?![\\p{L}\\p{N}'])` : literal, "u");
  return (index) => {
    const [utterance, aligned] = [data.utterances[index], steps(index)];
    const lines = ["ref", "hyp"].map((side) => aligned.map((step) => step[side]).join(" "));
    lines.push(utterance.id, ...Object.keys(LINES).map((name) => utterance[name] ?? ""));
    return lines.some((line) => query.test(searchable(line)));
  };
}

function activeTests() {
  const tests = [];
  const finding = data.findings[view.get("finding")];
  if (finding) tests.push(Set.prototype.has.bind(new Set(finding.members)));
  data.facets.forEach(({ members }, number) => {
    const chosen = filters.elements[`by${number}`].value;
    if (chosen) tests.push((index) => members[index].includes(Number(chosen)));
  });
  const { show, search } = filters.elements;
  if (show.value) tests.push(SHOWS.get(show.value));
  if (search.value.trim()) tests.push(searchFor(search.value));
  return tests;
}

// A player shows its length once it is loaded, but browsers allow only so many loaded players.
const playersInSight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting) target.preload = "metadata";
});

function showTitle(card, index) {
  const [utterance, outcome] = [data.utterances[index], outcomeOf(index)];
  const title = add(card, "div", "title");
  add(title, "h3", "", utterance.id);
  const doubtful = outcome === OUTCOME.FALSE_REJECT || outcome === OUTCOME.ACCEPTED_WITH_ERRORS;
  if (outcome) add(title, "span", `outcome ${isWrongAccept(outcome) ? "red" : doubtful ? "amber" : "quiet"}`, outcome);
  if (outcome !== utterance.outcome) add(title, "span", "quiet", `as decoded: ${utterance.outcome}`);
  if ("confidence" in utterance) add(title, "span", "quiet", `confidence ${utterance.confidence}`);
  for (const { name, values, members } of data.facets) {
    const own = members[index].map((number) => values[number]).join(", ");
    if (!name.endsWith("intent") && own !== "(none)") add(title, "span", "quiet", `${name} ${own}`);
  }
  if (data.audio[index]) {
    const player = Object.assign(add(title, "audio"), { controls: true, preload: "none", src: data.audio[index] });
    player.setAttribute("aria-label", `Audio of ${utterance.id}`);
    playersInSight.observe(player);
  }
}

function showUtterance(index) {
  const card = Object.assign(add(byId("list"), "article", "card"), { tabIndex: -1 });
  showTitle(card, index);
  const row = (name, className = "") => {
    const line = add(card, "div", "row");
    add(line, "div", "", name);
    return add(line, "div", className);
  };
  const aligned = steps(index);
  const columns = aligned.length && row("said\nrecognised", "steps");
  for (const step of aligned) {
    const column = add(columns, "div", `step ${step.edit}${step.garbage ? " G" : ""}`);
    column.title = EDITS[step.edit];
    add(column, "div", "", step.ref);
    add(column, "div", "", step.hyp);
  }
  const utterance = data.utterances[index];
  for (const [name, title] of Object.entries(LINES)) {
    if (!utterance[name]) continue;
    const other = {
      label: utterance.accepted ?? utterance.candidate,
      accepted: utterance.label,
      candidate: utterance.label,
    }[name];
    showText(
      row(title),
      utterance[name],
      utterance.guess !== "right" && utterance.outcome !== OUTCOME.RIGHT_COMMAND && other,
    );
  }
  return card;
}

/** Write a line. If it is a command, mark the intents and slots that the `other` command lacks. */
function showText(line, text, other) {
  if (!other) return line.append(text);
  const parts = (command) => command.split(/([(),;] ?)/);
  const shared = new Set(parts(other).map(searchable));
  parts(text).forEach((part, place) => {
    if (place % 2 || !part || shared.has(searchable(part))) line.append(part);
    else add(line, "mark", "", part);
  });
}

let listed = [];

/** Add the next page of the list, and return its first card. */
function showMore() {
  const shown = byId("list").childElementCount;
  byId("more").hidden = shown + PAGE_SIZE >= listed.length;
  return listed.slice(shown, shown + PAGE_SIZE).map(showUtterance)[0];
}

function paintList() {
  for (const control of filters.elements) {
    const value = view.get(control.name) ?? "";
    if (control.value !== value) control.value = value;
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  const tests = activeTests();
  const order = filters.elements.order.value ? [...data.utterances.keys()] : data.worstFirst;
  listed = order.filter((index) => tests.every((test) => test(index)));
  const scopes = [
    data.findings[view.get("finding")]?.name,
    listThreshold() !== null && `Judged at the threshold ${listThreshold()}`,
  ];
  byId("count").textContent = `${counted(listed.length)} of ${counted(order.length)} utterances`;
  byId("scope").textContent = scopes
    .filter(Boolean)
    .map((scope) => `· ${scope}`)
    .join(" ");
  byId("clear").hidden = !tests.length && listThreshold() === null;
  playersInSight.disconnect();
  byId("list").replaceChildren();
  showMore();
}

for (const name of SHOWS.keys()) filters.elements.show.add(new Option(name || "all utterances", name));
for (const name in data.alignments)
  filters.elements.alignment.add(new Option(ALIGNMENTS[name], name === "garb" ? "" : name));
filters.elements.alignment.parentElement.hidden = !data.alignments.nist || !data.alignments.garb.edits.length;
data.facets.forEach(({ name, values }, number) => {
  const label = filters.insertBefore(add(filters, "label", "", `${name} `), filters.elements.order.parentElement);
  const menu = Object.assign(add(label, "select"), { name: `by${number}` });
  menu.add(new Option("any", ""));
  values.forEach((value, place) => menu.add(new Option(value, place)));
});
for (const kind of ["input", "change"]) {
  filters.addEventListener(
    kind,
    ({ target }) => target.value === (view.get(target.name) ?? "") || setView(target.name, target.value),
  );
}
filters.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => showMore().focus());
byId("list").addEventListener(
  "play",
  (event) => {
    for (const player of byId("list").querySelectorAll("audio")) if (player !== event.target) player.pause();
  },
  true,
);
onView(paintList);
if (view.has("show") || view.has("finding")) goTo(byId("utterances"));
