"""NPC fleet generation: doctrines, candidate ship classes and fleet composition."""
