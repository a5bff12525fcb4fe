"""gaintree refresh"""

from typing import Any

from gaintree.cli.options import Data, Json, Labels, ModelFiles, ModelPath, Weights, with_options
from gaintree.cli.output import ModelOutput
from gaintree.options.reading import COMPANION_OPTIONS, FILE_OPTIONS, LARGE_OPTIONS


@with_options(COMPANION_OPTIONS, FILE_OPTIONS, LARGE_OPTIONS)
def refresh(
    model_path: ModelPath,
    data: Data,
    outputs: ModelFiles = None,
    target: Labels = None,
    weights: Weights = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Keep a model's splits, and update its counts, rates and predictions from new rows.

    \b
    Examples:
      gaintree refresh churn.json december.csv -o churn-december.json
    """
    from gaintree.api.model import load

    out = ModelOutput(outputs, [data], as_json)
    model = load(model_path).refresh(data, target, weights=weights, **options)
    out.write(model, lambda: str(model))
