"""Sorting a call's keyword options into those for the table and those for the learner."""

from collections.abc import Mapping
from typing import Any

from gaintree.learn.settings import Settings, check_names, settings_for
from gaintree.model.dataset import Dataset
from gaintree.table import COLUMN_OPTIONS, FILE_OPTIONS, Reading, read_dataset

TABLE_OPTIONS = (*COLUMN_OPTIONS, *FILE_OPTIONS)


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The table's options, and the rest."""
    table = {name: value for name, value in options.items() if name in TABLE_OPTIONS}
    return table, {name: value for name, value in options.items() if name not in table}


def prepare(
    data: Any, target: Any, algorithm: str, options: Mapping[str, Any]
) -> tuple[Dataset, Reading, Settings]:
    """Read a training table and settle the learner's settings. A mistyped option fails first."""
    table_options, learner_options = split_options(options)
    check_names(algorithm, learner_options, TABLE_OPTIONS)
    dataset, reading = read_dataset(data, target, **table_options)
    return dataset, reading, settings_for(algorithm, dataset.schema.is_regression, learner_options)
