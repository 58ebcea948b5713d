// What a person types or ticks for one request or prompt. It is kept under its key, and for this tab only.

import { board } from "./board.js";
import { element, write } from "./dom.js";
import { prose } from "./text.js";

const LONGEST_TYPED = 4000;

export class Draft {
  constructor(onChange) {
    Object.assign(this, { onChange, fields: [], parts: [], counter: element("span", "counter") });
  }

  // A key outlasts a restart of the daemon. Within one run, `serial` tells two requests with the same key apart.
  keepAs(key, serial = 0) {
    const kept = JSON.parse(sessionStorage.getItem(key));
    const isOurs = kept?.parts && (kept.serial === serial || kept.run !== board.run);
    Object.assign(this, { key, serial, run: board.run });
    if (!isOurs) return this;
    if (!this.parts.length) this.parts = kept.parts;
    this.save();
    return this;
  }

  save() {
    sessionStorage.setItem(this.key, JSON.stringify({ run: this.run, serial: this.serial, parts: this.parts }));
  }

  // One for each question, or one for a reason.
  part(index) {
    return (this.parts[index] ??= { chosen: [], text: "" });
  }

  get typed() {
    return this.parts.reduce((sum, part) => sum + (part ? [...textOf(part)].length : 0), 0);
  }

  // Why it cannot be sent, if it cannot.
  get excess() {
    return this.typed > LONGEST_TYPED ? `Shorten the text by ${(this.typed - LONGEST_TYPED).toLocaleString("en")} to send it.` : "";
  }

  changed() {
    this.save();
    this.count();
    this.onChange();
  }

  // Text that is too long is kept whole, and cannot be sent until it has been shortened.
  count() {
    const limit = LONGEST_TYPED.toLocaleString("en");
    write(this.counter, this.typed ? `${this.typed.toLocaleString("en")} of ${limit} characters` : "");
    this.counter.classList.toggle("bad", Boolean(this.excess));
  }

  textBox(index, label, send, onInput = () => {}) {
    const box = Object.assign(element("textarea"), { value: this.part(index).text, rows: 2, dir: "auto" });
    box.placeholder = box.ariaLabel = label;
    box.oninput = () => {
      this.part(index).text = box.value;
      onInput();
      this.changed();
    };
    box.onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) send(event);
    };
    this.fields.push(box);
    this.count();
    return box;
  }

  // A text box stays, and keeps the focus, so that the rest of a sentence is not taken for shortcuts.
  lock(isLocked) {
    for (const field of this.fields) field[field.matches("textarea") ? "readOnly" : "disabled"] = isLocked;
  }

  clear() {
    this.parts = [];
    for (const field of this.fields) field.value = "";
    this.changed();
    this.forget();
  }

  forget() {
    sessionStorage.removeItem(this.key);
  }
}

// Blank lines around it go, but its first line keeps its indentation.
export const textOf = (part) => part.text.trimEnd().replace(/^\s*\n/, "").toWellFormed();

// A lone single choice is answered by pressing an option.
export const isQuick = (form) => form.length === 1 && !form[0].multiple;

export function optionLabel({ label, description }) {
  return element("span", "words", prose(label, "b"), description && prose(description, "span"));
}

export function repliesTo(form, draft) {
  return form.map((_, index) => ({ chosen: draft.part(index).chosen, text: textOf(draft.part(index)) }));
}

// Names the first question that has no answer yet.
export function missingAnswer(form, draft) {
  const index = repliesTo(form, draft).findIndex((reply) => !reply.chosen.length && !reply.text);
  if (index < 0) return "";
  if (form.length > 1) return `Question ${index + 1} needs an answer: ${form[index].text.slice(0, 80)}`;
  return isQuick(form) ? "Type an answer first." : "Choose an answer first.";
}

// `quickOptions` takes the place of the ticks if the form is a quick one.
export function questionsOf(form, draft, send, quickOptions) {
  return form.map((question, index) => {
    const part = draft.part(index);
    const ticks = isQuick(form) ? [] : question.options.map((_, position) => tick(question, index, position, draft));
    const labels = ticks.map((input, position) => element("label", "option", input, optionLabel(question.options[position])));
    const choices = element("fieldset", "options", ...labels);
    // With a single choice, text takes the place of the options. Neither may silently drop the other.
    const isEither = !question.multiple && question.options.length > 0;
    const followText = () => {
      choices.disabled = isEither && Boolean(textOf(part));
      if (!choices.disabled) return;
      part.chosen = [];
      for (const input of ticks) input.checked = false;
    };
    followText();
    const invitation = question.options.length ? `${question.multiple ? "And" : "Or"} type an answer` : "Type an answer";
    return element(
      "fieldset",
      "",
      question.text && prose(question.text, "legend"),
      question.multiple && element("p", "faint", "Choose any that apply."),
      question.options.length > 0 && (isQuick(form) ? quickOptions : choices),
      question.typed && draft.textBox(index, invitation, send, followText),
      question.typed && isEither && element("p", "faint", "Clear the text to choose an option."),
    );
  });
}

function tick(question, index, position, draft) {
  const part = draft.part(index);
  const input = Object.assign(element("input"), {
    type: question.multiple ? "checkbox" : "radio",
    name: `question-${index}`,
    checked: part.chosen.includes(position),
  });
  input.onchange = () => {
    const others = question.multiple ? part.chosen.filter((each) => each !== position) : [];
    part.chosen = input.checked ? [...others, position].sort((a, b) => a - b) : others;
    draft.changed();
  };
  draft.fields.push(input);
  return input;
}
