"""Peek, read back from each emulator through the real finder and driver."""

import anyio
import pytest

from tests.rig.driven import every_profile
from tests.rig.reading import read_scroll

pytestmark = pytest.mark.anyio


@every_profile
async def test_the_letters_can_be_read_and_approve_comes_back(wired, model):
    pad, pictures = wired.pad(model), []
    wired.ask("/bin/bash -lc 'ls -R é'")
    await wired.settle()
    await pad.tap((8, 1))  # An APC lights a Scene button only once its row is selected.
    pad.device.changed = lambda: pictures.append(pad.device.picture)
    pad.device.press((8, 1))
    await anyio.sleep(10)
    pad.device.release((8, 1))
    assert read_scroll(pictures) == "a ls -R □"
    await pad.tap((5, 1))
    assert wired.choices == ["approve"]
