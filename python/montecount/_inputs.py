"""Lays out what users hold as the plain tuples that the native module reads.

NumPy is imported only where it is needed, since that takes longer than most jobs.
"""

import os
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

Weights = Sequence[float] | Mapping[int, float] | Any


class Source(NamedTuple):
    """An input for the native module, and the objects that stand for its nodes."""

    native: object
    nodes: Sequence[Hashable] | None = None


def formula(terms: Any, variables: int | None = None, weights: Weights | None = None) -> object:
    if isinstance(terms, str | os.PathLike):
        if variables is not None or weights is not None:
            raise ValueError("`variables` and `weights` are for a list of terms; a file has its own")
        return os.fspath(terms)
    if weights is not None and not isinstance(weights, list):
        weights = _probabilities(weights)
    if isinstance(terms, list):
        return "terms", terms, variables, weights
    if getattr(terms, "ndim", 0) == 2 and getattr(terms, "dtype", None) in ("int16", "int32", "int64"):
        return "term array", terms.astype("int64", order="C", copy=False), variables, weights
    return "terms", _plain(terms), variables, weights


def _plain(items: Any) -> Any:
    return items.tolist() if hasattr(items, "tolist") else items


def _probabilities(weights: Weights) -> Any:
    if not isinstance(weights, Mapping):
        return _plain(weights)
    if not all(1 <= variable <= 10**8 for variable in weights):
        raise ValueError("the keys of `weights` are variables, from 1 to the limit of 100000000")
    return [weights.get(variable, 0.5) for variable in range(1, max(weights, default=0) + 1)]


def graph(held: Any) -> Source:
    if isinstance(held, str | os.PathLike):
        return Source(os.fspath(held))
    if hasattr(held, "tocoo"):
        return matrix(held)
    if hasattr(held, "is_multigraph"):
        cells = list(chain.from_iterable(held.edges(data="weight")))
        given = cells[2::3]
        del cells[2::3]
        weighted = any(weight is not None for weight in given)
        weights = [1.0 if weight is None else weight for weight in given] if weighted else None
        return _named(list(held), cells, weights, named=True, directed=held.is_directed())
    return _rows(held)


def _rows(held: Any) -> Source:
    import numpy as np

    rows: Any = np.asarray(held) if hasattr(held, "shape") else list(held)
    is_array = isinstance(rows, np.ndarray)
    widths = {rows.shape[1:]} if is_array else {(width,) for width in set(map(len, rows))}
    if widths not in ({(2,)}, {(3,)}):
        raise ValueError(
            "edges are rows of two ends and perhaps a weight; give an adjacency matrix as a SciPy sparse one"
        )
    if is_array and rows.dtype.kind in "iuf" and (rows.dtype.kind == "i" or _are_whole(rows[:, :2])):
        weights = np.ascontiguousarray(rows[:, 2], dtype=float) if rows.shape[1] == 3 else None
        return Source(
            ("edges", None, np.ascontiguousarray(rows[:, :2], dtype=np.int64), weights, False, None)
        )
    # One flat list, since a million small ones would keep the garbage collector busy.
    cells = rows.ravel().tolist() if is_array else list(chain.from_iterable(rows))
    third = None
    if widths == {(3,)}:
        third = cells[2::3]
        del cells[2::3]
    return _named(list(dict.fromkeys(cells)), cells, third, named=False, directed=None)


def _are_whole(ends: Any) -> bool:
    return bool(((ends % 1 == 0) & (abs(ends) < 2**53)).all())


def _named(
    nodes: list[Hashable], ends: list[Hashable], weights: Any, named: bool, directed: bool | None
) -> Source:
    """`ends` are those of one edge after another."""
    import numpy as np

    places = dict(zip(nodes, range(len(nodes)), strict=True))
    edges = np.fromiter(map(places.__getitem__, ends), np.int64, len(ends)).reshape(-1, 2)
    weights = None if weights is None else np.array([_number(weight) for weight in weights], dtype=float)
    return Source(("edges", list(map(str, nodes)), edges, weights, named, directed), nodes)


def _number(weight: Any) -> float:
    """NaN for what is no number, which only a job that uses the weights then refuses."""
    try:
        return float(weight)
    except (TypeError, ValueError):
        return float("nan")


def matrix(held: Any) -> Source:
    if isinstance(held, str | os.PathLike) or hasattr(held, "is_multigraph"):
        return graph(held)
    import numpy as np

    labelled = hasattr(held, "columns") and hasattr(held, "index")
    if labelled and set(held.columns) == set(held.index):
        held = held[list(held.index)]
    entries = held.tocoo() if hasattr(held, "tocoo") else np.asarray(held, dtype=float)
    if len(entries.shape) != 2 or entries.shape[0] != entries.shape[1]:
        raise ValueError(f"the matrix has the shape {entries.shape}, and it must be square")
    places = entries.nonzero()
    values = entries[places] if isinstance(entries, np.ndarray) else entries.data[entries.data != 0]
    states = list(held.columns) if labelled else None
    nodes = entries.shape[0] if states is None else [str(state) for state in states]
    ends = np.ascontiguousarray(np.column_stack(places), dtype=np.int64)
    return Source(("edges", nodes, ends, np.asarray(values, dtype=float), True, True), states)


def region(held: Any) -> object:
    if isinstance(held, os.PathLike) or (isinstance(held, str) and "\n" not in held and held.strip("#. ")):
        return os.fspath(held)
    if isinstance(held, str):
        return "picture", held
    rows = (
        row if isinstance(row, str) else "".join(".#"[bool(cell)] for cell in row) for row in _plain(held)
    )
    return "picture", "\n".join(rows)


def polytope(held: Any) -> object:
    if held is None or isinstance(held, str | os.PathLike):
        return held and os.fspath(held)
    import numpy as np

    if not isinstance(held, tuple | list) or len(held) not in (2, 4):
        raise ValueError("a polytope is a path, (A, b) for A @ x <= b, or (A, b, A_eq, b_eq)")
    parts = [np.asarray(part.toarray() if hasattr(part, "toarray") else part, dtype=float) for part in held]
    if any(a.ndim != 2 or len(a) != b.size for a, b in zip(parts[::2], parts[1::2], strict=True)):
        raise ValueError("A must be a matrix with a row for each entry of b")
    a, b = np.vstack(parts[::2]), np.concatenate([bounds.ravel() for bounds in parts[1::2]])
    return "inequalities", np.ascontiguousarray(a), b, list(range(len(parts[0]), len(b)))


def for_command(command: str, held: Any, variables: int | None, weights: Weights | None) -> Source:
    """`held` as the input of a command, or of the sampler of this kind."""
    kind = command.removeprefix("sample").strip().lower()
    if kind != "dnf" and (variables is not None or weights is not None):
        raise ValueError("`variables` and `weights` are for the kind `dnf`")
    if held is None or kind in ("volume", "polytope", "integrate"):
        return Source(polytope(held))
    if kind in ("dnf", "tilings"):
        return Source(formula(held, variables, weights) if kind == "dnf" else region(held))
    return matrix(held) if kind == "chain" else graph(held)
