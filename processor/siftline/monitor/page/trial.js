// Tries a text as it is typed, and shows what weighed each way.

import { ask } from "./api.js";
import { badge, byId, chance, element, toned } from "./parts.js";

const PAUSE_MS = 200;
const MAIL = /^(From |([\w-]+:.*\n([ \t].*\n)*){0,100}(From|Subject|Received):)/i;

let timer, turn = 0;

function reasons(label, list, largest) {
  const rows = list.map(({ feature, weight }) => {
    const size = Math.abs(weight);
    const row = element(
      "li", "", element("span", "feature", feature), element("span", "weight", size.toFixed(2)),
    );
    row.style.setProperty("--share", `${100 * size / largest}%`);
    return row;
  });
  const body = rows.length ? element("ol", "", ...rows) : element("p", "note", "nothing");
  return toned(element("div", "", element("h3", "", `For ${label}`), body), label);
}

function explained(verdict) {
  const language = element("span", "language end", verdict.language ?? "");
  const head = element("div", "row", badge(verdict), chance(verdict), language);
  const why = verdict.explanation;
  if (!why) return [head, element("p", "empty", "Words weigh once two labels have been taught.")];
  const largest = Math.max(...[...why.supporting, ...why.opposing].map((it) => Math.abs(it.weight)));
  const favoured = why.remainder < 0 ? why.over : why.label;
  return [
    head,
    element(
      "div", "reasons",
      reasons(why.label, why.supporting, largest), reasons(why.over, why.opposing, largest),
    ),
    element("p", "note", `All else adds ${Math.abs(why.remainder).toFixed(2)} for ${favoured}.`),
  ];
}

async function tryText() {
  const text = byId("text").value, mine = ++turn;
  let parts = [element("p", "empty", "The verdict and the words that weighed appear here.")];
  if (text.trim()) {
    parts = await ask("v1/explain", text, MAIL.test(text) ? "message/rfc822" : "text/plain")
      .then(explained, (error) => [element("p", "failed", error.message)]);
  }
  if (mine === turn) byId("result").replaceChildren(...parts);
}

byId("text").addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(tryText, PAUSE_MS);
});
tryText();
