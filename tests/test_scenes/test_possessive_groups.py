"""Debian 12's Python 3.11.2 misplaces the end of `(?:...)*+` when a repetition fails partway.

`(?>...)*+` means the same and works there, so that is how every pattern must say it.
"""

import ast
import importlib
import inspect
import re
from pathlib import Path
from re import _constants, _parser

import pytest

ROOT = Path(__file__).parents[2]
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
MODULES = sorted(
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for package in ("cuelight", "hooks", "scenes", "surface")
    for path in (ROOT / package).rglob("*.py")
    if POSSESSIVE_GROUP.search(path.read_text())
)


def patterns_in(value):
    """Some modules keep a pattern as text, or in a list, and compile it only when it is needed."""
    match value:
        case re.Pattern():
            yield _parser.parse(value.pattern, value.flags)
        case bytes() if 0 in value:
            pass  # This is a table of bytes.
        case str() | bytes() if POSSESSIVE_GROUP.search(str(value)):
            yield _parser.parse(value)
        case tuple() | list():
            for each in value:
                yield from patterns_in(each)


def literals_in_functions(module):
    for function in ast.walk(ast.parse(inspect.getsource(module))):
        if isinstance(function, ast.FunctionDef):
            yield from (each.value for each in ast.walk(function) if isinstance(each, ast.Constant))


def possessive_groups(part):
    """Yields whether each is atomic."""
    match part:
        case (_constants.POSSESSIVE_REPEAT, (_, _, body)) if body.getwidth() != (1, 1):
            yield [kind for kind, _ in body] == [_constants.ATOMIC_GROUP]
            yield from possessive_groups(body)
        case tuple() | list() | _parser.SubPattern():
            for each in part:
                yield from possessive_groups(each)


def test_the_check_tells_the_two_forms_apart_and_finds_the_modules():
    assert list(possessive_groups(_parser.parse("x(y|(?:ab?c)*+)"))) == [False]
    assert list(possessive_groups(_parser.parse("x(y|(?>ab?c)*+)[ab]++"))) == [True]
    assert {"scenes.hold.shell", "scenes.words.masking"} <= set(MODULES)


@pytest.mark.parametrize("name", MODULES)
def test_a_possessive_group_is_atomic(name):
    module = importlib.import_module(name)
    patterns = list(patterns_in([*vars(module).values(), *literals_in_functions(module)]))
    are_atomic = list(possessive_groups(patterns))
    assert are_atomic, "its pattern is out of this check's sight; keep it in a constant"
    assert all(are_atomic)
