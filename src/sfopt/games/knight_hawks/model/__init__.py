"""The solver variables and measures that the Knight Hawks rule systems share."""
