"""Debian 12's Python 3.11.2 misplaces the end of `(?:...)*+` when a repetition fails partway.

`(?>...)*+` means the same and works there, so that is how every pattern must say it.
"""

import importlib
import pkgutil
import re
from re import _constants, _parser

import pytest

import scenes.hold

MODULES = [
    *(f"scenes.hold.{each.name}" for each in pkgutil.iter_modules(scenes.hold.__path__)),
    *("scenes.words.commands", "hooks.requests.cautions", "hooks.install.files", "hooks.decoding.payload"),
]


def has_a_fragile_group(part):
    match part:
        case (_constants.POSSESSIVE_REPEAT, (_, _, body)) if body.getwidth() != (1, 1):
            return [kind for kind, _ in body] != [_constants.ATOMIC_GROUP] or has_a_fragile_group(body)
        case tuple() | list() | _parser.SubPattern():
            return any(map(has_a_fragile_group, part))
    return False


def test_the_check_tells_the_two_forms_apart():
    assert has_a_fragile_group(_parser.parse("x(y|(?:ab?c)*+)"))
    assert not has_a_fragile_group(_parser.parse("x(y|(?>ab?c)*+)[ab]++"))


@pytest.mark.parametrize("name", MODULES)
def test_a_possessive_group_is_atomic(name):
    patterns = [each for each in vars(importlib.import_module(name)).values() if isinstance(each, re.Pattern)]
    assert [each for each in patterns if has_a_fragile_group(_parser.parse(each.pattern, each.flags))] == []
