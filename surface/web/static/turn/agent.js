// An agent in the reader while it asks nothing: what it is doing, its last result, and whether that is seen.

import { board } from "../board.js";
import { byId, element, plainButton, write } from "../dom.js";
import { post } from "../link.js";
import { stallInWords } from "./phrases.js";
import { promptFor } from "./prompt.js";
import { ResultText, TurnLine } from "./result.js";
import { WorkPanel } from "./work.js";

const RETRY = 1000;

export class AgentSheet {
  // `reader` has `next()`, `update()` and `isChosen()`.
  constructor(card, reader) {
    Object.assign(this, { card, reader, work: new WorkPanel(), openTurn: null, result: null });
    this.stall = element("p", "callout warn");
    this.remark = element("p", "prose");
    this.running = element("div");
    this.last = element("div", "last");
    this.paper = element("div", "sheet standing", this.stall, this.running, this.remark, this.last, this.work.node);
    this.marker = plainButton("", () => post("act", { target: this.markerTarget }).catch(() => {}));
    this.next = plainButton("Next", reader.next);
    this.extras = element("span", "extras", this.marker, this.next);
    this.foot = [element("div", "prompt")];
  }

  // The page must not go to another agent by itself.
  get isInUse() {
    return this.prompt?.isInUse || Boolean(this.result && !this.card.open_turn && this.reader.isChosen());
  }

  // `card` is the last that is known of its agent.
  update(card, isHere) {
    Object.assign(this, { card, isHere, isLive: isHere && board.link === "live" });
    if (isHere || !this.prompt) this.takePrompt(promptFor(card, this.reader));
    if (card.result?.id !== this.result?.id) this.showResult(card.result);
    if (Boolean(card.open_turn) !== Boolean(this.openTurn)) {
      this.openTurn = card.open_turn && new TurnLine();
      this.running.replaceChildren(this.openTurn?.node ?? "");
      this.paper.classList.toggle("working", Boolean(card.open_turn));
    }
    write(this.remark, card.remark || this.standing());
    this.remark.classList.toggle("faint", !card.remark);
    this.prompt.offer(card, this.isLive);
  }

  standing() {
    const { card } = this;
    if (!this.isHere) return card.result ? "" : "It has ended.";
    if (card.waiting_since !== null) return "It is waiting in its terminal.";
    if (card.unheard) return "Look at its terminal.";
    return card.result || card.open_turn?.prompt ? "" : "It is not asking anything.";
  }

  takePrompt(prompt) {
    if (prompt === this.prompt) return;
    this.close();
    this.prompt = prompt;
    this.foot[0].replaceChildren(element("div", "aside", prompt.notes, this.extras), ...prompt.parts);
  }

  showResult(result) {
    if (this.result) this.prompt.dismiss();
    this.result = result && { id: result.id, line: new TurnLine(), text: new ResultText(result.id, this.reader.update) };
    this.risksSeen = null; // how many it had when it was known to be seen
    const parts = result ? [element("p", "kicker", "Its last turn"), this.result.line.node, this.result.text.node] : [];
    this.last.replaceChildren(...parts);
    byId("paper").scrollTop = 0;
  }

  tick() {
    const { card, result } = this;
    write(this.stall, this.isLive ? stallInWords(card.stalled) : "");
    this.openTurn?.draw(card.open_turn);
    this.running.hidden = !this.openTurn || this.openTurn.node.hidden;
    result?.line.draw(card.result.turn, card.result.state);
    if (board.link === "live") result?.text.want(card.result.version);
    this.work.draw(card, this.isLive);
    this.prompt.tick();
    this.see();
    this.markerTarget = this.isLive && (card.targets.mark_unread ?? (!this.isDue && card.targets.see));
    write(this.marker, card.targets.see ? "Mark read" : "Mark unread");
    this.marker.hidden = !this.markerTarget;
    this.next.hidden = board.link !== "live" || !(card.request || board.queue.some((serial) => serial !== card.serial));
  }

  close() {
    this.prompt?.dismiss();
    this.prompt?.offer(this.card, false);
  }

  // A result is seen once each time that its user opens it, so one that is marked unread after that stays so.
  // What turns out later to have run unasked is news again.
  get isDue() {
    return this.reader.isChosen() && this.risksSeen !== this.risks;
  }

  get risks() {
    return this.result?.line.risks.size ?? 0;
  }

  async see() {
    const { see } = this.card.targets;
    if (!see) this.risksSeen = this.card.open_turn ? null : this.risks;
    const isInSight = !document.hidden && byId("paper").offsetHeight > 0 && !document.querySelector("dialog[open]");
    const isWhole = !this.result || this.result.text.isLoaded;
    if (this.isSeeing || !(see && this.isLive && this.isDue && isInSight && isWhole)) return;
    this.isSeeing = true;
    const { result, risks } = this;
    const reply = await post("act", { target: see }).catch(() => null);
    if (!reply?.ok) await new Promise((retry) => setTimeout(retry, RETRY));
    else if (result === this.result) this.risksSeen = risks;
    this.isSeeing = false;
  }
}
