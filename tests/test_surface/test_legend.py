import pytest
from rich.console import Console

from scenes.events import Said
from scenes.messages import Describe
from surface.legend import Legend
from tests.test_scenes.table import Table, agent


@pytest.mark.parametrize(
    ("width", "lines"),
    [
        (80, ["S1 CYAN api shop idle test nightly", "S2 MAGENTA api shop idle test …123456"]),
        (26, ["S1 CYAN api idle", "S2 MAGENTA api idle"]),
    ],
)
def test_a_narrow_legend_drops_columns_and_keeps_a_line_for_each_row(width, lines):
    table, console = Table(), Console(width=width, color_system=None)
    for name in "nightly", "01a2ae28-04f0-123456":
        table.apply(Said(agent(name)._replace(kind="test"), Describe("api", "/srv/shop")))
    with console.capture() as screen:
        console.print(Legend([table.board.view(row, 0) for row in table.board.rows]))
    assert [" ".join(line.split()) for line in screen.get().splitlines()] == lines
