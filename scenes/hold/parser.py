"""tree-sitter-bash, kept from anything that could stall the daemon.

The parser reports its progress after every hundred operations. Those take many times longer while it
recovers from syntax errors, and it does not reliably say when it does. So we parse a few lines at a time.
Each report costs a deposit that would pay for errors, and we get that back once the lines have proved valid.
"""

import re

import tree_sitter_bash
from tree_sitter import Language, Node, Parser, Point, Range

from scenes.hold.budget import Budget, OverBudget

_BASH = Language(tree_sitter_bash.language())

_STEPS_PER_REPORT = 30
_DEPOSIT_PER_REPORT = 700
_DEPOSIT_PER_BYTE = 8

# The scanner can go over the same text again and again. Handing it small pieces lets us count that.
_PIECE = 64
_STEPS_PER_PIECE = 3

# This only guesses where a batch can end. A batch that ends in the wrong place fails to parse.
_BATCH = 200
_TOKEN = r"""[^'"`\\#()|&\n]++|'[^']*+'|"(?>[^"\\]++|\\.)*+"|`[^`]*+`|\\.|(?<!\S)#[^\n]*+|#|[|&]\s*+"""
_PARENTHESES = rf"\((?>{_TOKEN}|\n|\((?>{_TOKEN}|\n|\([^()]*+\))*+\))*+\)"
_LINE = re.compile(rf"(?>{_TOKEN}|{_PARENTHESES})*+\n".encode(), re.DOTALL)


class ParseError(Exception):
    """The script has a syntax error, or the grammar does not read it as a shell would."""


def statements(source: bytes, budget: Budget) -> list[Node]:
    budget.spend(len(source) / 40)
    found: list[Node] = []
    start = end = 0
    while start < len(source):
        while end < min(start + _BATCH, len(source)):
            budget.spend(1)
            line = _LINE.match(source, end)
            end = line.end() if line else len(source)
        found += _parse(source, start, end, budget)
        start = end
    return found


def _parse(source: bytes, start: int, end: int, budget: Budget) -> list[Node]:
    deposit = 0

    def read(offset: int, _: Point) -> bytes:
        budget.left -= _STEPS_PER_PIECE
        return source[offset : min(offset + _PIECE, end)] if budget.left >= 0 else b""

    def should_stop(offset: int, has_error: bool) -> bool:
        nonlocal deposit
        deposit += _DEPOSIT_PER_REPORT
        budget.left -= _STEPS_PER_REPORT + _DEPOSIT_PER_REPORT
        return budget.left < 0

    parser = Parser(_BASH, included_ranges=[Range((0, 0), (end, 0), start, end)])
    try:
        root = parser.parse(read, progress_callback=should_stop).root_node
    except ValueError as stopped:
        raise OverBudget from stopped
    # This pays for what came after the last report, and notices if the text was cut short.
    budget.spend(_STEPS_PER_REPORT)
    if root.has_error:
        budget.spend(min(_DEPOSIT_PER_REPORT, (end - start) * _DEPOSIT_PER_BYTE))
        raise ParseError
    budget.left += deposit
    budget.spend(root.child_count * 1.5)
    return root.children
