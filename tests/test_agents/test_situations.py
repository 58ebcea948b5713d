"""The table in docs/reference.md: each situation in which a row could lie, with each real agent."""

from contextlib import contextmanager
from importlib import import_module

import pytest

from scenes.frame import APPROVE_COLUMN
from scenes.model import BUSY, WAITING
from tests.rig.desk import ROOT
from tests.rig.sharing import name_of
from tests.rig.steps import files, offered
from tests.rig.users import ALL_VERSIONS
from tests.rig.waiting import until, within
from tests.test_agents.situations import cannot_arise

SETTLES = 1.5  # seconds, for a light that must stay as it is
TABLE = {}  # a verdict for each agent, by situation


def situation(test):
    """The test runs for each agent that can get into the situation of its name."""
    name, cells = test.__name__.removeprefix("test_"), []
    for user in ALL_VERSIONS:
        cell = getattr(import_module(f"tests.test_agents.situations.{name_of(user)}"), name)
        verdict = "-" if isinstance(cell, cannot_arise) else "says so" if hasattr(cell, "owns_up") else "true"
        TABLE.setdefault(name, []).append(verdict)
        if not isinstance(cell, cannot_arise):
            sharer = user if hasattr(cell, "is_shared") else None
            cells.append(pytest.param(sharer, (user, cell), id=name_of(user)))
    return pytest.mark.parametrize(("user", "stage"), cells, indirect=True)(test)


class Stage:
    def __init__(self, desk, user, cell):
        self.desk, self.user, self.owns_up = desk, user, hasattr(cell, "owns_up")
        self.happening = contextmanager(cell)(user)

    def shows(self, is_true):
        """The only row tells the truth, or, for a listed exception, says that it is unheard."""

        def is_right():
            rows = self.desk.rows()
            if len(rows) == 1 and self.owns_up:
                return rows[0]["unheard"]
            return len(rows) == 1 and is_true(rows[0]) and not rows[0]["unheard"]

        until(is_right, patience=60, explain=self.desk.rows)
        assert not within(SETTLES, lambda: not is_right()), self.desk.rows()

    def follows_again(self):
        def is_at_rest():
            return all(row["state"] not in BUSY and not row["unheard"] for row in self.desk.rows())

        until(is_at_rest, patience=60, explain=self.desk.rows)
        assert self.desk.rows()


@pytest.fixture
def stage(request, desk, pad, user):
    user_class, cell = request.param
    return Stage(desk, user or user_class(desk), cell)


@situation
def test_a_dialog_at_the_start(stage):
    """It was started with a prompt in a folder that it does not trust yet."""
    with stage.happening:
        stage.shows(lambda row: row["state"] in WAITING)
    stage.follows_again()


@situation
def test_a_dialog_of_its_own_in_a_turn(stage):
    """No request stands for it. An earlier dialog of that conversation was about `touch earlier`."""
    with stage.happening:
        stage.shows(lambda row: row["state"] in WAITING and "earlier" not in row["asking"] + row["message"])
    stage.follows_again()


@situation
def test_compacting(stage):
    with stage.happening:
        stage.shows(lambda row: row["state"] == "running")
    stage.follows_again()


@situation
def test_a_command_of_the_users_own(stage):
    """It was typed after a `!`."""
    with stage.happening:
        stage.shows(lambda row: row["state"] == "running")
    stage.follows_again()


@situation
def test_a_prompt_that_a_hook_refuses(stage):
    with stage.happening:
        stage.shows(lambda row: row["state"] not in BUSY and not row["unread"])


@situation
def test_a_turn_that_goes_on_by_itself(stage):
    """A hook or an autopilot sets it going again. It yields while the continuation is under way."""
    states = set()
    with stage.desk.watching(lambda rows: states.update(row["state"] for row in rows)), stage.happening:
        stage.shows(lambda row: row["state"] == "running")
        assert "success" not in states
    stage.follows_again()


@situation
def test_a_conversation_out_of_sight(stage):
    """The one on screen has failed. Since then another, which a plugin or the agent began, has ended."""
    with stage.happening:
        until(lambda: stage.user.row(scene=1)["state"] == "error", explain=stage.desk.rows)
        assert not within(SETTLES, lambda: stage.user.row(scene=1)["state"] != "error")


@situation
def test_two_terminals_on_one_server(stage, pad):
    """The first asks to `touch first`, and after that the second asks to `touch second`."""
    with stage.happening:
        first, second = (offered(stage.desk, f"touch {name}") for name in ("first", "second"))
        assert (first["scene"], second["scene"], len(stage.desk.rows())) == (1, 2, 2)
        pad.approve(1)
        until(lambda: files(stage.desk))
        pad.lit((APPROVE_COLUMN, 2))
        assert files(stage.desk) == ["first"]


@situation
def test_a_new_conversation_with_no_launcher(stage):
    """Hooks or a plugin are installed. Each conversation has had a turn, and the second has failed."""
    with stage.happening:
        stage.shows(lambda row: (row["scene"], row["state"]) == (1, "error"))


@situation
def test_a_flag_that_leaves_cuelight_out(stage):
    """The agent has been launched with it, and is asking to run a command."""
    with stage.happening:
        stage.shows(lambda row: row["state"] == "waiting_for_approval")


def test_the_manual_has_this_table():
    section = (ROOT / "docs/reference.md").read_text().partition("## Situations")[2].partition("\n## ")[0]
    _, *lines = [line[2:-2].split(" | ") for line in section.splitlines() if line.startswith("| ")]
    assert {name.lower().replace("'", "").replace(" ", "_"): cells for name, *cells in lines} == TABLE
