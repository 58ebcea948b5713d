"""The shape of the source. `make lint` checks its imports."""

import ast
import re

import pytest

from hooks.registry import KINDS, PROXY, adapters
from tests.rig.desk import ROOT

SOURCE = [path for top in ("cuelight", "hooks", "scenes", "surface") for path in (ROOT / top).rglob("*.py")]
MOST_MODULES = 15
# The relay must know a few, since it can import nothing.
SHARED = [path for path in SOURCE if not set(path.relative_to(ROOT).parts) & {*KINDS, PROXY, "relaying.py"}]
EVERYDAY_WORDS = {"Stop", "Notification", "Interrupt"}


def agents_words():
    """The names of events, of fields and of tools, as far as they are no everyday words."""
    words = set()
    for adapter in adapters():
        words |= set(getattr(adapter.module("install"), "EVENTS", ()))
        if adapter.has("router"):
            payload = adapter.module("router").AgentRouter.payload_type
            words |= {name for name in payload.__annotations__ if "_" in name}
        if adapter.has("plugin_decoder"):
            words |= {name for name in adapter.module("plugin_decoder").Decoder.event_types if "." in name}
    # Codex's apply_patch is left out, because it is also a program that the rules find in shell commands.
    tools = "Bash PowerShell run_shell_command AskUserQuestion ExitPlanMode mcp__ file_path filePath"
    return (words | {*tools.split(), "sessionId", "hookSpecificOutput", "parkedJobId"}) - EVERYDAY_WORDS


def test_no_shared_module_has_a_name_that_an_agent_has_chosen():
    words = agents_words()
    assert {"PermissionRequest", "BeforeTool", "tool_input", "permission.asked"} <= words
    # What follows "#{" is one of tmux's names.
    pattern, found = re.compile("|".join(rf"(?<!#{{)\b{re.escape(word)}" for word in words)), set()
    for path in SHARED:
        for node in ast.walk(ast.parse(path.read_text())):
            text = node.attr if isinstance(node, ast.Attribute) else getattr(node, "value", None)
            if isinstance(text, str) and (word := pattern.search(text)):
                found.add((str(path.relative_to(ROOT)), word[0]))
    assert found == set()


@pytest.mark.parametrize("folder", sorted({path.parent for path in SOURCE}), ids=lambda path: path.name)
def test_a_folder_has_few_modules(folder):
    assert len(list(folder.glob("[!_]*.py"))) <= MOST_MODULES
