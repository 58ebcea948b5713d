// A request's text as elements. Styling never removes, replaces or moves a character.

import { element } from "./dom.js";

const MOST_PIECES = 4000; // text that would need more elements is shown plain

const RTL = ["Hebrew", "Arabic", "Syriac", "Thaana", "Nko", "Adlam"].map((name) => `\\p{Script=${name}}`).join("");
const WORD = `[${RTL}][${RTL}\\p{Mark}]*`;
const RTL_WORD = new RegExp(`(${WORD})`, "u");
const RTL_PHRASE = new RegExp(`(${WORD}(?:[ ,.\\u060c\\d]+${WORD})*)`, "u");
// Quotes can hold a command too, so only those that open on a right-to-left word count as prose.
const quoted = (mark) => `(?<![^\\s=])${mark}[${RTL}][^${mark}\\n$\`]*${mark}`;
const PROSE_IN_COMMAND = new RegExp(`(${quoted('"')}|${quoted("'")}|^(?:description|reason): .*$)`, "mu");

// `isBesideCommand` says that the command is shown by itself, so that this text is only about it.
export function detailOf({ kind, tool }, text, isBesideCommand) {
  if (kind === "plan") return plan(text);
  if (kind === "edit") return element("pre", "code", ...diff(text));
  if (isBesideCommand) return tool ? code(text, isolated(text, RTL_PHRASE)) : prose(text);
  if (kind === "shell" || kind === "network") return commandOf(text);
  return tool || kind === "read" || kind === "tool" ? code(text, isolated(text, RTL_PHRASE)) : prose(text);
}

export const commandOf = (text) => code(text, command(text));

// A summary can have a command or paths in it, so its words keep their places as a command's do.
export const headingOf = (text) => element("p", "summary", ...orPlain(command(text), text));

const code = (text, pieces) => element("pre", text.length < 400 ? "code short" : "code", ...orPlain(pieces, text));

export const prose = (text, tag = "p") => element(tag, "prose", text);

const orPlain = (pieces, text) => (pieces.length > MOST_PIECES ? [text] : pieces);

// Code is drawn in the order in which it runs. Only these pieces turn round, and each stays in its place.
function isolated(text, pattern) {
  const parts = text.split(pattern);
  return orPlain(parts, text).map((part, index) => (index % 2 ? element("bdi", "", part) : part));
}

// Outside quotes each word is an argument, and `cp A B` must not read as `cp B A`.
function command(text) {
  return text.split(PROSE_IN_COMMAND).flatMap((part, index) => isolated(part, index % 2 ? RTL_PHRASE : RTL_WORD));
}

function diff(text) {
  const runs = text.match(/(?:^\+.*\n?)+|(?:^-.*\n?)+|(?:^(?:@@|\*\*\* ).*\n?)+|[^\n]+\n?|\n/gm) ?? [];
  if (runs.length > MOST_PIECES) return [text];
  const kindOf = (run) => ({ "+": "added", "-": "removed" })[run[0]] ?? (/^(@@|\*\*\* )/.test(run) ? "hunk" : "");
  return runs.map((run) => element("span", `run ${kindOf(run)}`, ...isolated(run, RTL_PHRASE)));
}

// A fence may be indented or quoted. It runs to a line of at least as many of its marks, or to the end.
const BLOCK = /[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(?:(`{3,})[^`\n]*|(~{3,})[^\n]*)(?:$|\n(?:[^]*?\n)??[ \t>]*(?=[`~]{3})\1\2(?:(?<=`)`*|~*)[ \t]*(?:\n|$)|\n[^]*)|[^\n]*\n|[^\n]+/g;

// Each block keeps its line end, so the blocks together are the text.
function plan(text) {
  const blocks = [...text.matchAll(BLOCK)];
  if (blocks.length > MOST_PIECES) return element("pre", "code", text);
  return element("div", "plan", ...blocks.map(([block, ticks, tildes]) => (ticks || tildes ? fenced(block) : planLine(block))));
}

function fenced(block) {
  const [, opening, rest] = block.match(/^([^\n]*\n?)([^]*)$/);
  return element("pre", "code", element("span", "run hunk", ...command(opening)), ...orPlain(command(rest), rest));
}

function planLine(block) {
  if (!block.trim()) return element("p", "gap", block);
  const [, hashes, marker, rest] = block.match(/^(?:(#{1,6} )|([ \t]*(?:[-*+]|\d+[.)]) ))?([^]*)$/);
  if (!marker && /^( {4}|\t)/.test(block)) return element("p", "indented", element("code", "", ...command(block)));
  const line = marker
    ? element("p", "item", faint(marker), element("span", "", ...inline(rest)))
    : element(hashes ? `h${Math.min(5, hashes.length + 1)}` : "p", "", hashes && faint(hashes), ...inline(rest));
  line.dir = "auto";
  return line;
}

const faint = (marks) => element("span", "marks", marks);

// Only whole words are made bold, since the stars in `a/**/b/**` are no markers.
function inline(text) {
  const parts = text.split(/(`[^`]+`|(?<!\S)\*\*\w[^*`]*\*\*)/);
  return orPlain(parts, text).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part[0] === "`") return element("code", "", faint("`"), ...command(part.slice(1, -1)), faint("`"));
    return element("b", "", faint("**"), part.slice(2, -2), faint("**"));
  });
}
