"""Renewing a model's counts from a table, in memory or in parts."""

from collections.abc import Mapping
from typing import Any

from gaintree.api.options import parts_if_large
from gaintree.errors import notices_once, notify
from gaintree.language import _
from gaintree.learn.refreshing import refreshed
from gaintree.model.cautions import notify_unweighted
from gaintree.model.fitted import Fitted
from gaintree.table import read_labelled, read_table


def refresh(
    fitted: Fitted, data: Any, target: Any, weights: Any, options: Mapping[str, Any]
) -> Fitted:
    options = dict(options)
    with notices_once():
        if large := parts_if_large(data, options, fitted.schema):
            from gaintree.partitioned.refreshing import refreshed_in_parts

            read_table({}, **options)  # which refuses any option that is left
            with large as source:
                renewed = refreshed_in_parts(source, fitted, target, weights)
        else:
            used = fitted.used_columns
            rows = read_labelled(data, fitted.schema, used, target, weights, **options)
            renewed = refreshed(fitted, rows)
        if weights is None and fitted.is_weighted and not renewed.is_weighted:
            notify_unweighted()
        if n_empty := int((renewed.outcomes.rows[renewed.ends] == 0).sum()):
            message = _("Leaves or rules that no row reaches keep their answers: {count} of {all}.")
            notify(message.format(count=f"{n_empty:,}", all=f"{len(renewed.ends):,}"))
    return renewed
