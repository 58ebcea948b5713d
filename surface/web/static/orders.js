// The buttons beside an agent's name, and what came of the last press on one.

import { board, decisionOf } from "./board.js";
import { inWords, toneOf } from "./decisions.js";
import { byId, write } from "./dom.js";
import { post } from "./link.js";
import { PressButton, refreshAll } from "./press.js";

const LABELS = { stop: "Stop", go: "Go there" };

const offered = new Map(); // by action
let shown = null; // the card
let press = null;

// `card` is the last that is known of the agent in the reader.
export function drawOrders(card, isLive) {
  shown = card;
  for (const action of Object.keys(LABELS)) offer(action, isLive ? card?.targets[action] : null);
  drawOutcome();
}

function offer(action, target) {
  const key = target && `${board.run}:${target}`;
  const before = offered.get(action);
  if (before?.key === (key ?? undefined)) return;
  before?.button.retire();
  before?.button.node.remove();
  offered.delete(action);
  for (const other of offered.values()) other.button.guard(); // It may move to where this one was.
  if (!target) return;
  const act = () => send(action, target);
  // A second Stop would find its offer gone, and be told that it was too late.
  const whyNot = () => action === "stop" && press?.key === key && !press.failure && "It is being stopped already.";
  const button = new PressButton({ label: LABELS[action], className: `plain ${action}`, act, whyNot, beside: () => [byId("name")] });
  offered.set(action, { key, button });
  byId("tools").append(button.node);
  if (action === "stop" && !press?.failure) press = null; // a new turn has begun, or another agent is shown
}

async function send(action, target) {
  const [, row, serial] = target;
  const sent = (press = { run: board.run, row, serial, key: offered.get(action).key, failure: "" });
  refreshAll();
  const reply = await post("act", { target }).catch(() => null);
  if (!reply?.ok) sent.failure = `Your ${LABELS[action]} ${reply?.status === 410 ? "came too late" : "may not have arrived"}.`;
  drawOutcome();
  refreshAll();
}

function drawOutcome() {
  const { failure, serial } = (press?.run === board.run && press.row === shown?.serial && press) || {};
  const decision = decisionOf(serial);
  write(byId("ordered"), failure || (decision ? inWords(decision, "here") : ""));
  byId("ordered").className = failure ? "warn" : decision ? toneOf(decision) : "";
}
