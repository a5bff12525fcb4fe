"""The growth of a tree as an exercise, with the figures left blank.

The exercise must not give the solution away. So it is built only from what the student can see in
the table: the columns in the table's order, their values, and the places where they can be cut.
Only the first node is set out column by column, since the heading of any later node would name the
split above it. The later nodes get identical forms, whose number does not depend on the tree.
"""

from collections.abc import Iterator

from gaintree.document import BLANK, Block, Formulas, Heading, Listing, as_symbol
from gaintree.explain.competing_splits import CompetingSplit, gain_headings
from gaintree.explain.steps.figures import blank_grid, notation_for
from gaintree.explain.steps.growth_trace import MOST_COMPARED, Step
from gaintree.explain.steps.node_text import node_heading
from gaintree.language import _, pgettext
from gaintree.learn.settings import Settings, defaults_for
from gaintree.model.formatting import join_names, join_sentences, printable, show
from gaintree.model.schema import Schema

ROOM = 6
"""The number of rows in a blank table whose true length would be a hint."""
_MOST_FORMS, _MOST_CLASSES, _LINES_TO_DRAW_IN = 4, 6, 16
_LONG_BLANK = BLANK * 4


def instructions(settings: Settings, schema: Schema) -> str:
    """The task, with the rule for ties and any options that change the result."""
    defaults = defaults_for(settings.learner, schema.task)
    given = settings.saved() | {name: settings.options[name] for name in ("positive", "costs")}
    changed = [
        printable(f"{name}={value}") for name, value in given.items() if value != defaults[name]
    ]
    sentences = [
        _("Fill in the blanks. You may not need every line, or you may need more."),
        _("If columns tie, choose the one that comes first in the table."),
    ]
    if changed:
        sentences.append(_("Use these options: {options}.").format(options=join_names(changed)))
    return join_sentences(sentences)


def growth(first: Step, has_more: bool, schema: Schema, settings: Settings) -> Iterator[Block]:
    """The `first` node in full and, if the page works more nodes, blank forms for those."""
    is_narrow = len(schema.columns) <= MOST_COMPARED
    yield node_heading(first)
    yield from _node(first, settings)
    if is_narrow:  # otherwise the step has only its best columns, and to name them is a hint
        for candidate in sorted(first.candidates, key=lambda each: schema.index_of[each.column]):
            yield from _column(candidate, schema, settings)
    yield _("The columns compared:")
    yield from _comparison(schema, settings)
    for _form in range(min(len(schema.columns), _MOST_FORMS) if has_more else 0):
        yield Heading(_("Node {node}: {path}").format(node=BLANK, path=BLANK * 3), 2)
        yield from _node(first, settings)
        yield from _comparison(schema, settings)


def room_for_the_tree() -> Iterator[Block]:
    yield Heading(_("The finished tree"), 2)
    yield _("Draw it here:")
    yield Listing([""] * _LINES_TO_DRAW_IN)


def _node(first: Step, settings: Settings) -> Iterator[Block]:
    if first.members:
        yield f"D = {{{_LONG_BLANK}}}"
    yield Formulas([f"{notation_for(settings).symbol}(D) = {_LONG_BLANK} = {BLANK}"])


def _column(candidate: CompetingSplit, schema: Schema, settings: Settings) -> Iterator[Block]:
    notation, name = notation_for(settings), as_symbol(candidate.column)
    column, cuts = show(candidate.column), candidate.cuts
    is_chosen_among_cuts = candidate.is_threshold or not settings.learner.is_multiway
    if is_chosen_among_cuts and len(cuts) != 1:
        # Where only some groupings are listed, they follow the order of the class rates.
        is_neutral = cuts and (candidate.is_threshold or candidate.lists_every_grouping)
        tests = [cut.branches[0].condition for cut in cuts] if is_neutral else ROOM
        yield _("The candidate cuts of {column}:").format(column=column)
        yield blank_grid([pgettext("cut", "test"), *notation.headings], tests)
        yield _("Splitting on {column}, at the best of these cuts:").format(column=column)
        branches = [BLANK * 2] * len(candidate.branches)
    else:
        yield _("Splitting on {column}:").format(column=column)
        # The learner may put a split's two sides in order of their rates, where a cut does not.
        branches = [branch.condition for branch in (cuts[0] if cuts else candidate).branches]
    classes = list(map(show, schema.classes)) if len(schema.classes) <= _MOST_CLASSES else []
    figures = [_("mean"), _("total"), _("sum of squares")]
    if not notation.is_summed:
        figures = [*classes, _("total"), notation.name]
    yield blank_grid([_("branch"), *figures], branches)
    symbols = [f"{notation.symbol}(D | {name})", f"Gain({name})"]
    if "gain_ratio" in gain_headings(settings):
        symbols += [f"SplitInfo({name})", f"GainRatio({name})"]
    yield Formulas([f"{symbol} = {_LONG_BLANK} = {BLANK}" for symbol in symbols])


def _comparison(schema: Schema, settings: Settings) -> Iterator[Block]:
    header = [_("column"), *notation_for(settings).headings]
    if settings.learner.needs_average_gain:
        header.append(_("penalty"))
    if "gain_ratio" in gain_headings(settings):
        header += [_("split info"), _("gain ratio")]
    names = list(map(show, schema.index_of))
    yield blank_grid(header, names if len(names) <= MOST_COMPARED else ROOM)
    yield _("Split on {blank}, or make a leaf that predicts {blank}.").format(blank=BLANK * 2)
