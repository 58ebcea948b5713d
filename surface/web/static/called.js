// A notification's link names an agent, and perhaps its request or its turn. The page opens that and nothing else.

import { board, decisionOf } from "./board.js";
import { decisionLine } from "./decisions.js";
import { byId, element } from "./dom.js";
import { open, shownSheet } from "./reader.js";
import { noteUse } from "./rest.js";
import { openRecapAt } from "./turn/recap.js";

const query = new URLSearchParams(location.search);
const [agent, request] = ["agent", "request"].map((name) => Number(query.get(name)));
let isFollowed = false;
let named; // the sheet that the link has opened, or null

export function followLink() {
  if (!agent || board.link !== "live") return;
  if (!isFollowed) {
    isFollowed = true;
    noteUse();
    follow(query.get("run") === board.run, query.get("turn"));
    named = shownSheet();
  } else if (location.search && named !== undefined && shownSheet() !== named) {
    history.replaceState(history.state, "", location.pathname); // Until now, a reload came back to it.
  }
}

function follow(isSameRun, turn) {
  const card = isSameRun && board.cards.get(agent);
  if (turn) {
    const shown = [...board.cards.values()].find((each) => each.result?.id === turn && !each.request && !each.open_turn);
    return shown ? open(shown) : openRecapAt(turn);
  }
  if (card && (card.request?.serial ?? 0) === request) return open(card);
  if (!isSameRun) return tell("The daemon has restarted since", "Whatever still waits is offered afresh, and Recent has what was decided.");
  if (!request && card) return tell("That agent has moved on", `${card.name} is asking something new.`);
  if (!request) return tell("That agent has gone", "Recap has its last turn.");
  if (decisionOf(request)) return tell("That request has ended", decisionLine(decisionOf(request)));
  if (card?.request?.behind) return tell("Another request has come in front of it", `${card.name} asks that one first.`);
  tell("That request has ended", "Much has been decided since. “cuelight log” says how it ended.");
}

function tell(title, line) {
  byId("called-title").textContent = title;
  byId("call").replaceChildren(typeof line === "string" ? element("li", "", line) : line);
  byId("called").showModal();
}

export function forgetLink() {
  byId("called").close();
  byId("call").replaceChildren();
}
