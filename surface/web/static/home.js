// The pad as an app on a home screen, and as a display that stays on.

import { board } from "./board.js";
import { byId, element } from "./dom.js";
import { isInstalled, post, token } from "./link.js";

// Only Apple's browsers have `standalone`. They give an installed app a storage of its own, with no token in it,
// so it starts on an invitation. The code is made here, because Safari may read the manifest only once, at the start.
const code = navigator.standalone === false && crypto.randomUUID();
let invitedBy = null;

document.head.append(Object.assign(element("link"), { rel: "manifest", href: code ? `manifest?invitation=${code}` : "manifest" }));

export async function drawHome() {
  // An installed app has no address bar, and a scanned code opens the browser.
  byId("pasted").hidden = !(isInstalled && ["unpaired", "revoked"].includes(board.link));
  if (!code || board.link !== "live" || invitedBy === token()) return;
  invitedBy = token();
  const reply = await post("invite", { code }).catch(() => null);
  if (!reply?.ok) invitedBy = null;
}

byId("pasted").oninput = ({ target }) => {
  const [, invitation] = target.value.match(/#([\w-]{24})\s*$/) ?? [];
  if (!invitation) return;
  target.value = "";
  location.hash = invitation;
};

const awake = byId("awake");
let lock = null;

// The browser lets go of the lock whenever the page is hidden.
async function keepAwake() {
  const earlier = lock;
  lock = awake.checked && !document.hidden ? navigator.wakeLock.request("screen").catch(() => null) : null;
  if (lock && !(await lock)) awake.checked = false; // It was refused, so the box must not promise it.
  (await earlier)?.release();
}

if (navigator.wakeLock) {
  awake.parentElement.hidden = false;
  awake.checked = Boolean(localStorage.getItem("awake"));
  awake.onchange = () => {
    localStorage.setItem("awake", awake.checked ? "yes" : "");
    keepAwake();
  };
  addEventListener("visibilitychange", keepAwake);
  keepAwake();
}
