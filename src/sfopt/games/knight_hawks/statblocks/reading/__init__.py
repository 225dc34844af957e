"""The stat-block reader.

    markup        text -> lines without markup, with their line numbers
    grids, tables rows of cells -> one labelled line for each cell
    tokenizer     lines -> tokens, with the terms of the `lexicon`
    fields        tokens -> labelled fields, by the productions in `grammar`
    sections      each unlabelled line -> the list or heading that it belongs to
    segmentation  fields -> one block for each ship
    assembly      block -> `PrintedStats`, with `items`, `fit` and `values` for the field values

Every intermediate value is immutable. The parsers of values report the tokens that they consume,
and assembly lists all other tokens as skipped.
"""

from sfopt.games.knight_hawks.catalog.schema import Catalog
from sfopt.games.knight_hawks.statblocks.printed_stats import PrintedStats
from sfopt.games.knight_hawks.statblocks.reading.assembly import assemble_ships
from sfopt.games.knight_hawks.statblocks.reading.lexicon import get_lexicon
from sfopt.games.knight_hawks.statblocks.reading.markup import remove_markup
from sfopt.games.knight_hawks.statblocks.reading.sections import classify_lines
from sfopt.games.knight_hawks.statblocks.reading.segmentation import split_ships
from sfopt.games.knight_hawks.statblocks.reading.tables import expand_tables
from sfopt.games.knight_hawks.statblocks.reading.tokenizer import tokenize_lines

__all__ = ["read_stat_blocks"]


def read_stat_blocks(text: str, catalog: Catalog) -> list[PrintedStats]:
    """Return every ship in `text`, each with the text around it that was skipped.

    Raises `InputError`, with a line number, if `text` has no ship or an ambiguous one.
    """
    lexicon = get_lexicon(catalog)
    lines = tokenize_lines(expand_tables(remove_markup(text), lexicon), lexicon)
    blocks = split_ships(classify_lines(lines), max(catalog.hulls))
    return [ship for block in blocks for ship in assemble_ships(block, catalog)]
