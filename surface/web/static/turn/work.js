// What an agent is doing, and how far it has got.

import { now } from "../board.js";
import { clock, element, write } from "../dom.js";
import { windowInWords } from "./phrases.js";

const count = ({ progress }) => (progress?.total ? `${progress.done}/${progress.total}` : "");

export const shareDone = ({ progress }) => (progress?.total ? progress.done / progress.total : null);

// For the list, where there is one line.
export function doing(card) {
  if (card.state !== "running") return "";
  return [[count(card), card.progress?.step].filter(Boolean).join(" "), card.activity].filter(Boolean).join(" · ");
}

// For the reader. It is updated in place, so that a command can be selected while its time runs.
export class WorkPanel {
  constructor() {
    this.bar = element("progress");
    this.values = { Unheard: element("bdi"), Plan: element("bdi"), Running: element("code"), For: element("span"), Subagents: element("span"), Context: element("span"), Mode: element("bdi"), Quota: element("span", "prose"), Branch: element("bdi") };
    this.lines = Object.entries(this.values).map(([term, value]) => {
      return element("div", "", element("dt", "faint"), element("dd", "", value, term === "Plan" && this.bar));
    });
    this.node = element("dl", "work", ...this.lines);
  }

  draw(card, isLive) {
    const time = card.running_since === null ? "" : clock(now() - card.running_since);
    const texts = {
      Unheard: card.unheard,
      Plan: [count(card), card.progress?.step].filter(Boolean).join(" · "),
      Running: card.activity ?? "",
      For: time && (card.activity ? time : `${time} since its last step`),
      Subagents: card.subagents ? String(card.subagents) : "",
      Context: card.context === null ? "" : `${Math.round(card.context * 100)}% used`,
      Mode: card.mode.name,
      Quota: card.quota.map(windowInWords).join("\n"),
      Branch: card.branch,
    };
    Object.entries(this.values).forEach(([term, value], index) => {
      write(this.lines[index].firstChild, texts[term] && term);
      write(value, texts[term]);
      this.lines[index].hidden = !texts[term];
    });
    this.node.hidden = !isLive || this.lines.every((line) => line.hidden);
    this.bar.hidden = shareDone(card) === null;
    this.bar.value = shareDone(card) ?? 0;
  }
}
