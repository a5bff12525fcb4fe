"""What the model is and how far to trust it, in a few sentences."""

from typing import Any

import numpy as np

from gaintree.learn.importance import importances
from gaintree.model.fitted import Fitted, RuleList
from gaintree.model.labels import show_share
from gaintree.model.wording import show, show_estimate
from gaintree.reporting.scores import Results, show_score

_FEW_ROWS = 30


def counted(words: dict[str, str], noun: str, count: int) -> str:
    return words[f"one_{noun}" if count == 1 else f"many_{noun}"].format(count=f"{count:,}")


def summary_view(
    fitted: Fitted, n_rows: int, results: Results | None, words: dict[str, str]
) -> dict[str, Any]:
    shape, schema = fitted.shape, fitted.schema
    is_list = isinstance(shape, RuleList)
    facts = {
        "target": show(schema.target.name),
        "rows": counted(words, "row", n_rows),
        "size": counted(words, "rule" if is_list else "leaf", shape.n_leaves),
        "depth": counted(words, "question", getattr(shape, "depth", 0)),
    }
    kind = "is_constant" if not fitted.used_columns else "is_rules" if is_list else "is_tree"
    about = [words[kind].format(**facts)]
    shares = importances(fitted)
    leading = [column for column in np.argsort(-shares, kind="stable")[:3] if shares[column] > 0]
    if leading:
        first, *others = (show(schema.columns[column].name) for column in leading)
        phrase = words["leans_on_several" if others else "leans_on_one"]
        about.append(phrase.format(first=first, others=words["and_also"].join(others)))
    figures = [
        (f"{shape.n_leaves:,}", words["rules_figure" if is_list else "leaves_figure"]),
        (f"{n_rows:,}", words["rows_figure"]),
    ]
    if results:
        metric = results["metric"]
        figures.insert(0, (show_score(results, results["score"]), words[f"{metric}_figure"]))
    paragraphs = (about, _trust(results, words) if results else [words["not_validated"]])
    return {
        "title": words["title"].format(**facts),
        "paragraphs": [words["between_sentences"].join(sentences) for sentences in paragraphs],
        "figures": figures,
    }


def _trust(results: Results, words: dict[str, str]) -> list[str]:
    if results["metric"] == "r2":
        errors = {name: show_estimate(results[name]) for name in ("rmse", "baseline_rmse")}
        sentences = [words["errs_by"].format(**errors)]
    else:
        shares = {name: show_share(results[name]) for name in ("score", "baseline")}
        sentences = [words["is_right"].format(**shares, label=show(results["baseline_class"]))]
    if results["rows"] < _FEW_ROWS:
        sentences.append(words["few_rows"])
    elif "cost" in results:
        costs = {name: f"{results[name]:.3g}" for name in ("cost", "baseline_cost")}
        sentences.append(words["costs"].format(**costs))
    elif (results["interval"] or [results["score"]])[0] <= results["baseline"]:
        sentences.append(words["no_better"])
    return sentences
