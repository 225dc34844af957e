"""Exact integer programming on CP-SAT, independent of any game."""
