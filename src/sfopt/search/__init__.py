"""Searches over designs, each implemented once for all rule systems."""
