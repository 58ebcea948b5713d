"""Photographs the browser pad with scripted agents: python -m docs.screenshot FOLDER."""

import sys
from pathlib import Path

from tests.rig.browser import Tab, chromium, invitation
from tests.rig.desk import Desk

SIZES = {"desktop": {"width": 1180, "height": 800}, "phone": {"width": 390, "height": 844}}
EDIT = {"file_path": "src/retry.py", "old_string": "delay = 1", "new_string": "delay = min(2**attempt, 60)"}
QUESTION = {"question": "Which database?", "options": [{"label": "SQLite"}, {"label": "PostgreSQL"}]}


def fill(desk):
    desk.hook("codex", "UserPromptSubmit", "api")
    desk.request("codex", "npm install --save-dev vitest", "web")
    desk.row(id="web")
    desk.hook("claude", "PermissionRequest", "worker", tool_name="Edit", tool_input=EDIT)
    desk.row(id="worker")
    desk.request("claude", "git push --force origin main", "release", env={"CUELIGHT_HOST": "build-box"})
    desk.row(id="release")
    desk.hook("claude", "Stop", "docs", last_assistant_message="Rewrote the install guide; 3 files changed.")
    desk.run("report", "error", "--id", "nightly", "--message", "2 of 412 tests failed", cwd="/")
    questions = {"questions": [QUESTION]}
    desk.hook("claude", "PermissionRequest", "billing", tool_name="AskUserQuestion", tool_input=questions)


if __name__ == "__main__":
    with Desk() as desk, chromium() as browser:
        desk.settings("web.port = 0")
        tab = Tab(browser, invitation(desk), reduced_motion="reduce")
        tab.link_is("live")
        fill(desk)
        tab.armed(8, 3).click()
        tab.armed(7, 0)
        desk.row(id="docs", state="idle")
        tab.armed(5, 4)
        for name, size in SIZES.items():
            for scheme in "light", "dark":
                tab.page.set_viewport_size(size)
                tab.page.emulate_media(color_scheme=scheme)
                tab.page.screenshot(path=Path(sys.argv[1], f"{name}-{scheme}.png"), full_page=True)
