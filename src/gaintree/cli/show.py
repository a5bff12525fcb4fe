"""gaintree show"""

from typing import TYPE_CHECKING, Annotated

import typer

from gaintree.cli.options import Json, ModelPath
from gaintree.cli.output import print_json

if TYPE_CHECKING:
    from gaintree.api.model import Model

_COLUMNS_NAMED = 6


def show(
    model_path: ModelPath,
    max_depth: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Show only the top levels.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a saved model.

    \b
    Examples:
      gaintree show penguins.json
      gaintree show penguins.json --max-depth 2
    """
    from gaintree.api.model import load
    from gaintree.exports.text import as_text

    model = load(model_path)
    if as_json:
        print_json(model.to_dict())
    else:
        print(as_text(model.fitted, max_depth), "", *summary_lines(model), sep="\n")


def summary_lines(model: "Model") -> list[str]:
    """The training score, labelled as one, and the columns that matter most."""
    from gaintree.model.labels import show_share
    from gaintree.model.tree import Tree
    from gaintree.model.wording import show

    fitted, shape = model.fitted, model.fitted.shape
    ends = shape.n_children == 0 if isinstance(shape, Tree) else slice(None)
    if fitted.schema.is_regression:
        errors = fitted.errors[ends].sum()
        score = f"R2: {1 - errors / fitted.outcomes.errors[0] if errors else 1:.3f}"
    else:
        right, weight = fitted.rates(fitted.answers).seen[ends], fitted.observed.weight[ends]
        score = f"accuracy: {show_share(right @ weight / weight.sum())}"
    lines = [f"Training {score}, counted in the leaves. `gaintree evaluate` tests on unseen rows."]
    ranked = sorted(model.importances.items(), key=lambda item: -item[1])[:_COLUMNS_NAMED]
    if named := [f"{show(name)} {show_share(share)}" for name, share in ranked if share]:
        lines.append(f"Importance: {', '.join(named)}")
    return lines
