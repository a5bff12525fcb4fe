"""The form for trying a row, and the exported model that answers it."""

from typing import Any

from gaintree.exports.code.javascript import as_javascript
from gaintree.language import ENGLISH, _, speaking
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import category_text, show
from gaintree.reporting.privacy import stand_in, tested_categories, without_untested_categories


def form_parts(fitted: Fitted) -> tuple[list[dict[str, Any]], str]:
    """One field per column that the model tests, and the script that sets `exportedModel`."""
    tested, public = tested_categories(fitted), without_untested_categories(fitted)
    fields = []
    for index in public.used_columns:
        column = public.schema.columns[index]
        field: dict[str, Any] = {
            "name": column.name,
            "label": show(column.name),
            "kind": column.kind,
        }
        if column.reading.get("decimal") == ",":
            field["hasDecimalComma"] = True
        if index in tested:
            values = tuple(map(category_text, column.categories))
            choices = list(map(show, column.categories[: len(tested[index])]))
            if len(choices) < len(values):
                choices.append(_("(another known value)"))
            field["values"] = [*values, stand_in("(unseen)", values)]
            field["choices"] = [*choices, _("(a value never seen)")]
        fields.append(field)
    names = "trace, classes" if fitted.schema.classes else "trace"
    with speaking(ENGLISH):  # code is the same in every language
        script = as_javascript(public, trace=True)
    return fields, f"{script}\nwindow.exportedModel = {{ {names} }};\n"
