// The page's copy of the board. `scenes/screens.py` describes cards and past decisions.

const MOST_DECISIONS = 50;

export const board = {
  link: "connecting", // "live", or the reason why it is not
  run: "", // serials mean something only within one run of the daemon
  cards: new Map(),
  decisions: [], // oldest first
  queue: [], // the serials of the rows that need their user, in the order of Next
  cues: [],
  caption: "",
  number: "", // which a person compares with the one on their pad, while this browser waits to be paired
};

export const isShutOut = () => ["revoked", "unpaired", "pairing"].includes(board.link);

let nextRun = null; // from a hello, until the changes that bring every row
let clockOffset = 0;
let timeOffset = 0;

// Seconds on the daemon's clock.
export const now = () => performance.now() / 1000 + clockOffset;

// Seconds since the epoch, as the daemon has them.
export const timeOfDay = () => Date.now() / 1000 + timeOffset;

// Returns whether anything may look different.
export function apply(event) {
  if (event.type === "hello") nextRun = event.run;
  if (event.type === "down") Object.assign(board, { link: event.reason, number: event.number, caption: "" });
  if (event.type === "down" && isShutOut()) Object.assign(board, { run: "", cards: new Map(), decisions: [], cues: [] });
  if (event.type !== "changes") return event.type === "down";
  if (nextRun) Object.assign(board, { link: "live", run: nextRun, cards: new Map(), decisions: [] });
  nextRun = null;
  clockOffset = event.now - performance.now() / 1000;
  timeOffset = event.time - Date.now() / 1000;
  Object.assign(board, { caption: event.caption, queue: event.queue, cues: event.cues });
  for (const card of event.cards) board.cards.set(card.serial, card);
  for (const serial of event.gone) board.cards.delete(serial);
  for (const decision of event.decisions) {
    const known = decisionOf(decision.serial);
    if (known) Object.assign(known, decision);
    else board.decisions.push(decision);
  }
  board.decisions = board.decisions.slice(-MOST_DECISIONS);
  return true;
}

export const decisionOf = (serial) => board.decisions.find((each) => serial && each.serial === serial);

export const inRowOrder = () => [...board.cards.values()].sort((a, b) => a.row - b.row);

export const queued = () => board.queue.map((serial) => board.cards.get(serial)).filter((card) => card?.needs);

// This differs for each thing that has needed the user.
export const needOf = (card) => [board.run, card.serial, card.needs, card.request?.serial ?? card.waiting_since ?? card.result?.id].join(":");

export const waits = (card) => card.waiting_since !== null;

// A new daemon gives new serials, but each agent gets its row back.
export const identityOf = ({ row, kind, host, label, cwd }) => JSON.stringify([row, kind, host, label, cwd]);

export const isAnswerable = (card) => Boolean(card.targets.approve ?? card.targets.hold ?? card.targets.fill);

// The number of its row on a device, after that of the page if it is not the first.
export const placeOf = (card) => (card.page > 1 ? `${card.page}·${card.scene}` : String(card.scene));

export const stateInWords = (card) => card.state_in_words.replace("waiting for", "needs");

export function stateOf(card) {
  if (card.looks_unheard) return "unheard";
  if (card.state === "running" && card.stalled) return "stalled";
  if (card.state === "error" && !card.needs) return "seen";
  return card.unread && card.state === "idle" ? "success" : card.state;
}
