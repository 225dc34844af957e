"""The vocabulary of stat blocks, other than the names in a catalog."""


def split_words(text: str) -> frozenset[str]:
    """Return the words in `text`. An underscore joins the words of a phrase."""
    return frozenset(word.replace("_", " ") for word in text.split())


def index_words(groups: dict[str, str]) -> dict[str, str]:
    """Map each word in the values of `groups` to its key."""
    return {word: key for key, text in groups.items() for word in split_words(text)}


NUMERALS = {
    word: value
    for value, spellings in enumerate(
        [
            *("zero", "one single", "two twin dual pair", "three triple", "four quad", "five"),
            *("six", "seven", "eight", "nine", "ten", "eleven", "twelve dozen", "thirteen"),
            *("fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty"),
        ]
    )
    for word in spellings.split()
}
SPELLINGS = index_words(
    {
        "battery": "batt bat bty btry battary",
        "batteries": "batts batterys",
        "maneuver": "manoeuvre manouver manuever manuver maneuvre manoeuver",
        "hangar": "hanger",
        "stasis": "statis",
        "laser": "lazer",
        "missile": "missle",
        "missiles": "missles",
        "armament": "armement",
        "chemical": "chem",
        "reflective": "refl reflec",
    }
)
FIGHTER_NAMES = ("fighter", "fighters", "starfighter", "starfighters")
NONE = split_words("none nil nothing unarmed n/a na no false")
SIGN_OFFS = split_words("thanks thank cheers enjoy regards")
# Words that occur in sentences, but not in names or lists.
PROSE = SIGN_OFFS | split_words(
    "i i'm i've i'd we you they he she it its her his their my our your me us this that these"
    " those here there is are was were be been has have had can can't could would should will may"
    " might do does did don't not but so if because which who what how when while than too very"
    " also just only still seems think hi hello please another next"
    " wrote said posted edit follows below above comments thoughts welcome"
)

# "Hull" alone is the hull size in some posts, and the hull points in others.
AMBIGUOUS_HULL = "ambiguous hull"
# Each of the next three tables maps a label to the kind of field that it starts.
FIGURE_LABELS = index_words(
    {
        "hull": "hs hull_size size ship_size size_class hull_class",
        "hp": "hp hps hull_points hull_point hull_pts hit_points hit_pts structure_points",
        "adf": "adf accel acceleration acceleration_factor accel_factor accel/decel"
        " accel/decel_factor acceleration/deceleration acceleration/deceleration_factor",
        "mr": "mr maneuver maneuvering maneuverability manoeuvrability maneuver_rating"
        " maneuvering_rating maneuverability_rating maneuver_rate",
        "dcr": "dcr damage_control damage_control_rating damage_control_rate",
        "armor": "armor armor_layers",
        AMBIGUOUS_HULL: "hull",
    }
)
FIELD_LABELS = index_words(
    {
        "weapons": "weapons weapon weaponry armament armaments offense offenses offence offences"
        " offensive wpns wpn weps weap gun guns batteries beams attack attacks weapons_defenses"
        " weapons_and_defenses armament_and_defenses",
        "defenses": "defenses defense defensive def defs screens protection",
        "ammunition": "ammo ammunition ordnance munitions magazine magazines rounds charges salvos",
        "hangar": "hangar hangars vehicles craft small_craft carried_craft boats air_wing"
        " auxiliary_craft fighter_complement",
        "fittings": "other fittings loadout armor rockets missiles turrets turret countermeasures",
        "modifiers": "modifiers modifier",
        "outfit": "outfit",
        "knocked out": "knocked_out",
        "spent": "rounds_spent spent",
        "name": "name ship vessel starship station space_station ship_class/name class/name",
        "class": "class type model design",
        "cost": "cost price",
        "engines": "engines engine drives drive powerplant power_plant propulsion engine_type"
        " drive_type engine_size engine_class number_engines",
        "cargo": "cargo cargo_capacity cargo_units cargo_space cargo_hold cargo_bay hold cargo_cap"
        " hold_capacity",
        "hull type": "hull_type hull",
        "stealth": "stealth",
        "stats": "stats statistics specs specifications stat attribute game_stats combat"
        " performance movement data technical_data technical_specifications general"
        " vital_statistics combat_statistics knight_hawks_stats kh_stats",
    }
)
# One of these decides a label's kind, whatever its other words: "Spare weapons".
TOPICS = index_words(
    {
        "programs": "computer computers program programs software",
        "remarks": "note notes description history background remarks comments source tactics"
        " special options optional upgrades variants edit",
        "stores": "spare spares stores storage supplies manifest freight loot salvage equipment"
        " misc gear crew passengers passenger personal troops marines locker armory inventory"
        " reloads hand boarding stored reserve backup captured gunner gunners gunnery skill skills",
        "detail": "length diameter mass speed fuel hatches lifeboats launches workpods sensors"
        " life",
    }
)
CARRY_VERBS = split_words("carries carry carrying mounts mounting has have got packs sports with")
SLOTS = split_words("hardpoint hardpoints hard_point hard_points slot slots pylon pylons")

# A title with one of these could be misread. A name's or class's label needs a colon, so is safe.
RESERVED = frozenset(
    label.split()[0]
    for label in (*FIGURE_LABELS, *FIELD_LABELS, *SLOTS)
    if FIELD_LABELS.get(label) not in ("name", "class")
).union(
    TOPICS,
    PROSE,
    NONE,
    NUMERALS,
    SPELLINGS,
    CARRY_VERBS,
    split_words("armed protected defended equipped fitted fighters scores item spinal"),
)
