"""Loading, atomic saving and format migration of user files."""
