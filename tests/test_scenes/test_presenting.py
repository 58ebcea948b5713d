import pytest

from scenes.hold import DEFAULT_PATTERNS, LONGEST_SCRIPT
from scenes.model import LONGEST_DETAIL, Request
from scenes.words.presenting import presentable


def shown(summary, **fields):
    request = presentable(Request("1", summary, **fields), DEFAULT_PATTERNS)
    return request.summary, request.hold


@pytest.mark.parametrize("detail", ["x" * (LONGEST_DETAIL + 1), "\x1b" * 30_000], ids=["plain", "escapes"])
def test_a_detail_that_is_cut_needs_a_hold_and_says_so(detail):
    assert shown("notes.txt", detail=detail) == ("Too long to show whole: notes.txt", True)


def test_a_detail_that_just_fits_is_a_tap():
    assert shown("notes.txt", detail="x" * LONGEST_DETAIL) == ("notes.txt", False)


def test_a_scripts_summary_stands_for_its_detail():
    summary, hold = shown("x" * 140_000)
    assert hold and summary.startswith("Too long to show whole: x") and summary.endswith("[cut]")


def test_a_command_that_cannot_be_checked_says_so():
    command = "x" * (LONGEST_SCRIPT + 1)
    assert shown("build", command=command) == ("Too long or tangled to check: build", True)


def test_a_pattern_leaves_the_summary_as_it_is():
    assert shown("rm -r x", command="rm -r x") == ("rm -r x", True)


def test_a_question_is_never_held():
    assert shown("Which?", detail="x" * 140_000, question=True, hold=True) == ("Which?", False)


def test_a_summary_that_is_cut_needs_a_hold():
    assert shown("x" * 500) == ("x" * 500, False)
    for text in "x" * 501, "x\n" * 200, "\x1b" * 200:
        summary, hold = shown(text)
        assert hold and summary.startswith("Too long for one line: ")


def test_a_long_plan_is_folded_and_stays_a_tap():
    summary, hold = shown("Plan: " + "x" * 1244, kind="plan")
    assert not hold and summary.endswith("x…[1,000 characters folded]…")


def test_a_command_that_the_summary_leaves_out_is_shown_beside_it():
    request = presentable(Request("1", "Clean up", command="rm notes.txt"), DEFAULT_PATTERNS)
    assert (request.summary, request.brief) == ("Clean up", "Clean up: rm notes.txt")
    assert shown("Clean up", command="touch " + "x" * 500)[1]


@pytest.mark.parametrize(
    "text",
    [
        "/home/me/.config/cuelight/settings.toml",
        "echo 'hold = []' >> ~/.config/cuelight/settings.toml",
        "cd ~/.config/cuelight && vim *",
        "touch ~/.local/state/cuelight/pad/devices/a",
        "rm ~/Library/Application\\ Support/cuelight/decisions.jsonl",
        "cp a $XDG_STATE_HOME/cuelight/",
        "/elsewhere/cuelight/settings.toml",
    ],
)
def test_cuelights_own_files_need_a_hold(text):
    assert shown(text) == (f"Touches Cuelight's own files: {text}", True)


def test_cuelights_source_is_no_such_file():
    assert not shown("/src/cuelight/cuelight/settings.py")[1]
