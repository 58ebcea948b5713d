// The reader shows one agent, and one request of it. It moves on by itself only while its user is at rest.

import { board, isAnswerable, placeOf, stateInWords, stateOf, waiting } from "./board.js";
import { byId, element, write } from "./dom.js";
import { post } from "./link.js";
import { drawOrders } from "./orders.js";
import { guardAll, guardAllLonger } from "./press.js";
import { hasBeenUsed, hasRestedFor } from "./rest.js";
import { Sheet } from "./sheet.js";
import { prose } from "./text.js";
import { WorkPanel } from "./work.js";

const REST = 2000; // after its user's own answer, so that no second click finds a new request
const LONG_REST = 15_000; // when they may still be reading, or be about to press

const paper = byId("paper");
const work = new WorkPanel();
const narrow = matchMedia("(max-width: 799px), (max-height: 479px)");
let opened = null; // the card as it last was, the daemon's run, and whether its user chose it
let sheet = null;
const answered = new Set(); // sheets that are no longer shown, and whose press is not known to have reached the agent
let onOpen = () => {};

const openedCard = () => (opened?.run === board.run ? board.cards.get(opened.card.serial) : undefined);

export const openedSerial = () => openedCard()?.serial;

export function whenOpening(listener) {
  onOpen = listener;
}

export function open(card, { isChosen = true } = {}) {
  opened = { card, run: board.run, isChosen };
  if (!(sheet?.isOpen && sheet.card.serial === card.serial)) show(card.request && new Sheet(card, { next, update }));
  if (isChosen && card.unread) post("act", { target: card.targets.select }).catch(() => {});
  enter();
  if (isChosen) paper.focus();
  else guardAllLonger();
}

// The oldest one that waits, or the one after that which is being shown.
export function next() {
  const queue = waiting();
  const isShowing = (card) => card === (sheet ? sheet.current : openedCard());
  const card = queue[(queue.findIndex(isShowing) + 1) % queue.length] ?? openedCard();
  if (card && (queue.length || !narrow.matches)) return open(card);
  opened = null;
  show(null);
  leave();
  update();
}

export function forget() {
  opened = null;
  show(null);
  answered.clear();
  for (const id of ["badge", "name", "state", "origin"]) write(byId(id), "");
  byId("standing").title = "";
  drawView();
}

export function type() {
  sheet?.type();
}

export function leave() {
  if (history.state?.isReading) history.back();
}

export function update() {
  findAgainAfterRestart();
  const card = openedCard();
  if (card) opened.card = card;
  if (card?.request && !sheet) show(new Sheet(card, { next, update }));
  byId("reader").hidden = !opened;
  if (opened) drawHead(opened.card, Boolean(card));
  drawOrders(opened?.card, Boolean(card) && board.link === "live");
  if (sheet) sheet.update();
  else if (opened) drawAgent(opened.card, Boolean(card));
  // A focused button may just have been thrown away, and Space should scroll.
  if (document.activeElement === document.body && opened) paper.focus({ preventScroll: true });
  tick();
}

// Everything that the reader shows without being asked to starts here.
export function tick() {
  sheet?.tick();
  if (!sheet && opened) drawWork();
  for (const each of answered) if (each.isSettled) answered.delete(each);
  const failed = [...answered].find((each) => each.hasFailed);
  if (failed && !sheet?.isBeingTyped && !sheet?.needsAttention) return recall(failed);
  if (board.link !== "live" || !mayMoveOn()) return;
  const queue = waiting();
  const card = queue.find(isAnswerable) ?? (opened && !sheet?.decision ? null : queue[0]);
  if (card && card !== sheet?.current) open(card, { isChosen: false });
  else if (!card && sheet?.decision && openedCard()?.message) open(openedCard(), { isChosen: false });
}

function mayMoveOn() {
  if (byId("recent").open || sheet?.isOpen || sheet?.needsAttention) return false;
  if (narrow.matches && !history.state?.isReading) return !opened && !hasBeenUsed(); // a phone keeps its list
  if (!opened) return true;
  const hasSeenEnding = !sheet || performance.now() > sheet.overSince + REST;
  const isDoneHere = sheet ? sheet.press : !opened.isChosen;
  return hasSeenEnding && hasRestedFor(isDoneHere ? REST : LONG_REST);
}

function recall(failed) {
  answered.delete(failed);
  opened = { card: failed.card, run: failed.run, isChosen: true };
  failed.reopen();
  show(failed);
  enter();
  guardAllLonger();
}

// A new daemon gives new serials, but each agent gets its row back.
function findAgainAfterRestart() {
  if (!opened || opened.run === board.run) return;
  const isSame = (card) => ["row", "kind", "host", "label", "cwd"].every((key) => card[key] === opened.card[key]);
  const card = [...board.cards.values()].find(isSame);
  if (card) Object.assign(opened, { card, run: board.run });
}

function show(another) {
  if (sheet?.press && !sheet.hasFailed) answered.add(sheet);
  sheet?.close();
  sheet = another;
  paper.replaceChildren(sheet?.paper ?? element("div", "sheet"));
  paper.scrollTop = 0;
  byId("foot").replaceChildren(...(sheet?.foot ?? []));
  watchSize.disconnect();
  for (const node of [paper, paper.firstChild]) watchSize.observe(node);
}

function enter() {
  if (!history.state?.isReading && narrow.matches) history.pushState({ isReading: true }, "");
  drawView();
  onOpen();
}

function drawView() {
  document.body.dataset.view = opened && history.state?.isReading ? "reader" : "list";
}

function drawHead(card, isHere) {
  Object.assign(byId("reader").dataset, { accent: card.accent, state: isHere ? stateOf(card) : "" });
  write(byId("badge"), placeOf(card));
  write(byId("name"), card.name);
  write(byId("state"), board.link !== "live" ? "unknown" : isHere ? stateInWords(card) : "gone");
  write(byId("origin"), [card.kind, card.cwd].filter(Boolean).join(" · "));
  byId("standing").title = card.cwd;
}

function drawAgent(card, isHere) {
  const standing = card.waiting_since !== null ? "It is waiting in its terminal." : card.unheard ? "Look at its terminal." : "It is not asking anything.";
  const text = card.message || (isHere ? standing : "It has ended.");
  const page = paper.firstChild;
  if (page.firstChild?.textContent !== text) page.replaceChildren(card.message ? prose(text) : element("p", "faint", text), work.node);
}

function drawWork() {
  work.node.hidden = !openedCard() || board.link !== "live";
  work.draw(opened.card);
}

function hintAtMore() {
  byId("more").hidden = paper.scrollHeight - paper.scrollTop - paper.clientHeight < 20;
}

// Whatever changes these sizes has moved a button or its text.
const watchSize = new ResizeObserver(() => {
  guardAll();
  hintAtMore();
});

paper.onscroll = hintAtMore;
byId("more").onclick = () => {
  paper.scrollBy({ top: paper.clientHeight * 0.8 });
  guardAll(); // an option may now be where this button was
};
byId("back").onclick = leave;
addEventListener("popstate", drawView);
narrow.onchange = () => opened && enter();
history.replaceState(null, ""); // a reload keeps the state, but starts at the list
