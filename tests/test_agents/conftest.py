"""Gives a test that is marked with `sharing` the desk and the pad of the shared agent."""

from contextlib import closing
from pathlib import Path

import pytest

from tests.rig.sharing import SharedAgent


def pytest_collection_modifyitems(items):
    """The tests that share an agent run one after another, whichever file they are in."""

    def turn(item):
        shared = item.callspec.params.get("user") if hasattr(item, "callspec") else None
        return (0, shared.__name__, "last_use" in item.fixturenames) if shared else (1,)

    places = [place for place, item in enumerate(items) if item.path.parent == Path(__file__).parent]
    for place, item in zip(places, sorted((items[place] for place in places), key=turn), strict=True):
        items[place] = item


@pytest.fixture(scope="package")
def shared_agent():
    with closing(SharedAgent()) as shared:
        yield shared


@pytest.fixture
def user(request, shared_agent):
    """It is None for a test that does not share."""
    if not getattr(request, "param", None):
        shared_agent.close()
        yield None
        return
    failures, is_reusable = request.session.testsfailed, False
    yield shared_agent.lend(request.param)
    try:
        if request.session.testsfailed == failures and "last_use" not in request.fixturenames:
            shared_agent.take_back()
            is_reusable = True
    finally:
        if not is_reusable:
            shared_agent.close()


@pytest.fixture
def last_use():
    """Marks a test after which the shared agent is ended."""


@pytest.fixture
def desk(request, user):
    return user.desk if user else request.getfixturevalue("desk")


@pytest.fixture
def pad(request, user, shared_agent):
    return shared_agent.pad if user else request.getfixturevalue("pad")


@pytest.fixture
def terminal(user):
    return user.terminal
