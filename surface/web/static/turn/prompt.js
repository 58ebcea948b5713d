// What sets an idle agent going: Retry, its cues and a typed prompt, and what came of the last press on one.
// Each agent has one for as long as the page is open, since a reply can come after its user has moved on.

import { board, decisionOf, identityOf } from "../board.js";
import { inWords } from "../decisions.js";
import { byId, element, write } from "../dom.js";
import { Draft, textOf } from "../form.js";
import { post } from "../link.js";
import { PressButton, refreshAll } from "../press.js";
import { explain, whyNotLive } from "../why.js";
import { modeInWords } from "./phrases.js";

let prompts = [];

// An agent that comes back to its row, as after a restart, gets its own again.
export function promptFor(card, reader) {
  const isSame = (each) => each.run === board.run && each.card.serial === card.serial;
  const found = prompts.find(isSame) ?? prompts.find((each) => identityOf(each.card) === identityOf(card));
  if (found) return Object.assign(found, { card, run: board.run });
  prompts.push(new Prompt(card, reader));
  return prompts.at(-1);
}

// Returns one whose press has failed without its user having been told.
export function followPrompts() {
  for (const prompt of prompts) prompt.follow();
  return prompts.find((each) => each.failure && !each.press.isTold);
}

export const forgetPrompts = () => (prompts = []);

class Prompt {
  constructor(card, reader) {
    Object.assign(this, { card, reader, run: board.run, buttons: [], offered: null, presses: 0 });
    this.press = null; // ours: its name, serial and text, and whether it is "sent", "taken", "late" or "lost"
    this.draft = new Draft(refreshAll).keepAs(`prompt:${identityOf(card)}`);
    this.box = this.draft.textBox(0, "Its next prompt", (event) => this.sendButton?.pressNow(event));
    this.box.rows = 1;
    this.mode = element("span", "mode");
    this.notes = element("span", "notes", this.mode, this.draft.counter);
    this.outcome = element("p");
    this.cues = element("div", "cues");
    this.compose = element("div", "compose", this.box);
    this.parts = [this.outcome, this.cues, this.compose];
  }

  get isBeingTyped() {
    return document.activeElement === this.box && Boolean(this.draft.typed);
  }

  get isInUse() {
    return document.activeElement === this.box || Boolean(this.draft.typed || this.failure || this.isUnderWay);
  }

  get isUnderWay() {
    return Boolean(this.press && !this.failure && !this.press.decision?.delivered);
  }

  get failure() {
    const { name, fate, decision, run } = this.press ?? {};
    if (fate === "late") return `Your ${name} came too late.${decision ? ` ${inWords(decision)}` : ""}`;
    if (fate === "lost" || (fate === "taken" && run !== board.run)) return `Your ${name} may not have arrived.`;
    if (fate !== "taken" || decision?.delivered !== false) return "";
    if (decision.why === null) return `The agent has not confirmed your ${name}, so it may not have arrived.`;
    return `Your ${name} was not delivered${decision.why && `: ${decision.why}`}.`;
  }

  // A button belongs to one idle moment of one conversation, and goes when that does.
  offer(card, isLive) {
    this.card = card;
    const { cue, retry } = isLive ? card.targets : {};
    const offered = JSON.stringify([board.run, cue, retry, cue && board.cues]);
    if (offered === this.offered) return;
    this.offered = offered;
    for (const button of this.buttons.splice(0)) {
      button.retire();
      button.node.remove();
    }
    const whyNot = () => cue && this.draft.typed && "This would not send your text. Clear it first.";
    if (retry) this.cues.append(this.button("Retry", "Retry", "plain retry", whyNot, () => ({ target: retry })).node);
    (cue ? board.cues : []).forEach((words, index) => {
      const { node } = this.button("cue", element("bdi", "", words), "cue", whyNot, () => ({ target: cue, cue: index }));
      this.cues.append(Object.assign(node, { title: words }));
    });
    const whyNotSend = () => (this.draft.typed ? this.draft.excess : "Type a prompt first.");
    this.sendButton = cue && this.button("prompt", "Send", "cue send", whyNotSend, () => ({ target: cue, text: textOf(this.draft.part(0)) }));
    if (cue) this.compose.append(this.sendButton.node);
  }

  button(name, label, className, whyNot, body) {
    const { presses } = this;
    const button = new PressButton({
      label,
      className,
      beside: () => [byId("name"), byId("paper")],
      whyNot: () => whyNotLive(this.cues, this.isUnderWay && this.press.offered === this.offered) || whyNot(),
      act: () => this.send(name, body()),
      missed: () => this.presses === presses && this.missed(name, body().target), // A second tap is no news.
    });
    this.buttons.push(button);
    return button;
  }

  // A button also goes when its user turns to another row.
  missed(name, [action, row, serial]) {
    const isStillOffered = board.cards.get(row)?.targets[action]?.[2] === serial;
    if (!isStillOffered) this.press = { name, fate: "late", run: board.run, serial };
  }

  async send(name, body) {
    this.presses += 1;
    const press = (this.press = { name, fate: "sent", run: board.run, serial: body.target[2], text: body.text, offered: this.offered });
    refreshAll();
    const reply = await post("act", body).catch(() => null);
    press.fate = reply?.ok ? "taken" : reply?.status === 410 ? "late" : "lost";
    this.reader.update();
    refreshAll();
  }

  // The text is given up only once its agent has it.
  follow() {
    const { press } = this;
    if (press?.run !== board.run) return;
    press.decision = decisionOf(press.serial) ?? press.decision;
    if (press.fate !== "taken" || !press.decision?.delivered) return;
    this.press = null;
    if (press.text !== textOf(this.draft.part(0))) return;
    this.draft.clear();
    this.box.blur(); // A phone's keyboard would cover the answer.
  }

  type() {
    if (this.compose.hidden) explain("This agent takes no prompt now.");
    else this.box.focus();
  }

  tick() {
    const { card, draft, failure } = this;
    const canSend = Boolean(this.sendButton);
    this.compose.hidden = !(canSend || draft.typed || document.activeElement === this.box);
    this.cues.classList.toggle("spare", canSend && draft.typed > 0);
    write(this.mode, this.buttons.length ? modeInWords(card.mode) : "");
    this.mode.classList.toggle("unsupervised", card.mode.unsupervised);
    const [words, tone] = this.outcomeInWords();
    this.outcome.role = failure ? "alert" : "status";
    this.outcome.className = `outcome ${tone}`;
    write(this.outcome, words);
    if (failure && this.outcome.offsetHeight && !document.hidden) this.press.isTold = true;
  }

  outcomeInWords() {
    const kept = this.draft.typed ? " Your text is kept." : "";
    if (this.failure) return [this.failure + kept, "warn"];
    if (this.isUnderWay) return ["Sending…", "neutral"];
    if (this.card.undelivered) return [`Not sent: ${this.card.undelivered}.`, "warn"];
    return [kept && !this.sendButton ? `It takes no prompt now.${kept}` : "", "neutral"];
  }

  // Its user has moved on, so what they have been told need not be said again.
  dismiss() {
    if (this.press?.isTold) this.press = null;
  }
}
