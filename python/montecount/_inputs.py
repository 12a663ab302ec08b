"""Converts users' objects to the plain tuples that the native module reads.

NumPy is imported only where it is needed, since that takes longer than most jobs.
"""

import os
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

Weights = Sequence[float] | Mapping[int, float] | Any


def formula(terms: Any, variables: int | None = None, weights: Weights | None = None) -> object:
    if isinstance(terms, str | os.PathLike):
        if variables is not None or weights is not None:
            raise ValueError("`variables` and `weights` are for a list of terms; a file has its own")
        return os.fspath(terms)
    by_variable = False
    if weights is not None and not isinstance(weights, list):
        weights, by_variable = _probabilities(weights)
    if isinstance(terms, list):
        return "terms", terms, variables, weights, by_variable
    if getattr(terms, "ndim", 0) == 2 and getattr(terms, "dtype", None) in ("int16", "int32", "int64"):
        return "term array", terms.astype("int64", order="C", copy=False), variables, weights, by_variable
    return "terms", _plain(terms), variables, weights, by_variable


def _plain(items: Any) -> Any:
    """Converts arrays to lists. Iterating over a data frame would give its labels, not its rows."""
    items = items.to_numpy() if hasattr(items, "to_numpy") else items
    return items.tolist() if hasattr(items, "tolist") else items


def _probabilities(weights: Any) -> tuple[Any, bool]:
    """The weights in order, and whether they were given by variable."""
    if hasattr(weights, "iloc") and list(weights.index) != list(range(len(weights))):
        if not weights.index.is_unique:
            raise ValueError("the index of `weights` has a variable twice")
        weights = weights.to_dict()
    if not isinstance(weights, Mapping):
        return _plain(weights), False
    if not all(isinstance(key, Real) and key % 1 == 0 and 1 <= float(key) <= 10**8 for key in weights):
        raise ValueError("the keys or the index of `weights` are variables, from 1 to the limit of 100000000")
    return [weights.get(variable, 0.5) for variable in range(1, int(max(weights, default=0)) + 1)], True


def region(held: Any) -> object:
    if isinstance(held, os.PathLike) or (isinstance(held, str) and "\n" not in held and held.strip("#. ")):
        return os.fspath(held)
    if isinstance(held, str):
        return "picture", held
    rows = (row if isinstance(row, str) else "".join(map(_cell, row)) for row in _plain(held))
    return "picture", "\n".join(rows)


def _cell(value: Any) -> str:
    if value in ("#", "."):
        return str(value)
    if isinstance(value, str) or value != value:
        raise ValueError(f"a cell of a region is `#`, `.` or a truth value, not {value!r}")
    return "#" if value else "."
