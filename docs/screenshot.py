"""Photographs the browser pad with scripted agents: python -m docs.screenshot FOLDER."""

import sys
import time
from itertools import product
from pathlib import Path

from tests.rig.browser import Tab, chromium, invitation
from tests.rig.desk import Desk
from tests.rig.scripts import say

SIZES = {"readme": (1180, 700), "desktop": (1920, 1080), "phone": (360, 640), "sideways": (667, 320)}
LONG_NAME = "payments-service-migration-to-the-new-ledger-with-a-very-long-branch-name"
EDIT = {
    "file_path": "/work/worker/src/retry.py",
    "old_string": "def delay(attempt):\n    return 1",
    "new_string": 'def delay(attempt):\n    """Doubles, up to a minute."""\n    return min(2**attempt, 60)',
}
PLAN = """# Move invoices to the ledger

## Steps
1. Add a `ledger_entries` table, and **backfill** it in batches.
2. Write to both tables for a week.
   - Compare their totals each night.
3. Read from the ledger only.

```sh
make migrate && make test
```
"""
RESULT = """VAT is now rounded once for each invoice, and not for each line.

Two tests still fail, because their stored totals have the old rounding:
- test_refund_totals
- test_monthly_export

Fixtures or a migration?"""
STEPS = [
    {"step": "Find the slow query", "status": "completed"},
    {"step": "Add an index", "status": "completed"},
    {"step": "Run the tests", "status": "in_progress"},
]
DATABASES = {"SQLite": "One file, and nothing to run", "PostgreSQL": "What production uses"}
QUESTION = {
    "question": "Which database should the tests use?",
    "options": [{"label": label, "description": text} for label, text in DATABASES.items()],
}
SUITES = {
    "question": "Which suites?",
    "multiSelect": True,
    "options": [{"label": "Unit"}, {"label": "Browser"}],
}


def finish_a_turn(desk):
    """Returns its row."""
    link = desk.enter_context(desk.connect(type="lease", kind="claude", id="cart"))
    say(link, type="describe", label="cart", cwd="/work/cart")
    say(link, type="mode", name="auto", unsupervised=True)
    say(link, type="quota", windows=[{"name": "5h", "used": 0.42, "resets": time.time() + 7200}])
    say(link, type="report", state="running")
    say(link, type="prompted", text="fix VAT rounding")
    say(link, type="changed", files=[{"path": "vat.py", "added": 12}, {"path": "test_vat.py", "added": 30}])
    say(link, type="ran", command="rm -rf migrations && git reset --hard")
    say(link, type="ran", command="sh test.sh", failed=True)
    say(link, type="report", state="success", message=RESULT, cue="1")
    return desk.row(id="cart", state="idle")["row"]


def fill(desk, long_names):
    """Returns the row of each kind of request, and of a result."""

    def ask(session, tool, arguments, kind="claude", **options):
        desk.hook(kind, "PermissionRequest", session, tool_name=tool, tool_input=arguments, **options)
        return desk.row(id=session)["row"]

    desk.hook("codex", "PostToolUse", "api", tool_name="update_plan", tool_input={"plan": STEPS})
    desk.hook("codex", "PreToolUse", "api", tool_name="Bash", tool_input={"command": "pytest -x"})
    rows = {"running": 1, "diff": ask("worker", "Edit", EDIT)}
    rows["command"] = ask("web", "Bash", {"command": "npm install --save-dev vitest"}, "codex", timeout=600)
    push = {"command": "git push --force origin main"}
    rows["hold"] = ask("release", "Bash", push, env={"CUELIGHT_HOST": "build-box"})
    rows["result"] = finish_a_turn(desk)
    desk.run("report", "error", "--id", "nightly", "--message", "2 of 412 tests failed", cwd="/")
    rows["question"] = ask("billing", "AskUserQuestion", {"questions": [QUESTION]})
    if long_names:
        rows["plan"] = ask(LONG_NAME, "ExitPlanMode", {"plan": PLAN * 3})
        rows["form"] = ask("search", "AskUserQuestion", {"questions": [QUESTION, SUITES]})
    return rows


def photograph(browser, name, folder):
    width, height = SIZES[name]
    is_phone = min(width, height) < 480
    with Desk() as desk:
        desk.settings('web.port = 0\napproval_timeout = 600\ncues = ["Continue", "Run the tests", "Commit"]')
        screen = {
            "viewport": {"width": width, "height": height},
            "has_touch": is_phone,
            "is_mobile": is_phone,
        }
        tab = Tab(browser.new_context(reduced_motion="reduce", **screen), invitation(desk))
        tab.link_is("live")
        rows = fill(desk, long_names=name != "readme")
        views = [("list", None), ("recap", None), *rows.items()]
        for (kind, row), scheme in product(views, ["light", "dark"]):
            tab.page.keyboard.press("Escape")
            if row:
                tab.agent(row).click()
            elif kind == "recap":
                tab.page.locator("#open-recap").click()
            tab.page.locator(".chip").first.evaluate("chip => chip.parentElement.scrollTo(0, 0)")
            tab.page.emulate_media(color_scheme=scheme)
            tab.page.wait_for_timeout(1700)  # the longer guard
            tab.page.screenshot(path=Path(folder, f"{name}-{kind}-{scheme}.png"))
        assert not tab.errors, tab.errors


if __name__ == "__main__":
    with chromium() as browser:
        for name in sys.argv[2:] or SIZES:
            photograph(browser, name, sys.argv[1])
