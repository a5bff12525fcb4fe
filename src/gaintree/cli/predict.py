"""gaintree predict"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from gaintree.cli.options import ModelPath, output_flag, with_options
from gaintree.errors import GaintreeError, notices_once
from gaintree.files import descriptor_of
from gaintree.language import N_, _
from gaintree.options.description import described
from gaintree.options.parsing import EQUALS
from gaintree.options.reading import FILE_OPTIONS, MemoryOptions

if TYPE_CHECKING:
    import numpy as np

    from gaintree.api.model import Model
    from gaintree.extrapolation import Beyond
    from gaintree.table import Table


@with_options(FILE_OPTIONS, described(MemoryOptions))
def predict(
    model_path: ModelPath,
    data: Annotated[
        str | None,
        typer.Argument(
            metavar="[DATA]", help=N_("The rows to predict: any table, or - for standard input.")
        ),
    ] = None,
    output: Annotated[
        str | None, output_flag("OUT", N_("Write the result to this .csv, .tsv or .parquet file."))
    ] = None,
    row: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=VALUE",
            help=N_(
                "Predict a single row and explain the prediction. Give this once for each column."
            ),
        ),
    ] = None,
    proba: Annotated[
        bool, typer.Option("--proba", help=N_("Add each class's probability."))
    ] = False,
    node: Annotated[
        bool, typer.Option("--node", help=N_("Add the id of the leaf or rule."))
    ] = False,
    why: Annotated[
        bool, typer.Option("--why", help=N_("Add the reasons for each prediction."))
    ] = False,
    raw: Annotated[
        bool,
        typer.Option("--raw", help=N_("Do not escape cells that Excel would run as formulas.")),
    ] = False,
    **options: Any,
) -> None:
    """Predict new rows, and write them with an added `prediction` column.

    \b
    Examples:
      gaintree predict penguins.json example:penguins --proba -o scored.csv
      gaintree predict weather.json --row outlook=sunny --row humidity=70
    """
    from gaintree.api.model import load
    from gaintree.extrapolation import Beyond
    from gaintree.partitioned.predicting import for_each_table
    from gaintree.table import read_table, write_predictions

    if (data is None) == (not row):
        raise GaintreeError(
            _("Give either a table to predict, or one row with --row COLUMN=VALUE.")
        )
    model = load(model_path)
    if proba:
        model.fitted.target_kind.require_classes(
            _("Only a model that predicts classes has probabilities. Leave out --proba.")
        )
    beyond = Beyond(model.fitted)
    with notices_once():
        if row:
            cells = _one_row(model, row)
            explanation = model.explain(cells)
            if output is not None:
                # The prediction depends on no absent column, or `explain` would have failed.
                whole = read_table(model._completed(cells))
                added = _added_columns(model, whole, beyond, proba, node, why)
                write_predictions(
                    [(read_table(cells), added)], output, raw=raw, sources=[model_path]
                )
            if output is None or (output != "-" and descriptor_of(output) != 1):
                print(explanation)
            return
        chunks = for_each_table(
            lambda table: (table, _added_columns(model, table, beyond, proba, node, why)),
            data,
            model.fitted,
            **options,
        )
        write_predictions(chunks, output, raw=raw, sources=[data, model_path])
        beyond.notify()


def _one_row(model: "Model", cells: list[str]) -> dict[str, str]:
    row = {}
    for cell in cells:
        signs = [at for at, character in enumerate(cell) if character in EQUALS]
        if not signs:
            raise GaintreeError(
                _("--row takes the form COLUMN=VALUE; got {cell!r}.").format(cell=cell)
            )
        named = [at for at in signs if cell[:at] in model.columns]  # a name may hold a sign itself
        at = max(named, default=cell.find("=") if "=" in cell else signs[0])
        row[cell[:at]] = cell[at + 1 :]
    return row


def _added_columns(
    model: "Model", table: "Table", beyond: "Beyond", proba: bool, node: bool, why: bool
) -> dict[str, "np.ndarray"]:
    from gaintree.model.formatting import category_text
    from gaintree.table import read_cells

    fitted, predictor = model.fitted, model.predictor
    cells = read_cells(table, fitted.schema, fitted.used_columns)
    beyond.add(cells)
    routed = predictor.route(cells)
    added = {"prediction": predictor.labels(routed)}
    if proba:
        names = (f"probability_{category_text(label)}" for label in model.classes)
        added |= dict(zip(names, predictor.probabilities(routed).T, strict=True))
    if node:
        added["node"] = routed.nodes
    if why:
        from gaintree.explain.reasons import reasons

        added["why"] = reasons(predictor, table, cells, routed)
    return added
