// A turn's line, what it ran unasked, and the text that it ended on.

import { element, write } from "../dom.js";
import { post } from "../link.js";
import { commandOf } from "../text.js";
import { turnInWords } from "./phrases.js";

const RETRY = 1000;
const CUT = "This result was too long, and only its end is kept. The agent’s terminal has all of it.";

// It is updated in place, so that a command can be selected while the time runs.
export class TurnLine {
  constructor() {
    this.risks = new Set();
    this.line = element("p", "turn");
    this.risky = Object.assign(element("div", "risky"), { hidden: true });
    this.node = element("div", "facts", this.risky, this.line);
    this.line.onclick = () => this.line.classList.add("whole");
  }

  draw(turn, ending) {
    const parts = turnInWords(turn, ending);
    if (parts.length !== this.line.children.length) {
      this.line.replaceChildren(...parts.flatMap(() => [" · ", element("bdi")]).slice(1));
    }
    parts.forEach(([words, className], index) => {
      write(this.line.children[index], words);
      this.line.children[index].className = className;
    });
    // A row forgets the risks of earlier turns once they are seen, which is while they are being read.
    const before = this.risks.size;
    for (const risk of turn.risky ?? []) this.risks.add(risk);
    if (this.risks.size > before) this.risky.replaceChildren(element("p", "", "Ran without asking"), ...[...this.risks].map(commandOf));
    this.risky.hidden = !this.risks.size;
    this.node.hidden = !parts.length && !this.risks.size;
  }
}

// The browser lays out only the pieces that are near the screen. Each ends where a line does.
function inPieces(text) {
  const pieces = text.match(/(?:[^\n]*\n|[^\n]+){1,100}/g) ?? [];
  return element("p", "prose", ...pieces.map((piece) => element("span", "piece", piece)));
}

// It is fetched only when it is to be read, and again if its agent amends it.
export class ResultText {
  constructor(id, onLoad) {
    Object.assign(this, { id, onLoad, version: 0, wanted: 0, node: element("div", "result") });
  }

  get isLoaded() {
    return this.version === this.wanted && !this.isLost;
  }

  async want(version) {
    this.wanted = version;
    if (this.version === version || this.isFetching) return;
    this.isFetching = true;
    if (!this.version) this.node.replaceChildren(element("p", "faint", "Loading…"));
    const reply = await post("result", { turn: this.id }).catch(() => null);
    const body = reply?.ok ? await reply.json().catch(() => null) : null;
    if (body) this.node.replaceChildren(...[body.is_cut && element("p", "callout warn", CUT), inPieces(body.text)].filter(Boolean));
    else if (reply?.status !== 410) await new Promise((retry) => setTimeout(retry, RETRY));
    else if (!this.version) this.node.replaceChildren(element("p", "faint", "This result is no longer kept."));
    this.isLost = !body;
    if (body || reply?.status === 410) this.version = version;
    this.isFetching = false;
    this.onLoad();
  }
}
