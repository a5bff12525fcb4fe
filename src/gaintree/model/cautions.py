"""What a model remembers so that it can warn when its scores or predictions may mislead.

A `Caution` is about the model itself, such as a column that leaks the target. A `Range` records a
column's values in training, so that new rows far outside them can be noticed. Both are saved with
the model.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from gaintree.errors import notify
from gaintree.language import N_, _
from gaintree.model.formatting import join_names, show

CautionKind = Literal["leak", "filled", "pair", "date", "monotone", "subjects", "confounded"]
_MOST_NOTICES, _MOST_NAMES = 5, 20
_TEXTS = {
    "leak": N_(
        "The column {column} alone gives the answer away. If it is known only after the outcome, "
        "the score is too good to be true."
    ),
    "filled": N_(
        "The column {column} gives the answer away by merely being filled or empty. If that is "
        "known only after the outcome, the score is too good to be true."
    ),
    "pair": N_(
        "The columns {column} and {partner} together give the target away, by their sum, "
        "difference, product or ratio. If either is known only after the outcome, the score is "
        "too good to be true."
    ),
    "date": N_(
        "The model rests on the dates in {column}. It treats all later ones like the last in "
        "training, so it may do worse on later rows than its score says."
    ),
    "subjects": N_(
        "Subjects seem to repeat: rows with the same {column} are alike. Such rows were on both "
        "sides of validation, so the scores are optimistic for new subjects."
    ),
    "confounded": N_(
        "{column} predicts which rows were treated, so the treatment was not assigned at random. "
        "The differences that the tree shows need not be effects of the treatment."
    ),
    "monotone": N_(
        "An edit broke the monotone constraint on {column}: for some rows, the answer moves the "
        "wrong way as it rises."
    ),
}


class Caution(NamedTuple):
    """A reason why a model may mislead. `str` gives its message in the current language."""

    kind: CautionKind
    """What was found. `_TEXTS` has the message that explains each kind."""
    column: str
    partner: str | None = None
    """The second column, if the kind is "pair"."""

    def __str__(self) -> str:
        return _(_TEXTS[self.kind]).format(
            column=show(self.column), partner=show(self.partner or "")
        )


def notify_cautions(cautions: Sequence[Caution]) -> None:
    """Give a notice for each of the first few cautions, and one that names the others' columns."""
    for caution in cautions[:_MOST_NOTICES]:
        advice = {
            "pair": _("{caution} To leave one of them out, name it in ignore (--ignore)."),
            "date": _("{caution} To test on later rows, name that column in time (--time)."),
            "subjects": _("{caution} Name the column that identifies them in groups (--groups)."),
            "confounded": "{caution}",
        }.get(caution.kind, _("{caution} To leave the column out, name it in ignore (--ignore)."))
        notify(advice.format(caution=caution), column=caution.column)
    if others := [
        show(name)
        for caution in cautions[_MOST_NOTICES:]
        for name in (caution.column, caution.partner)
        if name is not None
    ]:
        names = join_names(others[:_MOST_NAMES] + ["..."] * (len(others) > _MOST_NAMES))
        notify(_("These columns are in doubt too: {names}.").format(names=names))


def notify_unweighted() -> None:
    """Warn that the model was trained with row weights, and the rows now given have none."""
    notify(_("The model's training rows had weights; give `weights` to weigh these alike."))


class Range(NamedTuple):
    """The range in training of a number, date or time column that the model tests.

    The ends are rounded outward, since an exact extreme would reveal one row's own value.
    """

    low: float
    high: float
    step: float
    """What the values were all multiples of, such as 1, 0.01 or a day; 0 if nothing was found."""
    precision: str = ""
    """What an export to a tool that rounds values to float32 needs to know.

    It is "float32" if the values were float32 already, "float64" if a threshold separates two
    values that rounding would merge, and otherwise empty.
    """


FLAG = Range(0, 1, 1)
"""The range of a column that holds only 0 and 1."""
