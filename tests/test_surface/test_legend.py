import re

import pytest
from rich.console import Console

from scenes.messages import Ask, Describe, Progress, Work
from scenes.model import Request
from surface.legend import Legend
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
    assert [" ".join(line.split()) for line in drawn(Legend(views(table)), width)] == [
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
