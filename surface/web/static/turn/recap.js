// What has happened, with what needs the user first. It is fetched when it is opened, and then holds still.

import { board } from "../board.js";
import { byId, element, plainButton, write } from "../dom.js";
import { post } from "../link.js";
import { open } from "../reader.js";
import { prose } from "../text.js";
import { stallInWords } from "./phrases.js";
import { ResultText, TurnLine } from "./result.js";

const NEEDS = { request: ["needs approval", "warn"], question: ["needs reply", "warn"], failure: ["failed, unread", "bad"], result: ["unread", "good"] };
const WEEK = "604800";
const BUSY = ["running", "waiting_for_approval", "waiting_for_reply"];

const dialog = byId("recap");
let items = [];
let latest = null; // the reply that is waited for

class Item {
  constructor(entry) {
    Object.assign(this, { entry, line: new TurnLine(), text: null, isSeen: !entry.needs });
    const doing = entry.stalled ? ["stalled", "warn"] : ["running", "busy"];
    const [words, tone] = NEEDS[entry.needs] ?? (entry.state === "running" ? doing : ["", "busy"]);
    const stall = entry.stalled && element("p", "callout warn", stallInWords(entry.stalled));
    this.need = element("span", `verdict ${tone}`, words);
    this.message = prose(entry.message);
    const hasResult = entry.id && !BUSY.includes(entry.state) && (entry.message || entry.needs);
    this.reading = hasResult && plainButton("Read", () => this.toggle());
    const card = [...board.cards.values()].find((each) => each.row === entry.row);
    const going = card && plainButton("Open", () => goTo(card.serial));
    const origin = element("span", "faint", `${entry.kind}${entry.row ? "" : ", gone"}`);
    const who = element("p", "", element("bdi", "name", entry.name), " ", this.need, " ", origin);
    this.node = element("li", "", element("div", "heading", who, this.reading, going), entry.turn && this.line.node, stall, this.message);
    this.tick();
  }

  toggle() {
    const text = this.text ? null : new ResultText(this.entry.id, () => this.tick());
    (this.text?.node ?? this.message).replaceWith(text?.node ?? this.message);
    this.text = text;
    write(this.reading, text ? "Fold" : "Read");
    this.tick();
  }

  tick() {
    if (this.entry.turn) this.line.draw(this.entry.turn, this.entry.state);
    this.text?.want(1);
    if (this.text?.isLoaded && !this.isSeen && dialog.open && !document.hidden) this.see();
  }

  async see() {
    this.isSeen = true;
    const reply = await post("seen", { turn: this.entry.id }).catch(() => null);
    if (reply?.ok) write(this.need, "");
  }
}

function goTo(serial) {
  dialog.close();
  if (board.cards.has(serial)) open(board.cards.get(serial));
}

export function openRecap() {
  dialog.showModal();
  load();
}

// For a turn whose row has moved on or gone.
export async function openRecapAt(turn) {
  byId("period").value = WEEK;
  dialog.showModal();
  await load();
  const item = items.find((each) => each.entry.id === turn);
  if (!item) return byId("turns").prepend(element("li", "callout warn", "The turn that you were told of is not among these."));
  if (item.reading) item.toggle();
  item.node.scrollIntoView();
}

async function load() {
  show([], "Loading…");
  const asked = (latest = post("recap", { seconds: Number(byId("period").value) }).catch(() => null));
  const reply = await asked;
  const body = reply?.ok ? await reply.json().catch(() => null) : null;
  if (asked !== latest) return;
  if (!body) return show([], "The daemon does not answer.");
  const ending = body.has_more ? "There is more, which “cuelight recap” lists." : "";
  show(body.entries, body.entries.length ? ending : "Nothing has happened in that time.");
}

function show(entries, note) {
  items = entries.map((entry) => new Item(entry));
  byId("turns").replaceChildren(...items.map((item) => item.node), ...(note ? [element("li", "faint", note)] : []));
}

export function tickRecap() {
  if (dialog.open) for (const item of items) item.tick();
}

export function forgetRecap() {
  latest = null;
  dialog.close();
  show([], "");
}

byId("open-recap").onclick = openRecap;
byId("period").onchange = load;
