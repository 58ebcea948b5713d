"""`cuelight mcp`: lets any MCP client report its progress, and ask a person a question.

The SDK is large and slow to load, so one process serves a whole desk: `shared.py`. `cuelight mcp` finds or
starts that (`start.py`), and then shrinks to `stand_in.py`, which only passes bytes. It also holds a memo
(`channel.py`), so that a client keeps its tools and its open calls if the shared server is killed or frozen.
"""
