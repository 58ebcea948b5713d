import logging
from types import SimpleNamespace

import pytest

from surface.clock import Clocks, clocks
from tests.rig.driven import clock
from tests.rig.wired import VirtualLoop, wired_up


@pytest.fixture
def moving_clock(monkeypatch):
    def sleep(seconds):
        clock.time += seconds

    clock.time = 1000.0
    for module in "surface.midi.finder", "surface.midi.driver.painter":
        monkeypatch.setattr(f"{module}.time", SimpleNamespace(sleep=sleep))
    token = clocks.set(Clocks(lambda: clock.time, lambda: clock.time))
    yield clock
    clocks.reset(token)


@pytest.fixture
def anyio_backend(moving_clock):
    return "asyncio", {"loop_factory": VirtualLoop}


@pytest.fixture
async def wired(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr("surface.midi.driver.claim._SHARED", str(tmp_path))
    async with wired_up() as wired:
        yield wired
    assert [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []
