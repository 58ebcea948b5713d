// Past decisions in words, and the list of them.

import { board } from "./board.js";
import { byId, element } from "./dom.js";
import { prose } from "./text.js";

const UNANSWERED = {
  withdrawn: "Answered in its terminal, or withdrawn",
  expired: "Nobody answered in time",
  handed_back: "Handed back to the agent",
};

export function inWords(decision, where = decision.surface && `on ${decision.surface}`) {
  const { type, ending, choice, delivered, why } = decision;
  const verdict = decision.is_question ? null : { approve: "Approved", reject: "Rejected" }[choice];
  const chosen = verdict ?? `Answered “${choice}”`;
  const what = { stop: "Stopped", retry: "Retried", cue: "Prompted" }[type] ?? UNANSWERED[ending] ?? chosen;
  const failure = delivered === false ? `, but it did not reach the agent${why ? `: ${why}` : ""}` : "";
  return `${[what, where].filter(Boolean).join(" ")}${failure}.`;
}

export function toneOf({ type, ending, choice, delivered, is_question }) {
  if (delivered === false) return "warn";
  if (type === "stop" || (choice === "reject" && !is_question)) return "bad";
  return ending === "chosen" ? "good" : "neutral";
}

export function openRecent() {
  byId("recent").showModal();
  drawRecent();
}

// A line that reads the same is left where it is, since its user may be selecting its text.
export function drawRecent() {
  if (!byId("recent").open) return;
  const list = byId("decisions");
  const lines = board.decisions.map(decisionLine);
  if (!lines.length) lines.push(element("li", "faint", "Nothing has been decided yet."));
  const old = [...list.children];
  let below = null;
  for (const line of lines) {
    const at = old.findLastIndex((each) => each.isEqualNode(line));
    below = at < 0 ? list.insertBefore(line, below) : old[at];
    if (at >= 0) for (const passed of old.splice(at).slice(1)) passed.remove();
  }
  for (const line of old) line.remove();
}

export function decisionLine(decision) {
  const time = new Date(decision.time * 1000);
  const isToday = time.toDateString() === new Date().toDateString();
  const when = time.toLocaleString([], { timeStyle: "short", dateStyle: isToday ? undefined : "medium" });
  return element(
    "li",
    toneOf(decision),
    element("p", "heading", element("bdi", "", decision.name), element("time", "faint", when)),
    decision.summary && prose(decision.summary),
    element("p", "verdict", inWords(decision)),
    decision.reason && prose(`“${decision.reason}”`),
  );
}

byId("open-recent").onclick = openRecent;
