"""How a worked solution writes its numbers, sums and lists."""

from collections.abc import Iterable, Sequence

from gaintree.explain.competing_splits import Member
from gaintree.language import _, npgettext
from gaintree.learn.settings import Settings
from gaintree.model.formatting import join_names, plural_count, show, show_amount

_NAMES_LISTED, _MAX_TERMS = 8, 10


def kind_of(settings: Settings) -> str:
    """ "entropy", "gini" or "squared_error"."""
    return "entropy" if settings.is_in_bits else settings.options["criterion"]


def impurity_name(settings: Settings) -> str:
    names = {"entropy": _("entropy"), "gini": _("Gini index"), "squared_error": _("variance")}
    return names[kind_of(settings)]


def significant(value: float) -> str:
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.5g}"


def squares_text(value: float) -> str:
    """A sum of squares. A large one keeps three decimals, so that its parts add up as printed."""
    return f"{value:.3f}".rstrip("0").rstrip(".") if 100 <= value < 1e9 else significant(value)


def figure(value: float, settings: Settings) -> str:
    """An impurity or a gain. A variance has no natural scale, so it keeps significant digits."""
    if settings.options["criterion"] == "squared_error" or 1e-12 < value < 0.00005:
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


def listed(names: Sequence[str]) -> str:
    more = ["..."] * (len(names) > _NAMES_LISTED)
    return join_names([*map(show, names[:_NAMES_LISTED]), *more])


def samples_text(rows: float) -> str:
    phrase = npgettext("samples", "{count} row", "{count} rows", plural_count(rows))
    return phrase.format(count=show_amount(rows))


def row_set(members: Iterable[Member]) -> str:
    """Such as {1, 2, 8 (0.47)}, with any weight that is not 1."""
    names = (
        show(row.id)
        if abs(row.weight - 1) < 1e-9
        else f"{show(row.id)} ({show_amount(row.weight)})"
        for row in members
    )
    return "{" + ", ".join(names) + "}"
