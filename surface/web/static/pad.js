// Draws the daemon's picture. Text from agents only ever goes in through textContent.

import { Control } from "./control.js";
import { stayConnected } from "./link.js";

const RAIL = ["Approve", "Reject", "", "", "More", "", "Retry", "Stop", ""];
const MARKS = { approve: "✓", hold: "Hold", reject: "✕" };
const VERBS = { approve: "Approve", hold: "Hold to approve", reject: "Reject" };
const PAIR = location.protocol === "https:" ? "“cuelight pad --lan” on the computer" : "“cuelight pad”";
const NOTICES = {
  lost: ["Disconnected", "The daemon does not answer, so nothing here is live. Trying again… If it has ended, “cuelight restart” starts it."],
  full: ["Disconnected", "Too many pads are open. Close one; trying again…"],
  unpaired: ["Not paired", `This browser is not paired, or its link was used or has expired. Run ${PAIR} for a new one.`],
};

const byId = (id) => document.getElementById(id);
const rail = RAIL.map((_, x) => new Control(x, 0, byId("rail")));
const lines = Array.from({ length: 8 }, (_, index) => {
  const section = byId("rows").appendChild(byId("row").content.firstElementChild.cloneNode(true));
  const part = (selector) => section.querySelector(selector);
  const controls = Array.from({ length: 9 }, (_, x) => new Control(x, index + 1, part(".pads")));
  return { section, part, controls, y: index + 1, since: null, until: null, shown: {} };
});

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function stateInWords(view) {
  if (view.stopping && view.state === "running") return "stopping";
  return view.unread && view.state === "idle" ? "done, unread" : view.state.replaceAll("_", " ");
}

function hint(view, offered) {
  if (!offered) return "Answer at the keyboard.";
  const more = view.requests.length > 1 && `${view.requests.length - 1} more after this`;
  const select = offered.options.length && !view.selected && `Select row ${view.scene} to answer`;
  return [offered.tool, offered.hold && "Risky: hold to approve", select, more].filter(Boolean).join(" · ");
}

// A long request scrolls, so say that there is more than meets the eye.
function showDetail(line, detail, isDiff) {
  if (line.shown.detail === detail) return;
  line.shown.detail = detail;
  const kind = (text) => (isDiff && { "+": "added", "-": "removed" }[text[0]]) || "";
  const parts = isDiff ? detail.split(/(?<=\n)/, 2001) : [];
  const spans = parts.length && parts.length <= 2000 ? parts.map((text) => element("span", text, kind(text))) : [detail];
  line.part("pre").replaceChildren(...spans);
  line.part("pre").scrollTop = 0;
}

function showLine(line, row, lightAt) {
  const view = row?.view;
  const offered = view?.requests.find((request) => request.offered);
  const name = view ? view.label + (view.host ? ` on ${view.host}` : "") : "";
  line.controls.forEach((control, x) => {
    const light = lightAt(x, line.y);
    const [action, , , choice] = light?.target ?? [];
    if (x < 4) control.show(light, "", `Go to ${name}`, x === 0);
    else if (x === 8) control.show(light, String(line.y), `Select ${name}`);
    else if (action === "option") control.show(light, "ABCD"[choice], `Answer ${name}: ${offered.options[choice]}`);
    else control.show(light, MARKS[action] ?? "", action ? `${VERBS[action]} for ${name}: ${view.asking}` : "");
  });
  line.controls[8].button.setAttribute("aria-pressed", String(Boolean(view?.selected)));

  const { section, part } = line;
  section.classList.toggle("empty", !view);
  section.classList.toggle("selected", Boolean(view?.selected));
  section.setAttribute("aria-hidden", String(!view));
  section.setAttribute("aria-label", view ? `Row ${line.y}: ${name}` : "");
  section.dataset.state = view?.unread && view.state === "idle" ? "success" : (view?.state ?? "");
  section.dataset.colour = view?.accent.toLowerCase() ?? "off";
  line.since = view?.waiting_seconds == null ? null : performance.now() - view.waiting_seconds * 1000;
  line.until = offered?.seconds_left == null ? null : performance.now() + offered.seconds_left * 1000;
  const project = view?.project !== view?.label && view.project;
  write(part(".label"), view?.label ?? "");
  write(part(".origin"), view ? [view.kind, project, view.host && `on ${view.host}`].filter(Boolean).join(" · ") : "");
  part(".origin").title = view?.cwd ?? "";
  write(part(".state"), view ? stateInWords(view) : "");
  write(part(".message"), view?.message ?? "");
  part(".request").hidden = !row?.detail;
  showDetail(line, row?.detail ?? "", ["Edit", "Write", "apply_patch"].includes(offered?.tool));
  const options = offered?.options ?? [];
  if (line.shown.options !== options.join("\n")) {
    line.shown.options = options.join("\n");
    part(".options").replaceChildren(...options.map((option) => element("li", option)));
  }
  const overflows = part("pre").scrollHeight > part("pre").clientHeight + 1;
  write(part(".hint"), row?.detail ? [hint(view, offered), overflows && "Scroll to read it all"].filter(Boolean).join(" · ") : "");

  const news = view && (line.since !== null || view.state === "error") ? `${name}: ${stateInWords(view)}. ${view.asking}` : "";
  if (news && news !== line.shown.news) write(byId("announcer"), news);
  line.shown.news = news;
}

function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

// A request with a deadline counts down to it. Any other wait counts up.
function showWaits() {
  const now = performance.now();
  for (const { since, until, part } of lines) {
    const waited = since === null ? "" : clock(Math.floor((now - since) / 1000));
    write(part(".waited"), until === null ? waited : `· ${clock(Math.max(0, Math.ceil((until - now) / 1000)))} left`);
  }
}

function draw(picture, link, status, notice) {
  const top = (line) => line.section.getBoundingClientRect().top;
  const before = lines.map(top);
  const lightAt = (x, y) => picture.lights.find((light) => light.x === x && light.y === y);
  const selected = picture.rows.find((row) => row.view.selected)?.view;
  document.body.dataset.link = link;
  write(byId("link"), status);
  write(byId("notice"), notice);
  byId("notice").hidden = !notice;
  rail.forEach((control, x) => {
    const light = lightAt(x, 0);
    const word = light?.target?.[0] === "hold" ? "Hold" : RAIL[x];
    control.show(light, word, word === "More" ? "Next page" : `${word} ${selected?.label ?? ""}`);
  });
  write(byId("selection"), selected ? `Selected: ${selected.label}` : "Select a row by its number for Stop and Retry.");
  for (const line of lines) showLine(line, picture.rows.find((row) => row.view.scene === line.y), lightAt);
  showWaits();
  lines.forEach((line, index) => {
    if (Math.abs(top(line) - before[index]) > 2) line.controls.slice(4, 8).forEach((control) => control.guard());
  });
}

function show(picture) {
  const { agents, waiting, page } = picture;
  const counts = [`${agents} agent${agents === 1 ? "" : "s"}`, waiting && `${waiting} waiting`, page > 1 && `page ${page}`];
  const welcome = agents ? "" : "No agents yet. Start one with “cuelight codex” or “cuelight claude”.";
  draw(picture, "live", counts.filter(Boolean).join(" · "), welcome);
  document.title = waiting ? `(${waiting}) Cuelight` : "Cuelight";
}

function lost(reason) {
  draw({ lights: [], rows: [] }, reason, ...NOTICES[reason]);
  document.title = `${NOTICES[reason][0]} · Cuelight`;
}

draw({ lights: [], rows: [] }, "connecting", "Connecting…", "");
setInterval(showWaits, 1000);
stayConnected(show, lost);
