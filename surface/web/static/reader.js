// The reader shows one agent, with one request of it or else its turn. It moves on by itself only while its user is at rest.

import { board, identityOf, isAnswerable, needOf, placeOf, queued, stateInWords, stateOf, waits } from "./board.js";
import { byId, write } from "./dom.js";
import { drawOrders } from "./orders.js";
import { excuseLastPress, guardAll, guardAllLonger, guardMoved } from "./press.js";
import { hasBeenUsed, hasRestedFor } from "./rest.js";
import { GLANCE, Sheet } from "./sheet.js";
import { AgentSheet } from "./turn/agent.js";
import { followPrompts, forgetPrompts } from "./turn/prompt.js";
import { explain, stopExplaining } from "./why.js";

const REST = 2000; // after its user's own answer, so that no second click finds another agent's request
const LONG_REST = 15_000; // when they may still be reading, or be about to press

const paper = byId("paper");
const narrow = matchMedia("(max-width: 799px), (max-height: 479px)");
let opened = null; // the card as it last was, the daemon's run, and whether its user chose it
let sheet = null; // a request's
let agent = null; // the sheet that is shown in place of that
const visited = new Set(); // the needs that have been shown in this round of Next
const answered = new Set(); // sheets that are no longer shown, and whose press is not known to have reached the agent
let onOpen = () => {};
const reader = { next, update, isChosen: () => Boolean(opened?.isChosen) };

const openedCard = () => (opened?.run === board.run ? board.cards.get(opened.card.serial) : undefined);

const shownCard = () => (sheet ? sheet.current : agent?.card.request ? null : openedCard());

export const openedSerial = () => openedCard()?.serial;

export const shownSheet = () => sheet ?? agent;

export function whenOpening(listener) {
  onOpen = listener;
}

export function open(card, { isAsked = true } = {}) {
  opened = { card, run: board.run, isChosen: isAsked || (card === openedCard() && opened.isChosen) };
  if (!(sheet?.isOpen && sheet.card.serial === card.serial)) show(card.request && new Sheet(card, reader));
  enter();
  if (isAsked) paper.focus();
  else guardAllLonger();
}

// A request goes on needing its user after a visit. So, as on a grid, each need has one before any has two.
export function next() {
  const queue = queued();
  const others = queue.filter((card) => card !== shownCard());
  if (others.every((card) => visited.has(needOf(card)))) visited.clear();
  const card = others.find((each) => !visited.has(needOf(each))) ?? openedCard();
  excuseLastPress();
  if (card && (queue.length || !narrow.matches)) open(card);
  else {
    opened = null;
    show(null);
    leave();
    update();
  }
  if (!others.length) explain("Nothing else needs you.");
}

export function forget() {
  opened = null;
  show(null);
  answered.clear();
  forgetPrompts();
  for (const id of ["badge", "name", "state", "mode", "origin"]) write(byId(id), "");
  byId("standing").title = "";
  drawView();
}

export function type() {
  (sheet ?? agent?.prompt)?.type();
}

export function leave() {
  if (history.state?.isReading) history.back();
}

export function update() {
  findAgainAfterRestart();
  const card = openedCard();
  if (card) opened.card = card;
  const { isBeingTyped, failure } = agent?.prompt ?? {};
  if (card?.request && !sheet && !isBeingTyped && !failure) show(new Sheet(card, reader));
  byId("reader").hidden = !opened;
  if (opened) drawHead(opened.card, Boolean(card));
  drawOrders(opened?.card, Boolean(card) && board.link === "live");
  if (sheet) sheet.update();
  else agent?.update(opened.card, Boolean(card));
  if (shownCard() && (opened.isChosen || waits(card))) visited.add(needOf(shownCard()));
  // A focused button may just have been thrown away, and Space should scroll.
  if (document.activeElement === document.body && opened) paper.focus({ preventScroll: true });
  tick();
}

// Everything that the reader shows without being asked to starts here.
export function tick() {
  const unsent = followPrompts();
  (sheet ?? agent)?.tick();
  for (const each of answered) if (each.isSettled) answered.delete(each);
  const failed = [...answered].find((each) => each.hasFailed);
  const mayRecall = !(sheet ?? agent?.prompt)?.isBeingTyped && !sheet?.needsAttention;
  if (failed && mayRecall) return recall(failed);
  if (unsent && !unsent.press.isTold && mayRecall && !document.hidden) return recallPrompt(unsent);
  if (board.link !== "live" || document.querySelector("dialog[open]")) return;
  const own = sheet && !sheet.isOpen && queued().find((each) => isAnswerable(each) && identityOf(each) === identityOf(sheet.card));
  if (own && sheet.run !== board.run) sheet.resumeIfSame(own);
  else if (own && isExpecting() && paper.offsetHeight) return carryOn(own);
  const card = mayMoveOn() && following();
  if (card && card !== shownCard()) open(card, { isAsked: false });
}

// Straight after its user's answer, they expect the same agent's next request.
function isExpecting() {
  const since = performance.now() - sheet.overSince;
  return sheet.press?.fate === "taken" && sheet.decision && !sheet.hasFailed && since >= GLANCE && since < REST;
}

function carryOn(card) {
  opened = { card, run: board.run, isChosen: opened.isChosen };
  excuseLastPress();
  show(new Sheet(card, reader, sheet.decision));
  onOpen();
}

function following() {
  const queue = queued();
  const answerable = queue.find(isAnswerable);
  if (answerable) return answerable;
  if (!opened) return narrow.matches ? queue.find(waits) : queue[0]; // a phone's list says more than one result
  if (!sheet) return opened.isChosen || waits(opened.card) ? null : queue.find(waits);
  const own = openedCard();
  const hasNews = own?.message || (own?.result && !own.open_turn);
  return sheet.decision && (queue.find(waits) ?? (hasNews && own));
}

function mayMoveOn() {
  if (sheet?.isOpen || sheet?.needsAttention || agent?.isInUse) return false;
  if (narrow.matches && !history.state?.isReading) return !opened && !hasBeenUsed(); // a phone keeps its list
  if (!opened) return !location.search || hasRestedFor(LONG_REST); // They have come for something else.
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

function recallPrompt(prompt) {
  if (agent?.prompt !== prompt) {
    opened = { card: prompt.card, run: prompt.run, isChosen: false };
    show(null);
    agent.takePrompt(prompt);
  }
  prompt.press.isTold = true;
  enter();
  guardAllLonger();
}

function findAgainAfterRestart() {
  if (!opened || opened.run === board.run) return;
  const card = [...board.cards.values()].find((each) => identityOf(each) === identityOf(opened.card));
  if (card) Object.assign(opened, { card, run: board.run });
}

function show(another) {
  if (sheet?.press && !sheet.hasFailed) answered.add(sheet);
  (sheet ?? agent)?.close();
  stopExplaining();
  sheet = another;
  agent = opened && !sheet ? new AgentSheet(opened.card, reader) : null;
  const shown = sheet ?? agent;
  paper.replaceChildren(...(shown ? [shown.paper] : []));
  paper.scrollTop = 0;
  byId("foot").replaceChildren(...(shown?.foot ?? []));
  watchSize.disconnect();
  for (const node of [paper, ...paper.children]) watchSize.observe(node);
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
  write(byId("mode"), isHere && card.mode.unsupervised ? "unsupervised" : "");
  write(byId("origin"), [card.kind, card.cwd].filter(Boolean).join(" · "));
  byId("standing").title = card.cwd;
}

function hintAtMore() {
  byId("more").hidden = paper.scrollHeight - paper.scrollTop - paper.clientHeight < 20;
}

// Whatever changes these sizes has moved a button or its text.
const watchSize = new ResizeObserver(() => {
  const isTyping = document.activeElement.matches("textarea");
  if (isTyping) document.activeElement.scrollIntoView({ block: "nearest" });
  (isTyping ? guardMoved : guardAll)();
  hintAtMore();
});

// To touch or scroll what the page has opened by itself is to choose it.
function choose(event) {
  if (agent && (event.type !== "keydown" || /^( |Arrow.*|Page.*|Home|End)$/.test(event.key))) opened.isChosen = true;
}

for (const type of ["pointerdown", "wheel", "keydown"]) paper.addEventListener(type, choose, { passive: true });
byId("foot").addEventListener("input", choose);
paper.onscroll = hintAtMore;
byId("more").onclick = (event) => {
  choose(event);
  paper.scrollBy({ top: paper.clientHeight * 0.8 });
  guardAll(); // an option may now be where this button was
};
byId("back").onclick = leave;
addEventListener("popstate", drawView);
narrow.onchange = () => opened && enter();
history.replaceState(null, ""); // a reload keeps the state, but starts at the list
