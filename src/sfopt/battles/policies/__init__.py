"""The computer captains. A policy receives the public position and its own side's ordnance."""
