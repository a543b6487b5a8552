// The least sure documents, one at a time. The one on show stays until it is labelled or skipped.

import { ask } from "./api.js";
import { badge, byId, chance, count, element, split, toned } from "./parts.js";

const REMEMBERED = 200, STEPS_BACK = 5;

let offered = [], current = null, busy = false, choices = "";
const passed = new Map(); // from a document's key to whether it was labelled
const behind = [];
const hotkeys = new Map();

export function showQueue(documents) {
  offered = documents.least_sure;
  byId("waiting").textContent = documents.waiting ? `${count(documents.waiting)} to label` : "";
  if (choices !== JSON.stringify(documents.choices)) {
    choices = JSON.stringify(documents.choices);
    offerLabels(documents.choices);
  }
  if (!current) showNext();
  enableButtons();
}

function offerLabels(labels) {
  hotkeys.clear();
  byId("choices").replaceChildren(...labels.map((label) => {
    const key = [...label, ..."1234567890"].find((it) => /[a-z0-9]/.test(it) && !hotkeys.has(it));
    const button = element("button", "", key ? element("kbd", "", key) : "", label);
    button.onclick = () => teach(label);
    if (key) hotkeys.set(key, button);
    return toned(button, label);
  }));
  hotkeys.set("arrowleft", byId("back")).set("arrowright", byId("skip"));
}

function showNext() {
  const fresh = () => offered.find((each) => !passed.has(each.key));
  if (!fresh()) passed.forEach((labelled, key) => labelled || passed.delete(key));
  show(fresh() ?? null);
}

function show(shown) {
  current = shown;
  byId("card").hidden = !shown;
  byId("queue-empty").hidden = Boolean(shown);
  if (shown) {
    const [title, body] = split(shown.text);
    const sender = element("span", "sender", shown.sender || shown.id || "");
    byId("card").replaceChildren(
      element("div", "row", sender, chance(shown.verdict), badge(shown.verdict)),
      element("h3", "", title),
      element("p", "body", body.replace(/\n\s*\n/g, "\n\n")),
    );
    byId("card").scrollTop = 0;
  }
  enableButtons();
}

function enableButtons() {
  for (const button of hotkeys.values()) button.disabled = busy || !current;
  byId("back").disabled = busy || !behind.length;
}

function pass(labelled) {
  passed.set(current.key, labelled);
  if (passed.size > REMEMBERED) passed.delete(passed.keys().next().value);
  if (behind.push(current) > STEPS_BACK) behind.shift();
  showNext();
}

function tell(words, failed = false) {
  byId("queue-note").textContent = words;
  byId("queue-note").classList.toggle("failed", failed);
}

async function teach(label) {
  busy = true;
  enableButtons();
  tell("Storing the label …");
  try {
    await ask("v1/documents/label", JSON.stringify({ key: current.key, label }));
    tell(`Learned as ${label}. To correct it, go back and label it again.`);
    pass(true);
  } catch (error) {
    tell(`Not learned: ${error.message}`, true);
    if (error.status === 404) pass(true);
  }
  busy = false;
  enableButtons();
}

byId("skip").onclick = () => { tell(""); pass(passed.get(current.key) ?? false); };
byId("back").onclick = () => { tell(""); show(behind.pop()); };

document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // A stray key must not label a document that is out of sight.
  const { top, bottom } = byId("queue").getBoundingClientRect();
  if (bottom > 100 && top < innerHeight - 100) hotkeys.get(event.key.toLowerCase())?.click();
});
