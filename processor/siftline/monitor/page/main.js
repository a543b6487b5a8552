// Asks the server for news each second, while the page is in view.

import { ask, hasToken, keepToken } from "./api.js";
import { drawAccuracy, drawTraffic, total } from "./charts.js";
import { badge, byId, chance, clock, count, element, line, percent, sender } from "./parts.js";
import { showQueue } from "./queue.js";
import "./trial.js";

const POLL_MS = 1000, RECENT_ROWS = 12;

let span = "1m", spanChosen = false, activity = null, recent = "";

const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function figure(name, value, note) {
  byId(name).textContent = value;
  byId(`${name}-note`).textContent = note;
}

function rate({ steps, time, started }) {
  const latest = steps.slice(-11);
  const seconds = Math.max(1, time - Math.max(started, latest[0].start));
  const each = latest.reduce((sum, step) => sum + total(step), 0) / seconds;
  const [number, unit] = each < 1 ? [60 * each, "min"] : [each, "s"];
  return `${count(Number(number.toPrecision(2)))}/${unit}`;
}

function showActivity() {
  const { verdicts, undecided, accuracy, checks, drift, missing } = activity;
  const share = verdicts && `${rate(activity)} · ${Math.round(100 * undecided / verdicts)}% undecided`;
  figure("verdicts", count(verdicts), share || "since this process started");
  if (accuracy === null) figure("accuracy", "–", "no feedback yet");
  else figure("accuracy", percent(accuracy), `on the last ${plural(checks, "label")}`);
  const labels = Object.entries(activity.labels).sort((a, b) => b[1] - a[1]);
  const shares = labels.map(([label, number]) => `${count(number)} ${label}`).join(" · ");
  figure(
    "labels", count(labels.reduce((sum, [, number]) => sum + number, 0)),
    labels.length > 3 ? `in ${labels.length} classes` : shares || "none yet",
  );
  figure("lag", count(activity.lag), plural(activity.dead_letters, "dead letter"));

  const notice = missing ? `The model is untrained and ${missing}.`
    : drift ? "The error rate has risen. The traffic may have changed, or the feedback is wrong." : "";
  byId("notice").hidden = !notice;
  if (byId("notice").textContent !== notice) byId("notice").textContent = notice;
  drawTraffic(activity);
  drawAccuracy(activity);
}

function showRecent(latest) {
  const seen = latest.map((shown) => shown.key + shown.time).join();
  if (seen === recent) return; // so that text can be selected
  recent = seen;
  byId("recent-empty").hidden = latest.length > 0;
  byId("latest").replaceChildren(...latest.slice(0, RECENT_ROWS).map((shown) => element(
    "li", "",
    element("time", "", clock(shown.time)),
    badge(shown.verdict),
    chance(shown.verdict),
    sender(shown),
    line(shown.text),
    element("span", "language", shown.verdict.language ?? ""),
  )));
}

async function refreshActivity() {
  activity = await ask(`v1/activity?span=${span}`);
  const age = activity.time - activity.started;
  const fitting = age < 60 ? "1m" : age < 600 ? "5m" : "1h";
  if (!spanChosen && span !== fitting) {
    span = fitting;
    return refreshActivity();
  }
  for (const button of byId("spans").children) button.ariaPressed = button.value === span;
  showActivity();
}

async function refreshDocuments() {
  const { status, ...documents } = await ask("v1/documents").catch((error) => {
    if (error.status !== 401 && error.status !== 404) throw error;
    return { status: error.status };
  });
  byId("lock").hidden = status !== 401;
  byId("lock-note").textContent = hasToken() ? "That is not the token." : "";
  for (const panel of document.querySelectorAll(".private")) {
    panel.hidden = status === 401 || (status === 404 && panel.matches(".held"));
  }
  byId("trial").classList.toggle("wide", status === 404);
  if (status) return;
  showQueue(documents);
  showRecent(documents.latest);
}

async function refresh() {
  const failure = await Promise.all([refreshActivity(), refreshDocuments()])
    .then(() => null, (error) => error);
  const state = !failure ? "Live" : failure.status ? failure.message : "No answer; trying again";
  if (byId("state").textContent !== state) byId("state").textContent = state;
  byId("state").classList.toggle("live", !failure);
}

byId("spans").onclick = (event) => {
  if (!event.target.value) return;
  [span, spanChosen] = [event.target.value, true];
  refresh();
};
byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  keepToken(byId("token").value.trim());
  event.target.reset();
  refresh();
};
addEventListener("resize", () => activity && showActivity());

while (true) {
  if (!document.hidden) await refresh();
  await new Promise((done) => setTimeout(done, POLL_MS));
}
