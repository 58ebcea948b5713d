"""Who gets what from the browser pad's routes."""

import os
import stat

import anyio
import psutil
import pytest

from scenes.board.attendance import GRACE_IF_HIDDEN
from scenes.model import Prompt
from surface.web.certificate import check, fingerprint, self_signed
from surface.web.stream import Stream, Streams
from tests.rig.browser import Client, invitation, quick_invitation
from tests.rig.desk import decision


@pytest.fixture
def client(desk):
    desk.settings("web.port = 0")
    desk.daemon()
    return Client(quick_invitation(desk)).pair()


def test_it_listens_on_loopback_alone_and_keeps_no_secret(desk, client):
    (daemon,) = desk.running("cuelight daemon")
    listening = [each.laddr.ip for each in daemon.net_connections() if each.status == psutil.CONN_LISTEN]
    assert listening == ["127.0.0.1"]
    next(client.events())
    files = [path for path in desk.state.rglob("*") if path.is_file()]
    everything = repr([desk.status(), files, *(path.read_bytes() for path in files)])
    assert client.token not in everything and client.code not in everything
    assert stat.S_IMODE((desk.state / "pad").stat().st_mode) == 0o700
    with client.request("/") as page:
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    desk.pad()
    assert "not on the LAN" in desk.run("pad", "--lan").stderr


def test_a_press_needs_the_token_the_host_and_the_origin(desk, client):
    events = client.events()
    next(events)
    hook = desk.request("codex", "ls")
    targets = next(card["targets"] for event in events for card in event.get("cards", []) if card["request"])
    approve = {"stream": client.stream, "target": targets["approve"]}
    for headers, refusal in [
        ({"Authorization": None}, 401),
        ({"Authorization": f"Bearer {client.code}"}, 401),
        ({"Host": "elsewhere.test"}, 421),
        ({"Origin": "http://elsewhere.test"}, 403),
        ({"Origin": None}, 403),
    ]:
        assert client.status("/act", approve, **headers) == refusal
    assert client.status(f"/screen?token={client.token}", Authorization=None) == 401
    assert client.act(["no such action", 1, 1, 0]) == 400
    assert client.act(targets["reject"]) == 204
    assert decision(hook) == "deny"

    desk.run("pad", "--revoke", "all")
    assert (client.act(targets["reject"]), client.status("/screen")) == (401, 401)


def test_a_used_or_expired_invitation_gets_nothing(desk, client):
    late = Client(invitation(desk))
    for path in (desk.state / "pad/invitations").iterdir():
        os.utime(path, (0, path.stat().st_mtime - 301))
    assert [client.status("/pair", {"code": each.code}) for each in (client, late)] == [401, 401]


def test_an_invitation_for_a_home_screen_works_once_for_a_day_and_ends_with_its_browser(desk, client):
    used, old, late, stranger = (letter * 32 for letter in "abcd")
    assert client.status("/invite", {"code": old}) == 204
    for path in (desk.state / "pad/invitations").iterdir():
        os.utime(path, (0, path.stat().st_mtime - 24 * 3600))
    for code in used, late:
        client.status("/invite", {"code": code})
    assert client.status("/invite", {"code": "guess"}) == 400
    assert client.status("/invite", {"code": stranger}, Authorization=None) == 401
    (browser,) = desk.run("pad", "--list").stdout.splitlines()

    def pair(code):
        return client.status("/pair", {"code": code}, Authorization=None)

    assert [pair(code) for code in (used, used, old, stranger)] == [200, 401, 401, 401]
    desk.run("pad", "--revoke", browser.split()[0])
    assert pair(late) == 401


def test_limits_on_size_clients_and_rate(desk, client):
    assert client.status("/pair", {"code": "x" * 3000}) == 413
    assert [desk.enter_context(client.request("/screen")).status for _ in range(17)] == [200] * 16 + [503]
    assert 429 in {client.status("/pair", {"code": "guess"}) for _ in range(100)}


@pytest.mark.anyio
async def test_a_pad_that_stops_answering_is_no_surface(wired, mocker):
    stream = Stream(wired.hub, "A phone", lambda: True, Streams())
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(stream, {}, anyio.sleep_forever, mocker.AsyncMock())
        await anyio.sleep(1)
        wired.ask("ls", timeout=600, prompt=Prompt.HIDDEN)
        await anyio.sleep(3)
        assert (len(wired.surfaces), wired.choices) == (1, [])
        await anyio.sleep(3 + GRACE_IF_HIDDEN)
        assert (wired.surfaces, wired.choices) == ([], [None])


@pytest.mark.parametrize(
    ("settings", "message"),
    [('address = "0.0.0.0"', "choose one"), ('address = "127.0.0.1"\ncertificate = "none.pem"', "PEM files")],
)
def test_the_lan_needs_one_address_and_a_certificate(desk, settings, message):
    desk.settings(f"[web]\nport = 0\n{settings}")
    done = desk.run("daemon", "--lan")
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.parametrize("kept", [slice(0), slice(300), slice(200, None)], ids=["empty", "cut", "keyless"])
def test_a_damaged_generated_certificate_is_made_afresh(tmp_path, kept):
    path = self_signed(tmp_path, "192.0.2.1")
    first = fingerprint(path)
    assert fingerprint(self_signed(tmp_path, "192.0.2.1")) == first
    path.write_bytes(path.read_bytes()[kept])
    check(self_signed(tmp_path, "192.0.2.1"), None)
    assert fingerprint(path) != first
