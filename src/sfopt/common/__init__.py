"""Parsing and validation of user input: amounts, names, tables and their errors."""
