"""Characters that several test modules share."""

ILSA = {
    "name": "Ilsa Brandt",
    "species": "Human",
    "primary": "tech",
    "secondary": ["pilot", "military"],
    "abilities": {
        "STR": 45,
        "STA": 45,
        "DEX": 60,
        "RS": 55,
        "INT": 50,
        "LOG": 50,
        "PER": 45,
        "LDR": 55,
    },
    "skills": {
        "pilot": 2,
        "technician": 2,
        "computers": 2,
        "persuasion": {"level": 1, "ability": "PER"},
    },
    "xp": 40,
}


def build_party(*characters, **campaign):
    return {"party": list(characters), **campaign}
