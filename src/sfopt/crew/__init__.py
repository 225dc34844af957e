"""Characters' skills, crew rosters, battle stations, training and name generation."""
