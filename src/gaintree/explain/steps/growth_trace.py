"""What happened at each node as a tree grew, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from gaintree.explain.competing_splits import Candidate, candidates_at
from gaintree.explain.steps.phrases import say
from gaintree.explain.steps.pruning_trace import Verdict
from gaintree.kernels.impurity import node_costs
from gaintree.kernels.split_info import EPS
from gaintree.learn.context import MemoryTraining
from gaintree.learn.growth.params import criterion_for, growth_params
from gaintree.learn.settings import Settings
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.labels import answer_text, branch_texts
from gaintree.model.outcomes import ClassOutcomes
from gaintree.model.schema import Category
from gaintree.model.tree import Tree
from gaintree.model.wording import Language, show

_NAMES_LISTED = 8


@dataclass(frozen=True)
class Step:
    """One node of the grown tree."""

    node: int
    path: tuple[str, ...]
    rows: float
    weight: float
    counts: dict[Category, float]
    """Empty for regression."""
    prediction: Category
    impurity: float
    candidates: tuple[Candidate, ...]
    """Best first."""
    chosen: str | None
    reason: str
    children: range
    pruning: Verdict | None

    def to_dict(self, order: dict[str, int]) -> dict[str, Any]:
        candidates = sorted(self.candidates, key=lambda candidate: order[candidate.column])
        return {
            **vars(self),
            "path": list(self.path),
            "counts": dict(self.counts),
            "candidates": [candidate.to_dict() for candidate in candidates],
            "children": list(self.children),
            "pruning": self.pruning and self.pruning._asdict(),
        }


def kind_of(settings: Settings) -> str:
    """ "entropy", "gini" or "squared_error"."""
    criterion = settings.options["criterion"]
    return criterion if criterion in ("gini", "squared_error") else "entropy"


def figure(value: float, settings: Settings) -> str:
    """An impurity or a gain. A variance has no natural scale, so it keeps significant digits."""
    if settings.options["criterion"] == "squared_error" or 1e-12 < value < 0.00005:
        return f"{value:.0f}" if 1e5 <= value < 1e15 else f"{value:.5g}"
    return f"{value:.4f}" if value > 1e-12 else "0"


def listed(names: Sequence[str], lang: Language) -> str:
    more = ["..."] * (len(names) > _NAMES_LISTED)
    return say(lang, "list").join([*map(show, names[:_NAMES_LISTED]), *more])


def is_spent(candidate: Candidate) -> bool:
    """Whether C4.5's penalty leaves a number no gain."""
    return candidate.is_threshold and candidate.gain - candidate.penalty < EPS


def work_node(
    training: MemoryTraining,
    grown: Fitted,
    node: int,
    rows: Dataset,
    pruning: Verdict | None,
    lang: Language,
) -> Step:
    tree, settings = grown.shape, training.settings
    assert isinstance(tree, Tree)
    way, outcome = tree.path_to(node), tree.outcomes.take(np.array([node]))
    path = tuple(
        branch_texts(grown, parent, lang)[child - tree.first_child[parent]]
        for parent, child in pairwise(way)
    )
    weight, counts = float(outcome.weight[0]), {}
    if isinstance(outcome, ClassOutcomes):
        counts = dict(zip(grown.schema.classes, outcome.counts()[0].tolist(), strict=True))
    stop = _stop_before_search(training, float(outcome.errors[0]), weight, len(path), lang)
    is_split = bool(tree.n_children[node])
    candidates = (
        [] if stop and not is_split else candidates_at(training, rows, grown, node, None, lang)
    )
    chosen = grown.schema.columns[tree.column[node]].name if is_split else None
    if chosen is not None:
        reason = _why_chosen(chosen, candidates, settings, node == 0, lang)
    else:
        why = stop or _stop_after_search(candidates, settings, node == 0, lang)
        reason = say(lang, _leaf_phrase(counts), why=why, answer=answer_text(grown, node))
    return Step(
        node,
        path,
        float(outcome.rows[0]),
        weight,
        counts,
        grown.labels[node],
        float(node_costs(criterion_for(settings), outcome)[0]) / weight,
        tuple(candidates),
        chosen,
        reason,
        tree.children(node),
        pruning,
    )


def _stop_before_search(
    training: MemoryTraining, errors: float, weight: float, depth: int, lang: Language
) -> str:
    settings, schema = training.settings, training.dataset.schema
    rule = growth_params(schema, settings)[0]
    if errors <= rule.min_errors:
        return say(lang, "constant" if schema.is_regression else "pure")
    if settings.options["max_depth"] is not None and depth >= settings.options["max_depth"]:
        return say(lang, "deep", limit=settings.options["max_depth"])
    if rule.min_split - weight > EPS:
        return say(lang, "few", limit=int(rule.min_split))
    return ""


def _stop_after_search(
    candidates: list[Candidate], settings: Settings, is_root: bool, lang: Language
) -> str:
    is_c45, forced = settings.learner.selection == "c45", settings.options["first_split"]
    if is_root and forced is not None and all(c.column != forced for c in candidates):
        return say(lang, "refused")
    if candidates:
        return say(lang, "useless" if is_c45 else "full", limit=settings.options["max_leaves"])
    is_limited = is_c45 or settings.options["min_samples_leaf"] > 1
    return say(lang, "small" if is_limited else "alike", limit=settings.options["min_samples_leaf"])


def _leaf_phrase(counts: dict[Category, float]) -> str:
    if not counts:
        return "mean leaf"
    first, second = sorted([*counts.values(), 0.0], reverse=True)[:2]
    return "leaf" if second <= EPS else "tied leaf" if first - second < EPS else "majority leaf"


def _why_chosen(
    name: str, candidates: list[Candidate], settings: Settings, is_root: bool, lang: Language
) -> str:
    tell, number = partial(say, lang, column=show(name)), partial(figure, settings=settings)
    if is_root and settings.options["first_split"] is not None:
        return tell("forced")
    if len(candidates) == 1:
        return tell("only")
    winner = next(candidate for candidate in candidates if candidate.column == name)
    score = winner.score or 0.0
    if settings.learner.selection == "c45":
        gains = [c.gain - c.penalty for c in candidates if not (c.is_many_valued or is_spent(c))]
        average = number(sum(gains) / len(gains))
        sentences = [tell("above average", average=average, value=number(score))]
    elif kind_of(settings) != "entropy":
        left, impurity = number(winner.weighted_impurity), say(lang, settings.options["criterion"])
        sentences = [tell("lowest", impurity=impurity, value=left)]
    else:
        key = "highest ratio" if settings.options["criterion"] == "gain_ratio" else "highest gain"
        sentences = [tell(key, value=number(score))]
    rivals = [c for c in candidates if c is not winner and c.score is not None]
    if tied := [c.column for c in rivals if abs((c.score or 0.0) - score) <= 1e-9 * score]:
        sentences.append(tell("tie", columns=listed(tied, lang)))
    if not winner.gain:
        sentences.append(tell("no gain yet"))
    return say(lang, "space").join(sentences)
