"""Turns as a daemon would have stored them."""

from msgspec.structs import replace

from cuelight.history.turn_files import StoredTurn
from scenes.model import Record, State

PARAGRAPH = "The totals now round once for each invoice, and not for each line. See `cart/vat.py`.\n\n"


def stored_turn(turn_id, ended, name="cart", result="Done.", host="", **fields):
    record = Record(**{"id": turn_id, "state": State.SUCCESS, "began": ended - 60, "ended": ended} | fields)
    agent = {"host": host, "kind": "claude", "session": f"{name}-{'0' * 30}", "cwd": f"/home/user/src/{name}"}
    line = result.strip().rpartition("\n")[2][-500:]
    return StoredTurn(version=1, name=name, message=line, record=record, result=result, **agent)


def a_month(now, agents=8, each_day=60):
    """The lines of each turn: as it begins, as it ends with a result of 2 kB, and once it is seen."""
    count = 30 * agents * each_day
    counts = {"files": 2, "added": 42, "removed": 7, "commands": 12, "failed": ("sh test.sh",), "risky": ()}
    for number in range(count):
        ended, name = now - 30 * 86_400 * (1 - (number + 1) / count), f"agent-{number % agents}"
        prompt = f"fix the rounding of VAT in the cart, and add a test for case {number}"
        turn = stored_turn(f"{ended:.3f}-{number}", ended, name, PARAGRAPH * 24, prompt=prompt, **counts)
        yield replace(turn, record=replace(turn.record, state=State.RUNNING, ended=None), result="")
        yield turn
        yield replace(turn, record=replace(turn.record, seen=True))
