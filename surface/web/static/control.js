// One button of the grid. A press carries the target that was showing when it began.
// Times are those of the browser's events, because a busy page runs its handlers late.

import { press } from "./link.js";

const HOLD = 800;
const GUARD = 500;
const FORGOTTEN = 4000;
const fingers = new Set();
let contact = null;

function begin(control, at) {
  cancel();
  if (!control.wasArmed(at) || fingers.size > 1) return;
  const begun = (contact = { control, target: control.target, since: at });
  setTimeout(() => contact === begun && cancel(), FORGOTTEN);
  if (control.target[0] === "hold") {
    control.send("down", at, control.target);
    control.button.classList.add("holding");
  }
}

// Acting on release lets a touch turn into a scroll without approving anything.
function finish(completed, at) {
  if (!contact) return;
  const { control, target, since } = contact;
  contact = null;
  control.button.classList.remove("holding");
  if (target[0] === "hold") control.send(completed && at - since >= HOLD ? "up" : "cancel", at);
  else if (completed) control.send("tap", at, target);
}

function cancel() {
  finish(false, performance.now());
}

addEventListener("pointerdown", (event) => {
  if (event.isPrimary) fingers.clear();
  fingers.add(event.pointerId);
  cancel();
}, true);
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, (event) => {
    fingers.delete(event.pointerId);
    const under = document.elementFromPoint(event.clientX, event.clientY);
    finish(type === "pointerup" && Boolean(contact?.control.button.contains(under)), event.timeStamp);
  });
}
addEventListener("blur", cancel);

export class Control {
  constructor(x, y, parent) {
    Object.assign(this, { x, y, target: null, armedAt: 0 });
    const button = (this.button = parent.appendChild(document.createElement("button")));
    button.dataset.at = `${x},${y}`;
    const isActivation = (event) => event.key === "Enter" || event.key === " ";
    const isOurs = () => contact?.control === this;
    button.onpointerdown = (event) => event.button === 0 && begin(this, event.timeStamp);
    button.oncontextmenu = (event) => event.preventDefault();
    button.onblur = () => isOurs() && cancel();
    button.onkeydown = (event) => {
      if (!isActivation(event)) return;
      event.preventDefault();
      if (!event.repeat) begin(this, event.timeStamp);
    };
    button.onkeyup = (event) => {
      if (!isActivation(event)) return;
      event.preventDefault();
      finish(isOurs(), event.timeStamp);
    };
    // A screen reader sends a bare click. It cannot hold, so it clicks once to begin and once to finish.
    button.onclick = (event) => {
      if (event.detail !== 0) return;
      if (isOurs()) return finish(true, event.timeStamp);
      begin(this, event.timeStamp);
      if (contact?.target[0] !== "hold") finish(true, event.timeStamp);
    };
  }

  show(light, text, name, isStop = true) {
    const target = light?.target ?? null;
    if (String(target) !== String(this.target)) {
      if (contact?.control === this) cancel();
      this.armedAt = Math.max(this.armedAt, performance.now());
    }
    this.target = target;
    const { button } = this;
    button.dataset.colour = light?.colour ?? "off";
    button.classList.toggle("dim", Boolean(light?.dim));
    button.classList.toggle("pulse", Boolean(light?.pulse));
    if (button.textContent !== text) button.textContent = text;
    button.title = target ? name : "";
    button.setAttribute("aria-label", name);
    button.setAttribute("aria-disabled", String(!target));
    button.tabIndex = target && isStop ? 0 : -1;
    button.setAttribute("aria-hidden", String(button.tabIndex < 0 && button !== document.activeElement));
  }

  // On a screen, a growing row can slide another agent's Approve under the finger.
  guard() {
    this.armedAt = performance.now() + GUARD;
    if (contact?.control === this) cancel();
    this.button.classList.add("settling");
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.button.classList.remove("settling"), GUARD);
  }

  wasArmed(at) {
    return Boolean(this.target) && at >= this.armedAt;
  }

  send(touch, at, target) {
    press({ x: this.x, y: this.y, touch, target, at });
  }
}
