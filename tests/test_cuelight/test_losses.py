"""What a crash, a full disk, a second daemon or a moved file must not lose without a word."""

import json
import os
from functools import partial

import pytest

from cuelight.daemon.storage.saved_board import BoardFile, Saved
from tests.rig.messages import send
from tests.rig.system import needs_linux
from tests.rig.virtual_desk import on_a_real_desk, virtual_desk
from tests.rig.waiting import until

desk = virtual_desk


def lease(desk):
    link = desk.enter_context(desk.connect(type="lease", kind="script", id="deploy"))
    return partial(send, link), (each for each in map(json.loads, link) if each["type"] == "answer")


def logged(desk):
    entries = map(json.loads, desk.run("log", "--json").stdout.splitlines())
    return [(each["choice"], each["delivered"]) for each in entries]


def problems(desk):
    return " ".join(desk.status()["problems"])


@pytest.mark.slow
@on_a_real_desk
def test_an_approval_whose_receipt_is_late_outlasts_a_crash(desk, daemon, pad):
    send, answers = lease(desk)
    send(type="ask", request={"id": "1", "summary": "Ship it?"})
    pad.approve(1)
    send(type="receipt", receipt=next(answers)["receipt"], later=True)
    until(lambda: logged(desk))
    daemon.kill()
    assert logged(desk) == [("approve", None)]
    assert "approve (not confirmed)" in desk.run("log").stdout


def test_a_receipt_adds_no_second_entry(desk, pad):
    send, answers = lease(desk)
    for delivered in True, False:
        send(type="ask", request={"id": str(delivered), "summary": "Ship it?"})
        pad.approve(1)
        send(type="receipt", receipt=next(answers)["receipt"], delivered=delivered)
    desk.decisions(2)
    assert logged(desk) == [("approve", True), ("approve", False)]


def test_a_log_that_cannot_be_written_shows_in_the_status_and_catches_up(desk, pad):
    (desk.state / "decisions.jsonl").symlink_to(desk.home / "missing/log")
    asking = desk.spawn("cuelight", "ask", "Deploy?")
    pad.approve(1)
    assert asking.wait() == 0
    until(lambda: "the decision log cannot be written" in desk.run("status").stdout)
    (desk.state / "decisions.jsonl").unlink()
    assert [(each["summary"], each["delivered"]) for each in desk.decisions(1)] == [("Deploy?", True)]
    until(lambda: not problems(desk))


def test_one_id_never_takes_the_approval_of_another_request(desk, pad):
    send, answers = lease(desk)
    send(type="ask", request={"id": "1", "summary": "deploy staging"})
    pad.lit((5, 1))
    send(type="ask", request={"id": "1", "summary": "deploy production"})
    desk.row(asking="deploy production")
    assert next(answers)["ending"] == "withdrawn"


@pytest.mark.parametrize("text", ["--help", "--typed", "--version", "--option=a", "-h"])
def test_only_an_answer_exits_0(desk, text):
    assert desk.run("ask", text).returncode == 3


def test_two_daemons_of_one_home_each_get_their_own_rows_back(desk):
    """Each socket is the usual one for its XDG_RUNTIME_DIR."""

    def start(name):
        (desk.home / name).mkdir(mode=0o700, exist_ok=True)
        os.environ["XDG_RUNTIME_DIR"], desk.socket = (
            str(desk.home / name),
            desk.home / name / "cuelight/agents.sock",
        )
        desk.restart()

    for name in "one", "two":
        start(name)
        desk.run("report", "error", "--id", name)
    for name in "one", "two":
        start(name)
        assert [row["id"] for row in desk.rows()] == [name]


def test_of_two_daemons_that_start_at_once_the_later_to_save_gives_way(desk):
    files = []
    for name in "one", "two":
        (desk.home / name).mkdir(mode=0o700)
        os.environ["XDG_RUNTIME_DIR"] = str(desk.home / name)
        files.append(BoardFile(desk.home / name / "cuelight/agents.sock"))
    assert files[0].path == files[1].path
    for file in files:
        file.write(Saved([], []))
    assert files[0].path != files[1].path and all(file.read()[1] for file in files)


@pytest.mark.parametrize("linked", ["file", "folder"])
def test_settings_whose_link_has_broken_keep_their_patterns_and_are_complained_of(desk, linked):
    dotfiles = desk.home / "dotfiles"
    dotfiles.mkdir()
    (dotfiles / "settings.toml").write_text('hold_also = ["./deploy.sh"]')
    link = desk.config if linked == "folder" else desk.config / "settings.toml"
    link.parent.mkdir(parents=True)
    link.symlink_to(dotfiles if linked == "folder" else dotfiles / "settings.toml")
    desk.daemon()
    desk.pad()
    dotfiles.rename(desk.home / "moved")
    until(lambda: "which is not there" in problems(desk))
    desk.request("codex", "./deploy.sh")
    assert desk.row(asking="./deploy.sh")["requests"][0]["hold"]
    desk.quit()
    assert "which is not there" in desk.run("run", "--", "true").stderr


def test_a_doubtful_pattern_loads_and_is_complained_of(desk):
    desk.settings('hold_also = ["cd app && ./ship"]')
    desk.daemon()
    for output in problems(desk), desk.run("doctor").stdout:
        assert output.count("`cd app && ./ship` is more than one plain command") == 1


@pytest.mark.slow
@on_a_real_desk
def test_a_slow_command_in_a_pipeline_still_reaches_codex_exec(desk):
    needs_linux("/proc, which tells a pipeline from a pipe that is merely open")
    desk.script("codex", "cat > heard")
    assert desk.spawn("sh", "-c", "(sleep 2; echo late) | cuelight codex-exec Review; true").wait() == 0
    assert (desk.project / "heard").read_text() == "late\n"
