"""Sorting a call's keyword options into those for the table and those for the learner."""

from collections.abc import Container, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from gaintree.learn.settings import (
    Settings,
    check_names,
    settings_for,
    settle_target,
)
from gaintree.model.dataset import Dataset
from gaintree.model.schema import Schema
from gaintree.options.reading import FILE_OPTIONS, TABLE_OPTIONS
from gaintree.partitioned.limits import is_partitioned
from gaintree.table import Reading, read_dataset, read_table
from gaintree.threads import asking_for

if TYPE_CHECKING:
    from gaintree.partitioned.io.source import Source


def split_options(
    options: Mapping[str, Any], also: Container[str] = ()
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The table's options, and the rest."""
    table = {
        name: value for name, value in options.items() if name in TABLE_OPTIONS or name in also
    }
    return table, {name: value for name, value in options.items() if name not in table}


def with_validation(data: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with any validation table ready to be read as `data` is."""
    if (given := options.get("validation")) is None:
        return dict(options)
    from gaintree.learn.validation.table import ValidationTable

    is_ready = isinstance(given, ValidationTable)
    return {**options, "validation": given if is_ready else ValidationTable(given, data, options)}


def parts_if_large(
    data: Any, options: dict[str, Any], expected: Sequence[Any] | Schema, n_jobs: int | None = None
) -> "AbstractContextManager[Source] | None":
    """A context manager that opens the table in parts, or None if the table fits in memory.

    The options that it uses are removed from `options`. `expected` is the target's name in a list,
    for a training table, or a model's schema, for new rows. New rows take no other options.
    """
    memory_limit, scheduler = options.pop("memory_limit", None), options.pop("scheduler", None)
    if not is_partitioned(data, memory_limit, scheduler):
        return None
    from gaintree.partitioned.io.source import opened

    file_options = {name: options.pop(name) for name in FILE_OPTIONS if name in options}
    if isinstance(expected, Schema):
        read_table({}, **options)  # which refuses any option that is left
    else:
        expected = [name for name in expected if isinstance(name, str)]
    return opened(data, file_options, memory_limit, scheduler, n_jobs, expected)


def prepare(
    data: Any, target: Any, algorithm: str, options: Mapping[str, Any], keep_numbers: bool = False
) -> tuple[Dataset, Reading, Settings]:
    """Read a training table and settle the learner's settings. A mistyped option fails first."""
    table_options, learner_options = split_options(with_validation(data, options))
    check_names(algorithm, learner_options, TABLE_OPTIONS)
    settle_target(algorithm, learner_options, table_options)
    with asking_for(options.get("n_jobs")):
        dataset, reading = read_dataset(data, target, keep_numbers=keep_numbers, **table_options)
    return dataset, reading, settings_for(algorithm, dataset.schema.task, learner_options)
