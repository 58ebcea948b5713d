"""A launcher's jobs sleep while their files do not change."""

import anyio
import pytest

from cuelight.daemon.changes.lookout import ROUND
from cuelight.launch import looks
from hooks.signs import Signs
from tests.rig.waiting import PATIENCE

REST = 0.2  # Here, a wait that lasts this long is at rest.


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr(looks, "POLL", 0)


async def comes_to_rest(job, signs):
    for _ in range(5 * ROUND):
        with anyio.move_on_after(REST) as waiting:
            await job.wait(signs)
        if waiting.cancelled_caught:
            return True
    return False


@pytest.mark.parametrize("change", ["write", "replace", "remove", "stir"])
def test_looks_come_to_rest_and_each_change_brings_another(tmp_path, change):
    path = tmp_path / "status"
    path.write_text("idle")
    signs = Signs.in_files(path)

    async def make_change(job):
        await anyio.wait_all_tasks_blocked()
        match change:
            case "write":
                path.write_text("busy")
            case "replace":
                (tmp_path / "draft").write_text("busy")
                (tmp_path / "draft").replace(path)
            case "remove":
                path.unlink() if path.exists() else path.touch()
            case "stir":
                job.stir()

    async def follow():
        job = looks.Looks()
        for _ in range(2):
            assert await comes_to_rest(job, signs)
            with anyio.fail_after(PATIENCE):
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(make_change, job)
                    await job.wait(signs)

    anyio.run(follow)


def test_with_no_signs_looks_never_rest():
    async def follow():
        job = looks.Looks()
        with anyio.fail_after(PATIENCE):
            for _ in range(5 * ROUND):
                await job.wait(None)

    anyio.run(follow)
