// Whether the page's user is at rest. Until they are, they may be aiming at what is on screen.

import { byId } from "./dom.js";

let activeAt = null;
let isPointerDown = false;

export const hasBeenUsed = () => activeAt !== null;

export const hasRestedFor = (time) => !isPointerDown && performance.now() > (activeAt ?? -Infinity) + time;

// To follow a link is to use the page.
export const noteUse = () => (activeAt = performance.now());

function note(event) {
  activeAt = event.timeStamp;
  if (event.type.startsWith("pointer")) isPointerDown = Boolean(event.buttons);
}

const quietly = { capture: true, passive: true };
for (const type of ["pointerdown", "pointerup", "pointercancel", "keydown", "wheel"]) addEventListener(type, note, quietly);
byId("reader").addEventListener("pointermove", note, quietly);
addEventListener("blur", () => (isPointerDown = false)); // its release may go to another window
