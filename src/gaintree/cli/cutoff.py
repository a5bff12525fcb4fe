"""gaintree cutoff"""

from typing import Annotated, Any

import typer

from gaintree.cli.options import Json, ModelFiles, ModelPath, with_options
from gaintree.cli.output import ModelOutput
from gaintree.language import N_
from gaintree.learn.settings import LEARNER_OPTIONS


@with_options({name: LEARNER_OPTIONS[name] for name in ("costs", "positive")})
def cutoff(
    model_path: ModelPath,
    rate: Annotated[
        float | None,
        typer.Option(
            metavar="P",
            help=N_(
                "Predict the positive class where its probability is at least this, such as 0.3."
            ),
        ),
    ] = None,
    share: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help=N_(
                "Predict the positive class for at most this fraction of the rows, such as 0.2."
            ),
        ),
    ] = None,
    outputs: ModelFiles = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Change the probability at which a model predicts the positive class, without refitting.

    \b
    Examples:
      gaintree cutoff model.json --rate 0.3 -o policy.json
      gaintree cutoff model.json --share 0.2 -o policy.json
      gaintree cutoff model.json --cost yes,no=5 -o policy.json
    """
    from gaintree.api.model import load

    out = ModelOutput(outputs, [], as_json)
    model = load(model_path).with_cutoff(rate=rate, share=share, **options)
    out.write(model, lambda: str(model))
