// Buttons that decide something, and what counts as pressing one.
//
// A button is made for one target and is thrown away with it, so neither the focus nor a finger can carry
// over to another request. Times are those of the browser's events, because a busy page runs handlers late.

import { element } from "./dom.js";
import { explain, stopExplaining } from "./why.js";

const GUARD = 500;
const SURPRISE = 1500; // for so long after a change, a press may be meant for what was there before
const AFTER_A_STRAY_PRESS = 800; // longer than the gaps in a run of taps, and shorter than a second
const HOLD = 800;
const FORGOTTEN = 4000;
const SLIP = 16; // pixels; a finger that moves further is on its way to somewhere else
const GLIDING = 250; // a touch this soon after a scroll is meant to stop it

const TOO_SOON = "It had only just appeared or moved. Press it once it is lit.";
const HOW_TO_HOLD = "Hold until it has filled, then let go.";

const buttons = new Set();
const justRetired = new Map(); // where each was
const fingers = new Set();
let contact = null;
let lastRelease = null;
let lastUsedRelease = null;
let surprisedAt = -Infinity;
let scrolledAt = -Infinity;

export class PressButton {
  // `act` gets the seconds for which it was down. `missed` is called for a press that comes just too late.
  // `beside` returns the elements that must be on screen with it, and `whyNot` any reason for it to be dark.
  constructor({ label, className, act, missed, beside, whyNot = () => "", needsHold = false, letter = "" }) {
    Object.assign(this, { act, missed, beside, whyNot, needsHold, letter, armedSince: Infinity });
    const shortcut = letter && element("kbd", "", `Alt+${letter.toUpperCase()}`);
    const node = (this.node = element("button", className, label, shortcut));
    if (shortcut) {
      shortcut.ariaHidden = "true";
      node.setAttribute("aria-keyshortcuts", shortcut.textContent);
    }
    node.onpointerdown = (event) => {
      const stopsGlide = event.pointerType !== "mouse" && event.timeStamp - scrolledAt < GLIDING;
      if (stopsGlide) explain("That touch only stopped the scrolling.", node);
      else if (event.button === 0) begin(this, "pointer", event);
    };
    node.onmousedown = (event) => event.preventDefault(); // with the focus here, Space would not scroll
    node.oncontextmenu = (event) => event.preventDefault();
    node.onpointerleave = (event) => event.pointerType === "mouse" && isDown(this, "pointer") && cancel();
    node.onblur = () => contact?.button === this && contact.by !== "pointer" && cancel();
    node.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      if (!event.repeat) begin(this, event.code, event);
    };
    node.onkeyup = (event) => event.preventDefault();
    node.onclick = (event) => this.clicked(event);
    buttons.add(this);
    this.guard();
  }

  // A tap acts on the click, which the browser withholds if the touch turned out to be anything else.
  clicked(event) {
    if (isDown(this, "pointer") || isDown(this, "reader")) return finish(event);
    if (event.detail !== 0) return;
    // A screen reader sends a bare click. It cannot hold, so it clicks once to begin and once to finish.
    begin(this, "reader", event);
    if (!this.needsHold) finish(event);
  }

  // The guard is longer if nobody asked for this button, or if it lies where a second tap would land.
  guard(time = GUARD) {
    const before = lastRelease;
    this.isGuarded = true;
    this.place = this.placeNow;
    this.refresh();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const tappedAt = before && covers(this.node.getBoundingClientRect(), before) ? before.timeStamp : -Infinity;
      this.timer = setTimeout(() => {
        this.isGuarded = false;
        this.place = this.placeNow;
        this.refresh();
      }, Math.max(0, Math.max(tappedAt, surprisedAt) + SURPRISE - performance.now()));
    }, time);
  }

  get placeNow() {
    return JSON.stringify(this.node.getBoundingClientRect());
  }

  get whyDark() {
    const unseen = () => (visualViewport.scale > 1.01 ? "Zoom out, to see what it answers." : "What it answers is not in sight.");
    return this.whyNot() || (this.isGuarded && TOO_SOON) || (!this.beside().every(isOnScreen) && unseen());
  }

  refresh() {
    const isArmed = !this.whyDark;
    this.armedSince = isArmed ? Math.min(this.armedSince, performance.now()) : Infinity;
    this.node.setAttribute("aria-disabled", String(!isArmed));
    if (!isArmed && contact?.button === this) cancel();
  }

  // For a key that sends typed text.
  pressNow(event) {
    if (!event.repeat) begin(this, "text", event);
    finish(event);
  }

  retire() {
    const wasDown = contact?.button === this;
    if (wasDown) cancel();
    buttons.delete(this);
    clearTimeout(this.timer);
    justRetired.set(this, this.node.getBoundingClientRect());
    setTimeout(() => justRetired.delete(this), SURPRISE);
    this.isGuarded = true;
    this.refresh();
    if (wasDown) this.missed?.();
  }
}

// Whatever has just moved or appeared has not been read where it is now.
export function guardAll() {
  for (const button of buttons) button.guard();
}

// For a change that its user has made by typing. It must not darken the button that is to send their text.
export function guardMoved() {
  for (const button of buttons) if (button.place !== button.placeNow) button.guard();
  refreshAll();
}

// For when its user expects another request where they have just answered one. Any further tap still counts.
export function excuseLastPress() {
  if (lastRelease === lastUsedRelease) lastRelease = null;
}

// For when the page shows another request by itself.
export function guardAllLonger() {
  surprisedAt = performance.now();
  guardAll();
}

export function refreshAll() {
  for (const button of buttons) button.refresh();
}

// Returns whether there was a press to cancel.
export function cancel() {
  const cancelled = contact;
  contact = null;
  cancelled?.button.node.classList.remove("down");
  return Boolean(cancelled);
}

const isDown = (button, by) => contact?.button === button && contact.by === by;

const covers = (box, { clientX: x, clientY: y }) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;

function begin(button, by, event) {
  cancel();
  button.refresh();
  if (fingers.size > 1) return explain("Press with one finger only.", button.node);
  if (event.timeStamp < button.armedSince) {
    const why = button.whyDark || TOO_SOON;
    if (why === TOO_SOON && buttons.has(button)) button.guard(AFTER_A_STRAY_PRESS);
    return explain(why, button.node);
  }
  stopExplaining();
  const begun = (contact = { button, by, since: event.timeStamp, x: event.clientX, y: event.clientY });
  button.node.classList.add("down");
  setTimeout(() => contact === begun && (begun.isUp ? cancel() : refuse(tooLong(button))), FORGOTTEN);
}

const tooLong = (button) => (button.needsHold ? "That was too long. Let go as soon as it has filled." : "That was too long. Tap it.");

function refuse(why) {
  explain(why, contact.button.node);
  cancel();
}

function finish(event) {
  if (!contact) return;
  const { button, since } = contact;
  const lasted = event.timeStamp - since;
  if (lasted >= FORGOTTEN) return refuse(tooLong(button));
  if (lasted < HOLD && button.needsHold) return refuse(HOW_TO_HOLD);
  cancel();
  stopExplaining();
  lastUsedRelease = lastRelease;
  button.act(lasted / 1000);
}

// Zooming in can leave a button on screen without the name or the text that it answers.
function isOnScreen(node) {
  const { top, bottom, left, right } = node.getBoundingClientRect();
  const { offsetTop, offsetLeft, width, height } = visualViewport;
  const seenHeight = Math.min(bottom, offsetTop + height) - Math.max(top, offsetTop);
  const seenWidth = Math.min(right, offsetLeft + width) - Math.max(left, offsetLeft);
  return seenHeight >= 16 && seenWidth >= (right - left) / 2;
}

// With Alt, some keyboards give another character than the one on the key.
function letterOf(event) {
  return (/^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
}

addEventListener("pointerdown", (event) => {
  if (event.isPrimary) fingers.clear();
  fingers.add(event.pointerId);
  cancel();
  if (event.target.closest("button")) return;
  for (const [button, box] of justRetired) if (covers(box, event)) button.missed?.();
}, true);
// A hold gets no click, so the browser does not tell it from a slide for us.
addEventListener("pointermove", (event) => {
  if (contact?.by !== "pointer" || !contact.button.needsHold) return;
  const box = contact.button.node.getBoundingClientRect();
  const hasSlipped = (at) => Math.hypot(at.clientX - contact.x, at.clientY - contact.y) > SLIP || !covers(box, at);
  if ([event, ...(event.getCoalescedEvents?.() ?? [])].some(hasSlipped)) refuse("It slid. Keep still until it has filled.");
}, true);
addEventListener("pointercancel", (event) => {
  fingers.delete(event.pointerId);
  cancel();
});
addEventListener("pointerup", (event) => {
  fingers.delete(event.pointerId);
  lastRelease = event;
  if (contact?.by !== "pointer") return;
  const ended = Object.assign(contact, { isUp: true });
  const { node, needsHold } = ended.button;
  node.classList.remove("down");
  // A long touch gives no click.
  if (!node.contains(document.elementFromPoint(event.clientX, event.clientY))) cancel();
  else if (needsHold) finish(event);
  else setTimeout(() => contact === ended && explain(tooLong(ended.button), node), GUARD);
});

// A shortcut needs Alt, so that words which were meant for another window decide nothing.
addEventListener("keydown", (event) => {
  const isChord = event.altKey && !(event.ctrlKey || event.metaKey || event.shiftKey);
  const isALetter = event.target.matches("textarea") && !/^[a-z]$/i.test(event.key); // such as å on a Mac
  if (!isChord || isALetter || document.querySelector("dialog[open]")) return;
  const button = [...buttons, ...justRetired.keys()].find((each) => each.letter === letterOf(event));
  if (button) event.preventDefault();
  if (!button || event.repeat) return;
  if (buttons.has(button)) begin(button, event.code, event);
  else button.missed?.();
});
addEventListener("keyup", (event) => contact?.by === event.code && finish(event));

addEventListener("scroll", (event) => (scrolledAt = event.timeStamp), true);
addEventListener("blur", cancel);
addEventListener("visibilitychange", guardAll);
for (const type of ["resize", "scroll"]) visualViewport.addEventListener(type, guardAll);
