// The shortcuts that move about the page.

import { inRowOrder } from "./board.js";
import { openRecent } from "./decisions.js";
import { byId } from "./dom.js";
import { cancel } from "./press.js";
import * as reader from "./reader.js";
import { openRecap } from "./turn/recap.js";
import { explain } from "./why.js";

const PAUSE = 1000; // in typing, which ends a sentence

let typedAt = -Infinity;
let lastKey = "";

function step(by) {
  const cards = inRowOrder();
  const at = cards.findIndex((card) => card.serial === reader.openedSerial());
  const card = cards.at(at < 0 ? Math.min(0, by) : (at + by) % cards.length);
  if (card) reader.open(card);
}

// None of these decides anything. The keys that do are in press.js.
const KEYS = { n: reader.next, j: () => step(1), k: () => step(-1), t: reader.type, r: openRecap, h: openRecent };

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, #pasted");
  if (document.querySelector("dialog[open]") || event.isComposing) return;
  const hasModifier = event.altKey || event.ctrlKey || event.metaKey;
  if (event.key === "Escape") {
    typedAt = -Infinity;
    if (cancel()) return;
    if (isTyping) byId("paper").focus();
    else reader.leave();
  } else if (hasModifier && ["Enter", "r"].includes(event.key)) {
    typedAt = -Infinity; // These send the sentence.
  } else if (event.key.length === 1 && !hasModifier) {
    typed(event, !isTyping && KEYS[event.key]);
  }
});

// The letters of a sentence are no shortcuts, even if it has no text box to go to.
function typed(event, shortcut) {
  const isInSentence = event.timeStamp < typedAt + PAUSE;
  // A lone space only scrolls, and someone who presses one key again and again is not writing.
  const isWriting = isInSentence ? event.key !== lastKey : event.key !== " " && (!shortcut || shortcut === reader.type);
  if (isWriting) typedAt = event.timeStamp;
  lastKey = event.key;
  if (!shortcut) return;
  if (isInSentence) return explain("Letters that run on are no shortcuts. Pause for a second first.");
  event.preventDefault();
  shortcut();
}
