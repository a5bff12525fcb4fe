"""The learners as scikit-learn estimators. Nothing else in gaintree imports scikit-learn."""
