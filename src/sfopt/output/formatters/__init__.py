"""Formatters that turn each result into blocks, which the terminal and the app both render."""
