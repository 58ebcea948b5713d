// Puts the page together, and keeps its title and its banners.

import { apply, board, isShutOut, needOf, queued, waits } from "./board.js";
import { followLink, forgetLink } from "./called.js";
import { drawRecent } from "./decisions.js";
import { byId, write } from "./dom.js";
import { drawHome } from "./home.js";
import "./keys.js";
import { connect } from "./link.js";
import { lists } from "./lists.js";
import * as reader from "./reader.js";
import { forgetRecap, tickRecap } from "./turn/recap.js";

const PAIR = location.protocol === "https:" ? "“cuelight pad --lan” on the computer" : "“cuelight pad”";
const OR_THE_APP = navigator.standalone === false ? " If you have installed the pad, open that." : "";
const NOTICES = {
  lost: ["Disconnected", "The daemon does not answer, so nothing here is live. Trying again… If it has ended, “cuelight restart” starts it."],
  full: ["Disconnected", "Too many pads are open. Close one; trying again…"],
  unpaired: ["Not paired", `This browser is not paired, or its link was used or has expired. Run ${PAIR} for a new one.${OR_THE_APP}`],
  pairing: ["Not paired", "To pair this browser, hold Approve on your pad, in the row that asks to “Pair a browser” and is named"],
  revoked: ["Not paired", `This browser’s pairing has been revoked. Run ${PAIR} to pair it again.`],
};

const LOW = 480; // pixels; low.css is for less than this

let announced = new Set();
let announcement = null;

function draw() {
  document.body.dataset.link = board.link;
  banner("notice", `${NOTICES[board.link]?.[1] ?? ""}${board.link === "pairing" ? ` ${board.number}.` : ""}`);
  if (isShutOut()) forget();
  banner("caption", board.caption);
  drawHome();
  followLink();
  reader.update();
  for (const list of lists) list.draw();
  drawRecent();
  const cards = board.link === "live" ? [...board.cards.values()] : [];
  const queue = board.link === "live" ? queued() : [];
  drawTitle(cards.length, queue, cards.filter((card) => card.looks_unheard).length);
  announce(queue.toReversed());
}

// Nothing that this browser was shown may stay in the page, or in a draft.
function forget() {
  reader.forget();
  for (const list of lists) list.clear();
  forgetRecap();
  forgetLink();
  byId("recent").close();
  byId("decisions").replaceChildren();
  sessionStorage.clear();
}

function banner(id, text) {
  write(byId(id), text);
  byId(id).hidden = !text;
}

function drawTitle(agents, queue, unheard) {
  const waiting = queue.filter(waits).length;
  const [errors, unread] = ["failure", "result"].map((need) => queue.filter((card) => card.needs === need).length);
  const down = NOTICES[board.link]?.[0];
  const news = [waiting && `${waiting} waiting`, errors && `${errors} failed`, unread && `${unread} unread`, unheard && `${unheard} not heard from`].filter(Boolean);
  write(byId("counts"), down ?? [`${agents} agent${agents === 1 ? "" : "s"}`, ...news].join(" · "));
  const title = `${queue.length ? `(${queue.length}) ` : ""}${[down, errors && `${errors} failed`, "Cuelight"].filter(Boolean).join(" · ")}`;
  if (document.title !== title) document.title = title;
  const look = [down && "offline", waiting && "waiting", errors && "error"].filter(Boolean).join("-") || (unread && "unread");
  const icon = look ? `icon-${look}.svg` : "icon.svg";
  if (byId("icon").getAttribute("href") !== icon) byId("icon").href = icon;
  const calm = unheard ? "An agent that has not been heard from may be waiting for you." : "Nothing is waiting for you.";
  const needs = queue.length && `${queue.length} agent${queue.length === 1 ? " needs" : "s need"} you.`;
  const welcome = agents ? needs || calm : "No agents yet. Start one with “cuelight codex” or “cuelight claude”.";
  write(byId("welcome"), down ? "" : welcome);
  document.body.classList.toggle("empty", !board.cards.size);
}

// A screen reader is told of each new need, and the words go when that does.
function announce(cards) {
  const news = new Map(cards.map((card) => [needOf(card), card]));
  announcement = [...news.keys()].findLast((key) => !announced.has(key)) ?? announcement;
  announced = new Set(news.keys());
  const card = news.get(announcement);
  write(byId("announcer"), card ? `${card.name}: ${card.state_in_words}. ${card.request?.summary ?? card.message}` : "");
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclick = (event) => {
    if (event.target.matches("dialog, .close")) dialog.close();
  };
}

// Safari lays its keyboard over the page, where it would cover the buttons, and no media query tells of it.
function fitHeight() {
  const { height, scale } = visualViewport;
  document.body.classList.toggle("low", height * scale < LOW);
  document.body.style.height = scale > 1.01 ? "" : `${height}px`;
  if (scale <= 1.01) scrollTo(0, 0);
}

visualViewport.addEventListener("resize", fitHeight);
fitHeight();

// A wheel has only one direction, and these have only the other.
addEventListener("wheel", (event) => {
  const strip = event.target.closest("#queue, .cues");
  if (strip && !event.ctrlKey && Math.abs(event.deltaY) > Math.abs(event.deltaX)) strip.scrollLeft += event.deltaY;
});

setInterval(() => {
  for (const list of lists) list.tick();
  reader.tick();
  tickRecap();
}, 250);
reader.whenOpening(draw);
if (byId("too-old").hidden) connect((event) => apply(event) && draw());
