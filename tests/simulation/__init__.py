"""A seeded simulation on virtual time, judged by a checker that shares no code with Cuelight.

An episode is a few minutes of one desk: agents that work and ask, people who press, and things that break.
The daemon's core, the leases, the driver and the adapters' sessions are the real ones, on the real asyncio
and anyio. The machine below them is a model, and so are the agents, the relay and the surfaces' hardware.
Each episode has a seed of its own and leaves nothing to the next, so one that fails replays alone.
"""
