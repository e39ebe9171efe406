"use strict";
// What the page shows is kept in its address, so that Back, reloading and a copied link all restore it.
// Users' text only ever reaches the page through textContent.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const OUTCOME = data.outcomes;
const counted = (number) => number.toLocaleString("en");

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

let view = new URLSearchParams(location.hash.slice(1));
const painters = [];
let addressTimer;

/** Call `paint` now, and whenever the view changes. */
function onView(paint) {
  painters.push(paint);
  paint();
}

function saveView() {
  clearTimeout(addressTimer);
  history.replaceState(history.state, "", `#${view}`);
}

/** Change one part of the view. The address follows later, since browsers limit how often it may change. */
function setView(name, value) {
  if (value === "") view.delete(name);
  else view.set(name, value);
  painters.forEach((paint) => paint());
  clearTimeout(addressTimer);
  addressTimer = setTimeout(saveView, 300);
}

function goTo(element) {
  element.focus({ preventScroll: true });
  element.scrollIntoView();
}

const viewLinks = () => [...document.querySelectorAll("a.view")];

document.addEventListener("click", (event) => {
  const link = event.target.closest("a.view, a.jump");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.matches(".jump")) return goTo(byId(link.hash.slice(1)));
  clearTimeout(addressTimer);
  history.replaceState({ link: viewLinks().indexOf(link) }, "", `#${view}`);
  const chosen = view.get("threshold");
  view = new URLSearchParams(link.hash.slice(1));
  if (chosen !== null) view.set("threshold", chosen);
  history.pushState(null, "", `#${view}`);
  painters.forEach((paint) => paint());
  goTo(byId("utterances"));
});

addEventListener("popstate", (event) => {
  clearTimeout(addressTimer);
  view = new URLSearchParams(location.hash.slice(1));
  painters.forEach((paint) => paint());
  viewLinks()[event.state?.link]?.focus();
});

for (const button of document.querySelectorAll(".expand")) {
  button.addEventListener("click", () => {
    const rows = button.parentElement.querySelectorAll("tr[hidden]");
    rows.forEach((row) => (row.hidden = false));
    rows[0].querySelector("a").focus();
    button.remove();
  });
}

/** Return the threshold in the address, or null. */
function chosenThreshold() {
  const threshold = parseFloat(view.get("threshold"));
  return Number.isFinite(threshold) ? threshold : null;
}

const isWrongAccept = (outcome) => outcome === OUTCOME.WRONG_COMMAND || outcome === OUTCOME.FALSE_ACCEPT;

/** Return what would have become of an utterance at a threshold, or what did if that is null. */
function outcomeAt(utterance, threshold) {
  if (threshold === null || !utterance.guess) return utterance.outcome;
  const offTopic = utterance.outcome === OUTCOME.FALSE_ACCEPT || utterance.outcome === OUTCOME.RIGHT_REJECT;
  if (utterance.confidence < threshold) return offTopic ? OUTCOME.RIGHT_REJECT : OUTCOME.FALSE_REJECT;
  if (offTopic) return OUTCOME.FALSE_ACCEPT;
  return utterance.guess === "right" ? OUTCOME.RIGHT_COMMAND : OUTCOME.WRONG_COMMAND;
}
