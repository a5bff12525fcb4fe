"""Checking a learner's options, and filling in their defaults.

`settings_for` turns an algorithm's name, a task and the user's options into `Settings`. It refuses
an option that is unknown, belongs to another learner, or does not suit the kind of target. The
options themselves are declared in `options/learning.py`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack, cast

from gaintree.errors import GaintreeError
from gaintree.kernels.criteria import CRITERIA, ENTROPY
from gaintree.language import _, both, either
from gaintree.model.column import Column
from gaintree.model.learners import LEARNERS, Learner
from gaintree.model.targets import kind_named
from gaintree.options.checks import meant, no_option, one_of, refuse_unknown
from gaintree.options.description import Option, described
from gaintree.options.learning import LearnerOptions

LEARNER_OPTIONS = {
    name: option
    for learner in LEARNERS.values()
    for name, option in described(learner.options).items()
}
_BY_ENTROPY = ("gain", "entropy", "log_loss", "information_gain")
"""One criterion, under the names that books and scikit-learn give it."""


@dataclass(frozen=True)
class Settings:
    """A learner, and a checked value for each option."""

    learner: Learner
    options: LearnerOptions
    """Every option has a value here. Those of other learners have their defaults."""
    leaf_share: float | None = None
    """The user's `min_samples_leaf` if it was a share. `options` then holds it as a weight."""
    monotone_class: int = -1
    """The code of the class whose probability `monotone` constrains; -1 if none is chosen."""

    @property
    def keeps_root(self) -> bool:
        """Whether pruning must keep the root's split, because `first_split` asked for it."""
        return self.options["first_split"] is not None

    @property
    def is_in_bits(self) -> bool:
        """Whether the criterion is entropy, so that gains are in bits."""
        return CRITERIA[self.options["criterion"]] == ENTROPY

    def keeps_order(self, column: Column) -> bool:
        """Whether two-way splits must respect the order of this column's categories.

        That is so for an ordered column, and for a true/false column that `monotone` constrains.
        """
        return column.ordered or column.name in (self.options["monotone"] or ())

    def changed(self, **options: Unpack[LearnerOptions]) -> "Settings":
        """A copy with some options replaced. Their names are checked, but their values are not."""
        refuse_unknown(options, LEARNER_OPTIONS)
        return replace(self, options=self.options | options)

    def saved(self) -> dict[str, Any]:
        """This learner's options as JSON values."""
        own, values = described(self.learner.options), cast(dict[str, Any], self.options)
        saved = {name: values[name] for name, option in own.items() if option.is_saved}
        saved["min_samples_leaf"] = self.leaf_share or saved["min_samples_leaf"]
        if isinstance(class_weight := saved["class_weight"], Mapping):
            saved["class_weight"] = {str(k): float(v) for k, v in class_weight.items()}
        return saved


def algorithm_named(algorithm: Any) -> str:
    """A learner's own name, given that or its title, such as "C4.5"."""
    return one_of("algorithm", meant(algorithm, LEARNERS), tuple(LEARNERS))


def check_names(algorithm: str, options: Mapping[str, Any], others: Iterable[str] = ()) -> Learner:
    """Refuse an unknown learner or option, and return the learner.

    `others` are further option names to suggest for a typo.
    """
    learner = LEARNERS[algorithm_named(algorithm)]
    refuse_unknown(options, LEARNER_OPTIONS, others)
    for name, value in options.items():
        if value is not None and name not in described(learner.options):
            owners = (other.name for other in LEARNERS.values() if name in described(other.options))
            raise no_option(
                name,
                learner.name,
                _(" It is an option of {algorithms}.").format(algorithms=both(owners)),
            )
    return learner.with_options(options)


def settle_target(algorithm: str, options: dict[str, Any], table_options: dict[str, Any]) -> None:
    """Add to `table_options` what this learner and its `options` imply for reading the target."""
    if table_options.get("treatment") is not None:  # its class of interest is coded as it is read
        table_options["positive"] = options.pop("positive", None)
    criterion, task = options.get("criterion"), table_options.get("task")
    is_open = task in (None, "regression") and table_options.get("event") is None
    if is_open and isinstance(criterion, str) and criterion == "poisson":
        table_options["task"] = "rate"
    table_options["needs_classes"] = needs_classes(algorithm, options)
    # The textbook learners keep to their textbook criteria unless they are told otherwise.
    table_options["finds_counts"] = LEARNERS[algorithm_named(algorithm)].pruning == "automatic"


def needs_classes(algorithm: str, options: Mapping[str, Any]) -> bool:
    """Whether `settings_for` would refuse this learner or these options for a numeric target."""
    learner = LEARNERS[algorithm_named(algorithm)]
    given = {name: value for name, value in options.items() if value is not None}
    for_numbers = criteria_for(learner, "regression")
    return (
        not for_numbers
        or any(option.needs_classes for name, option in LEARNER_OPTIONS.items() if name in given)
        or meant(given.get("criterion", for_numbers[0]), for_numbers) not in for_numbers
    )


def criteria_for(learner: Learner, task: str) -> tuple[str, ...]:
    """A learner's criteria for a kind of target, the default first; none if it cannot learn it."""
    kind = kind_named(task)
    return (
        learner.criteria if kind.has_classes else (kind.criterion_name,) * learner.predicts_numbers
    )


def defaults_for(learner: Learner, task: str) -> dict[str, Any]:
    """Every option's value, where none is given."""
    values = {name: option.default for name, option in LEARNER_OPTIONS.items()}
    return {**values, **learner.defaults, "criterion": criteria_for(learner, task)[0]}


def settings_for(algorithm: str, task: str, options: Mapping[str, Any]) -> Settings:
    """Checked settings. An option given as None keeps its default."""
    learner = check_names(algorithm, options)
    if not (criteria := criteria_for(learner, task)):
        able = either(other.name for other in LEARNERS.values() if criteria_for(other, task))
        if kind_named(task).companion:
            message = _(
                "{algorithm} only predicts classes, so it cannot be used for the task {task}. Use "
                "{others}."
            )
            raise GaintreeError(message.format(algorithm=learner.name, task=task, others=able))
        raise GaintreeError(
            _(
                "{algorithm} predicts classes, but the target is numeric. Use {others}, or "
                'task="classification" (--task classification) if the numbers are class labels.'
            ).format(algorithm=learner.name, others=able)
        )
    values = defaults_for(learner, task)
    for name, value in options.items():
        if value is None:
            continue
        option = LEARNER_OPTIONS[name]
        if option.needs_classes:
            check_for_classes(task, name)
        values[name] = option.checked(name, value)
    given = meant(values["criterion"], (*criteria, *_BY_ENTROPY))
    if isinstance(given, str) and given in _BY_ENTROPY:
        given = next((name for name in criteria if name in _BY_ENTROPY), given)
    values["criterion"] = one_of("criterion", given, criteria)
    if learner.missing == "spread":
        one_of("missing", values["missing"], ("blend", "largest"))
    _check_pruning(values)
    return Settings(learner, cast(LearnerOptions, values))


def applies_to(option: Option, task: str) -> bool:
    """Whether an option may be given for this kind of target."""
    return kind_named(task).has_classes or not option.needs_classes


def check_for_classes(task: str, option: str) -> None:
    """Refuse an option that is about classes, unless this kind of target has them."""
    message = _("{name} is for classification, but the target is numeric.")
    kind_named(task).require_classes(message.format(name=option))


def _check_pruning(values: Mapping[str, Any]) -> None:
    if (values["pruning"] is None) != (values["validation"] is None):
        raise GaintreeError(
            _(
                'pruning and validation go together: pass pruning="pre" or "post" (--pruning), '
                "and pass the table on which to test the splits as validation (--validation)."
            )
        )
    if values["pruning"] and values["ccp_alpha"]:
        raise GaintreeError(_("pruning and ccp_alpha are two ways to prune; give one of them."))
