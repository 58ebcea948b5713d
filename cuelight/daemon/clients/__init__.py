"""The daemon's end of the agent socket."""
