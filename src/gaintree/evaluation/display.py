"""Evaluations as sentences and tables, for a terminal or a notebook."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from gaintree.document import Block, Grid
from gaintree.evaluation.segments_display import sought_text
from gaintree.model.labels import show_share
from gaintree.model.learners import LEARNERS
from gaintree.model.wording import show, show_amount, show_estimate, show_number
from gaintree.table.messages import counted

Results = dict[str, Any]
_MAX_LINES = 20
_MAX_CLASSES_ACROSS = 12
_CALIBRATION = "how far the expected rates are from the actual ones"


class Section(NamedTuple):
    title: str
    table: Sequence[Sequence[str]]
    """The headings, then the lines."""
    footnote: str = ""
    ends_in_words: bool = False
    """Whether the last column is set flush left, as the first is."""


def blocks_of(sections: list[Section]) -> Iterator[Block]:
    for title, (header, *lines), footnote, ends_in_words in sections:
        yield f"{title}:"
        yield Grid(header, lines, (0, len(header) - 1) if ends_in_words else (0,))
        if footnote:
            yield footnote


def _or_dash(value: float | None, form: Callable[[float], str] = "{:.3f}".format) -> str:
    return "-" if value is None else form(value)


def _score(results: Results, value: float) -> str:
    return f"{round(value, 3) + 0:.3f}" if results["metric"] == "r2" else _percent(value)


def _percent(share: float) -> str:
    text = f"{share:.1%}"
    return show_share(share) if text in ("0.0%", "100.0%") else text


def _share(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else show_share(share)


def _interval(results: Results) -> str:
    return " to ".join(_score(results, end) for end in results["interval"] or ()) or "-"


def _metric(results: Results) -> str:
    return "R2" if results["metric"] == "r2" else "accuracy"


def _baseline(results: Results) -> str:
    is_regression = results["task"] == "regression"
    return "always the mean" if is_regression else f"always {show(results['baseline_class'])}"


def _subject(results: Results) -> str:
    return f"{counted(results['rows'], 'row')}, predicting {show(results['target'])}"


def _first_lines(title: str, table: list[list[str]], ends_in_words: bool = False) -> Section:
    more = len(table) - 1 - _MAX_LINES
    note = f"... {more:,} more in to_dict() or --json" if more > 0 else ""
    return Section(title, table[: _MAX_LINES + 1], note, ends_in_words)


def evaluation_sections(results: Results) -> list[Section]:
    sections = [_headline(results)]
    if results["task"] == "classification":
        if len(results["classes"]) <= _MAX_CLASSES_ACROSS:
            sections.append(_confusion(results))
        sections += [_per_class(results), _calibration(results)]
    if results.get("top_splits"):
        sections.append(_top_splits(results))
    sections.append(_gains(results))
    return [*sections, _sizes(results)] if len(results["sizes"]) > 1 else sections


def _headline(results: Results) -> Section:
    kind, algorithm, subject = results["kind"], results["algorithm"], _subject(results)
    name, size_note = _metric(results), ""
    if kind == "cross-validation":
        title = f"{len(results['folds'])}-fold cross-validation of {algorithm} on {subject}"
        sizes = [fold["leaves"] for fold in results["folds"]]
        span = f", from {min(sizes):,} to {max(sizes):,}" if min(sizes) < max(sizes) else ""
        footnote, size_note = "", f"mean of the folds{span}"
    elif kind == "training":
        title, name = f"Training score of the {algorithm} model on {subject}", f"training {name}"
        footnote = "These rows match its training rows, so expect less on new ones."
    else:
        title = f"Score of the {algorithm} model on {subject}"
        footnote = "This is a fair test only if the model was fitted on none of these rows."
    has_interval = results["interval"] and kind != "training"
    interval = f"95% interval: {_interval(results)}" if has_interval else ""
    table = [["measure", "value", ""], [name, _score(results, results["score"]), interval]]
    if results["task"] == "regression":
        baseline = f"{_baseline(results)}: {show_estimate(results['baseline_rmse'])}"
        table.append(["RMSE", show_estimate(results["rmse"]), baseline])
        table.append(["MAE", show_estimate(results["mae"]), ""])
    else:
        table += [
            ["majority baseline", _percent(results["baseline"]), _baseline(results)],
            ["balanced accuracy", _percent(results["balanced_accuracy"]), ""],
            ["AUC", _or_dash(results["auc"]), ""],
            ["log loss", _or_dash(results["log_loss"]), ""],
            ["calibration error", _percent(results["calibration"]["error"]), _CALIBRATION],
        ]
    if "cost" in results:
        baseline = f"the cheapest single answer: {results['baseline_cost']:.3f}"
        table.append(["cost per row", _or_dash(results["cost"]), baseline])
    size = "rules" if LEARNERS[algorithm].is_rule_list else "leaves"
    table.append([size, show_amount(round(results["leaves"], 1)), size_note])
    if results.get("stability") is not None:
        top = "first rules" if LEARNERS[algorithm].is_rule_list else "top splits"
        table.append(["stability", _share(results["stability"]), f"how often the {top} recur"])
    return Section(title, table, footnote, ends_in_words=True)


def _confusion(results: Results) -> Section:
    names = [show(label) for label in results["classes"]]
    lines = zip(names, results["confusion"], strict=True)
    table = [[name, *map(show_amount, line)] for name, line in lines]
    return Section("Confusion matrix", [["actual \\ predicted", *names], *table])


def _per_class(results: Results) -> Section:
    amount = "rows" if results["weight"] == results["rows"] else "weight"
    table = [["class", amount, "precision", "expected", "recall", "F1", "AUC"]]
    names = ("precision", "expected_precision", "recall", "f1", "auc")
    for line in results["per_class"]:
        scores = (_or_dash(line[name]) for name in names)
        table.append([show(line["class"]), show_amount(line["support"]), *scores])
    return _first_lines("By class", table)


def _calibration(results: Results) -> Section:
    unit = "rule" if LEARNERS[results["algorithm"]].is_rule_list else "leaf"
    table = [[f"a {unit}'s expected rate", "share of rows", "expected", "actual"]]
    for band in results["calibration"]["bands"]:
        figures = (_percent(band[key]) for key in ("share", "expected", "actual"))
        table.append([f"{band['low']:.0%} to {band['high']:.0%}", *figures])
    return Section("How often the answers are right", table)


def _top_splits(results: Results) -> Section:
    lines, n_folds = results["top_splits"], len(results["folds"])

    def figures(line: Results) -> list[str]:
        counts = (f"{line[key]:,} of {n_folds:,}" for key in ("same_column", "same_split"))
        return [show_amount(line["rows"]), *counts]

    if LEARNERS[results["algorithm"]].is_rule_list:
        table = [["node", "rows", "same columns", "same rows", "rule"]]
        table += [[str(line["node"]), *figures(line), line["rule"]] for line in lines]
        title = "How often the first rules of the whole table's list recur in the folds"
    else:
        table = [["split", "node", "rows", "same column", "same split", "in the folds"]]
        table += [
            [
                "|  " * line["depth"] + line["split"],
                str(line["node"]),
                *figures(line),
                _others(line),
            ]
            for line in lines
        ]
        title = "How often the top splits of the whole table's tree recur in the folds"
    note = "The folds share most of their rows, so another sample would differ more."
    return Section(title, table, note, ends_in_words=True)


def _others(line: Results) -> str:
    """What the folds did with the same rows."""
    ends = [end if isinstance(end, str) else show_number(end) for end in line["thresholds"] or ()]
    remarks = [f"cut from {ends[0]} to {ends[1]}"] if len(set(ends)) > 1 else []
    rivals = list(line["instead"].items())[:2]
    return "; ".join(remarks + [f"{show(name)} instead in {count:,}" for name, count in rivals])


def _gains(results: Results) -> Section:
    by_leaf, is_regression = results["kind"] != "cross-validation", results["positive"] is None
    form = show_estimate if is_regression else _percent
    headings = ["rows", "predicted", "actual", "lift", "rows so far", "gain so far"]
    table = [["node", *headings, "rule"] if by_leaf else ["band", *headings]]
    for number, line in enumerate(results["gains"], 1):
        cells = [
            f"{line['rows']:,}",
            form(line["predicted"]),
            form(line["actual"]),
            _or_dash(line["lift"], "{:.2f}".format),
            _percent(line["cumulative_rows"]),
            _or_dash(line["cumulative_gain"], _percent),
        ]
        table.append(
            [str(line["node"]), *cells, line["rule"]] if by_leaf else [str(number), *cells]
        )
    sought = sought_text(results["target"], results["positive"])
    how = "by leaf" if by_leaf else "with the folds' leaves in bands"
    return _first_lines(f"Gains for {sought}, {how}", table, ends_in_words=by_leaf)


def _sizes(results: Results) -> Section:
    name = _metric(results)
    table = [["leaves", f"held-out {name}", f"training {name}"]]
    for point in results["sizes"]:
        scores = (_score(results, point[key]) for key in ("score", "training_score"))
        table.append([show_amount(round(point["leaves"], 1)), *scores])
    return Section(f"{name[0].upper()}{name[1:]} against size", table)


def comparison_sections(learners: list[Results]) -> list[Section]:
    first = learners[0]
    others: dict[str, tuple[str, Callable[[Any], str]]] = {
        "auc": ("AUC", _or_dash),
        "log_loss": ("log loss", _or_dash),
        "cost": ("cost per row", _or_dash),
        "rmse": ("RMSE", show_estimate),
        "mae": ("MAE", show_estimate),
        "leaves": ("leaves", "{:,.1f}".format),
        "stability": ("stability", lambda share: _or_dash(share, _share)),
    }
    others = {key: column for key, column in others.items() if key in first}
    table = [["learner", _metric(first), "95% interval", *(name for name, _ in others.values())]]
    for results in learners:
        cells = (form(results[key]) for key, (_, form) in others.items())
        score = _score(results, results["score"])
        table.append([results["algorithm"], score, _interval(results), *cells])
    title = f"{len(first['folds'])}-fold cross-validation on {_subject(first)}"
    baseline = f"Baseline, {_baseline(first)}: {_score(first, first['baseline'])}"
    return [Section(title, table, baseline)]
