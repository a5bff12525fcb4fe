"""Checking the option `monotone` against a table, and choosing the class that it applies to.

The user gives directions (1 for rising, -1 for falling, 0 for free) by column name, by position, or
as a list like scikit-learn's `monotonic_cst`. All become one mapping from names to directions. In
classification, a constraint applies to the probability of the positive class.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from gaintree.errors import GaintreeError, did_you_mean, notify
from gaintree.language import _
from gaintree.learn.rows.weights import Totals, Weighing, positive_named
from gaintree.learn.settings import Settings
from gaintree.learn.validation.held_out import MAX_CLASSES_WITH_ESTIMATES
from gaintree.model.formatting import show
from gaintree.model.schema import Schema
from gaintree.model.targets.classes.positive import affirmative_class, default_positive


def with_directions(
    settings: Settings, schema: Schema, weighing: Weighing, totals: Callable[[], Totals]
) -> Settings:
    """The settings with `monotone` as {name: 1 or -1}, and with `monotone_class` chosen.

    `totals` gives the totals of the learner's weights, which `weighing` produced.
    """
    if (given := settings.options["monotone"]) is None:
        return settings
    names = [name for name in schema.source_names if name != schema.target.name]
    if not isinstance(given, Mapping):
        if len(given) != len(names):
            raise GaintreeError(
                _("monotone lists {given} directions for {count} columns.").format(
                    given=len(given), count=len(names)
                )
            )
        given = dict(zip(names, given, strict=True))
    directions: dict[str, int] = {}
    for key, direction in given.items():
        name = _name_among(names, key)
        if directions.setdefault(name, direction) != direction:
            raise GaintreeError(_("monotone gives {name!r} two directions.").format(name=name))
        if direction:
            _check_order(schema, name)
    # A column that was left out changes no prediction, so its constraint holds already.
    directions = {name: way for name, way in directions.items() if way and name in schema.index_of}
    settings = settings.changed(monotone=directions or None)
    if not directions:
        return settings
    return replace(settings, monotone_class=_monotone_class(settings, schema, weighing, totals()))


def _name_among(names: list[str], key: str | int) -> str:
    """The predictor that `key` refers to. It is read as a name first, and then as a position."""
    if str(key) in names:
        return str(key)
    if isinstance(key, int) and 0 <= key < len(names):
        return names[key]
    message = _("monotone names {name!r}, which is not a predictor.").format(name=key)
    raise GaintreeError(message + did_you_mean(key, names))


def _check_order(schema: Schema, name: str) -> None:
    """Refuse a constraint on unordered categories, except those of a true/false column."""
    column = schema.columns[schema.index_of[name]] if name in schema.index_of else None
    if not column or not column.has_categories or column.ordered:
        return
    if list(map(repr, column.categories)) not in (["False", "True"], ["False"], ["True"]):
        raise GaintreeError(
            _(
                "monotone names {name!r}, whose categories have no order. Convert that column to "
                "numbers, or make it an ordered category."
            ).format(name=name)
        )


def _monotone_class(settings: Settings, schema: Schema, weighing: Weighing, totals: Totals) -> int:
    """The class that will be `Fitted.positive`; -1 if there are fewer than two, or none."""
    if len(schema.classes) > MAX_CLASSES_WITH_ESTIMATES:
        raise GaintreeError(
            _("monotone supports at most {most} classes, but the target has {count:,}.").format(
                most=MAX_CLASSES_WITH_ESTIMATES, count=len(schema.classes)
            )
        )
    if (named := positive_named(schema, settings.options["positive"])) is not None:
        return named
    present = totals.per_class.nonzero()[0]
    if len(present) > 2:
        raise GaintreeError(
            _(
                "monotone constrains the probability of one class, but the target has {count} "
                "classes. Choose the class with positive (--positive)."
            ).format(count=len(present))
        )
    factors = weighing.weights(present, np.ones(len(present)))
    labels, sizes = [schema.classes[code] for code in present], totals.per_class[present] / factors
    place = default_positive(labels, sizes)
    if place == 0 and affirmative_class(labels, sizes) is None:  # scikit-learn takes the second
        first, second = map(show, labels)
        notify(
            _(
                "monotone was applied to the probability of {first}, the class with fewer rows. "
                "If you mean {second}, choose it with positive (--positive)."
            ).format(first=first, second=second)
        )
    return -1 if place is None else int(present[place])
