import re

import pytest
from rich.console import Console

from scenes.messages import (
    Ask,
    Change,
    Changed,
    Describe,
    Mode,
    Progress,
    Prompted,
    Quota,
    Ran,
    Stalled,
    Window,
    Work,
)
from scenes.model import Request, State
from surface.legend import Legend
from surface.phrases import time_of_day
from surface.terminal_picture import FIRST_LINE, Layout, Picture, Words
from tests.test_scenes.table import Table

LONG_PATH = "/srv/shop/services/payments/src/ledger/migrations/backfill_entries.py"


def drawn(renderable, width):
    console = Console(width=width, color_system=None)
    with console.capture() as screen:
        console.print(renderable)
    return screen.get().splitlines()


def views(table):
    return [table.board.view(row, table.now) for row in table.board.rows]


@pytest.mark.parametrize(
    ("width", "heading"),
    [(80, "S1 CYAN api running 1m05s 2 subagents · 42% context · test"), (26, "S1 CYAN api running")],
)
def test_the_legend_says_what_runs_and_a_narrow_one_drops_columns(width, heading):
    table = Table()
    table.report("01a2ae28-04f0-123456")
    for news in Describe("api", "/srv/shop"), Work({"1": "make"}, 2, 0.42), Progress(2, 5, "Build"):
        table.say("01a2ae28-04f0-123456", news)
    table.wait(65)
    assert [" ".join(line.split()) for line in drawn(Legend(views(table), table.now), width)] == [
        heading,
        "make",
        "2/5 Build",
    ]


@pytest.mark.parametrize("size", [(200, 60), (120, 40), (80, 24), (72, 22), (60, 14), (44, 13)])
def test_each_rows_words_are_beside_its_own_pads_at_any_size(size):
    table, layout = Table("pad"), Layout(*size)
    for scene in range(1, 9):
        table.say(str(scene), Describe(f"row{scene}" + "長" * 50 * (scene == 4), "/srv/other"))
        table.say(str(scene), Ask(Request("1", f"{LONG_PATH}{scene}", "Edit", kind="edit")))
    table.tap((8, 2))
    lines = drawn(Picture("Pad", {}, Words("A caption " * 30, views(table), ["A note"] * 3), layout), size[0])
    assert len(lines) <= size[1] and "q quit" in lines[-1]
    for scene in range(1, 9):
        first = FIRST_LINE - 1 + scene * layout.lines
        assert layout.place_at(1, first + 1) == (0, scene)
        assert re.search(f"○ +{scene}[ >]ro", lines[first])
        assert lines[first + layout.lines - 1].rstrip().endswith(f".py{scene}")


@pytest.mark.parametrize("size", [(80, 24), (60, 14), (44, 13)])
def test_every_option_and_the_other_pages_are_on_a_small_screen(size):
    table, options = Table("pad"), tuple(f"{word} {'and so on ' * 6}" for word in ("Ab", "Cd", "Ef", "Gh"))
    table.say("a", Ask(Request("1", "Which? " * 30, question=True, options=options)))
    table.tap((8, 1))
    lines = drawn(Picture("Pad", {}, Words(rows=views(table), other_pages="2 more"), Layout(*size)), size[0])
    assert re.findall(r"\d:[A-G].", "".join(lines)) == ["5:Ab", "6:Cd", "7:Ef", "8:Gh"]
    assert len(lines) <= size[1] and "2 more" in lines[FIRST_LINE - 1]


def after_a_turn(*news, **rules):
    table = Table("pad", **rules)
    table.say("a", Describe("cart"))
    table.report("a")
    for each in Prompted("fix VAT rounding"), Ran("sh test.sh", failed=True), *news:
        table.say("a", each)
    table.say("a", Changed((Change("a.py", 40), Change("b.py", 2))))
    table.report("a", State.SUCCESS, message="Done.", cue="1")
    table.wait(41 * 60)
    return table


def test_the_legend_says_what_a_turn_did_and_what_its_row_would_take():
    quota = Quota((Window("5h", 0.82, 9000), Window("week", 0.1)))
    table = after_a_turn(Ran("rm -rf migrations"), Work(background=1), Mode("auto", True), quota)
    assert "Continue" not in "".join(drawn(Legend(views(table), table.now), 120))
    table.tap((8, 1))
    assert [" ".join(line.split()) for line in drawn(Legend(views(table), table.now), 120)] == [
        "> S1 CYAN cart done, unread unsupervised auto mode · test",
        '"fix VAT rounding" · done 41m ago · 2 files +42 · sh test.sh failed · 1 still running',
        "Done.",
        "ran unasked: rm -rf migrations",
        "pad 5: Continue",
        f"5h 82%, resets {time_of_day(9000, table.now)} · week 10%",
    ]
    assert "unsupervised" in drawn(Legend(views(table), table.now), 50)[0]


def test_a_failure_is_not_called_done_once_its_row_is_idle():
    table = Table()
    for state in State.RUNNING, State.ERROR, State.IDLE:
        table.report("a", state)
    assert "failed 0s ago" in drawn(Legend(views(table), table.now), 80)[1]


def beside_the_pads(table, size):
    return drawn(Picture("Pad", {}, Words(rows=views(table), now=table.now), Layout(*size)), size[0])


@pytest.mark.parametrize("size", [(120, 40), (80, 24), (60, 14), (44, 13)])
def test_a_turn_its_risks_and_a_stall_are_beside_the_pads_at_any_size(size):
    assert "done 41m ago" in "".join(beside_the_pads(after_a_turn(), size))
    table = after_a_turn(Ran("rm -r x"))
    assert "ran un" in "".join(beside_the_pads(table, size))
    table.report("a")
    table.say("a", Stalled("429, attempt 5/10", 9000))
    assert time_of_day(9000, table.now) in "".join(beside_the_pads(table, size))


@pytest.mark.parametrize("size", [(80, 24), (60, 14), (44, 13)])
def test_every_cue_and_the_mode_are_on_a_small_screen(size):
    cues = tuple(f"{word} {'and so on ' * 6}" for word in ("Ab", "Cd", "Ef", "Gh"))
    table = after_a_turn(Mode("plan"), cues=cues)
    table.tap((8, 1))
    lines = beside_the_pads(table, size)
    assert re.search("5: ?A.*6: ?C.*7: ?E.*8: ?G.*pla", "".join(lines))
    assert len(lines) <= size[1] and "n next" in "".join(lines[-2:])
