// Says why a press has done nothing. It floats, since a line that moved the buttons would darken them again.

import { board } from "./board.js";
import { byId, write } from "./dom.js";

const SHOWN_FOR = 4000;
const GAP = 4; // pixels

const note = byId("why");
let timer;

// It goes above `node`, where no finger covers it, or else below.
export function explain(words, node = document.querySelector("main")) {
  write(note, words);
  const { top, bottom, left, right, height } = node.getBoundingClientRect();
  const { offsetLeft, offsetTop, width } = visualViewport;
  note.style.maxWidth = `${width - 2 * GAP}px`;
  const isLarge = height > visualViewport.height / 2;
  const above = (isLarge ? bottom : top) - note.offsetHeight - GAP;
  const centred = Math.min((left + right - note.offsetWidth) / 2, offsetLeft + width - note.offsetWidth - GAP);
  note.style.translate = `${Math.max(offsetLeft + GAP, centred)}px ${above < offsetTop ? bottom + GAP : above}px`;
  clearTimeout(timer);
  timer = setTimeout(stopExplaining, SHOWN_FOR);
}

export const stopExplaining = () => write(note, "");

// What darkens any button: `node` is what it belongs to.
export function whyNotLive(node, isSent) {
  if (board.link !== "live") return "The daemon does not answer.";
  return isSent ? "That has been sent already." : !node.isConnected && "That is no longer shown.";
}
