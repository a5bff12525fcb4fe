"""An ordered rule list, in the manner of C4.5rules: simplify a tree's paths, then choose a few."""

from dataclasses import replace

import numpy as np

from gaintree.learn import compact, sizing
from gaintree.learn.layout import Layout
from gaintree.learn.rowsets import Scale
from gaintree.learn.rule_pool import Pool, build_pool, class_rows, passing_rows
from gaintree.learn.rule_search import Choice, choices, simplified, standing
from gaintree.learn.training import MIN_ROWS_TO_VALIDATE, Training
from gaintree.model.condition import Condition, merge
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import RuleList
from gaintree.model.outcomes import ClassOutcomes
from gaintree.predict import first_matches

MAX_ROWS_SEARCHED = 100_000
"""Of a larger table a sample is searched; the rules are then counted on all rows."""
CHARGE = 0.02
TREE_PRICE = 0.1
N_DEFAULTS = 2
GROWTH_RULES = (compact.RULE, compact.BY_GAIN)
_PRIOR_ROWS = 1.0


def learn(training: Training) -> RuleList:
    whole, settings = training.dataset, training.settings
    if whole.n_rows > MAX_ROWS_SEARCHED:
        random = np.random.default_rng(settings.random_state)
        rows = np.sort(random.choice(whole.n_rows, MAX_ROWS_SEARCHED, replace=False))
        training = replace(training, dataset=whole.take(rows))
    dataset = training.dataset
    # Limits on the list are no limits on the trees that feed it.
    training = replace(training, settings=replace(settings, max_leaves=None))
    layout = training.lay_out()
    prices = sizing.prices_up_to(float(Scale(dataset.weights).weigh(class_rows(dataset)).sum()) / 4)
    prices = prices[prices >= 0.5]
    if dataset.n_rows < MIN_ROWS_TO_VALIDATE:
        training.notes.append(compact.TOO_FEW_ROWS)
    else:
        prices = prices[_validated(training, layout, prices) :]
    pool = _pool(training, layout, dataset)
    found = list(choices(pool, prices[::-1], N_DEFAULTS))
    choice = found[-1]
    rules = [merge(pool.tests[test] for test in tests) for _, tests in simplified(pool, choice)]
    return _counted(rules, whole)


def _pool(training: Training, layout: Layout, rows: Dataset) -> Pool:
    plan, trees = compact.Plan("errors", TREE_PRICE, 0.0), []
    for rule in GROWTH_RULES:
        grown = training.grow(layout.copy(), **rule, min_errors=compact.finest_errors(rows))
        trees.append(compact.finished(compact.pruned(grown, plan, training.settings), rows))
    return build_pool(trees, rows)


def _held_errors(pool: Pool, found: list[Choice], held_out: Dataset) -> list[float]:
    passing, of_class = passing_rows(pool.tests, held_out), class_rows(held_out)
    scale, errors = Scale(held_out.weights), {}
    for choice in set(found):
        drafts = simplified(pool, choice)
        covers = np.empty((len(drafts), passing.shape[1]), np.uint64)
        for place, (_, tests) in enumerate(drafts):
            covers[place] = np.bitwise_and.reduce(passing[list(tests)])
        labels = np.array([label for label, _ in drafts], np.int64)
        now = standing(covers, labels, choice.default, of_class)
        errors[choice] = float(scale.weigh(now.unmatched[0] & ~now.right[0]))
    return [errors[choice] for choice in found]


def _validated(training: Training, layout: Layout, prices: np.ndarray) -> int:
    """The place of the best price."""

    def trial(part: Training, kept: Layout, held_out: Dataset) -> np.ndarray:
        pool = _pool(part, kept, part.dataset.take(kept.row_numbers()))
        found = list(choices(pool, prices[::-1], N_DEFAULTS))[::-1]
        weight = held_out.n_rows if held_out.weights is None else held_out.weights.sum()
        rates = np.array(_held_errors(pool, found, held_out)) / weight
        return np.array([rates, [len(choice.members) + 1 for choice in found]])

    trials = training.validate(layout, trial)
    rates, sizes = np.mean(trials, axis=0)
    n_rows = training.dataset.n_rows * len(trials) // 5
    return sizing.best_by_error_rate(prices, rates, sizes, n_rows, CHARGE)


def _counted(rules: list[tuple[Condition, ...]], dataset: Dataset) -> RuleList:
    n_classes = len(dataset.schema.classes)
    listed = (*rules, ())
    matches = first_matches(listed, dataset.cells)
    cells = matches * np.int64(n_classes) + dataset.target
    counts = np.bincount(cells, dataset.weights, len(listed) * n_classes).reshape(-1, n_classes)
    rows = np.bincount(matches, minlength=len(listed)).astype(np.float64)
    if not rows[-1]:  # the last rule takes every row that is left, so it becomes the default
        return _counted(rules[:-1], dataset)
    rates, prior = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    trust = (rows / (rows + _PRIOR_ROWS))[:, None]
    estimates = trust * rates + (1 - trust) * prior
    return RuleList(listed, ClassOutcomes.of_counts(counts.astype(np.float64), rows, estimates))
