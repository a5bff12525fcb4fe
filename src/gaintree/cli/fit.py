"""gaintree fit"""

from typing import Any

from gaintree.cli.options import (
    Algorithm,
    Data,
    EmptyBranches,
    Json,
    ModelFiles,
    Target,
    learner_options,
    with_options,
)
from gaintree.cli.output import check_output, print_json, save_model, tell_written
from gaintree.options.reading import COLUMN_OPTIONS, FILE_OPTIONS, LARGE_OPTIONS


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
    from gaintree.cli.show import summary_lines
    from gaintree.exports.text import as_text

    for output in outputs or ():
        check_output(output, [data, options.get("validation")])
    model, reading = fit_and_describe(data, target, algorithm, options)
    for output in outputs or ():
        save_model(model, output)
    if as_json:
        print_json(model.to_dict())
    else:
        tree = as_text(model.fitted, empty_branches=empty_branches)
        print(*reading.summary_lines(), "", tree, "", sep="\n")
        print(*summary_lines(model), sep="\n")
    for output in outputs or ():
        tell_written(output)
