"""Opening a saved model, of the current format or an earlier one.

This parses the JSON, checks the format number, has `decoding.py` build the model, and upgrades it
if it is old. Whatever is wrong with the file becomes a `GaintreeError` that names it.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError, cause_of
from gaintree.language import _
from gaintree.model.fitted import Fitted
from gaintree.model.formatting import category_text, printable
from gaintree.model.outcomes import of_classes
from gaintree.model.storage.decoding import LARGEST_FLOAT, Damaged, decoded, numbers_in
from gaintree.model.storage.saving import FORMAT


def read_model(path: Any) -> Fitted:
    """Read a model from a path or an open file."""
    is_open = hasattr(path, "read")
    name = repr(str(getattr(path, "name", type(path).__name__) if is_open else path))
    try:
        text = path.read() if is_open else Path(path).expanduser().read_bytes()
        saved = json.loads(text, parse_constant=int)  # which refuses NaN, as JSON does
    except (OSError, TypeError) as error:
        reason = cause_of(error) if isinstance(error, OSError) else _("it is not a path")
        raise GaintreeError(
            _("Cannot open the model {name}: {reason}.").format(name=name, reason=reason)
        ) from error
    except (ValueError, RecursionError) as error:
        raise GaintreeError(
            _(
                "{name} is not a saved model, or is incomplete: it is not valid JSON. Save a "
                "model with `gaintree fit DATA -o MODEL.json` or `model.save`."
            ).format(name=name)
        ) from error
    version = saved.get("format") if isinstance(saved, dict) else None
    if type(version) is not int or version < 1:
        raise GaintreeError(
            _('{name} is not a saved gaintree model: it has no "format" number.').format(name=name)
        )
    if version > FORMAT:
        raise GaintreeError(
            _(
                "{name} has format {version}, but this version of gaintree reads formats only up "
                "to {format}. Upgrade gaintree."
            ).format(name=name, version=version, format=FORMAT)
        )
    try:
        with np.errstate(all="raise", under="ignore"):
            fitted = _from_format_1(saved) if version == 1 else decoded(saved)
            return fitted.with_rarer_class_kept() if version <= 2 else fitted
    except KeyError as error:
        problem = _("{key} is missing or unknown").format(key=error)
    except (TypeError, ValueError, AttributeError, ArithmeticError, RecursionError):
        problem = _("a value has the wrong type")
    except Damaged as error:
        problem = _(str(error))
    raise GaintreeError(
        _("The model {name} is damaged: {problem}. Fit it again.").format(
            name=name, problem=printable(problem)[:200]
        )
    )


def _from_format_1(saved: dict[str, Any]) -> Fitted:
    """Decode a file of format 1.

    That version read quotes and further header rows as ordinary cells, so its categories may hold
    them, and new files must be read in the same way. Every other key of the later formats is
    optional, and its absence means what format 1 did.
    """
    fitted = decoded(saved | {"appearance": {"is_literal": True}})
    if not (class_weight := fitted.options.get("class_weight")):
        return fitted
    return replace(fitted, class_factors=_recovered_factors(fitted, class_weight))


def _recovered_factors(fitted: Fitted, class_weight: Any) -> np.ndarray | None:
    """Work out `Fitted.class_factors`, since format 1 saved only the option `class_weight`.

    A dict gives them, up to a scale. Otherwise they are solved for from the nodes' rows and
    weights, and the result is None if that has no single solution.
    """
    if isinstance(class_weight, dict):
        named = [
            class_weight.get(str(label), class_weight.get(category_text(label), 1))
            for label in fitted.schema.classes
        ]
        factors = numbers_in(named, 0, LARGEST_FLOAT)
        if np.isclose(fitted.class_totals.sum(), fitted.n_rows):  # it may have been rescaled
            factors *= replace(fitted, class_factors=factors).class_totals.sum() / fitted.n_rows
        return factors
    return of_classes(fitted.outcomes).solved_factors()
