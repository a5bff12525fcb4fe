"""C4.5's blend as arithmetic: a row's share of each node, and from those its probabilities.

The standard's own form, `missingValueStrategy="weightedConfidence"`, has no place for costs or for
a rule on ties, and JPMML refuses it.
"""

from collections.abc import Mapping
from typing import NamedTuple

from gaintree.exports.pmml.conditions import Conditions, at_most
from gaintree.exports.pmml.markup import Fields, apply, constant, folded, ref
from gaintree.exports.predicates import Fork, branch_share, rates_at
from gaintree.model.fitted import Fitted
from gaintree.model.outcomes import CLASS_TIE

_NONE, _ALL = constant(0), constant(1)
_BELOW_ONE = 1 - 2**-53
"""The most that a branch takes of a blended row, so that a share of 1 tells of no blend."""


class Blend(NamedTuple):
    probabilities: list[str]
    """Each class's field. They hold for every row, blended or not."""
    predicate: str
    """Whether the row is spread over several nodes."""
    choices: list[tuple[int, str]]
    """Class codes with predicates. The first that holds is a blended row's answer."""


def blend_of(
    fitted: Fitted, forks: Mapping[int, Fork], conditions: Conditions, fields: Fields
) -> Blend:
    ends = _shares(fitted, forks, conditions, fields)
    classes = range(len(fitted.schema.classes))
    terms: list[list[str]] = [[] for _ in classes]
    for share, rates in zip(ends.values(), rates_at(fitted, list(ends)), strict=True):
        for code, rate in rates.items():
            terms[code].append(share if rate == 1 else apply("*", share, constant(rate)))
    probabilities = [fields.derive(f"class({code})", _sum(terms[code])) for code in classes]
    merits = list(map(ref, probabilities))
    if fitted.merits is not None:
        sums = [
            _sum([apply("*", p, constant(m)) for p, m in zip(merits, column, strict=True) if m])
            for column in fitted.merits.T.tolist()
        ]
        merits = [ref(fields.derive(f"merit({code})", sums[code])) for code in classes]
    best = ref(fields.derive("merit(best)", folded("max", merits)))
    choices = []
    for code in sorted(classes, key=lambda code: code != fitted.named_positive):
        shortfall = fields.derive(f"shortfall({code})", apply("-", best, merits[code]))
        choices.append((code, at_most(shortfall, CLASS_TIE)))
    largest = fields.derive("share(largest)", folded("max", list(ends.values())))
    return Blend(probabilities, at_most(largest, _BELOW_ONE), choices)


def _shares(
    fitted: Fitted, forks: Mapping[int, Fork], conditions: Conditions, fields: Fields
) -> dict[int, str]:
    """For each node that can answer, the share of the row that it answers for."""
    tree = fitted.tree
    reached = {0: _ALL}
    ends: dict[int, str] = {}
    for node, (ways, blended) in forks.items():
        above = reached.pop(node)
        is_missing = apply("isMissing", conditions.refs[ways[0].condition.column])
        is_spread = blended and conditions.expression(blended)
        for condition, child in ways:
            is_stop = child == node
            part = _NONE
            if blended and not is_stop:
                part = constant(min(branch_share(tree, node, child), _BELOW_ONE))
            known = apply("if", is_spread, part, _NONE) if is_spread else _NONE
            if passes := conditions.expression(condition):
                known = apply("if", passes, _ALL, known)
            missing = part if blended and blended.missing else _ALL if condition.missing else _NONE
            share = apply("*", above, apply("if", is_missing, missing, known))
            name = fields.derive(f"{'stop' if is_stop else 'share'}({child})", share)
            (reached if child in forks and not is_stop else ends)[child] = ref(name)
    return ends


def _sum(terms: list[str]) -> str:
    return folded("sum", terms or [_NONE])
