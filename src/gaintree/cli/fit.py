"""gaintree fit"""

import sys
from typing import TYPE_CHECKING, Any

from gaintree.api.option_help import learner_options
from gaintree.cli.options import (
    Algorithm,
    Data,
    EmptyBranches,
    Json,
    ModelFiles,
    Target,
    with_options,
)
from gaintree.cli.output import ModelOutput
from gaintree.language import _
from gaintree.options.reading import COLUMN_OPTIONS, FILE_OPTIONS, LARGE_OPTIONS

if TYPE_CHECKING:
    from gaintree.model.fitted import Fitted

_READABLE_LEAVES, _LINES_OF_A_TOP, _CATEGORIES_OF_A_TOP = 100, 64, 8


@with_options(COLUMN_OPTIONS, learner_options(), FILE_OPTIONS, LARGE_OPTIONS)
def fit(
    data: Data,
    target: Target = None,
    algorithm: Algorithm = "compact",
    outputs: ModelFiles = None,
    empty_branches: EmptyBranches = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Learn a tree from a table, and print it.

    \b
    Examples:
      gaintree fit example:weather -a id3
      gaintree fit example:weather -a id3 --bin temperature=70,80 --bin humidity=80
      gaintree fit example:penguins -t species --max-leaves 4 -o penguins.json -o penguins.png
    """
    from gaintree.api.fitting import fit_and_describe
    from gaintree.cli.show import with_summary

    out = ModelOutput(outputs, [data, options.get("validation")], as_json)
    model, reading = fit_and_describe(data, target, algorithm, options)

    def description() -> str:
        tree = _tree_text(model.fitted, empty_branches)
        return "\n".join([*reading.summary_lines(), "", with_summary(tree, model)])

    out.write(model, description)


def _tree_text(fitted: "Fitted", empty_branches: bool) -> str:
    """The complete tree, or only its top if it would flood a terminal."""
    from gaintree.exports.text import printed

    is_large = fitted.shape.n_leaves > _READABLE_LEAVES and not fitted.learner.is_rule_list
    if not (is_large and sys.stdout.isatty()):
        return printed(fitted, empty_branches=empty_branches)
    depth = max(fitted.tree.levels_within(_LINES_OF_A_TOP) - 1, 1)
    top = printed(fitted, depth, empty_branches=empty_branches, max_categories=_CATEGORIES_OF_A_TOP)
    return f"{top}\n" + _(
        "Only the top of the tree is shown. To see all of it, save it with -o and run `gaintree "
        "show`. For a smaller tree, try --max-leaves 20; `gaintree evaluate` shows the score at "
        "each size."
    )
