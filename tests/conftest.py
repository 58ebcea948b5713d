import resource
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.rig.desk import Desk
from tests.rig.pads import jack_server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell ignores Ctrl-C for its background jobs, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# They would inherit nohup too. A handler keeps the tests safe from a hangup, and is not inherited.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)
# A Mac's shell allows 256 open files, and some tests hold more connections than that.
_soft, _hard = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (max(_soft, 1024), _hard))


def pytest_itemcollected(item):
    """These marks follow from what a test uses, so that none can be forgotten."""
    if "jack" in item.fixturenames:
        item.add_marker("midi")
    if item.path.parent.name == "test_agents":
        item.add_marker("agent")


def _desk(jack=None):
    with Desk(jack) as desk:
        yield desk
        assert "Traceback" not in desk.daemon_log(), desk.daemon_log()


@pytest.fixture
def desk():
    yield from _desk()


@pytest.fixture
def daemon(desk):
    return desk.daemon()


@pytest.fixture
def pad(desk, daemon):
    return desk.pad()


@pytest.fixture(scope="session")
def jack():
    with jack_server() as variables:
        yield variables


@pytest.fixture
def jack_desk(jack):
    yield from _desk(jack)
