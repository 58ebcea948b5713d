"""Deaths, failures and answers through the whole daemon, and the rows that launchers come back to."""

import json
import os
import signal

import pytest

from hooks.launch.command_line import digest_of
from hooks.options import ROW
from scenes.model import MAX_AGENTS
from tests.rig.commands import run_here
from tests.rig.messages import asking, first, send
from tests.rig.ntfy import Pushes
from tests.rig.tmux import Terminal
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import until
from tests.test_cuelight.test_follower import OpenCodePlugin

desk = virtual_desk


@pytest.fixture
def pushes(desk):
    pushes = Pushes(desk)
    desk.settings(f'[notifications]\nurls = ["{pushes.url}"]')
    desk.daemon()
    return pushes


def at_work(desk, name, task="", **hello):
    describe = {"type": "describe", "cwd": f"/work/{name}", "command": "make", "task": task}
    link = desk.connect(**{"type": "lease", "kind": "script", "id": name, "describe": describe} | hello)
    send(link, describe, type="report", state="running")
    return link


def plain_agent(desk, name, *events):
    agent = desk.machine.start("claude")
    for event in "SessionStart", *events:
        desk.hook("claude", event, name, env={"CLAUDE_PID": agent.pid}, agent=agent)
    return agent


def test_an_agent_with_no_launcher_that_dies_is_pushed_once_and_outlasts_a_restart(desk, pushes):
    plain_agent(desk, "first")
    plain_agent(desk, "api", "UserPromptSubmit").kill()
    desk.wait(1)
    desk.left_up(row=2, state="error", message="died in mid-turn: its process has gone")
    for _ in range(2):
        desk.restart()
        desk.wait(60)
        desk.left_up(row=2, name="api", state="error", message="died in mid-turn: its process has gone")
    assert pushes.tried() == ["api has failed"]
    desk.see_off(row=2)
    desk.restart()
    assert [row["row"] for row in desk.rows()] == [1]


@pytest.mark.parametrize(("reason", "rows"), [("prompt_input_exit", 0), ("other", 1)])
def test_an_agent_says_whether_its_user_has_quit_it(desk, pushes, reason, rows):
    agent = plain_agent(desk, "api", "UserPromptSubmit")
    desk.hook("claude", "SessionEnd", "api", env={"CLAUDE_PID": agent.pid}, agent=agent, reason=reason)
    agent.kill()
    desk.wait(10)
    assert [row["state"] for row in desk.rows()] == ["error"] * rows
    assert pushes.tried() == ["api has failed"] * rows


def test_one_that_does_not_say_so_was_quit_unless_it_was_in_mid_turn(desk, pushes):
    for name, events in ("quit", ["BeforeAgent", "AfterAgent"]), ("killed", ["BeforeAgent"]):
        agent = desk.machine.start("gemini")
        for event in "SessionStart", *events, *["SessionEnd"] * 3:
            desk.hook("gemini", event, name, agent=agent, reason="exit")
        agent.kill()
        desk.wait(10)
    for event in "SessionStart", "BeforeAgent", "SessionEnd":  # Esc fires no hook.
        desk.hook("gemini", event, "far", env={"CUELIGHT_HOST": "box"}, reason="exit")
    desk.only_a_death("it was told to end")
    assert pushes.tried() == ["killed has failed"]


def test_a_turn_that_has_ended_while_there_was_no_daemon_is_not_taken_for_a_death(desk, pushes):
    agent = plain_agent(desk, "api", "UserPromptSubmit")
    desk.quit()
    agent.kill()
    desk.daemon()
    assert (desk.rows(), pushes.tried()) == ([], [])


def test_a_restart_does_not_put_off_the_expiry(desk):
    desk.daemon()
    plain_agent(desk, "api", "UserPromptSubmit", "Stop").kill()
    desk.wait(3000)
    desk.restart()
    desk.wait(590)
    desk.left_up(unread=True)
    desk.wait(20)
    assert desk.rows() == []


def test_only_a_lease_that_asks_for_it_dies_with_its_connection(desk, pushes):
    at_work(desk, "documented").close()
    assert desk.rows() == []
    at_work(desk, "back", stays=True).close()
    desk.row(unheard="its connection was lost")
    with at_work(desk, "back", stays=True) as link:
        desk.wait(60)
        send(link, type="end")
    assert (desk.rows(), pushes.tried()) == ([], [])
    with at_work(desk, "killed", stays=True) as link:
        send(link, asking(1))
    desk.only_a_death("its connection was lost")
    assert pushes.tried() == ["killed has failed"]


def test_neither_a_daemon_that_quits_nor_a_displaced_stand_in_is_a_death(desk, pushes):
    with at_work(desk, "server+1", stays=True, stands_in_for="chat"), at_work(desk, "a", stays=True) as link:
        send(link, type="session", id="chat", covers=True, attached=True)
        desk.wait(10)
        assert [row["id"] for row in desk.rows()] == ["chat"]
        desk.restart()
    desk.wait(60)
    assert (desk.rows(), pushes.tried()) == ([], [])
    assert "error" not in desk.run("recap", "--json").stdout


@pytest.mark.parametrize(("end", "failures"), [({}, 0), ({"stay": True, "reason": "killed"}, 3)])
def test_a_terminals_further_rows_end_as_its_first_does(desk, pushes, end, failures):
    with at_work(desk, "a", stays=True) as link, at_work(desk, "a+1", stays=True):
        at_work(desk, "a+2", stays=True).close()
        send(link, type="end", **end)
    desk.wait(10)
    assert [row["message"] for row in desk.rows()] == ["died in mid-turn: killed"] * failures


def test_rows_are_remembered_through_a_restart_but_no_argument_is(desk):
    desk.daemon()
    task = digest_of(["make", "secret"])
    agents = [plain_agent(desk, name) for name in ("cart", "api")]
    with at_work(desk, "shop", task) as link:
        send(link, {"type": "report", "state": "error"}, type="end", stay=True)
    for agent in agents:
        agent.kill()
    desk.wait(1)
    desk.restart()
    saved = (desk.state / "board.json").read_text()
    assert task not in saved and json.loads(saved)["format"] == 1
    with at_work(desk, "new") as new, at_work(desk, "shop", task, id="again") as again:
        assert (first(new, "row")["row"], first(again, "row")["row"]) == (4, 3)
        plain_agent(desk, "api")
        assert [(row["row"], row["id"]) for row in desk.rows()] == [(2, "api"), (3, "again"), (4, "new")]


@on_a_real_desk
def test_a_failed_run_stays_and_gives_way_only_to_itself(desk, daemon):
    (desk.project / "check").write_text('exit "$(cat status)"')
    (desk.project / "status").write_text("3")
    assert desk.run("run", "--row", "4", "--", "sh", "check").returncode == 3
    other = desk.run("run", "--row=4", "--", "sh", "-c", "kill -9 $$")
    assert "row 4 is taken, so this has row 1" in other.stderr
    desk.left_up(row=4, message="exit status 3")
    (desk.project / "status").write_text("0")
    assert desk.run("run", "--", "sh", "check").returncode == 0
    until(lambda: [(row["row"], row["message"]) for row in desk.rows()] == [(1, "killed by SIGKILL")])
    assert ROW.most == MAX_AGENTS and "1 to 256" in run_here(desk, "run", "--row", "257", "true").stderr


@on_a_real_desk
def test_ctrl_c_cancels_a_run_whatever_its_status_and_a_closed_terminal_fails_it(desk, daemon):
    script = "trap 'exit 1' INT; touch ready; while :; do sleep 0.1; done"
    running = desk.spawn("cuelight", "run", "--", "sh", "-c", script)
    until((desk.project / "ready").exists)
    os.killpg(running.pid, signal.SIGINT)
    assert running.wait() == 1
    desk.no_rows()
    terminal = Terminal(desk, "cuelight", "run", "--", "sleep", "300")
    until(lambda: desk.running("sleep 300", "sleep"))
    terminal.close()
    desk.left_up(state="error", message="its terminal was closed")


@on_a_real_desk
def test_a_servers_follower_leaves_no_row_when_it_is_let_go(desk, daemon):
    server = OpenCodePlugin(desk, served=True)
    server.ask("the server's")
    desk.row(asking="the server's")
    server.write('{"closed": true}')
    server.process.communicate()
    assert desk.rows() == []


def test_a_failure_that_a_dialog_has_hidden_for_a_while_is_not_pushed_again(desk, pushes):
    link = at_work(desk, "api")
    for between, turn, failures in ("running", "1", 1), ("waiting_for_reply", "1", 1), ("running", "2", 2):
        send(link, type="report", state=between)
        desk.wait(1)
        send(link, type="report", state="error", turn=turn)
        desk.wait(1)
        assert pushes.tried() == ["api has failed"] * failures
