// The least sure documents, one at a time. The one on show stays until it is labelled or skipped.

import { ask } from "./api.js";
import { badge, byId, chance, count, element, line, sender, split, toned } from "./parts.js";

const REMEMBERED = 200, STEPS_BACK = 5, AHEAD = 3;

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
  if (!current) return showNext();
  current.verdict = offered.find((each) => each.key === current.key)?.verdict ?? current.verdict;
  update();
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

const unseen = () => offered.filter((each) => !passed.has(each.key));

function showNext() {
  if (!unseen().length) passed.forEach((labelled, key) => labelled || passed.delete(key));
  show(unseen()[0] ?? null);
}

function show(shown) {
  current = shown;
  byId("card").hidden = !shown;
  byId("queue-empty").hidden = Boolean(shown);
  if (shown) {
    const [title, body] = split(shown.text);
    byId("card").replaceChildren(
      element("div", "row"),
      element("h3", "", title),
      element("p", "body", body.replace(/\n\s*\n/g, "\n\n")),
    );
    byId("card").scrollTop = 0;
  }
  update();
}

/** All but the text on show, which may be scrolled or selected. */
function update() {
  if (current) {
    const { verdict } = current;
    byId("card").firstChild.replaceChildren(sender(current), badge(verdict), chance(verdict));
  }
  const ahead = unseen().filter((each) => each.key !== current?.key).slice(0, AHEAD);
  byId("ahead").replaceChildren(
    ...ahead.map((each) => element("li", "", line(each.text), chance(each.verdict, null))),
  );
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
  update();
  tell("Storing the label …");
  try {
    await ask("v1/documents/label", JSON.stringify({ key: current.key, label }));
    tell(`Learned as ${label}. Go back to correct it.`);
    pass(true);
  } catch (error) {
    tell(`Not learned: ${error.message}`, true);
    if (error.status === 404) pass(true);
  }
  busy = false;
  update();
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
