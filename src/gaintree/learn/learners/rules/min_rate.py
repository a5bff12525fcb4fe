"""A few short rules for one class, each expected to reach `min_rate` on new rows.

This is sequential covering: find the best rule by beam search (`beam.py`), remove the rows that it
covers, and repeat. It is first done without each fold, to learn how much such rules overstate their
rates, and whether they beat chance at all. Here the "floor" is `min_rate`, a "hit" is a row of the
wanted class, and a "test" is one condition of a rule.
"""

import math
from dataclasses import replace

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.language import _
from gaintree.learn.learners.observations import TOO_FEW_ROWS
from gaintree.learn.learners.rules.beam import Goal, RuleFinder
from gaintree.learn.learners.rules.rates import (
    MinRate,
    Rules,
    Shrinkage,
    rule_counts,
    shrinkage_from,
)
from gaintree.learn.rows.weights import class_totals, is_unweighted, positive_named
from gaintree.learn.training import MAX_ROWS_IN_FOLDS, MIN_ROWS_TO_VALIDATE, MemoryTraining
from gaintree.learn.validation.folds import fold_sides
from gaintree.model.condition import merge
from gaintree.model.dataset import Dataset
from gaintree.model.formatting import show
from gaintree.model.notes import Note
from gaintree.model.targets.classes.positive import default_positive
from gaintree.table.messages import listed

MOST_RULES, MOST_TESTS = 8, 4
"""The limits on rules and on tests per rule, unless `max_leaves` and `max_depth` are given."""
BREAK_EVEN_ODDS = 0.5
"""Rows improve a rule only if their odds of the class are at least this × the floor's odds.

The rule as a whole must still reach the floor. With no such limit, a very pure rule would be padded
with rows that have nothing to do with it.
"""
TEST_ROWS, TEST_SHARE = 0.5, 0.01
"""The penalty per test is the gain of TEST_ROWS + TEST_SHARE × (all hits) rows of the class."""
CLEAR_SIGNAL = 1.5
"""The standard errors by which the rules must beat the table's own rate on held-out rows."""
FIRST_GUESS = Shrinkage(2.0, by_length=True)
"""The shrinkage for the folds' rules, before validation has chosen one."""


def min_rate_of(training: MemoryTraining) -> MinRate | None:
    """What `min_rate` asks for. Its class becomes the named `positive`, so the model keeps it."""
    schema, settings = training.schema, training.settings
    if (rate := settings.options["min_rate"]) is None:
        return None
    if not is_unweighted(settings):
        raise GaintreeError(
            _(
                "min_rate cannot be combined with class_weight or costs, because it applies to "
                "the actual share of a class among a rule's rows. Leave those options out, and "
                "lower min_rate to cover more of the class."
            )
        )
    code = positive_named(schema, settings.options["positive"])
    if code is None:
        code = default_positive(schema.classes, class_totals(training.dataset))
    if code is None:
        raise GaintreeError(
            _(
                "min_rate needs a class to find rules for. Choose one of {classes} with positive "
                "(--positive)."
            ).format(classes=listed(schema.classes))
        )
    training.settings = settings.changed(positive=schema.classes[code])
    return MinRate(code, rate)


def why_no_rule(floor: MinRate, rows: Dataset) -> Note:
    """The note for an empty list, which depends on whether the whole table reaches the floor."""
    totals, label = class_totals(rows), show(rows.schema.classes[floor.code])
    share = totals[floor.code] / totals.sum()
    values = {"label": label, "share": f"{share:.1%}", "percent": f"{100 * floor.rate:g}"}
    return Note("no_rule_so_high" if share < floor.rate else "no_rule_at_rate", values)


def rules_above(
    floor: MinRate, training: MemoryTraining, rows: MemoryTraining, scale: float
) -> tuple[Rules, Shrinkage]:
    """Find the rules that reach `floor`, and the shrinkage with which to estimate their rates.

    `training` supplies the options and takes the notes. `rows` are the rows to search, and `scale`
    converts the user's weights into theirs.
    """
    options, table = training.settings.options, rows.dataset
    schema = replace(table.schema, target=replace(table.schema.target, categories=(False, True)))
    table = replace(table, schema=schema, target=(table.target == floor.code).astype(np.int32))
    totals = class_totals(table)
    if not totals.all():
        return [], Shrinkage()
    base_rate = float(totals[1] / totals.sum())
    eased = BREAK_EVEN_ODDS * floor.rate / (BREAK_EVEN_ODDS * floor.rate + 1 - floor.rate)
    goal = Goal(
        floor.rate,
        break_even=min(floor.rate, max(eased, (base_rate + floor.rate) / 2)),
        base_rate=base_rate,
        shrinkage=Shrinkage(),
        test_penalty=0.0,
        least_rows=options["min_samples_leaf"] * scale * (options["min_samples_leaf"] > 1),
        most_tests=MOST_TESTS if options["max_depth"] is None else options["max_depth"],
    )
    finder, most = RuleFinder(table), options["max_leaves"] or MOST_RULES

    def cover(rows: np.ndarray, shrinkage: Shrinkage) -> Rules:
        n_hits = totals[1] * len(rows) / table.n_rows
        penalty = (1 - goal.break_even) * (TEST_ROWS + TEST_SHARE * n_hits)
        return _cover(finder, rows, replace(goal, shrinkage=shrinkage, test_penalty=penalty), most)

    everyone, folds = np.arange(table.n_rows), rows.folds
    assert folds is not None
    if rows.n_observations < MIN_ROWS_TO_VALIDATE or not folds.any():
        training.notes.append(TOO_FEW_ROWS)
        return cover(everyone, Shrinkage()), Shrinkage()
    trials = []
    is_ample = table.n_rows > MAX_ROWS_IN_FOLDS and totals.min() > MAX_ROWS_IN_FOLDS / 10
    for fold in np.unique(folds)[: 1 if is_ample else None]:
        sides = fold_sides(table.extras, folds, fold, options["random_state"])
        kept, held = (everyone[side] for side in sides)
        if not (len(kept) and len(held)):
            continue
        guess = FIRST_GUESS if _can_reach(goal, FIRST_GUESS, totals[1]) else Shrinkage(0.1)
        trials.append((cover(kept, guess), table.take(kept), table.take(held)))
    shrinkage = shrinkage_from(trials, by_length=True)
    return cover(everyone, shrinkage) if _beats_chance(trials, base_rate) else [], shrinkage


def _can_reach(goal: Goal, shrinkage: Shrinkage, n_hits: float) -> bool:
    """Whether a rule of two tests that covers a third of the hits, and no other row, would pass."""
    third = np.array(n_hits / 3)
    return bool(shrinkage.rates(third, third, goal.base_rate, 2) >= goal.floor)


def _cover(finder: RuleFinder, rows: np.ndarray, goal: Goal, most: int) -> Rules:
    """Take up to `most` rules in turn, each from those of the row indices `rows` that are left."""
    rules: Rules = []
    while len(rules) < most and (found := finder.best(rows, goal)):
        draft, merit = found
        if merit < goal.test_penalty and rules:  # a further rule has the penalty of a test
            break
        rules.append(merge(draft.tests))
        rows = np.setdiff1d(rows, draft.rows, assume_unique=True)
    return rules


def _beats_chance(trials: list[tuple[Rules, Dataset, Dataset]], base_rate: float) -> bool:
    """Whether the held-out rows that met a rule were of the class clearly more often than usual.

    Each trial is a fold's rules, its training rows and its held-out rows.
    """
    counts = [rule_counts(rules, held)[1][:-1] for rules, __, held in trials]
    others, hits = np.vstack(counts).sum(axis=0)
    met, whole = others + hits, sum(class_totals(held).sum() for _rows, __, held in trials)
    spread = math.sqrt(max(met * (1 - met / whole), 0) * base_rate * (1 - base_rate))
    return bool(hits - base_rate * met > CLEAR_SIGNAL * spread)
