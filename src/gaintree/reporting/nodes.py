"""The tree and its rules, as the data that the page's scripts draw."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from gaintree.explain.competing_splits import (
    CompetingSplit,
    branch_count_text,
    gain_headings,
    node_candidates,
)
from gaintree.explain.paths import met_paths
from gaintree.explain.rules import rules_of
from gaintree.exports.pictures.node_labels import Cards
from gaintree.exports.pictures.palette import GREYS
from gaintree.language import _
from gaintree.learn.settings import Settings
from gaintree.model.dataset import Dataset
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import (
    rows_text,
    show,
    show_gain,
)
from gaintree.model.text.labels import (
    answer_text,
    branch_texts,
    evidence_texts,
    rate_texts,
    support_text,
)
from gaintree.model.text.wording import bracketed, word
from gaintree.model.tree import Tree
from gaintree.reporting.form import tested_categories

MOST_SPLITS_WITH_CANDIDATES = 500
_CATEGORIES_ON_A_BRANCH = 8
_WITHHELD = "…"
_LEAST_RATE_LISTED = 0.01  # of a class that a node has no rows of


def tree_data(cards: Cards, candidates: dict[int, list[dict[str, Any]]]) -> dict[str, Any]:
    fitted, schema = cards.fitted, cards.fitted.schema
    records = [_card_record(cards, card) for card in range(len(cards))]
    for card in filter(cards.children, range(len(cards))):
        branches = cards.branches(card, _CATEGORIES_ON_A_BRANCH)
        for child, branch in zip(cards.children(card), branches, strict=True):
            records[child] |= {"parent": card, "branch": branch}
        if not cards.is_rule_list:
            for child, test in zip(cards.children(card), branch_texts(fitted, card), strict=True):
                records[child]["test"] = test
    for node, found in candidates.items():
        records[node]["candidates"] = found
    # Rules share most of their tests, so each is worded once and then named by its place.
    places: dict[str, int] = {}
    worded = cache(lambda condition: word(condition, schema, flags=fitted.flags))
    for node, path in met_paths(fitted):
        rule = [places.setdefault(test, len(places)) for test in bracketed(list(map(worded, path)))]
        records[node + cards.is_rule_list]["rule"] = rule
    classes = [
        (show(name), cards.colours.get(code, GREYS[fitted.positive is not None]))
        for code, name in enumerate(schema.classes)
    ]
    return {
        "isRuleList": cards.is_rule_list,
        "cards": records,
        "tests": list(places),
        "classes": classes,
        "positive": fitted.positive,
        "classFactors": None if fitted.class_factors is None else fitted.class_factors.tolist(),
        "hasRowWeights": fitted.is_weighted,
        "target": show(schema.target.name),
    }


def _card_record(cards: Cards, number: int) -> dict[str, Any]:
    card, fitted, node = cards.card(number), cards.fitted, cards.node_of(number)
    record: dict[str, Any] = {
        "branch": "",
        "rule": [],
        "title": card.title,
        "lines": card.detail_lines,
        "bar": [(colour, float(f"{share:.3g}")) for colour, share in card.bar],
        "colour": card.colour,
        "shade": card.shade,
        "share": float(f"{card.share:.6g}"),
        "leaves": int(cards.leaves_under[number]),
        "answer": answer_text(fitted, node) if node >= 0 else "",
        "support": support_text(fitted, node) if node >= 0 else rows_text(fitted.n_rows),
    }
    if fitted.figures and fitted.has_rows[node]:
        record["evidence"] = evidence_texts(fitted, node)
        record["survival"] = cards.curve(number)
    elif not fitted.schema.classes:
        record["means"] = rate_texts(fitted, node) if fitted.has_rows[node] else None
    else:
        record["mix"] = _mix(cards, number)
    return record


def _mix(cards: Cards, card: int) -> list[tuple[float, ...]]:
    """Each class, its rows free of class weights and, if the model has one, its expected rate."""
    fitted, node, amounts = cards.fitted, cards.node_of(card), cards.class_weights(card)
    if node >= 0 and not fitted.has_rows[node]:
        return []
    if fitted.positive is not None:
        amounts.setdefault(fitted.positive, 0)
    if node < 0 or fitted.observed.estimates is None:
        return list(amounts.items())
    expected = fitted.observed.estimates[node]
    for code in np.flatnonzero(expected >= _LEAST_RATE_LISTED).tolist():
        amounts.setdefault(code, 0)
    return [(code, amount, float(f"{expected[code]:.7g}")) for code, amount in amounts.items()]


def rule_table(cards: Cards) -> dict[str, Any]:
    """The rules, each with its card, and the headings of their figures."""
    fitted, found = cards.fitted, rules_of(cards.fitted)
    rules = (*found, *(found.otherwise if cards.is_rule_list else ()))
    kind = fitted.target_kind
    columns = kind.rule_figures(rules, shows_expected=any(rule.rates()[2] for rule in rules))
    figures = [[column[place] for column in columns.values()] for place in range(len(rules))]
    records = [
        {
            "card": rule.node + cards.is_rule_list,
            "rows": rule.support,
            "figures": [float(f"{figure:.6g}") for figure in own],
            "figureTexts": list(map(kind.show_rate, own)),
        }
        for rule, own in zip(rules, figures, strict=True)
    ]
    return {"rules": records, "ruleFigures": list(columns)}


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
    found = node_candidates(_with_untested_withheld(dataset, fitted), settings, fitted, nodes)
    tested = {fitted.schema.columns[index].name for index in fitted.used_columns}
    headings = gain_headings(settings)
    ranked_by = list(headings)[-1]

    def record(candidate: CompetingSplit) -> dict[str, Any]:
        text, n_branches = candidate.branches[0].condition, len(candidate.branches)
        if n_branches > 2 and not candidate.is_threshold:
            text = branch_count_text(candidate.column, n_branches)
        elif candidate.column not in tested:  # even a threshold may be one row's value
            text = f"{show(candidate.column)} {'<=' if candidate.is_threshold else '='} {_WITHHELD}"
        figures = [getattr(candidate, name) for name in headings]
        return {
            "text": text,
            "merit": float(f"{getattr(candidate, ranked_by) or 0:.6g}"),
            "figures": ["–" if figure is None else show_gain(figure) for figure in figures],
            "isChosen": candidate.is_chosen,
            "hidesValues": _WITHHELD in text,
        }

    records = {node: list(map(record, candidates)) for node, candidates in found.items()}
    return records, list(headings.values())


def _with_untested_withheld(dataset: Dataset, fitted: Fitted) -> Dataset:
    """The same rows, in which every category that the model's tests never name is called "…"."""
    columns = list(dataset.schema.columns)
    for index, codes in tested_categories(fitted).items():
        named = {code: columns[index].categories[code] for code in codes}
        names = (named.get(code, _WITHHELD) for code in range(len(columns[index].categories)))
        columns[index] = replace(columns[index], categories=tuple(names))
    return replace(dataset, schema=replace(dataset.schema, columns=tuple(columns)))


def choice_remark(settings: Settings) -> str:
    """Why a chosen split may not lead its candidates."""
    if settings.learner.selection == "penalised":
        return _(
            "The chosen split may not have the highest gain on these rows. To avoid overfitting, "
            "this learner subtracts a penalty for the number of thresholds tried, and prefers "
            "columns that are informative across the whole table."
        )
    return _(
        "The chosen split does not have the highest score here. Either the learner ruled out the "
        "others, or this split was forced, or pruning moved it here."
    )
