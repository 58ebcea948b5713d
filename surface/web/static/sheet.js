// One request in the reader: its text, its buttons, and afterwards what became of it.
// A sheet never shows another request.

import { board, decisionOf, identityOf, isAnswerable, now } from "./board.js";
import { inWords, toneOf } from "./decisions.js";
import { byId, clock, element, plainButton, write } from "./dom.js";
import { Draft, isQuick, missingAnswer, optionLabel, questionsOf, repliesTo, textOf } from "./form.js";
import { post } from "./link.js";
import { guardAllLonger, PressButton, refreshAll } from "./press.js";
import { commandOf, detailOf, headingOf, prose } from "./text.js";
import { whyNotLive } from "./why.js";

export const GLANCE = 250; // for so long at least, a sheet says how its request has ended

const RETRY = 1000;
const REJECTS_OTHERS = "Reject is dark, as it would reject the others too";
const CUT = "This text was too long, and has been cut. The agent’s terminal has all of it.";

// Its key is the same for the same words from the same agent, whichever daemon has them.
async function readRequest(card) {
  const reply = await post("read", { request: card.request.serial }).catch(() => null);
  const text = reply?.ok && (await reply.json().catch(() => null));
  if (!text) return null;
  const whole = new TextEncoder().encode(JSON.stringify([identityOf(card), card.request.tool, text]));
  return { text, key: `request:${new Uint32Array(await crypto.subtle.digest("SHA-256", whole))}` };
}

export class Sheet {
  // `reader` has `next()` and `update()`. `last` is its user's decision, if this has followed straight on from one.
  constructor(card, reader, last = null) {
    this.lead = last && `Last one: ${last.is_question ? "Answered" : inWords(last, "").slice(0, -1)}`;
    Object.assign(this, { card, reader, request: card.request, run: board.run, text: null, buttons: [] });
    this.press = null; // ours: its name, and whether it is "sent", "taken", "late" or "lost"
    this.overSince = null;
    this.canReject = Boolean(card.targets.reject);
    this.draft = new Draft(() => {
      refreshAll();
      this.tick();
    });
    this.paper = element("div", "sheet", element("p", "faint", "Loading…"));
    this.options = element("div", "options");
    this.hint = element("span", "hint");
    this.extras = element("span", "extras");
    this.typing = element("div", "typing");
    this.answers = element("div", "answers");
    this.foot = [this.typing, element("div", "aside", element("span", "notes", this.hint, this.draft.counter), this.extras), this.answers];
    this.load();
  }

  // Its row's card, for as long as this is the request in front there.
  get current() {
    const card = board.run === this.run && board.cards.get(this.card.serial);
    return card?.request?.serial === this.request.serial ? card : null;
  }

  get decision() {
    if (board.run === this.run) this.lastDecision = decisionOf(this.request.serial) ?? this.lastDecision;
    return this.lastDecision;
  }

  get isOpen() {
    return Boolean(this.current && isAnswerable(this.current) && !this.decision && this.press?.fate !== "late");
  }

  get hasFailed() {
    return ["late", "lost"].includes(this.press?.fate) || (this.press?.fate === "taken" && this.decision?.delivered === false);
  }

  // No more news of its press is to come.
  get isSettled() {
    const { delivered, ending } = this.decision ?? {};
    return this.press.fate === "taken" && (delivered || ending === "handed_back" || board.run !== this.run);
  }

  // Its user has to move on by themselves, because what they meant has not happened.
  get needsAttention() {
    return !this.isOpen && (this.hasFailed || (this.press ? this.press.fate === "sent" : Boolean(this.draft.typed)));
  }

  get isBeingTyped() {
    return this.isOpen && this.draft.fields.includes(document.activeElement);
  }

  async load() {
    let read = null;
    while (!read && this.current && !this.isClosed) {
      read = await readRequest(this.card);
      if (!read) await new Promise((retry) => setTimeout(retry, RETRY));
    }
    if (read && board.run === this.run) {
      this.text = read.text;
      this.draft.keepAs(read.key, this.request.serial);
    }
    this.paper.replaceChildren(...this.page().filter(Boolean));
    this.update();
  }

  // A new daemon offers the same request under a new serial. The sheet stays as it is, so its user can go on typing.
  async resumeIfSame(card) {
    const { run } = board;
    if (this.compared === card || !this.text || this.press || this.decision?.ending === "chosen") return;
    this.compared = card;
    const read = await readRequest(card);
    if (read?.key !== this.draft.key || run !== board.run || run === this.run || this.isClosed) return;
    Object.assign(this, { card, run, request: card.request, lastDecision: null });
    this.draft.keepAs(read.key, this.request.serial);
    this.reader.update();
    guardAllLonger();
  }

  page() {
    const { request, text } = this;
    if (!text) return [prose(request.summary)];
    const send = (event) => this.sendButton?.pressNow(event);
    return [
      text.is_cut && element("p", "callout warn", CUT),
      request.tool && element("p", "kicker", request.tool),
      text.heading && (request.tool ? headingOf(text.heading) : element("p", "prose summary", text.heading)),
      text.command && commandOf(text.command),
      text.detail && detailOf(request, text.detail, Boolean(text.command)),
      ...questionsOf(text.form, this.draft, send, this.options),
    ];
  }

  update() {
    if (this.isClosed) return;
    const isLive = this.isOpen && board.link === "live" && Boolean(this.text);
    if (isLive !== this.isLive) {
      this.isLive = isLive;
      if (isLive) this.offer(this.current.targets);
      else this.retire();
    }
    if (this.canReject !== Boolean(this.current?.targets.reject)) {
      this.canReject = !this.canReject;
      refreshAll();
      if (this.canReject) this.rejectButton?.guard();
    }
    if (!this.isOpen && this.overSince === null) setTimeout(this.reader.update, GLANCE + 1);
    this.overSince = this.isOpen ? null : (this.overSince ?? performance.now());
    if (this.decision?.ending === "chosen") this.draft.forget();
    // After a restart it may be offered again at any moment, so its user can go on typing.
    this.draft.lock((!this.isOpen && board.run === this.run) || this.press?.fate === "taken");
    if (!this.isOpen) this.showEnding();
    this.tick();
  }

  tick() {
    const request = this.isOpen && this.current.request;
    const notes = [
      this.isOpen && this.press?.fate === "lost" && `Your ${this.press.name} may not have arrived`,
      this.isOpen && this.hasRefusedText && "This request takes no text",
      request && !request.is_question && !this.canReject && REJECTS_OTHERS,
      request && request.ends_at !== null && `${clock(Math.ceil(request.ends_at - now()))} left`,
      request?.behind > 0 && `${request.behind} more after this`,
      request && this.text?.form.length > 1 && missingAnswer(this.text.form, this.draft),
      request && this.lead,
    ];
    write(this.hint, notes.filter(Boolean).join(" · "));
  }

  close() {
    this.isClosed = true;
    this.isLive = false;
    this.retire();
  }

  reopen() {
    this.isClosed = false;
  }

  retire() {
    for (const button of this.buttons.splice(0)) button.retire();
    this.sendButton = this.rejectButton = null;
  }

  // Buttons

  offer(targets) {
    this.ending = null;
    const handBack = targets.hand_back && this.button("Hand back", "plain", targets.hand_back);
    if (handBack) handBack.node.title = "Let the agent’s own prompt ask instead";
    this.addReason = this.request.takes_reason && !this.typing.firstChild && plainButton("Add a reason", () => this.type());
    this.extras.replaceChildren(...[handBack?.node, this.addReason].filter(Boolean));
    this.answers.replaceChildren(...(targets.fill ? this.formButtons(targets.fill) : this.verdictButtons(targets)));
    if (this.request.takes_reason && this.draft.typed) this.showReasonBox();
  }

  verdictButtons(targets) {
    const { draft } = this;
    this.sendButton = this.rejectButton = this.button("Reject", "reject", null, {
      letter: "r",
      whyNot: () => draft.excess || (!this.canReject && `${REJECTS_OTHERS}.`),
      // It can come and go while its request stays, so its target is the one that is there at the press.
      body: () => ({ target: this.current?.targets.reject, reason: textOf(draft.part(0)) }),
    });
    this.rejectButton.node.append(Object.assign(element("kbd", "in-box", "Ctrl+Enter"), { ariaHidden: "true" }));
    const approve = this.button("Approve", targets.hold ? "approve hold" : "approve", targets.hold ?? targets.approve, {
      label: targets.hold ? "Hold to approve" : "Approve",
      letter: "a",
      needsHold: Boolean(targets.hold),
      whyNot: () => draft.typed && "Your text goes only with Reject. Clear it to approve.",
    });
    return [this.sendButton.node, approve.node];
  }

  formButtons(target) {
    const { form } = this.text;
    if (isQuick(form)) {
      const quick = (option, index) =>
        this.button("answer", "option", target, {
          label: optionLabel(option),
          whyNot: () => this.draft.typed && "Clear the text to choose an option.",
          body: () => ({ replies: [{ chosen: [index] }] }),
        }).node;
      this.options.replaceChildren(...form[0].options.map(quick));
      if (!form[0].typed) return [element("p", "outcome neutral", "Press an option to answer.")];
    }
    this.sendButton = this.button("answer", "send", target, {
      label: form.length > 1 ? "Send answers" : "Send answer",
      whyNot: () => this.draft.excess || missingAnswer(form, this.draft),
      body: () => ({ replies: repliesTo(form, this.draft) }),
    });
    return [this.sendButton.node];
  }

  button(name, className, target, { label = name, body = () => ({}), whyNot = () => "", ...rest } = {}) {
    const button = new PressButton({
      ...rest,
      label,
      className,
      beside: () => [byId("name"), byId("paper")],
      whyNot: () => whyNotLive(this.paper, ["sent", "taken"].includes(this.press?.fate)) || whyNot(),
      act: (seconds) => this.send(name, { target, seconds_down: seconds, ...body() }),
      missed: () => this.missed(name),
    });
    this.buttons.push(button);
    return button;
  }

  missed(name) {
    if (this.press || !this.decision) return;
    this.press = { name, fate: "late" };
    this.update();
  }

  async send(name, body) {
    const press = (this.press = { name, fate: "sent" });
    refreshAll();
    const reply = await post("act", body).catch(() => null);
    press.fate = reply?.ok ? "taken" : reply?.status === 410 ? "late" : "lost";
    // The sentence is over, so letters are shortcuts again, and a phone's keyboard goes.
    if (reply?.ok) for (const field of this.draft.fields) field.blur();
    if (reply?.ok) this.draft.forget();
    this.reader.update();
    refreshAll();
  }

  // Typing

  showReasonBox() {
    if (this.typing.firstChild) return;
    if (this.addReason) this.addReason.remove();
    this.typing.append(this.draft.textBox(0, "Why you reject it, for the agent", (event) => this.sendButton?.pressNow(event)));
  }

  type() {
    if (this.isLive && this.request.takes_reason) this.showReasonBox();
    const box = this.draft.fields.find((field) => field.matches("textarea"));
    this.hasRefusedText = !box && this.isLive;
    box?.focus();
    this.tick();
  }

  // Afterwards

  showEnding() {
    const [words, tone] = this.endingInWords();
    if (words === this.ending) return;
    this.ending = words;
    const outcome = element("p", `outcome ${tone}`, words);
    outcome.role = this.needsAttention ? "alert" : "status";
    // Nothing takes the place of the buttons, so a second press lands on nothing.
    this.answers.replaceChildren(outcome);
    this.extras.replaceChildren(plainButton("Next", this.reader.next));
  }

  endingInWords() {
    const { decision, press } = this;
    if (press?.fate === "sent" || (press?.fate === "taken" && !decision)) return ["Sending…", "neutral"];
    if (press?.fate === "taken") return [inWords(decision, "here"), toneOf(decision)];
    let what = "Another request has come in front of this one.";
    if (decision) what = inWords(decision);
    else if (board.run !== this.run) what = "The daemon has restarted. If this is still open, it is offered afresh.";
    else if (this.current) what = press ? "" : "Answer this one in the agent’s terminal.";
    if (press?.fate === "late") return [`Your ${press.name} came too late. ${what}`, "warn"];
    if (press) return [`Your ${press.name} may not have arrived. ${what}`, "warn"];
    if (this.draft.typed) return [`${what} Your text was not sent.`, "warn"];
    return [what, decision ? toneOf(decision) : "neutral"];
  }
}
