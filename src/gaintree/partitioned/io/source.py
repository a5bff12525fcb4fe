"""A table's parts, with the runner that maps functions over them."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from gaintree.errors import GaintreeError, Notice, held_notices, notify
from gaintree.forks import require_polars
from gaintree.language import _
from gaintree.options.checks import is_sequence
from gaintree.options.reading import CELL_OPTIONS
from gaintree.partitioned.io.local_runner import LocalRunner, Runner
from gaintree.partitioned.io.parts import Part, parts_of
from gaintree.partitioned.limits import is_dask, limit_in_bytes
from gaintree.table import Table, read_table
from gaintree.table.io.grid_options import Expected
from gaintree.table.io.sources import located
from gaintree.table.messages import counted, listed, quoted
from gaintree.table.parsing.columns import CONVENTIONS, conventions_shown


@dataclass(frozen=True)
class Form:
    """What every part must share with the first."""

    first_part: str
    fields: Mapping[str, Any]
    """Those of `Table` that do not depend on its rows."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.fields["names"])

    def knowing(self, **findings: Any) -> "Form":
        """With more of what only the whole table shows."""
        known = replace(self.fields["findings"], **findings)
        return replace(self, fields={**self.fields, "findings": known})

    def read(self, part: Part) -> Table:
        """The part's rows, with its columns in the order of the first part."""
        table, names = part.read(), self.names
        if table.names == names:
            return replace(table, **self.fields)
        lacking = [name for name in names if name not in table.names]
        extra = [name for name in table.names if name not in names]
        if lacking or extra:
            clash = (
                _("it lacks {names}").format(names=listed(lacking))
                if lacking
                else _("it also has {names}").format(names=listed(extra))
            )
            raise GaintreeError(
                _(
                    "The columns of {name} differ from the columns of {first_part}: {clash}. "
                    "Every file or partition of the table must have the same columns."
                ).format(name=part.name, first_part=self.first_part, clash=clash)
            )
        order = [table.names.index(name) for name in names]
        frame = None if table.frame is None else table.frame[:, order]
        return replace(
            table,
            column=lambda at: table.column(order[at]),
            frame=frame,
            matrix=None,
            **self.fields,
        )


def form_of(part: Part, file_options: Mapping[str, Any]) -> Form:
    options: dict[str, Any] = {name: file_options.get(name) for name in CELL_OPTIONS}
    with held_notices():
        table = read_table(part.read(), **options)
    for key in CONVENTIONS:
        conventions_shown(table, key)  # which its findings then hold
    shared = "names has_names blank_names has_row_names has_types appearance findings".split()  # noqa: SIM905
    shared += ["folder_keys", *CELL_OPTIONS]
    return Form(part.name, {name: getattr(table, name) for name in shared})


@dataclass(frozen=True)
class Source:
    runner: Runner
    parts: Sequence[Any]
    form: Form
    limit: int


@contextmanager
def opened(
    data: Any,
    file_options: Mapping[str, Any],
    memory_limit: Any = None,
    scheduler: Any = None,
    n_jobs: int | None = None,
    expected: Expected = (),
) -> Iterator[Source]:
    """Whatever is stored for the source, here or on a cluster, is gone when the block ends."""
    require_polars()
    limit = limit_in_bytes(memory_limit)
    parts: Sequence[Any] = ()
    if is_dask(data):
        read_table({}, **file_options)  # which refuses the options that are for files
    else:
        parts = parts_of(located(data), limit, expected, file_options)
    with ExitStack() as stack:
        runner: Runner
        client = None
        if scheduler is not None or not parts:
            from gaintree.partitioned.io import dask_runner

            client = dask_runner.client_for(stack, scheduler)
        if client is None:
            runner = local = LocalRunner(stack, n_jobs, limit)
            parts = parts or dask_runner.spilled_parts(data, local)
        else:
            runner = remote = dask_runner.ClusterRunner(stack, client, limit)
            parts = parts or remote.parts_of_frame(data)
        (form,) = runner.map(_("Reading"), form_of, parts[:1], dict(file_options))
        yield Source(runner, parts, form, limit)


def refuse_in_parts(*roles: str | None) -> None:
    """Refuse the companions of a target whose curves and scores need all the rows at once."""
    for role in (role for role in roles if role in ("event", "treatment")):
        message = _(
            "With `{option}`, all the rows must be in memory, but this table is read in parts (it "
            "is a folder, a Dask DataFrame, or a file too large for memory_limit). Pass a single "
            "DataFrame, or a sample of the rows."
        )
        raise GaintreeError(message.format(option=role))


def refuse_arrays(**options: Any) -> None:
    for name, value in options.items():
        if is_sequence(value) or hasattr(value, "npartitions"):
            raise GaintreeError(
                _(
                    "This table is read in parts (it is a folder, a Dask DataFrame, or a file too "
                    "large for memory_limit), so `{name}` must be the name of one of its columns. "
                    "A separate list of values cannot be matched to its rows."
                ).format(name=name)
            )


def notify_dropped(n_rows: int, target: str) -> None:
    if n_rows:
        notify(
            _("Dropped {rows} in which the target {name} is missing.").format(
                rows=counted(n_rows, "row"), name=quoted(target)
            )
        )


def notify_for_parts(per_part: Iterable[Sequence[Notice]]) -> None:
    """Speak of each subject once, in the words of the first part that gave it."""
    said: dict[Hashable, list[str]] = {}
    n_parts = 0
    for notices in per_part:
        n_parts += 1
        for notice in notices:
            said.setdefault(notice.subject, []).append(notice)
    for first, *others in said.values():
        is_general = len(others) + 1 == n_parts and set(others) <= {first}
        if others and not is_general:
            first = _(
                "{notice} This refers to one part of the table (a file, partition or chunk); the "
                "same happened in {count:,} more."
            ).format(notice=first, count=len(others))
        notify(first)
