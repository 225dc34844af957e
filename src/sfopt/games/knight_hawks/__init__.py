"""Code shared by the Knight Hawks rule systems: catalog, combatants, scores and stat blocks."""
