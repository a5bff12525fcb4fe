"""gaintree show"""

from typing import TYPE_CHECKING, Annotated

import typer

from gaintree.cli.options import EmptyBranches, Json, ModelPath
from gaintree.cli.output import print_json
from gaintree.language import N_, _

if TYPE_CHECKING:
    from gaintree.api.model import Model

_COLUMNS_NAMED = 6


def show(
    model_path: ModelPath,
    max_depth: Annotated[
        int | None, typer.Option(min=0, metavar="N", help=N_("Show only this many levels."))
    ] = None,
    empty_branches: EmptyBranches = False,
    as_json: Json = False,
) -> None:
    """Print a saved model.

    \b
    Examples:
      gaintree show penguins.json
      gaintree show penguins.json --max-depth 2
    """
    from gaintree.api.model import load
    from gaintree.exports.text import printed

    model = load(model_path)
    if as_json:
        print_json(model.to_dict())
    else:
        tree = printed(model.fitted, max_depth, empty_branches=empty_branches)
        print(with_summary(tree, model))


def with_summary(tree: str, model: "Model") -> str:
    """Any model of a constant target would score perfectly, so that one gets no summary."""
    if model.fitted.has_constant_target:
        return tree
    return "\n".join([tree, "", *summary_lines(model)])


def summary_lines(model: "Model") -> list[str]:
    """The training score, labelled as one, and the columns that matter most."""
    from gaintree.model.formatting import join_names, join_sentences, show, show_share

    fitted, kind = model.fitted, model.fitted.target_kind
    observed, ends = fitted.observed, fitted.ends
    errors = kind.node_errors(observed, fitted.answers)[ends].sum()
    scale = kind.error_scale(observed.weight[ends].sum(), observed.errors[0])
    score, phrase = (
        kind.show_score(1 - errors / scale if errors else 1),
        kind.words().training_score,
    )
    advice = _("`gaintree evaluate` tests on unseen rows.")
    lines = [join_sentences([phrase.format(score=score), advice]) if phrase else advice]
    ranked = sorted(model.importances.items(), key=lambda item: -item[1])[:_COLUMNS_NAMED]
    if named := [f"{show(name)} {show_share(share)}" for name, share in ranked if share]:
        lines.append(_("Importance: {columns}").format(columns=join_names(named)))
    return lines
