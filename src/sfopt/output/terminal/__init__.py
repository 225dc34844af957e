"""Rendering of results as terminal text. No other output package prints."""
