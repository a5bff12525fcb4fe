"""Showing the work: ranking columns, and worked steps."""

from typing import TYPE_CHECKING, Any, Unpack

from gaintree.api.options import parts_if_large, prepare
from gaintree.errors import GaintreeError, notices_once
from gaintree.language import _, speaking
from gaintree.model.learners import LEARNERS, Algorithm
from gaintree.options.calls import InMemoryOptions, RankCuts, RankMissing, RankOptions, RankOrder
from gaintree.options.checks import language, meant, one_label, refuse_unknown
from gaintree.options.description import described
from gaintree.options.reading import COMPANION_OPTIONS, PerRow
from gaintree.table import read_dataset

if TYPE_CHECKING:
    from gaintree.explain.ranking import Ranking, Scoring
    from gaintree.explain.steps.solution import Steps
    from gaintree.partitioned.io.source import Source


def rank(
    data: Any,
    target: PerRow | None = None,
    by: RankOrder = "gain",
    missing: RankMissing = "value",
    *,
    cuts: RankCuts | None = None,
    n_jobs: int | None = None,
    **options: Unpack[RankOptions],
) -> "Ranking":
    """Rank the columns by how well each one alone predicts the target.

    Numeric columns are first binned. For a numeric target, the score is the fraction of its
    variance that a column explains.

    Parameters
    ----------
    data, target
        As for `gaintree.fit`.
    by : {"gain", "gain_ratio", "symmetric_uncertainty", "p_value", "iv"}
        The score to rank by. "iv", the information value, needs two classes, or `positive`.
    missing : {"value", "known", "spread"}
        How to treat missing values. "value" counts them as one more category. "known" scores the
        other rows and multiplies by their fraction, as textbooks and C4.5 do. "spread" distributes
        them over the known values, as Weka does.
    cuts : {"mdl_or_single", "mdl", "single"}, optional
        How to bin numeric columns. "mdl" uses the minimum description length rule, as Weka does,
        and may find no cut. "single" takes the best single threshold, as textbooks do.
        "mdl_or_single" falls back on "single" where "mdl" finds no cut. It is the default, except
        that `missing="spread"` defaults to "mdl".
    n_jobs : int, optional
        The number of threads. By default all cores.
    **options
        `positive`, and the options for columns, files and large tables, as for `gaintree.fit`.

    Examples
    --------
    >>> import gaintree as gt
    >>> rank(gt.example("weather"), "play").columns[0]
    'outlook'
    """
    from gaintree.explain.ranking import Scoring, rank_dataset

    own = ("by", "missing", "cuts", "n_jobs")
    refuse_unknown(options, described(RankOptions), own, owner="rank")
    rest: dict[str, Any] = dict(options)
    positive = None if rest.get("treatment") is not None else rest.pop("positive", None)
    scoring = Scoring(by, missing, cuts, one_label("positive", positive))
    rest |= {"needs_classes": scoring.needs_classes, "finds_counts": True}
    with notices_once():
        if large := parts_if_large(data, rest, [target], n_jobs):
            with large as source:
                return _rank_in_parts(source, target, rest, scoring, n_jobs)
        dataset, reading = read_dataset(data, target, keep_identifiers=True, **rest)
        return rank_dataset(dataset, reading.identifiers, scoring, n_jobs)


def _rank_in_parts(
    source: "Source",
    target: Any,
    options: dict[str, Any],
    scoring: "Scoring",
    n_jobs: int | None,
) -> "Ranking":
    from gaintree.explain.ranking import rank_dataset, rank_tables
    from gaintree.partitioned.growth.subtrees import gathered, is_small
    from gaintree.partitioned.prepare.shards import encode
    from gaintree.partitioned.prepare.type_inference import type_source
    from gaintree.partitioned.ranking import count_columns

    encoded = encode(source, *type_source(source, target, options, keep_identifiers=True))
    schema, identifiers = encoded.reading.schema, encoded.reading.identifiers
    if is_small(encoded, encoded.n_rows, 1):
        return rank_dataset(gathered(encoded), identifiers, scoring, n_jobs)
    return rank_tables(count_columns(encoded, scoring.rule), schema.target, identifiers, scoring)


def steps(
    data: Any,
    target: PerRow | None = None,
    algorithm: Algorithm = "id3",
    *,
    lang: str | None = None,
    levels: int | None = None,
    node: int | None = None,
    pruning_only: bool = False,
    worksheet: bool = False,
    **options: Unpack[InMemoryOptions],
) -> "Steps":
    """Show how a tree is grown and pruned, step by step, with every count and formula.

    Parameters
    ----------
    data, target
        As for `gaintree.fit`.
    algorithm : {"id3", "c45", "cart"}
        The textbook algorithm to work through.
    lang : {"en", "zh"}, optional
        The language. By default, the one chosen by `set_language`.
    levels : int, optional
        The number of levels to show. By default, as many complete levels as fit in 40 nodes.
    node : int, optional
        Show only this node, or `levels` levels from it down. Nodes are numbered breadth first
        in the tree as grown, before pruning.
    pruning_only : bool, default False
        Show only how the tree is pruned, not how it is grown.
    worksheet : bool, default False
        Begin with an exercise in which the numbers are left blank. The worked solution follows,
        and in HTML is printed on a new page.
    **options
        Any option of `gaintree.fit`, except those for large tables, rates, survival and uplift.

    Examples
    --------
    >>> import gaintree as gt
    >>> steps(gt.example("weather"), "play")[0].chosen
    'outlook'
    """
    from gaintree.explain.steps.solution import Contents, check_choices, steps_of

    lang = language("lang", lang)
    with speaking(lang), notices_once():
        contents = Contents(levels, node, pruning_only, worksheet)
        check_choices(meant(algorithm, LEARNERS), lang, contents)
        if given := [role for role in COMPANION_OPTIONS if options.get(role) is not None]:
            message = _(
                "Worked steps cover only classification and regression. Leave out `{option}`."
            )
            raise GaintreeError(message.format(option=given[0]))
        dataset, reading, settings = prepare(data, target, algorithm, options)
        return steps_of(dataset, reading, settings, lang, contents)
