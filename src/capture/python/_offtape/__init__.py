"""Attaches this Python process to a run of offtape. It needs only the standard library."""

from . import children, clients, environment, guard, names, trust  # noqa: F401
