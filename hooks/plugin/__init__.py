"""Agents that load our code, and take answers through it while their own prompt is live.

That code is only a pipe. Its other end is the agent's launcher or, with none, a follower that it starts.
The decoder runs there, so it knows every open request through any restart of the daemon.
"""

PIPE_VARIABLE = "CUELIGHT_PIPE"  # where a launcher listens
