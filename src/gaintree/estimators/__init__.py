"""The learners as scikit-learn estimators."""

from gaintree.errors import import_extra

# Unpickling an estimator comes here without passing through `gaintree.__getattr__`.
import_extra("sklearn", "sklearn", __name__)
