from types import SimpleNamespace

import pytest

from tests.rig.browser import PHONE, Tab, chromium, firefox, invitation
from tests.rig.driven import clock


@pytest.fixture
def moving_clock(monkeypatch):
    def sleep(seconds):
        clock.time += seconds

    monkeypatch.setattr("time.clock_gettime", lambda kind: clock.time)
    monkeypatch.setattr("surface.midi.driver.painter.time", SimpleNamespace(sleep=sleep))
    return clock


@pytest.fixture
def browser(request):
    """Chromium, unless a test has asked for both."""
    with {"chromium": chromium, "firefox": firefox}[getattr(request, "param", "chromium")]() as browser:
        yield browser
        browser.close()


@pytest.fixture
def open_tab(desk, browser):
    desk.settings("web.port = 0")
    tabs = []

    def open_tab(link, beside=None, **options):
        context = beside.context if beside else browser.new_context(ignore_https_errors=True, **options)
        tabs.append(Tab(context, link))
        return tabs[-1]

    yield open_tab
    assert [error for tab in tabs for error in tab.errors] == []


@pytest.fixture
def tab(desk, open_tab):
    tab = open_tab(invitation(desk))
    tab.link_is("live")
    return tab


@pytest.fixture
def phone(desk, open_tab):
    phone = open_tab(invitation(desk), **PHONE)
    phone.link_is("live")
    return phone
