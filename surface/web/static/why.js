// Says why a press has done nothing. It floats, since a line that moved the buttons would darken them again.

import { board } from "./board.js";
import { byId, write } from "./dom.js";

const SHOWN_FOR = 4000;
const GAP = 4; // pixels

const note = byId("why");
let timer;

// It goes above its button, where no finger covers it, or else below. For a key, it goes at the end of the text.
export function explain(words, button) {
  write(note, words);
  const node = button ?? (byId("paper").offsetHeight ? byId("paper") : document.body);
  const { top, bottom, left, right } = node.getBoundingClientRect();
  const { offsetLeft, offsetTop, width } = visualViewport;
  note.style.maxWidth = `${width - 2 * GAP}px`;
  const above = (button ? top : bottom) - note.offsetHeight - GAP;
  const centred = Math.min((left + right - note.offsetWidth) / 2, offsetLeft + width - note.offsetWidth - GAP);
  note.style.translate = `${Math.max(offsetLeft + GAP, centred)}px ${above < offsetTop ? bottom + GAP : above}px`;
  clearTimeout(timer);
  timer = setTimeout(stopExplaining, SHOWN_FOR);
}

export const stopExplaining = () => write(note, "");

note.onclick = stopExplaining;
addEventListener("input", stopExplaining);
visualViewport.addEventListener("resize", stopExplaining);

// What darkens any button: `node` is what it belongs to.
export function whyNotLive(node, isSent) {
  if (board.link !== "live") return "The daemon does not answer.";
  return isSent ? "That has been sent already." : !node.isConnected && "That is no longer shown.";
}
