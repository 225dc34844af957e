"""The public functions. Each accepts values, or names and paths that it resolves to values."""
