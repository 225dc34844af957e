"""The grammar of stat blocks: its terminals, its productions and their compiler.

`PRODUCTIONS` is the grammar that runs. Its notation:

    NAME    a class of `TERMINALS`      name    another production     'x'      that token
    a b     sequence                    a | b   ordered choice         ? * + {m,n}  repetition
    &(a)    a follows                   !(a)    a does not follow      <(a) <!(a)   the same, behind
    tag:(a) a, captured as `tag`        START END ANY

The tokenizer nests brackets, so no production is recursive. Each token has a one-character symbol,
and each production compiles to a regular expression over a string of symbols.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cache, lru_cache

from sfopt.games.knight_hawks.statblocks import words
from sfopt.games.knight_hawks.statblocks.words import split_words

PRODUCTIONS = """
number        = NUMBER | NUMERAL
note          = PARENTHESES | BRACKETS
colon         = ':' | '='
unknown       = !(PART | NUMERAL | FILLER | POSITION | NONE) WORD
list_start    = (number | 'x' | 'a' | 'an' | 'of' | PARENTHESES){0,4} PART

# Figures. A malformed value is matched whole, so that it is refused and never truncated.
value         = '-0'? (number | MALFORMED | DICE) (INFIX (NUMBER | MALFORMED)){0,3}
zero          = !('no') NONE | 'o' | '-' &(FIGURE | !(WORD | NUMBER))
link          = (colon | '|' | '-' | '~' | '.' | '(' | PARENTHESES | FIGURE_LINK){0,4}
unit          = FIGURE_UNIT{0,2}
value_first   = value:(value) '-'? !('hull') labels:(FIGURE)
                &((NUMBER FIGURE){0,8} !(colon | '/' FIGURE | ('of' | 'is')? NUMBER))
label_first   = FIGURE_PREFIX? &(HANDLING | FIGURE link value) labels:(FIGURE)
                (link &(value) | link &(zero) !(link value)) value:(value | zero) unit
joint_labels  = ADF ('/' | '&' | 'and' | colon) FIGURE ('/' FIGURE){0,4} | FIGURE ('/' FIGURE){1,5}
joint_value   = '-0'? (number | MALFORMED | DICE) (('0.0' | '0-0') NUMBER)? | zero
joint_figures = FIGURE_PREFIX? labels:(joint_labels) link &(joint_value)
first_value   = value:(joint_value) unit
next_value    = ('/' | ':' | 'and' | '&' | ',') value:(joint_value) unit
open_figure   = !(<(WORD) ('hull' | 'armor' | 'size')) FIGURE link END
no_hull_size  = 'hs' colon? 'unknown'
figure_run    = (FIGURE link)? (number FIGURE link)+ END

# Labels.
serial        = '#'? (NUMBER | LETTER)
field_name    = (MOUNTING{1,3} &(WEAPON_LABEL) | LABEL_PREFIX{0,2}) label:(LABEL) ('&' LABEL)?
                (LABEL_SUFFIX | note){0,2}
label_end     = ('-' | '.' | LABEL_VERB){0,2}
list_serial   = serial note? &(colon | '|' | '-' list_start) | <!('weapons' | 'defenses') serial END
not_a_list    = <(WEAPON_LABEL | DEFENSE_LABEL) colon NUMBER (END | ',' | ';')
                | <('magazine' | 'rounds') colon unknown
list_value    = list_start | NONE
engines_value = number | ENGINE
amount_value  = number | MALFORMED | 'cr'
bare_part     = PART (note | FILLER)* colon
slot_name     = (MOUNTING | LAUNCHER){0,3} (SLOT | MOUNT) (serial | 'one' | 'two' | 'three')? note?
slot_label    = slot_name (colon | '-' | '|') | (MOUNTING | LAUNCHER){1,4} note? colon &(list_start)
                | START &(ANY{0,3} (SLOT | 'turret' | 'spinal' | MOUNT serial)) slot_name END
                | START MOUNTING{0,2} SLOT serial &(list_start)
list_verb     = !(<(LAUNCHER) | <(PART) 'with')
                (weapons:('armed' 'with') | defenses:('protected' | 'defended')
                | fittings:(('equipped' | 'fitted') 'with' | CARRY_VERB)) ('by' | 'only'){0,2}
                (':' | &(list_start))
free_label    = WORD (WORD | note | '/' | '&'){0,5}
topic_heading = (TOPIC | HEADING_WORD | CARGO_LABEL | note)+ END
marked_label  = free_label colon
item_line     = PART (note | FILLER){0,2} (colon | '|') (number | 'x' | YES | NONE)
engine_phrase = (number | ENGINE) (ENGINE | ENGINE_FILLER | LETTER | '-' | '"'){0,7}?
                ENGINE_NOUN !(colon | '|' | number)
cargo_phrase  = <!('.') number ('cargo units' | 'units' 'of' 'cargo') !(':')
field_start   = FIGURE_PREFIX? FIGURE | value '-'? FIGURE | engine_phrase | cargo_phrase
                | field_name | slot_label | list_verb | TOPIC | free_label (colon | '|' | TOPIC)

# Lists of weapons, defenses and craft.
bonus         = !('0+0') '+' NUMBER &('%' | SEPARATOR | note | 'to' | END)
separator     = !('0.0' | <('w') '/' | bonus) SEPARATOR
count         = 'x'? value:(number) ('x' !(NUMBER))? (unit:(ROUND | LAUNCHER) !(BATTERY))? EACH?
crew_remark   = unknown{0,2} 'a'? (number ('-' | 'of' 'the'?)?)? CREW | crew_word
remark        = REMARK | DICE | bonus | crew_remark | number '-'? (MEASURE | '%' | 'per')
                | ('-' | ':' | 'with') !(GEAR) unknown | <(NONE) unknown
term          = item:((<!(colon | '-') 'no' | EMPTY)? PART answer_no?) | remark:(remark)
                | count:(count) | boxes:(BOXES) | note:(note)
                | gear:(SLOT NUMBER | GEAR !(weapon_name))
                | filler:(FILLER | NONE) | unknown:(unknown) | other:('#' NUMBER | ANY)
answer_no     = (colon | '-' | '|') (NONE | 'n' | 'not')
crew_word     = CREW | SKILL | ('rocket' | 'energy' | 'beam') WEAPON_LABEL
unfitted      = GEAR !(weapon_name) | crew_word
weapon_name   = WORD{0,2} WEAPON_NOUN
crew_note     = !('crew' number) crew_word | <(PART | LAUNCHER | '-' | 'with') crew_word
part_role     = 'gunner' | 'gunners' | 'officer' | 'operator' | 'skill' | 'gunnery' | 'program'
                | 'pilot' | 'pilots'
prose_start   = SIGN_OFF | ('-' | '~'){1,2} WORD '.'? END | !('0.0') '.' !(list_start) | unknown
range         = ('0-0' | '0.0') NUMBER
wrapped_item  = <('with' | 'of') | <((SEPARATOR | 'with') number) | !('a' | 'an') FILLER
count_line    = NUMBER END | number ROUND !(WORD)
sign_off      = unknown (unknown | ',' | '-' | '.' | '!'){0,6} PART '.'? END
signature     = !(ANY* (PART !('.') | WEAPON_NOUN | BATTERY | LAUNCHER | ROUND))
                WORD (WORD | ',' | '.' | note){0,4} END
simple_item   = PART END | before:(NUMBER 'x'?) PART END | PART after:('x'? NUMBER) END
                | PART note:(PARENTHESES) END
simple_count  = ANY 'x'? NUMBER ANY END
plain_list    = (!(unknown) ANY | 'and' | 'plus')* END
item_opening  = list_start !(!('and' | 'plus' | 'in' | 'on' | CREW | SKILL) unknown)
note_filler   = FILLER | NOTE_FILLER | PART | ':' | '.' | '/'
note_words    = note_filler+ END
note_count    = (!(MOUNT serial) note_filler)* value:(number) note_filler* END
                | 'x' times:(NUMBER)
note_sum      = NUMBER SUM_WORD* '+' NUMBER SUM_WORD* END
note_sites    = number POSITION (SEPARATOR+ number POSITION)* END
site_list     = SITE (SEPARATOR+ SITE)+ END
absence       = (NONE | REMOVED | 'not' 'yet'? ('fitted' | 'installed')
                | ('in' | 'the' | 'a' | 'as'){0,3} !('spares' END) STOWED+ 'bay'?) END

# Other values.
cargo_amount  = (number | NONE) (('cargo' | 'cargo units' | 'unit' | 'units' | 'cu')+
                | !(WORD | NUMBER | INFIX))
engine_count  = number !('0.0' | '%')

# The heading of a table's column.
figure_column = FIGURE_PREFIX? label:(FIGURE) (('/' | '&') FIGURE)*
count_column  = ('#' | 'no' '.'? | QUANTITY | 'has')? 'of'? PART (FILLER | '#')*
amount_column = (field_name serial?)? (QUANTITY | 'no' | '#' | ROUND) serial?
column        = (figure_column | PART | field_name) (note | '.')* | ANY
whole_column  = (figure:(figure_column) | count:(count_column) | field:(field_name serial?)
                | slot:(slot_name) | amount:(amount_column)) (note | '.' | '?' | ':')* END
"""

ROUNDS = split_words(
    "round rounds rds shot shots salvo salvos salvoes charge charges field fields missile missiles"
    " rocket rockets load loads uses volley volleys ammo ammunition reloads magazine magazines"
)
MOUNTS = split_words("launcher tube rack mount turret bay")
LAUNCHERS = MOUNTS | split_words(
    "launchers tubes racks spreader spreaders mounts array arrays turrets bays system systems"
)
SITES = split_words(
    "fore forward fwd aft rear front bow stern nose tail port starboard dorsal ventral top bottom"
)
YES = split_words("yes y true")
LABEL_PREFIXES = split_words(
    "main primary secondary ship ships total standard energy beam rocket missile offensive other of"
)
ENGINE_NOUNS = split_words("engine engines drive drives thruster thrusters")
# Function words, which occur in both sentences and names.
LINKS = split_words("the a an of and in on at to for by with from as or")


def _select_labels(labels: dict[str, str], *kinds: str) -> frozenset[str]:
    return frozenset(label for label, kind in labels.items() if kind in kinds)


# Keys in angle brackets stand for kinds of token. "0/0" is a "/" between digits, "-0" a minus sign.
TERMINALS: dict[str, Collection[str]] = {
    **{
        kind.upper(): [f"<{kind}>"]
        for kind in split_words("number malformed dice boxes parentheses brackets")
    },
    "PART": ["<part>"],
    "ENGINE": ["<engine>"],
    "NUMERAL": ["<numeral>", *words.NUMERALS],
    "INFIX": split_words("0.0 0,0 0-0 0/0 0+0 0⁄0"),
    "SEPARATOR": split_words("and plus , ; / | + & . • · 0,0 0/0 0+0"),
    "LETTER": split_words("a b c d e f i ii iii iv"),
    "NONE": words.NONE,
    "YES": YES,
    "SIGN_OFF": words.SIGN_OFFS,
    "FIGURE": words.FIGURE_LABELS,
    "ADF": _select_labels(words.FIGURE_LABELS, "adf"),
    "HANDLING": _select_labels(words.FIGURE_LABELS, "adf", "mr"),
    "FIGURE_PREFIX": split_words("max maximum total base"),
    "FIGURE_LINK": split_words("of is are at rating about both"),
    "FIGURE_UNIT": split_words("points pts layers layer each %"),
    "LABEL": words.FIELD_LABELS,
    "WEAPON_LABEL": _select_labels(words.FIELD_LABELS, "weapons"),
    "DEFENSE_LABEL": _select_labels(words.FIELD_LABELS, "defenses"),
    "CARGO_LABEL": _select_labels(words.FIELD_LABELS, "cargo"),
    "LABEL_PREFIX": LABEL_PREFIXES,
    "LABEL_SUFFIX": words.SLOTS
    | split_words("systems system bays bay carried fitted installed list capacity"),
    "LABEL_VERB": split_words("is are of include includes consist consists holds contains"),
    "CARRY_VERB": words.CARRY_VERBS,
    "TOPIC": words.TOPICS,
    "HEADING_WORD": LABEL_PREFIXES
    | split_words("and & / additional parts level support quarters roster"),
    "MOUNTING": LABEL_PREFIXES
    | SITES
    | split_words("- firing fixed battery turret wing spinal internal external weapon"),
    "SLOT": words.SLOTS,
    "MOUNT": MOUNTS,
    "LAUNCHER": LAUNCHERS,
    "ROUND": ROUNDS,
    "BATTERY": split_words("battery batteries"),
    "EACH": split_words("each ea apiece"),
    "QUANTITY": split_words("qty quantity count number num amount"),
    "FILLER": ROUNDS
    | LAUNCHERS
    | YES
    | split_words("a an the x of with w each ea only also qty quantity count number total max")
    | split_words("carried capacity holds"),
    "NOTE_FILLER": split_words("ltd holding carries carrying loaded"),
    "SUM_WORD": ROUNDS | split_words("loaded ready spare spares reload"),
    "SITE": SITES,
    "POSITION": SITES
    | split_words(
        "side wing spinal firing facing mounted fixed turreted hidden concealed retractable linked"
        " standard std old new extra additional external internal ff rd mpo ltd coating"
        " generator projector"
    ),
    "WEAPON_NOUN": split_words("laser lasers cannon cannons gun guns blaster blasters beam beams"),
    "REMOVED": split_words("removed destroyed scrapped sold lost missing wrecked junked"),
    "EMPTY": split_words("empty unloaded"),
    # What no rule system prices as a weapon or defense.
    "GEAR": words.SLOTS
    | split_words(
        "decoy decoys armor armor_layers armored plating plate plates lifeboat lifeboats launch"
        " launches workpod workpods shuttle shuttles radar sensor sensors scanner scanners radio"
        " wnb broadcaster streamlined streamlining stealth hull reinforced reinforcement hardened"
        " bulkhead bulkheads empty vacant unused open free reserved pod pods camera cameras"
        " computer targeting searchlight winch crane tow towing airlock videocom intercom tbd"
        " equipment ablative streamline damage_control life_support suppression backup shielding"
    ),
    "STOWED": _select_labels(words.FIELD_LABELS, "cargo")
    | split_words("spare spares crated stored stowed uninstalled unmounted optional"),
    "CREW": split_words(
        "gunner gunners crew crewman crewmen man men person operator operators loader loaders"
        " officer officers pilot pilots engineer engineers marines troops"
    ),
    "SKILL": split_words("skill skills gunnery level lvl lv manned crewed operated program"),
    "MEASURE": split_words("hex hexes turn turns km meters tons cr credits"),
    "REMARK": (words.PROSE - {"only", "also"})
    | split_words("in on at to for from as see per range damage dmg dtm usually though except ? !"),
    "ENGINE_NOUN": ENGINE_NOUNS,
    "ENGINE_FILLER": _select_labels(words.FIELD_LABELS, "engines")
    | ENGINE_NOUNS
    | split_words("class size size_class type x of a an"),
}

_NOTATION = re.compile(r"'([^']+)'|(\w+):\(|([A-Za-z_]+)|(<!|[<&!])?\(|\s+")
_LOOKAROUND = {None: "(?:", "&": "(?=", "!": "(?!", "<": "(?<=", "<!": "(?<!"}
_RULES = dict(re.findall(r"(?m)^(\w+) *= (.*(?:\n .*)*)", PRODUCTIONS))


def _build_classes() -> dict[str, Collection[str]]:
    """Return `TERMINALS` with a class for each literal, and WORD for every kind of word."""
    classes = dict(TERMINALS)
    for literal in re.findall(r"'([^']+)'", " ".join(_RULES.values())):
        classes[f"'{literal}'"] = [literal, *({f"0{literal}0"} & set(TERMINALS["INFIX"]))]
    keywords = {key for keys in classes.values() for key in keys if key[0].isalpha()}
    return classes | {"WORD": {*keywords, "<word>", "<part>", "<engine>", "<numeral>"}}


def _assign_symbols(classes: dict[str, Collection[str]]) -> dict[str, str]:
    """Give one symbol to all keys that are in the same classes, which keeps the alphabet small."""
    memberships = defaultdict(list)
    for name, keys in classes.items():
        for key in keys:
            memberships[key].append(name)
    alphabet: dict[tuple[str, ...], str] = {}
    return {
        key: alphabet.setdefault(tuple(names), chr(len(alphabet) + 1))
        for key, names in memberships.items()
    }


_CLASSES = _build_classes()
SYMBOLS = _assign_symbols(_CLASSES)
OTHER_SYMBOL = "\0"


@cache
def _translate_name(name: str) -> str:
    if name in _CLASSES:
        return f"[{re.escape(''.join(sorted({SYMBOLS[key] for key in _CLASSES[name]})))}]"
    if name in _RULES:
        return f"(?:{_translate_rule(name, has_captures=False)})"
    return {"START": r"\A", "END": r"\Z", "ANY": "."}[name]


def _translate_rule(name: str, *, has_captures: bool) -> str:
    def translate_element(element: re.Match[str]) -> str:
        literal, tag, reference, lookaround = element.groups()
        if literal or reference:
            return _translate_name(element[0])
        if tag:
            return f"(?P<{tag}>" if has_captures else "(?:"
        return "" if element[0].isspace() else _LOOKAROUND[lookaround]

    return _NOTATION.sub(translate_element, _RULES[name])


@cache
def compile_rule(name: str) -> re.Pattern[str]:
    """Return the pattern of a production or terminal class. It captures only its own tags."""
    source = _translate_rule(name, has_captures=True) if name in _RULES else _translate_name(name)
    return re.compile(source, re.DOTALL)


# Few distinct strings of symbols occur, even in a long post.
@lru_cache(maxsize=4096)
def match_rule(name: str, symbols: str, start: int = 0) -> re.Match[str] | None:
    """Match a production or terminal class against `symbols` at index `start`."""
    return compile_rule(name).match(symbols, start)


@lru_cache(maxsize=4096)
def search_rule(name: str, symbols: str, start: int = 0) -> re.Match[str] | None:
    """Return the first match of a production or terminal class at or after index `start`."""
    return compile_rule(name).search(symbols, start)
