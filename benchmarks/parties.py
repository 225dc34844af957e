"""Seeded parties for the benchmark of `train`."""

from random import Random

AREAS = ("tech", "pilot", "military", "scientist", "scout", "agent")
SKILLS = ("pilot", "engineer", "astrogation", "energy-weapons", "rocket-weapons", "medic")


def generate_party(character_count, seed=1, max_xp=200):
    """Return the table of a party whose characters have up to three skills, and XP to spend."""
    rng = Random(seed)
    characters = []
    for number in range(1, character_count + 1):
        primary, *secondary = rng.sample(AREAS, 3)
        skills = {skill: rng.randint(1, 4) for skill in rng.sample(SKILLS, rng.randint(1, 3))}
        characters.append(
            {
                "name": f"Character {number}",
                "primary": primary,
                "secondary": secondary,
                "skills": skills,
                "xp": rng.randint(max_xp // 10, max_xp),
            }
        )
    return {"party": characters}
