"""gaintree rules"""

from gaintree.cli.options import Csv, Json, Markdown, ModelPath, ResultFile
from gaintree.cli.output import Output


def rules(
    model_path: ModelPath,
    output: ResultFile = None,
    as_json: Json = False,
    as_csv: Csv = False,
    as_markdown: Markdown = False,
) -> None:
    """Print a saved model as if-then rules, with support, confidence and lift.

    \b
    Examples:
      gaintree rules penguins.json
      gaintree rules penguins.json -o rules.csv
    """
    from gaintree.api.model import load

    out = Output(output, [model_path], json=as_json, csv=as_csv, markdown=as_markdown)
    out.write(load(model_path).rules())
