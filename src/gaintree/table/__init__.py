"""Files and frames in; typed, encoded columns out."""

from gaintree.table.one_row import row_encoder
from gaintree.table.output import csv_text, refuse_inputs, write_predictions
from gaintree.table.prediction import read_cells, read_labelled
from gaintree.table.raw import Table
from gaintree.table.reading import Reading
from gaintree.table.sources import FILE_OPTIONS, example_path, read_table
from gaintree.table.target import type_values
from gaintree.table.training import COLUMN_OPTIONS, read_dataset

__all__ = [
    "COLUMN_OPTIONS",
    "FILE_OPTIONS",
    "Reading",
    "Table",
    "csv_text",
    "example_path",
    "read_cells",
    "read_dataset",
    "read_labelled",
    "read_table",
    "refuse_inputs",
    "row_encoder",
    "type_values",
    "write_predictions",
]
