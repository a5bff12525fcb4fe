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
        "The column {column} alone predicts the target almost perfectly, which suggests target "
        "leakage. If it is known only after the outcome, the score is too good to be true."
    ),
    "filled": N_(
        "Whether the column {column} is filled or empty strongly predicts the target, which "
        "suggests target leakage. If that is known only after the outcome, the score is too good "
        "to be true."
    ),
    "pair": N_(
        "The sum, difference, product or ratio of the columns {column} and {partner} predicts the "
        "target almost perfectly, which suggests target leakage. If either is known only after "
        "the outcome, the score is too good to be true."
    ),
    "date": N_(
        "The model relies on the dates in {column}. It treats every later date like the last date "
        "in training, so it may do worse on future rows than its score suggests."
    ),
    "subjects": N_(
        "The same subject (such as a customer or patient) seems to have several rows: rows with "
        "the same {column} are alike. Such rows were used for both training and validation, so "
        "the scores are optimistic for new subjects."
    ),
    "confounded": N_(
        "{column} predicts which rows were treated, so the treatment was not assigned at random. "
        "The differences that the tree shows may be due to confounding, not to the treatment."
    ),
    "monotone": N_(
        "An edit broke the monotone constraint on {column}: for some rows, the prediction moves "
        "the wrong way as that column increases."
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
            "pair": _("{caution} To leave one of the columns out, pass it to ignore (--ignore)."),
            "date": _("{caution} To test on later rows, pass that column to time (--time)."),
            "subjects": _(
                "{caution} To keep each subject's rows together, pass the column that identifies "
                "subjects to groups (--groups)."
            ),
            "confounded": "{caution}",
        }.get(caution.kind, _("{caution} To leave the column out, pass it to ignore (--ignore)."))
        notify(advice.format(caution=caution), column=caution.column)
    if others := [
        show(name)
        for caution in cautions[_MOST_NOTICES:]
        for name in (caution.column, caution.partner)
        if name is not None
    ]:
        names = join_names(others[:_MOST_NAMES] + ["..."] * (len(others) > _MOST_NAMES))
        notify(_("There are also warnings about these columns: {names}.").format(names=names))


def notify_unweighted() -> None:
    """Warn that the model was trained with row weights, and the rows now given have none."""
    notify(
        _(
            "The model was trained with row weights, but these rows have none. Pass `weights` to "
            "weight them in the same way."
        )
    )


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
