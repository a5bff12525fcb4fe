"""gaintree refresh"""

from typing import Any

from gaintree.cli.options import Data, Json, Labels, ModelFiles, ModelPath, Weights, with_options
from gaintree.cli.output import check_model_output, print_json, save_model, tell_written
from gaintree.options.reading import FILE_OPTIONS, LARGE_OPTIONS


@with_options(FILE_OPTIONS, LARGE_OPTIONS)
def refresh(
    model_path: ModelPath,
    data: Data,
    outputs: ModelFiles = None,
    target: Labels = None,
    weights: Weights = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Keep a model's splits, and renew its counts, rates and answers from other rows.

    \b
    Examples:
      gaintree refresh churn.json december.csv -o churn-december.json
    """
    from gaintree.api.model import load

    for output in outputs or ():
        check_model_output(output, [data])
    model = load(model_path).refresh(data, target, weights=weights, **options)
    for output in outputs or ():
        save_model(model, output)
    if as_json:
        print_json(model.to_dict())
    else:
        print(model)
    for output in outputs or ():
        tell_written(output)
