"""The tree and its rules, as the data that the page's scripts draw."""

from functools import cache
from typing import Any

import numpy as np

from gaintree.explain.competing_splits import Candidate, node_candidates
from gaintree.explain.paths import met_paths
from gaintree.explain.rules import rules_of
from gaintree.exports.pictures.node_labels import Cards
from gaintree.exports.pictures.palette import GREYS
from gaintree.language import _
from gaintree.learn.settings import Settings
from gaintree.model.dataset import Dataset
from gaintree.model.labels import answer_text, show_share, support_text
from gaintree.model.tree import Tree
from gaintree.model.wording import bracketed, show, show_estimate, word
from gaintree.reporting.privacy import tested_categories

MOST_SPLITS_WITH_CANDIDATES = 500
_CATEGORIES_ON_A_BRANCH = 8


def tree_data(cards: Cards, candidates: dict[int, list[dict[str, Any]]]) -> dict[str, Any]:
    fitted, schema = cards.fitted, cards.fitted.schema
    records = [_card_record(cards, card) for card in range(len(cards))]
    for card in filter(cards.children, range(len(cards))):
        branches = cards.branches(card, _CATEGORIES_ON_A_BRANCH)
        for child, branch in zip(cards.children(card), branches, strict=True):
            records[child] |= {"parent": card, "branch": branch}
    for node, found in candidates.items():
        records[node]["candidates"] = found
    # Rules share most of their tests, so each is worded once and then named by its place.
    places: dict[str, int] = {}
    worded = cache(lambda condition: word(condition, schema))
    for node, path in met_paths(fitted):
        rule = [places.setdefault(test, len(places)) for test in bracketed(list(map(worded, path)))]
        records[node + cards.is_rule_list]["rule"] = rule
    colours = {} if schema.is_regression else cards.colours
    classes = [
        (show(name), colours.get(code, GREYS[0])) for code, name in enumerate(schema.classes)
    ]
    return {
        "isRuleList": cards.is_rule_list,
        "cards": records,
        "tests": list(places),
        "rules": _rule_records(cards),
        "classes": classes,
    }


def _card_record(cards: Cards, number: int) -> dict[str, Any]:
    card, fitted, node = cards.card(number), cards.fitted, cards.node_of(number)
    record: dict[str, Any] = {
        "branch": "",
        "rule": [],
        "title": card.title,
        "detail": card.detail,
        "bar": [(colour, float(f"{share:.3g}")) for colour, share in card.bar],
        "colour": card.colour,
        "share": float(f"{card.share:.6g}"),
        "leaves": int(cards.leaves_under[number]),
        "answer": answer_text(fitted, node) if node >= 0 else "",
        "support": support_text(fitted, node) if node >= 0 else card.detail,
    }
    if not fitted.schema.is_regression:
        record["mix"] = list(cards.class_weights(number).items())
    return record


def _rule_records(cards: Cards) -> list[dict[str, Any]]:
    """Numbered as `rules_of` prints them."""
    rules = rules_of(cards.fitted)
    return [
        {
            "card": rule.node + cards.is_rule_list,
            "answer": rule.answer,
            "rows": rule.support,
            "quality": rule.deviation if rule.confidence is None else rule.confidence,
            "qualityText": show_estimate(rule.deviation or 0)
            if rule.confidence is None
            else show_share(rule.confidence),
        }
        for rule in (*rules, *(rules.otherwise if cards.is_rule_list else ()))
    ]


def candidate_data(
    dataset: Dataset, settings: Settings, cards: Cards
) -> tuple[dict[int, list[dict[str, Any]]], list[str]]:
    """The candidates of the heaviest splits, and the headings of their figures."""
    fitted, tree = cards.fitted, cards.fitted.shape
    if not isinstance(tree, Tree):
        return {}, []
    splits = tree.n_children.nonzero()[0]
    heaviest = splits[np.argsort(-cards.weights[splits], kind="stable")]
    nodes = heaviest[:MOST_SPLITS_WITH_CANDIDATES].tolist()
    found = node_candidates(dataset, settings, fitted, nodes)
    columns = fitted.schema.columns
    withheld = {
        columns[index].name
        for index, codes in tested_categories(fitted).items()
        if len(codes) < len(columns[index].categories)
    }
    drops = {"gini": _("Gini drop"), "squared_error": _("Variance drop")}
    headings = {"gain": drops.get(settings.options["criterion"], _("Gain"))}
    if settings.learner.selection == "c45" or settings.options["criterion"] == "gain_ratio":
        headings["gain_ratio"] = _("Gain ratio")
    elif settings.learner.selection == "penalised" and not fitted.schema.is_regression:
        headings["score"] = _("Score")

    def record(candidate: Candidate) -> dict[str, Any]:
        text, n_branches = candidate.branches[0].condition, len(candidate.branches)
        is_wide = n_branches > 2 and not candidate.is_threshold
        if is_wide or (candidate.column in withheld and not candidate.is_chosen):
            text = _("{column}: {count} branches").format(
                column=show(candidate.column), count=n_branches
            )
        figures = [getattr(candidate, name) for name in headings]
        return {
            "text": text,
            "score": float(f"{candidate.score or 0:.3g}"),
            "figures": ["–" if figure is None else show_gain(figure) for figure in figures],
            "isChosen": candidate.is_chosen,
        }

    records = {node: list(map(record, candidates)) for node, candidates in found.items()}
    return records, list(headings.values())


def show_gain(gain: float) -> str:
    if abs(gain) >= 100:
        return show_estimate(float(f"{gain:.4g}"))
    return f"{gain:.3f}" if abs(gain) >= 0.001 or not gain else f"{gain:.1g}"
