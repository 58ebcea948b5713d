"""Situations in which a row could lie. `test_situations.py` says what must hold in each, for every agent.

Each agent's module here has a generator for each situation, which takes the user. It brings the situation
about and yields, and then leaves it as a person would. The user has a desk with a daemon and a pad, and
has yet to launch the agent. Three marks change that:

- `@shared` gives it the agent that is already running, on the terms of `tests/rig/sharing.py`.
- `@owns_up` says that the agent gives no signal, so the row can only say that it is unheard.
- `cannot_arise(reason)` stands in for the generator if the agent has no such feature.
"""

UNTIL_GO = "until [ -e go ]; do sleep 0.1; done"


def shared(situation):
    situation.is_shared = True
    return situation


def owns_up(situation):
    situation.owns_up = True
    return situation


class cannot_arise(str):
    """Its text says why."""


def compacting_by(command):
    """For an agent whose mock can stall in the middle of that command."""

    @shared
    def compacting(user):
        user.submit(user.plain)
        user.row(unread=True)
        user.model.is_stalled = True
        user.submit(command)
        yield
        user.model.gate.set()

    return compacting
