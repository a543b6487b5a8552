// Builds elements. Strings only ever become text nodes, so a document cannot bring markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export const count = (number) => number.toLocaleString("en");

export function percent(share) {
  const rounded = (100 * share).toFixed(1);
  return `${share < 1 && rounded === "100.0" ? "99.9" : rounded}%`;
}

export function clock(time, seconds = true) {
  return new Date(time * 1000).toLocaleTimeString("en-GB").slice(0, seconds ? 8 : 5);
}

const otherLabels = [];

/** Give a node a label's colour; null stands for no label. */
export function toned(node, label) {
  let tone = label ?? "undecided";
  if (label !== null && label !== "ham" && label !== "spam") {
    if (!otherLabels.includes(label)) otherLabels.push(label);
    tone = `class-${otherLabels.indexOf(label) % 7}`;
  }
  node.style.setProperty("--tone", `var(--${tone})`);
  return node;
}

export function badge(verdict) {
  if (verdict.label === null) return element("span", "badge undecided", verdict.status);
  return toned(element("span", "badge", verdict.label), verdict.label);
}

/** The likeliest label's probability, and its name unless a badge beside it has `said` that. */
export function chance(verdict, said = verdict.label) {
  const [best] = Object.entries(verdict.probabilities).sort((a, b) => b[1] - a[1]);
  if (!best) return element("span", "chance");
  const [label, share] = best, unsaid = label === said ? "" : ` ${label}`;
  return element("span", "chance", percent(Math.min(share, 0.999)) + unsaid);
}

/** A document's first line, which for a mail is its subject, and the rest. */
export function split(text) {
  const end = text.indexOf("\n");
  if (end > 0 && end < 200) return [text.slice(0, end), text.slice(end).trim()];
  return ["", text || "(no text)"];
}

export function line(text) {
  const [title, body] = split(text);
  return element("span", "line", element("b", "", title || body), element("span", "", title && body));
}

export const sender = (shown) => element("span", "sender", shown.sender || shown.id || "");
