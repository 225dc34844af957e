"""The error codes that validators return, each with the name and the statement of its rule."""

LEGAL = 0
RULES: dict[int, tuple[str, str]] = {}


def _define_rule(name: str, statement: str) -> int:
    RULES[len(RULES) + 1] = name, statement
    return len(RULES)


BATTLE_OVER = _define_rule("sequence of play", "the battle is over")
WRONG_TYPE = _define_rule("sequence of play", "the order's type must be the pending decision's")
UNKNOWN_SIDE = _define_rule("concession", "side must be 0 or 1")
NOT_OWN_SHIP = _define_rule("command", "ship must be one of the deciding side's, and in the battle")
DUPLICATE = _define_rule("command", "an order lists each ship or group of seekers at most once")
INVALID_SYSTEM = _define_rule("equipment", "the ship has no working system of that kind")
INVALID_AMOUNT = _define_rule("equipment", "a count or a block of DCR must be at least 1")
NO_ROUNDS = _define_rule("ammunition", "the ship has too few rounds of that kind left")
INVALID_FACING = _define_rule("facing", "facing must be from 0 to 5")

INVALID_EDGE = _define_rule("set-up", "edge must be a short edge: east or west")
OUTSIDE_ZONE = _define_rule("set-up", "the hex is outside the side's set-up zone")
STARTS_ABOARD = _define_rule("set-up", "a fighter that starts aboard is placed with its base")
FIXED_SPEED = _define_rule("set-up", "the scenario sets this ship's starting speed")
FIXED_COURSE = _define_rule("set-up", "a runner keeps the scenario's facing, and cannot orbit")
STATION_ORBITS = _define_rule("set-up", "a station that the scenario puts in orbit must orbit")
PLANET_HEX = _define_rule("planet", "a planet's hex is closed")

ONE_SCREEN = _define_rule("screens", "a mask counts as the one screen that may be up")
NO_MASK = _define_rule("screens", "a new mask needs a working launcher and a charge")

ALREADY_MOVED = _define_rule("movement", "the ship has already moved in this phase, or is docked")
SPEED_CHANGE = _define_rule("ADF", "a move's length must be within ADF of the ship's speed")
TURN_BEFORE_HEX = _define_rule("turning", "a ship cannot turn before it enters its first hex")
SHARP_TURN = _define_rule("turning", "a ship turns at most one side in each hex")
TOO_MANY_TURNS = _define_rule("MR", "a ship turns at most MR times in a move")
CANNOT_PIVOT = _define_rule("facing", "only a ship with MR, at speed 0 or in orbit, faces freely")
FORCED_TURNS = _define_rule("navigation hit", "the ship's turns are forced; give only F")
EVASIVE_MOVE = _define_rule(
    "evasion", "a ship that evaded must move at least MR hexes, turning in each until MR is spent"
)
NO_PLANET = _define_rule("orbit", "an orbit starts in a hex beside a planet")
ORBIT_SPEED = _define_rule("orbit", "a ship enters orbit at a speed of at most its ADF")
ORBIT_DIRECTION = _define_rule("orbit", "an orbit keeps the direction chosen on entry")
ORBIT_PATH = _define_rule("orbit", "an orbit has no path or speed")
NO_BERTH = _define_rule("docking", "a ship docks at a friendly station, or a fighter in a free bay")
BASE_NOT_MOVED = _define_rule("docking", "the base must move before a ship docks at it")
DOCKING_SPEED = _define_rule("docking", "a ship docks after moving at most ADF hexes")
DOCKING_HEX = _define_rule("docking", "the path must end in the base's hex")
NOT_DOCKED = _define_rule("launching", "the ship is not docked")
LAUNCH_FACING = _define_rule("launching", "only a ship with MR that leaves a station faces freely")

NO_MOUNTS = _define_rule("rate of fire", "the weapon has too few mounts that may fire now")
INVALID_TARGET = _define_rule(
    "targets", "target must be an enemy in the battle, and not a docked fighter or scout"
)
INVALID_STEP = _define_rule("firing position", "that hex of the path cannot be used for this shot")
OUT_OF_RANGE = _define_rule("range", "the target is beyond the weapon's range")
OUTSIDE_ARC = _define_rule("forward arc", "the target is outside the weapon's arc")
BLOCKED = _define_rule("line of fire", "a planet blocks the shot")
INVALID_ATTACK = _define_rule("ICMs", "attack must be a rocket, mine or seeker aimed at this side")
NO_INTERCEPTOR = _define_rule(
    "ICMs", "ICMs need a working launcher on an undocked ship in the target's hex"
)
CANNOT_EVADE = _define_rule(
    "evasion", "only a fighter or scout that a torpedo attacks, and that can weave, may evade"
)

OFF_PATH = _define_rule("ordnance", "mines and seekers are laid on the path of an undocked ship")
ONE_FIELD = _define_rule("mines", "a hex holds one field, and none is laid on an enemy minelayer")
ORDNANCE_LIMIT = _define_rule("ordnance", "a side lays at most 2,000 fields and groups of seekers")
NOT_INACTIVE_SEEKER = _define_rule("seekers", "the number must be of the side's inactive seekers")

NOTHING_TO_REPAIR = _define_rule("repair", "that is undamaged, irreparable or listed too often")
DCR_EXCEEDED = _define_rule("DCR", "a ship's repairs cannot total more than its DCR")
CANNOT_GRAPPLE = _define_rule(
    "grapples", "the target must be in the ship's hex, with no ADF or crippled and no faster"
)
CANNOT_SURRENDER = _define_rule(
    "surrender", "only a crippled ship within 3 hexes of a raider that is as fast may surrender"
)
