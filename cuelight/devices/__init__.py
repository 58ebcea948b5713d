"""The commands and files that deal with MIDI devices."""
