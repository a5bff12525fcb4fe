"""Learning an ordered rule list, in the manner of C4.5rules.

1. Grow two trees, prune them lightly, and simplify their paths into a pool of candidate rules.
2. For each alpha, the penalty per rule, search the pool for the list with the least
   errors + alpha × number of rules.
3. Do that without each fold, and choose the alpha whose lists have the least
   held-out error rate + LENGTH_PENALTY × ln(length).
4. Find the list for all the rows at that alpha, and shrink its rates as validation advises.

If no tree beats a single leaf, the list has only its default rule. With `min_rate` the method is
that of `min_rate.py`. With very many classes, the rules are the leaves of one `compact` tree.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from gaintree.learn import tuning
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.growth.params import BY_GAIN_ALONE, Overrides
from gaintree.learn.learners import compact
from gaintree.learn.learners.compact.associations import find_associations
from gaintree.learn.learners.compact.sizing import (
    beats_one_leaf,
    choose,
    curves_of,
    size_penalty_factor,
)
from gaintree.learn.learners.observations import TOO_FEW_ROWS, min_leaf_weight, observations_of
from gaintree.learn.learners.rules.bitsets import RowWeights
from gaintree.learn.learners.rules.leaves import leaves_as_rules
from gaintree.learn.learners.rules.min_rate import min_rate_of, rules_above, why_no_rule
from gaintree.learn.learners.rules.pool import Pool, build_pool, class_rows, passing_rows
from gaintree.learn.learners.rules.rates import (
    MinRate,
    Rules,
    Shrinkage,
    finished_list,
    shrinkage_from,
)
from gaintree.learn.learners.rules.search import (
    RuleChoice,
    choices,
    list_state,
    shortened,
    simplified,
)
from gaintree.learn.pruning.cost_complexity import LOWEST_ALPHA, alphas_up_to
from gaintree.learn.pruning.cutting import pruned_at
from gaintree.learn.rows.weights import class_totals
from gaintree.learn.training import MIN_ROWS_TO_VALIDATE, N_FOLDS, MemoryTraining
from gaintree.learn.validation.held_out import MAX_CLASSES_WITH_ESTIMATES, arrivals
from gaintree.model.condition import merge
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import RuleList
from gaintree.model.notes import Note
from gaintree.model.targets.records import ClassLoss

LENGTH_PENALTY = 0.008
"""The drop in error rate that justifies a list e (about 2.7) times as long."""
TREE_ALPHA, TREE_SHARE = 1.0, 0.15
"""The trees that feed the pool are pruned at TREE_ALPHA + TREE_SHARE × a lone tree's alpha."""
LEAST_ALPHA = 0.5
"""The smallest penalty per rule that is validated, in misclassified rows."""
DAMPINGS = (tuning.RATIO_DAMPING, BY_GAIN_ALONE)
"""One tree is grown by gain ratio and one by gain, which gives a better pool than one alone."""
MOST_ROWS_SEARCHED = 100_000
_LOSS = ClassLoss(0.25, 0.75, 0.05)
"""The loss by which the trees that feed the pool are pruned."""
_UNDISCOUNTED_FACTOR = 3.0
"""Converts an alpha of `compact`, which discounts gains due to chance, to one for plain gains."""
_MOST_LOSS_PER_ERROR = 2.45
"""About the most `_LOSS` that a node has per row outside its largest class."""
_PULL_TO_USUAL = 0.3
"""The weight, in standard errors, of the preference for an alpha near 1."""
_SMALL_ERROR_RATE = 0.05
"""Below this error rate the length penalty shrinks, or a rare class would never get a rule."""
_RULES_PAST_THE_BEST = 30


class RuleTrial(NamedTuple):
    """Trees grown on some rows, to be tested on the others."""

    trees: list[Grown]
    training: MemoryTraining
    held_out: Dataset


def learn(training: MemoryTraining) -> RuleList:
    if floor := min_rate_of(training):
        return _for_one_class(training, floor)
    is_searched = len(training.schema.classes) <= MAX_CLASSES_WITH_ESTIMATES
    found = _searched(training) if is_searched else _from_one_tree(training)
    if len(found.rules) == 1 and training.root.errors[0]:
        training.notes.append(Note("no_rule"))
    return found


def _for_one_class(training: MemoryTraining, floor: MinRate) -> RuleList:
    """The list that `min_rate` asks for, whose rules all predict one class."""
    whole, least = observations_of(training), training.settings.options["min_samples_leaf"]
    assert isinstance(whole, MemoryTraining)
    scale = float(whole.root.weight[0] / training.root.weight[0])
    rules, shrinkage = rules_above(floor, training, _sample(whole), scale)
    found = finished_list(
        rules, training.dataset, least, shrinkage, scale, training.threads.count, floor
    )
    if len(found.rules) == 1:
        training.notes.append(why_no_rule(floor, training.dataset))
    return found


def _from_one_tree(training: MemoryTraining) -> RuleList:
    """The leaves of a `compact` tree as rules, for a target with too many classes to search."""
    most = training.settings.options["max_leaves"]  # which does not count the default
    settings = training.settings.changed(max_leaves=most and most + 1)
    tree = compact.learn(replace(training, settings=settings, unpruned=None))
    training.notes[:] = [note for note in training.notes if note.code != "no_split"]
    return leaves_as_rules(tree, training.schema)


def _searched(training: MemoryTraining) -> RuleList:
    """The usual method: steps 1 to 4 of the module's docstring."""
    settings, whole = training.settings, observations_of(training)
    assert isinstance(whole, MemoryTraining)
    rows, finest = _sample(whole), tuning.NEGLIGIBLE_SHARE * float(whole.root.errors[0])
    if least := min_leaf_weight(training, rows):
        rows = replace(rows, settings=rows.settings.changed(min_samples_leaf=least))
    alphas = alphas_up_to(float(rows.root.weight[0]) / 8)[1:]
    tree_alpha, shrinkage, is_noise = 0.0, Shrinkage(), False
    found: tuple[Pool, RuleChoice] | None = None
    if rows.n_observations < MIN_ROWS_TO_VALIDATE:
        training.notes.append(TOO_FEW_ROWS)
    else:
        parts = rows.without_each_fold(
            lambda part, held_out: RuleTrial(_trees(part, finest, 0.0), part, held_out)
        )
        trials = [(p.trees[0].tree, arrivals(p.trees[0].tree, p.held_out)) for p in parts]
        for_a_tree = choose(rows, [curves_of(rows, trial, _LOSS) for trial in trials], _LOSS)
        is_noise = not beats_one_leaf(for_a_tree, find_associations(whole), rows.schema)
        lone_alpha = _UNDISCOUNTED_FACTOR * for_a_tree.alpha
        tree_alpha = TREE_SHARE * min(lone_alpha, trials[0][0].outcomes.errors[0] / 100)
        alphas = alphas[alphas >= min(max(LEAST_ALPHA, tree_alpha), alphas[-1])]
        if not is_noise:
            best, shrinkage, tried = _validated(
                parts, alphas, tree_alpha, size_penalty_factor(settings)
            )
            alphas = alphas[best:]
            if rows.dataset is not whole.dataset:  # a second sample would find no better
                found = tried
    rules: Rules = []
    if not is_noise:
        if found is None:
            pool = _pool(rows, _trees(rows, finest, tree_alpha), tree_alpha)
            found = pool, list(choices(pool, alphas[::-1]))[-1]
        pool, choice = found
        if settings.options["max_leaves"] is not None:
            choice = shortened(pool, choice, settings.options["max_leaves"])
        rules = _rules(pool, choice)
    scale = float(whole.root.weight[0] / training.root.weight[0])
    least = settings.options["min_samples_leaf"]
    return finished_list(rules, training.dataset, least, shrinkage, scale, training.threads.count)


def _sample(whole: MemoryTraining) -> MemoryTraining:
    """The rows to search: all of them, or a sample of a large table.

    `max_leaves` is cleared, since it limits the list and not the trees that feed it.
    """
    rows = replace(whole, settings=whole.settings.changed(max_leaves=None))
    share = MOST_ROWS_SEARCHED / (1 - 1 / N_FOLDS) / rows.dataset.n_rows
    return rows if share >= 1 else rows.sample(share)


def _trees(training: MemoryTraining, finest: float, alpha: float) -> list[Grown]:
    """Grow an unpruned tree for each of `DAMPINGS`.

    A node is not split if its errors are at most `finest`, or too few for a split to survive
    pruning at `alpha`.
    """
    least = max(finest, alpha / _MOST_LOSS_PER_ERROR)
    ways = (Overrides(min_errors=least, ratio_damping=damping) for damping in DAMPINGS)
    return [training.grow(overrides, again=True) for overrides in ways]


def _pool(training: MemoryTraining, trees: list[Grown], alpha: float) -> Pool:
    """The candidate rules from `trees`, once those are pruned at `alpha` + `TREE_ALPHA`."""
    alpha += TREE_ALPHA
    losses = training.schema.target_kind.leaf_losses
    pruned = [pruned_at(each, losses(each.tree.outcomes, _LOSS), alpha, False) for each in trees]
    return build_pool(list(map(training.placed, pruned)), training.kept_rows, training.threads)


def _rules(pool: Pool, choice: RuleChoice) -> Rules:
    """The conditions of each rule of the chosen list, simplified."""
    return [merge(pool.tests[test] for test in tests) for _, tests in simplified(pool, choice)]


def _held_out_errors(
    pool: Pool, alphas: np.ndarray, held_out: Dataset, penalty: float | None
) -> Iterator[tuple[RuleChoice, float]]:
    """Yield the list for each alpha, from the highest, with the held-out weight that it gets wrong.

    `penalty` is the length penalty, and is given only if this is the sole fold, as on a large
    table. It allows two shortcuts. Once the lists have grown well past the best so far, the last
    one stands for the rest. And no list is simplified, which among so many rows changes little.
    """
    passing, of_class = passing_rows(pool.tests, held_out), class_rows(held_out)
    scale, weight, best = RowWeights(held_out.weights), class_totals(held_out).sum(), (math.inf, 0)

    @cache
    def errors(choice: RuleChoice) -> float:
        candidates = [pool.candidates[member] for member in choice.members]
        candidates = simplified(pool, choice) if penalty is None else candidates
        covers = np.empty((len(candidates), passing.shape[1]), np.uint64)
        for place, (_, tests) in enumerate(candidates):
            covers[place] = np.bitwise_and.reduce(passing[list(tests)])
        labels = np.array([label for label, _ in candidates], np.int64)
        now = list_state(covers, labels, choice.default, of_class)
        return float(scale.weigh(now.unmatched[0] & ~now.right[0]))

    for place, choice in enumerate(choices(pool, alphas[::-1])):
        size = len(choice.members) + 1
        if penalty is not None:
            rate = errors(choice) / weight
            best = min(best, (rate + _scaled_penalty(penalty, rate) * math.log(size), size))
            if size > 2 * best[1] + _RULES_PAST_THE_BEST:
                yield from [(choice, errors(choice))] * (len(alphas) - place)
                return
        yield choice, errors(choice)


def _scaled_penalty(penalty: float, error_rate: float) -> float:
    """The length penalty × min(1, sqrt(error_rate / _SMALL_ERROR_RATE))."""
    return penalty * min(1.0, math.sqrt(error_rate / _SMALL_ERROR_RATE))


def _validated(
    parts: list[RuleTrial], alphas: np.ndarray, tree_alpha: float, size_weight: float
) -> tuple[int, Shrinkage, tuple[Pool, RuleChoice]]:
    """Choose among `alphas`, the rising penalties per rule, by the folds in `parts`.

    `tree_alpha` prunes the folds' trees, and `size_weight` multiplies the length penalty. Returns
    the index of the best alpha, the shrinkage that suits its rules, and the last fold's pool and
    list at that alpha.
    """
    (errors, sizes), lists = np.zeros((2, len(alphas))), []
    for part in parts:
        pool = _pool(part.training, part.trees, tree_alpha)
        only = LENGTH_PENALTY * size_weight if len(parts) == 1 else None
        highest_first = list(_held_out_errors(pool, alphas, part.held_out, only))
        found, held = zip(*reversed(highest_first), strict=True)
        errors += held
        sizes += [(len(choice.members) + 1) / len(parts) for choice in found]
        lists.append((pool, found))
    weight = sum(class_totals(part.held_out).sum() for part in parts)
    padded = np.pad(errors / weight, 1, "edge")
    rates = (padded[:-2] + 2 * padded[1:-1] + padded[2:]) / 4  # smoothed, since validation is noisy
    least = min(rates.min() + 1 / weight, 0.5)
    penalty = _scaled_penalty(LENGTH_PENALTY * size_weight, least)
    # Where few rows make the error rates uncertain, prefer an alpha near 1, which usually works.
    distances = np.log(np.maximum(alphas, LOWEST_ALPHA)) ** 2
    pull = _PULL_TO_USUAL * math.sqrt(least * (1 - least) / weight) * np.minimum(distances, 9)
    scores = rates + penalty * np.log(sizes) + pull
    best = int((scores <= scores.min() + 1e-12).nonzero()[0][-1])
    trials = [
        (_rules(pool, found[best]), part.training.kept_rows, part.held_out)
        for (pool, found), part in zip(lists, parts, strict=True)
    ]
    return best, shrinkage_from(trials), (pool, found[best])
