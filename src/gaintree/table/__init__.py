"""Files and frames in; typed, encoded columns out."""

from gaintree.table.encoding.new_rows import read_cells, read_labelled
from gaintree.table.encoding.one_row import row_encoder
from gaintree.table.inference.dataset import read_dataset
from gaintree.table.inference.summary import Reading
from gaintree.table.inference.target import type_values
from gaintree.table.io.sources import example_path, read_table
from gaintree.table.io.writers import csv_text, refuse_inputs, write_predictions
from gaintree.table.raw import Table

__all__ = [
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
