"""OpenCode."""

from hooks.adapter import Adapter

ADAPTER = Adapter("opencode", "OpenCode", "1.19.5", shell_variables=("OPENCODE",))
