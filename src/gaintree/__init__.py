"""Decision trees that a person can read, check and deploy."""

from gaintree.errors import GaintreeError, GaintreeWarning

__all__ = ["GaintreeError", "GaintreeWarning"]
