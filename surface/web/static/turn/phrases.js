// Times and turns in words. `surface/phrases.py` has the same ones, but these keep time, in the reader's zone.

import { timeOfDay } from "../board.js";

const ENDINGS = { success: "done", error: "failed", cancelled: "cancelled" };
const UNITS = Object.entries({ d: 86_400, h: 3600, m: 60 });

const count = (number) => number.toLocaleString("en");

export function ago(then) {
  const seconds = Math.max(0, timeOfDay() - then);
  const [unit, size] = UNITS.find((each) => seconds >= each[1]) ?? ["s", 1];
  return `${Math.floor(seconds / size)}${unit} ago`;
}

// With its weekday, unless it is within half a day.
function at(then) {
  const weekday = Math.abs(then - timeOfDay()) < 43_200 ? undefined : "short";
  return new Date(then * 1000).toLocaleString([], { weekday, hour: "numeric", minute: "2-digit" });
}

export const stallInWords = (stall) => (stall ? stall.reason + (stall.until ? `, until ${at(stall.until)}` : "") : "");

export const windowInWords = ({ name, used, resets }) => `${name} ${Math.round(used * 100)}%${resets ? `, resets ${at(resets)}` : ""}`;

export function modeInWords({ name, unsupervised }) {
  return unsupervised ? `unsupervised${name && ` (${name})`}` : name && `${name} mode`;
}

// What was asked, when it ended, what it changed and what failed. Each part comes with its class.
export function turnInWords(turn, ending) {
  const changes = [`${count(turn.files ?? 0)} file${turn.files > 1 ? "s" : ""}`, turn.added && `+${count(turn.added)}`, turn.removed && `-${count(turn.removed)}`];
  const parts = [
    [turn.prompt && `"${turn.prompt}"`, "asked"],
    [turn.ended && `${ENDINGS[ending] ?? "ended"} ${ago(turn.ended)}`, ending === "error" ? "short bad" : "short"],
    [turn.files && changes.filter(Boolean).join(" "), "short"],
    ...(turn.failed ?? []).map((command) => [`${command} failed`, "bad"]),
    [turn.background && `${turn.background} still running`, "short busy"],
  ];
  return parts.filter(([words]) => words);
}
