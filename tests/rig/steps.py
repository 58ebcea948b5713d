"""Steps and checks that the tests of several agents have in common."""

import json
from subprocess import DEVNULL

from scenes.frame import APPROVE_COLUMN
from tests.rig.waiting import until, within

WAITING = "waiting_for_approval"
OPTIONS = [{"label": colour, "description": f"Use {colour}"} for colour in ("Red", "Green")]
COLOUR = {"question": "Which colour?", "options": ["Red", "Green"]}


def files(desk):
    return sorted(path.name for path in desk.project.iterdir())


def sleeping(desk, seconds):
    return desk.running(f"sleep {seconds}", "sleep")


def asked(user, *commands):
    """Waits until the row asks for one of them, and returns that."""

    def find():
        asking = user.row(state=WAITING)["asking"]
        return next((command for command in commands if command in asking), None)

    return until(find, explain=user.desk.rows)


def waiting(desk):
    return until(lambda: [row for row in desk.rows() if row["requests"]], explain=desk.rows)[0]


def hold_is_needed(desk, pad, asking):
    """The summary is as given, and a tap leaves the request waiting."""
    row = waiting(desk)
    assert (row["asking"], row["requests"][0]["hold"]) == (asking, True)
    pad.lit((APPROVE_COLUMN, 1))
    pad.tap((APPROVE_COLUMN, 1))
    assert not within(0.2, lambda: desk.rows()[0]["asking"] != asking)


def offered(desk, name):
    def find():
        wanted = [row for row in desk.rows() if name in row["asking"]]
        return next((row for row in wanted if any(each["offered"] for each in row["requests"])), None)

    return until(find, explain=lambda: f"{desk.rows()}\n{desk.daemon_log()}")


def request_of(user, summary):
    """A hook can light the row a moment before the plugin offers the request."""
    [request] = until(lambda: user.row(asking=summary)["requests"], explain=user.desk.rows)
    return request["kind"], request["hold"]


def choose_green(desk, pad):
    desk.row(state="waiting_for_reply", asking="Which colour?")
    [line] = [row["scene"] for row in desk.rows()]
    pad.select(line)
    until(lambda: (led := pad.led((5, line))) and led.hue == "lilac")
    pad.press((5, line))


def was_told(model, text):
    until(lambda: text in json.dumps(model.requests[-3:]))


def checks(desk, kind):
    found = json.loads(desk.run("doctor", "--json").stdout)["checks"]
    return {each["name"]: (each["level"], each["detail"]) for each in found if each["name"].startswith(kind)}


def output(desk, *command):
    process = desk.spawn(*command, stdin=DEVNULL)
    return *process.communicate(), process.returncode


def go_there(pad, line, done):
    """The daemon drops a tap when it has stalled, and a second one does no harm."""

    def tap():
        pad.tap((0, line))
        return within(2, done)

    until(tap)
