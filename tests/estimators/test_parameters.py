"""An estimator's parameters follow from its learner's options."""

import inspect

import pytest
from sklearn.base import clone, is_classifier

import gaintree as gt
from gaintree.model.learners import LEARNERS
from gaintree.options.description import described
from gaintree.options.reading import PredictorOptions

TREES = [gt.CompactTreeClassifier, gt.CompactTreeRegressor, gt.ID3Classifier, gt.C45Classifier]
TREES += [gt.CARTClassifier, gt.CARTRegressor, gt.RuleSetClassifier, gt.PoissonTreeRegressor]


@pytest.mark.parametrize("kind", TREES)
def test_it_has_every_option_that_suits_its_task(kind):
    options = described(LEARNERS[kind._algorithm].options) | described(PredictorOptions)
    suited = {n for n, each in options.items() if is_classifier(kind()) or not each.needs_classes}
    assert kind().get_params().keys() - {"min_weight_fraction_leaf"} == suited
    shown = inspect.signature(kind).parameters
    assert {name: each.default for name, each in shown.items()} == kind().get_params()


def test_defaults_are_the_learners():
    assert (gt.C45Classifier().min_samples_leaf, gt.ID3Classifier().min_samples_leaf) == (2, 1)
    kinds = (gt.ID3Classifier, gt.CARTClassifier, gt.CARTRegressor)
    assert [kind().criterion for kind in kinds] == ["gain", "gini", "squared_error"]


def test_an_unknown_parameter_fails():
    with pytest.raises(TypeError, match="max_dept"):
        gt.CARTClassifier(max_dept=3)


def test_a_users_subclass_keeps_its_own_constructor():
    class Shallow(gt.CARTClassifier):
        def __init__(self, max_depth=1):
            super().__init__(max_depth=max_depth)

    assert clone(Shallow()).fit([[1], [2], [3]], list("aba")).get_depth() == 1
