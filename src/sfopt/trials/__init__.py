"""Searches in which CP-SAT proposes candidates and simulated battles evaluate them."""
