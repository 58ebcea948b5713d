"""Turning the LAN on, and when the pad is served."""

import json
import os
import re
import socket
import ssl
import tomllib
from hashlib import sha256
from urllib.parse import urlsplit

import pytest

from cuelight.errors import UserError
from cuelight.setup import phone
from tests.rig.browser import Client, invitation
from tests.rig.tmux import Terminal
from tests.rig.waiting import until

LAN = ["pad", "--lan", "--address", "127.0.0.1"]


def urls(desk):
    daemon = desk.status()["daemon"]
    return daemon["pad_url"], daemon["lan_url"]


@pytest.mark.slow
def test_pad_lan_asks_first_and_then_leaves_no_step_to_guess(desk):
    desk.settings("# mine\nweb.port = 0\n")
    declined = Terminal(desk, "cuelight", *LAN)
    declined.shows("[Y/n]")
    declined.keys("n", "Enter")
    declined.shows("[exit 1]")
    assert (desk.config / "settings.toml").read_text() == "# mine\nweb.port = 0\n" and desk.status() is None
    desk.daemon()
    desk.pad()
    assert "`cuelight pad --lan --yes`" in desk.run(*LAN).stderr

    terminal = Terminal(desk, "cuelight", *LAN, size=(120, 50))
    terminal.shows("[Y/n]")
    terminal.keys("Enter")
    terminal.shows("[exit 0]")
    url = urlsplit(urls(desk)[1])
    certificate = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate((url.hostname, url.port)))
    for wanted in sha256(certificate).digest().hex(":").upper(), f"{url.geturl()}#", "█", "[notifications]":
        assert wanted in terminal.screen()


def test_the_setting_turns_the_lan_on_and_off_and_the_socket_cannot(desk):
    desk.settings('[web]\nport = 0\naddress = "127.0.0.1"\n')
    desk.daemon()
    with desk.connect(type="pad", lan=True, pid=os.getpid()) as link:
        assert json.loads(link.readline())["type"] == "error"
    assert urls(desk) == ("", "")
    desk.change_settings('[web]\nport = 0\naddress = "127.0.0.1"\nlan = true\n')
    url = urlsplit(until(lambda: urls(desk)[1]))
    socket.create_connection((url.hostname, url.port)).close()
    desk.change_settings("web.port = 0")

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex((url.hostname, url.port))

    until(is_closed)


@pytest.mark.slow
def test_an_address_that_does_not_work_changes_nothing(desk):
    desk.settings("web.port = 0\n")
    done = desk.type("pad", "--lan", "--yes", "--address", "0.0.0.0")
    assert done.returncode == 1 and "every address" in done.stderr
    desk.run("quit")
    desk.daemon("--lan", "--address", "localhost")
    assert "own --address keeps it at https://localhost" in desk.type(*LAN, "--yes").stderr
    assert (desk.config / "settings.toml").read_text() == "web.port = 0\n"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "\ufeffdim_after = 5\r\n\r\n[web]\r\nlan = false # mine\r\n",
        "web.port = 1\nweb.key = 'k'\n\n[notifications]\ndesktop = true",
        "# old line ends\rdim_after = 5\r",
        "web = { port = 1 }\n",
        "[web]\nport = 1\n[notifications]\nurls = [\n  'a', # mine\n]\n",
    ],
)
def test_the_settings_keep_their_form(tmp_path, mocker, text):
    path = mocker.patch("cuelight.paths.settings_file", return_value=tmp_path / "settings.toml")()
    path.write_bytes(text.encode())
    expected = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    with phone._web_settings({"lan": True, "address": "192.0.2.1"}):
        after = path.read_bytes().decode()
    expected["web"] = expected.get("web", {}) | {"lan": True, "address": "192.0.2.1"}
    assert tomllib.loads(path.read_text(encoding="utf-8-sig")) == expected
    assert all(after.count(mark) == text.count(mark) for mark in ("\ufeff", "#"))
    assert len(set(re.findall("\r\n?|\n", text + after))) == 1


def test_with_several_addresses_a_script_is_told_which_there_are(mocker):
    mocker.patch.object(phone, "lan_addresses", return_value={"192.0.2.1": "wlan0", "172.17.0.1": "docker0"})
    with pytest.raises(UserError, match=r"--address.*192.0.2.1 \(wlan0\), 172.17.0.1 \(docker0\)"):
        phone._choose_address()


@pytest.mark.slow
def test_a_paired_browser_is_served_as_soon_as_its_port_is_free(desk):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    desk.settings(f"web.port = {address[1]}")
    client = Client(invitation(desk)).pair()
    desk.run("quit")
    with socket.create_server(address):
        desk.daemon()
        assert "change web.port" in desk.status()["problems"][0]
    until(lambda: urls(desk)[0])
    assert next(client.events())["type"] == "hello" and desk.status()["problems"] == []


@pytest.mark.slow
def test_a_desktop_browser_is_no_phone(desk):
    desk.settings('[web]\nport = 0\nlan = true\naddress = "127.0.0.1"\n[notifications]\nurls = ["none://x"]')
    Client(invitation(desk)).pair()
    assert "there is no surface" in desk.run("ask", "Deploy?").stderr
    assert "no phone can answer\n       → run `cuelight pad --lan`" in desk.run("doctor").stdout
