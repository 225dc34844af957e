"""The rules of play, as a state machine. `sequence.py` is the entry point."""
