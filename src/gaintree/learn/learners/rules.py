"""An ordered rule list, in the manner of C4.5rules: simplify a tree's paths, then choose a few."""

from typing import NamedTuple

import numpy as np

from gaintree.learn.context import MIN_ROWS_TO_VALIDATE, MemoryTraining
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.growth.params import BY_GAIN, BY_RATIO
from gaintree.learn.learners import compact, compact_size
from gaintree.learn.learners.rules_bitsets import Scale
from gaintree.learn.learners.rules_pool import Pool, build_pool, class_rows, passing_rows
from gaintree.learn.learners.rules_search import Choice, choices, shortened, simplified, standing
from gaintree.learn.settings import Settings
from gaintree.learn.statistics import group_statistics
from gaintree.learn.validation import arrivals
from gaintree.learn.weights import class_totals
from gaintree.model.condition import Condition, merge
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import RuleList
from gaintree.model.outcomes import ClassOutcomes
from gaintree.predict import first_matches

MAX_ROWS_SEARCHED = 100_000
"""Of a larger table a sample is searched; the rules are then counted on all rows."""
CHARGE = 0.008
"""For size: see `compact_size.ERROR_RATE_CHARGE`."""
TREE_SHARE = 0.15
"""The trees that feed the pool are pruned at this share of the default tree's price."""
LEAST_PRICE = 0.5
SCORINGS = (BY_RATIO, BY_GAIN)
"""Two differently grown trees give a better pool than one; a third adds nothing."""
_PRIOR_ROWS = 1.0
_NO_RULE = (
    "No rule was more accurate than always answering the commonest class. To find a rare class, "
    "give class_weight or costs, or use the compact learner."
)


class RuleTrial(NamedTuple):
    """Trees grown on some rows, to be tested on the others."""

    trees: list[Grown]
    training: MemoryTraining
    held_out: Dataset


def learn(training: MemoryTraining) -> RuleList:
    whole, settings = training.dataset, training.settings
    if whole.n_rows > MAX_ROWS_SEARCHED:
        random = np.random.default_rng(settings.options["random_state"])
        rows = np.sort(random.choice(whole.n_rows, MAX_ROWS_SEARCHED, replace=False))
        training = training.on(whole.take(rows))
    # A limit on the list is no limit on the trees that feed it.
    training = training.on(training.dataset, settings.changed(max_leaves=None, optimize="accuracy"))
    dataset, finest = training.dataset, compact.finest_errors(training.root)
    prices, tree_price = compact_size.prices_up_to(class_totals(dataset).sum() / 8)[1:], 0.0
    if dataset.n_rows < MIN_ROWS_TO_VALIDATE:
        training.notes.append(compact.TOO_FEW_ROWS)
    else:
        parts = training.without_each_fold(
            lambda part, held_out: RuleTrial(_trees(part, finest, 0.0), part, held_out)
        )
        trials = [(p.trees[0].tree, arrivals(p.trees[0].tree, p.held_out)) for p in parts]
        tree_price = compact.plan_from(trials, training.settings, []).price
        # Rules may find something where the best tree is a lone leaf, whose price has no bound.
        tree_price = TREE_SHARE * min(tree_price, trials[0][0].outcomes.errors[0] / 100)
        prices = prices[prices >= min(max(LEAST_PRICE, tree_price), prices[-1])]
        prices = prices[_best_price(parts, prices, tree_price, settings) :]
    pool = _pool(training, _trees(training, finest, tree_price), tree_price)
    choice = list(choices(pool, prices[::-1]))[-1]
    if settings.options["max_leaves"] is not None:
        choice = shortened(pool, choice, settings.options["max_leaves"])
    rules = [merge(pool.tests[test] for test in tests) for _, tests in simplified(pool, choice)]
    if not rules and np.count_nonzero(class_totals(whole)) > 1:
        training.notes.append(_NO_RULE)
    return _counted(rules, whole, settings.options["min_samples_leaf"])


def _trees(training: MemoryTraining, finest: float, price: float) -> list[Grown]:
    least = max(finest, compact.errors_worth_splitting(price))
    return [training.grow(again=True, min_errors=least, **scoring) for scoring in SCORINGS]


def _pool(training: MemoryTraining, trees: list[Grown], price: float) -> Pool:
    sizing = compact.Sizing("errors", price, 0.0)
    pruned = [training.placed(compact.pruned(tree, sizing, training.settings)) for tree in trees]
    return build_pool(pruned, training.kept_rows)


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


def _best_price(
    parts: list[RuleTrial], prices: np.ndarray, tree_price: float, settings: Settings
) -> int:
    errors, sizes = np.zeros((2, len(prices)))
    for part in parts:
        pool = _pool(part.training, part.trees, tree_price)
        found = list(choices(pool, prices[::-1]))[::-1]
        errors += _held_errors(pool, found, part.held_out)
        sizes += [(len(choice.members) + 1) / len(parts) for choice in found]
    rates = errors / sum(class_totals(part.held_out).sum() for part in parts)
    n_rows = sum(part.held_out.n_rows for part in parts)
    return compact_size.best_by_error_rate(
        prices, rates, sizes, n_rows, CHARGE * compact_size.thrift(settings)
    )


def _counted(rules: list[tuple[Condition, ...]], dataset: Dataset, min_rows: int) -> RuleList:
    n_classes = len(dataset.schema.classes)
    listed = (*rules, ())
    matches = first_matches(listed, dataset.cells)
    counts = group_statistics(matches, len(listed), dataset.target, dataset.weights, n_classes)
    rows = np.bincount(matches, minlength=len(listed)).astype(np.float64)
    support = counts.sum(axis=1) if min_rows > 1 else rows
    if rules and support.min() < min_rows:  # if it is the default, the last rule takes its place
        weakest = min(int(support.argmin()), len(rules) - 1)
        return _counted(rules[:weakest] + rules[weakest + 1 :], dataset, min_rows)
    rates, prior = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    trust = (rows / (rows + _PRIOR_ROWS))[:, None]
    estimates = trust * rates + (1 - trust) * prior
    return RuleList(listed, ClassOutcomes.of_counts(counts, rows, estimates))
