"""MIDI devices: profiles, matching, the driver, and the process that hosts them.

RtMidi can abort, crash, hang on closing or stall for seconds, so it is loaded only in a child process.
There a `Finder` keeps a `Driver` on each device. In the daemon, `Devices` turns what the finder says into
surfaces of the board. They exchange the messages in `pipe.py`.
"""
