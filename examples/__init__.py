"""Worked applications of gaintree, built on its public interface."""
