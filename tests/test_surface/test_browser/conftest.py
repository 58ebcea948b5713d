"""A browser and its windows cost more than most tests do, so the tests of this folder share them.

Each test has a daemon of its own on a new port, which gives the page an origin and a storage of its own.
"""

from collections import defaultdict
from functools import cache
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from tests.rig.browser import PHONE, Tab, launch, quick_invitation

# Drawing a pulse without a graphics card costs more than all else that the page does.
OPTIONS = {"ignore_https_errors": True, "reduced_motion": "reduce"}


@pytest.fixture(scope="package")
def browsers():
    """It ends with this folder, because no other event loop can run in Playwright's thread."""
    with sync_playwright() as playwright:
        yield cache(lambda engine: launch(playwright, engine))


@pytest.fixture(scope="package")
def spare_tabs(browsers):
    return defaultdict(list)


@pytest.fixture
def browser(request, browsers):
    """Chromium, unless a test has asked for both."""
    return browsers(getattr(request, "param", "chromium"))


@pytest.fixture
def open_tab(request, desk, browser, spare_tabs):
    desk.settings("web.port = 0")
    windows, further_tabs, failures = [], [], request.session.testsfailed

    def open_tab(link, beside=None, is_phone=False):
        if beside:
            further_tabs.append(Tab(beside.context, link, desk))
            return further_tabs[-1]
        if spares := spare_tabs[browser, is_phone]:
            tab = spares.pop()
            tab.desk, tab.errors = desk, []
            if urlsplit(tab.page.url).netloc == urlsplit(link).netloc:  # The page would not load again.
                tab.page.goto("about:blank")
            tab.page.goto(link)
        else:
            tab = Tab(browser.new_context(**OPTIONS | (PHONE if is_phone else {})), link, desk)
        windows.append((tab, is_phone))
        return tab

    yield open_tab
    for tab, is_phone in windows:
        if further_tabs or tab.page.is_closed() or request.session.testsfailed > failures:
            tab.context.close()
            continue
        tab.page.evaluate("() => { window.fetch = () => new Promise(() => {}) }")  # Its daemon is to end.
        tab.page.set_viewport_size(PHONE["viewport"]) if is_phone else tab.page.mouse.move(0, 0)
        spare_tabs[browser, is_phone].append(tab)
    assert [error for tab in (*dict(windows), *further_tabs) for error in tab.errors] == []


def _live_tab(desk, open_tab, is_phone):
    desk.daemon()
    tab = open_tab(quick_invitation(desk), is_phone=is_phone)
    tab.link_is("live")
    return tab


@pytest.fixture
def tab(desk, open_tab):
    return _live_tab(desk, open_tab, is_phone=False)


@pytest.fixture
def phone(desk, open_tab):
    return _live_tab(desk, open_tab, is_phone=True)
