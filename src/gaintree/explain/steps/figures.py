"""How a worked solution writes its numbers, sums and lists."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gaintree.document import BLANK, Grid
from gaintree.errors import GaintreeError
from gaintree.explain.competing_splits import Member
from gaintree.language import _, npgettext, once_per_language, pgettext
from gaintree.learn.settings import Settings
from gaintree.model.column import Category
from gaintree.model.formatting import join_clauses, join_names, plural_count, show, show_amount

_NAMES_LISTED, _MAX_TERMS = 8, 10


class Notation(NamedTuple):
    """How a textbook writes one criterion."""

    criterion: str
    symbol: str
    name: str
    headings: tuple[str, str]
    """Over what a split leaves of the impurity, and over its gain."""
    introduction: str
    is_summed: bool = False
    """Whether the impurity is worked as a sum over rows, and not as a weighted mean."""


def notation_for(settings: Settings) -> Notation:
    criterion = "entropy" if settings.is_in_bits else settings.options["criterion"]
    if criterion not in _notations():
        message = _("There are no worked steps for the criterion {criterion}.")
        raise GaintreeError(message.format(criterion=criterion))
    return _notations()[criterion]


@once_per_language
def _notations() -> dict[str, Notation]:
    entropy = Notation(
        "entropy",
        "H",
        _("entropy"),
        (_("weighted entropy"), pgettext("entropy", "gain")),
        _(
            "D stands for the rows at a node and H(D) for their entropy, in bits. H(D | A) is the "
            "weighted entropy left after splitting on column A, and the information gain is H(D) - "
            "H(D | A)."
        ),
    )
    gini = Notation(
        "gini",
        "Gini",
        _("Gini index"),
        (_("weighted Gini index"), pgettext("Gini index", "gain")),
        _(
            "D stands for the rows at a node and Gini(D) for their Gini index. Gini(D | A) is the "
            "weighted Gini index after splitting on column A, and the gain is Gini(D) - Gini(D | "
            "A)."
        ),
    )
    squares = Notation(
        "squared_error",
        "SSE",
        _("variance"),
        (_("sum of squares"), pgettext("variance", "gain")),
        _(
            "D stands for the rows at a node, SSE(D) for the sum of squares of their targets about "
            "the mean, and Var(D) for their variance. SSE(D | A) is the sum of squares left after "
            "splitting on column A, and the gain is the decrease in the sum of squares per row."
        ),
        is_summed=True,
    )
    return {notation.criterion: notation for notation in (entropy, gini, squares)}


def significant(value: float) -> str:
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.5g}"


def squares_text(value: float) -> str:
    """A sum of squares. A large one keeps three decimals, so that its parts add up as printed."""
    return f"{value:.3f}".rstrip("0").rstrip(".") if 100 <= value < 1e9 else significant(value)


def figure(value: float, settings: Settings) -> str:
    """An impurity or a gain. A variance has no natural scale, so it keeps significant digits."""
    if notation_for(settings).is_summed or 1e-12 < value < 0.00005:
        return significant(value)
    return f"{value:.4f}" if value > 1e-12 else "0"


def count_in_formula(amount: float) -> str:
    """A part of a row keeps more digits than in a table, so that the sum comes out as printed."""
    return f"{amount:.4f}".rstrip("0").rstrip(".") if amount >= 0.005 else significant(amount)


def fraction(part: float, whole: float) -> str:
    return f"({count_in_formula(part)}/{count_in_formula(whole)})"


def sum_of(terms: Sequence[str], sign: str = "+") -> str:
    if len(terms) > _MAX_TERMS:
        terms = [*terms[:2], "...", terms[-1]]
    return f" {sign} ".join(terms)


def listed(items: Sequence[Any], form: Callable[[Any], str] = show) -> str:
    """The items in words. The list ends in "..." if they are too many to give in full."""
    more = ["..."] * (len(items) > _NAMES_LISTED)
    return join_names([*map(form, items[:_NAMES_LISTED]), *more])


def blank_grid(header: Sequence[str], rows: int | Sequence[str]) -> Grid:
    """A table to fill in. `rows` is the number of rows, or else the first cell of each."""
    firsts = [BLANK] * rows if isinstance(rows, int) else rows
    cells = [[first, *[BLANK] * (len(header) - 1)] for first in firsts]
    return Grid(header, cells, range(len(header)))


def samples_text(rows: float) -> str:
    phrase = npgettext("samples", "{count} row", "{count} rows", plural_count(rows))
    return phrase.format(count=show_amount(rows))


def counts_text(counts: Mapping[Category, float]) -> str:
    """Such as "no (5), yes (9)", without the classes that have no rows."""
    phrase = pgettext("class", "{label} ({count})")
    return join_clauses(
        phrase.format(label=show(label), count=show_amount(count))
        for label, count in counts.items()
        if count
    )


def row_set(members: Iterable[Member]) -> str:
    """Such as {1, 2, 8 (0.47)}, with any weight that is not 1."""
    names = (
        show(row.id)
        if abs(row.weight - 1) < 1e-9
        else f"{show(row.id)} ({show_amount(row.weight)})"
        for row in members
    )
    return "{" + ", ".join(names) + "}"
