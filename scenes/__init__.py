"""The rules of the board. Pure: no I/O, no clock, no MIDI, no agent's field names."""
