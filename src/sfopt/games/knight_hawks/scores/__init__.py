"""The firepower, denial, durability and combat scores, computed without the solver."""
