"""Cutting a tree back to a limit on its leaves.

Raising alpha until the tree fits could skip past the limit and waste leaves. `best_of_size` instead
finds the pruning of least loss among all those within the limit.
"""

import numpy as np

from gaintree.learn import tuning
from gaintree.learn.growth.assembly import Grown
from gaintree.learn.learners.compact.estimates import Evidence
from gaintree.learn.learners.compact.growing import Plan, grow
from gaintree.learn.pruning.cost_complexity import best_of_size
from gaintree.learn.pruning.cutting import cut_grown
from gaintree.learn.training import Training
from gaintree.model.targets.records import ClassLoss


def within_limit(rows: Training, grown: Grown, limit: int, plan: Plan, loss: ClassLoss) -> Grown:
    """The tree of least loss with at most `limit` leaves. `grown` has more, and followed `plan`.

    It is the best pruning of `grown`, unless the user asked for very few leaves. Greedy growth may
    then start badly, so the next columns that `grown` uses are each tried at the root as well.
    """
    settings, trees = rows.settings, [grown]
    if settings.options["max_leaves"] is not None and settings.options["optimize"] == "auto":
        errors, brier, bits = tuning.LOSS_WITHIN_A_LIMIT
        loss = loss._replace(errors=errors, brier=brier, bits=bits)
    is_root_free = not settings.keeps_root and not plan.first_splits
    if is_root_free and (settings.options["max_leaves"] or np.inf) <= tuning.FEW_LEAVES:
        used = list(dict.fromkeys(grown.tree.column[grown.tree.n_children > 0].tolist()))
        others = used[1 : 1 + tuning.OTHER_ROOTS]
        trees += [grow(rows, plan._replace(first_column=column)) for column in others]

    def best_pruning(whole: Grown) -> Grown:
        costs = Evidence(whole.tree, rows).pruning_costs(loss)
        return cut_grown(whole, best_of_size(whole.tree, costs, limit, settings.keeps_root))

    def total_loss(pruned: Grown) -> float:
        costs = Evidence(pruned.tree, rows).pruning_costs(loss)
        share = costs[pruned.tree.n_children == 0].sum() / costs[0]
        return float(np.float32(share))  # rounded, so that near-ties are ties

    return min(map(best_pruning, trees), key=total_loss)
