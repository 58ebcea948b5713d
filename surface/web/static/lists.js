// Every agent in the order of its row, and those that need their user in the order of Next.

import { board, inRowOrder, now, placeOf, queued, stateInWords, stateOf } from "./board.js";
import { byId, clock, element, write } from "./dom.js";
import { open, openedSerial } from "./reader.js";
import { ago, stallInWords } from "./turn/phrases.js";
import { doing, shareDone } from "./turn/work.js";

const CALM = 700; // after the pointer has last moved here
const LONGEST_DELAY = 4000;

// Entries are redrawn at once, but are not moved or removed while a pointer is at work among them.
class SteadyList {
  constructor(node, cards, make) {
    Object.assign(this, { node, cards, make, entries: new Map(), busyUntil: 0, delayedSince: null });
    const isBusyFor = (time) => (this.busyUntil = performance.now() + time);
    node.onpointerdown = () => isBusyFor(LONGEST_DELAY);
    node.onpointermove = (event) => isBusyFor(event.buttons ? LONGEST_DELAY : CALM);
    node.onpointerup = node.onpointercancel = node.onscroll = () => isBusyFor(CALM);
  }

  draw() {
    const wanted = new Map(this.cards().map((card) => [`${board.run}:${card.serial}`, card]));
    const current = openedSerial();
    for (const [key, card] of wanted) {
      if (!this.entries.has(key)) this.add(key, card);
      const entry = this.entries.get(key);
      if (entry.card !== card) draw(entry, card);
      mark(entry.node, "aria-current", card.serial === current);
    }
    for (const [key, entry] of this.entries) entry.node.disabled = !wanted.has(key);
    this.arrange([...wanted.keys()]);
    this.reveal();
  }

  // Only once for each that is opened, so that its user can scroll away. A phone's list is hidden until they go back.
  reveal() {
    const node = this.node.querySelector("[aria-current]");
    if (node === this.revealed || !this.node.offsetHeight || performance.now() < this.busyUntil) return;
    this.revealed = node;
    node?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  add(key, card) {
    const entry = this.make();
    entry.node.onclick = () => open(board.cards.get(card.serial));
    this.entries.set(key, entry);
    this.node.append(entry.node); // at the end, it moves nothing
  }

  arrange(keys) {
    const nodes = keys.map((key) => this.entries.get(key).node);
    const children = this.node.children;
    if (nodes.length === children.length && nodes.every((node, index) => node === children[index])) return;
    this.delayedSince ??= performance.now();
    if (performance.now() < Math.min(this.busyUntil, this.delayedSince + LONGEST_DELAY)) return;
    this.delayedSince = null;
    for (const [key, entry] of this.entries) {
      if (!entry.node.disabled) continue;
      entry.node.remove();
      this.entries.delete(key);
    }
    nodes.forEach((node, index) => node === children[index] || this.node.insertBefore(node, children[index]));
  }

  clear() {
    this.entries.clear();
    this.node.replaceChildren();
  }

  tick() {
    if (this.delayedSince !== null) this.draw();
    this.reveal();
    for (const entry of this.entries.values()) drawTime(entry);
  }
}

function mark(node, attribute, isOn) {
  if (node.hasAttribute(attribute) === isOn) return;
  if (isOn) node.setAttribute(attribute, "true");
  else node.removeAttribute(attribute);
}

function parts() {
  return { badge: element("span", "badge"), name: element("bdi", "name"), time: element("span", "time") };
}

function chip() {
  const entry = parts();
  return { ...entry, node: element("button", "chip", entry.badge, entry.name, entry.time) };
}

function agent() {
  const entry = { ...parts(), state: element("span", "state"), says: element("bdi", "says"), mode: element("bdi", "mode") };
  entry.lights = element("span", "lights", ...[0, 1, 2, 3].map(() => element("i")));
  const lines = [element("span", "line", entry.name, entry.mode, entry.time, entry.lights), element("span", "line", entry.state, entry.says)];
  return { ...entry, node: element("button", "agent", entry.badge, element("span", "lines", ...lines)) };
}

function draw(entry, card) {
  entry.card = card;
  Object.assign(entry.node.dataset, { accent: card.accent, state: stateOf(card), row: card.row });
  write(entry.badge, placeOf(card));
  write(entry.name, card.name);
  drawTime(entry);
  if (!entry.lights) return;
  write(entry.state, stateInWords(card));
  write(entry.says, headline(card).slice(0, 120));
  write(entry.mode, card.mode.unsupervised ? "unsupervised" : card.mode.name);
  entry.mode.classList.toggle("unsupervised", card.mode.unsupervised);
  entry.node.style.setProperty("--done", (card.state === "running" && shareDone(card)) || 0);
  card.pads.forEach((pad, index) => {
    const light = entry.lights.children[index];
    light.className = [pad && "lit", pad?.dim && "dim", pad?.pulse && "pulse"].filter(Boolean).join(" ");
    light.dataset.colour = pad?.colour ?? "off";
  });
}

function headline(card) {
  const risky = card.targets.see && card.result?.turn.risky;
  const warning = (card.undelivered && `not sent: ${card.undelivered}`) || (risky?.length && `ran unasked: ${risky.join("; ")}`);
  return card.request?.brief || card.unheard || warning || stallInWords(card.stalled) || doing(card) || card.message || card.kind;
}

function drawTime({ time, card }) {
  const since = card.waiting_since ?? card.running_since;
  const ended = card.result?.turn.ended;
  write(time, since === null ? (ended ? ago(ended) : "") : clock(now() - since));
}

export const lists = [new SteadyList(byId("agents"), inRowOrder, agent), new SteadyList(byId("queue"), queued, chip)];
