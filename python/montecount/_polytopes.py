"""Converts matrices and metabolic models to the sparse constraints that the native module reads."""

import math
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

# The arguments of `scipy.optimize.linprog` that describe a polytope.
KEYWORDS = ("A_ub", "b_ub", "A_eq", "b_eq", "bounds")


class Block(NamedTuple):
    """Some rows, as the coordinates of their entries, with a lower and an upper bound for each row."""

    rows: Any
    columns: Any
    entries: Any
    ranges: Any


class Constraints(NamedTuple):
    """The fields of the native module's `Constraints`."""

    variables: int
    names: list[str] | None
    rows: Any
    columns: Any
    entries: Any
    ranges: Any
    is_model: bool


def polytope(held: Any, keywords: Mapping[str, Any]) -> object:
    """The polytope that is `held`, together with those of the `KEYWORDS` that are given."""
    is_whole = isinstance(held, str | os.PathLike | Mapping) or hasattr(held, "reactions")
    if is_whole and keywords:
        raise ValueError(f"{', '.join(keywords)} cannot be added to a file, a model or a dictionary")
    if isinstance(held, str | os.PathLike):
        return os.fspath(held)
    if hasattr(held, "reactions"):
        return "constraints", _of_model(held)
    if held is None or isinstance(held, Mapping):
        parts = dict(held or keywords)
        if unknown := parts.keys() - set(KEYWORDS):
            raise ValueError(f"a polytope has the parts {KEYWORDS}, and not {sorted(unknown)}")
        bounds = parts.get("bounds")
        return "constraints", _of_matrices({**parts, "bounds": (0, None) if bounds is None else bounds})
    if not isinstance(held, tuple | list) or len(held) not in (2, 4):
        raise ValueError("a polytope is a path, a model, (A, b) for A @ x <= b, or (A, b, A_eq, b_eq)")
    parts = dict(zip(KEYWORDS, held, strict=False))
    if twice := parts.keys() & keywords.keys():
        raise ValueError(f"{', '.join(sorted(twice))} is given twice")
    return "constraints", _of_matrices({**parts, **keywords})


def _of_matrices(parts: Mapping[str, Any]) -> Constraints:
    import numpy as np

    labels, widths, blocks = None, set(), []
    for kind in ("ub", "eq"):
        matrix: Any = parts.get(f"A_{kind}")
        bounds: Any = parts.get(f"b_{kind}")
        if matrix is None and bounds is None:
            continue
        if hasattr(matrix, "columns"):
            labels = matrix.columns if labels is None else labels
            matrix = _in_order(matrix, matrix.columns, labels, 1)
            bounds = _in_order(bounds, bounds.index, matrix.index, 0) if hasattr(bounds, "iloc") else bounds
        matrix = matrix.tocoo() if hasattr(matrix, "tocoo") else _floats(matrix)
        if bounds is None or len(matrix.shape) != 2 or matrix.shape[0] != np.size(bounds):
            raise ValueError("A must be a matrix with a row for each entry of b")
        upper = _floats(bounds).ravel()
        places = np.nonzero(matrix) if isinstance(matrix, np.ndarray) else (matrix.row, matrix.col)
        entries = matrix[places] if isinstance(matrix, np.ndarray) else _floats(matrix.data)
        lower = upper if kind == "eq" else np.full(len(upper), -np.inf)
        blocks.append(Block(places[0], places[1], entries, np.column_stack([lower, upper])))
        widths.add(matrix.shape[1])
    if (bounds := parts.get("bounds")) is not None:
        if hasattr(bounds, "iloc") and labels is not None:
            bounds = _in_order(bounds, bounds.index, labels, 0)
        blocks.append(_bounds(bounds, max(widths, default=1)))
        widths.add(len(blocks[-1].ranges))
    if len(widths) != 1:
        raise ValueError(f"the parts of the polytope have different numbers of variables: {sorted(widths)}")
    is_named = labels is not None and list(labels) != list(range(len(labels)))
    return _joined(blocks, widths.pop(), list(map(str, labels)) if labels is not None and is_named else None)


def _floats(cells: Any) -> Any:
    """Single precision goes by its shortest decimals, which show how it was rounded."""
    import numpy as np

    cells = np.asarray(cells)
    return (cells.astype(str) if cells.dtype == np.float32 else cells).astype(float, copy=False)


def _bounds(bounds: Any, variables: int) -> Block:
    """One pair for each variable, or one for all. `None` is no bound."""
    import numpy as np

    if hasattr(bounds, "lb"):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
    pairs = np.atleast_2d(np.array(bounds, dtype=object))
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError("`bounds` is one pair (lower, upper), or a pair for each variable")
    ranges = [(-np.inf if low is None else low, np.inf if high is None else high) for low, high in pairs]
    ranges *= variables if len(ranges) == 1 else 1
    each = np.arange(len(ranges))
    return Block(each, each, np.ones(len(each)), np.array(ranges, dtype=float))


def _in_order(labelled: Any, own: Any, wanted: Any, axis: int) -> Any:
    """Orders the labels along an `axis` as they are `wanted`, unless they are only the default numbering."""
    if own.equals(wanted) or list(own) == list(range(len(own))) and set(own) != set(wanted):
        return labelled
    if not own.is_unique or set(own) != set(wanted):
        raise ValueError("the parts of the polytope have different labels")
    return labelled.reindex(wanted, axis=axis)


def _of_model(model: Any) -> Constraints:
    """A cobrapy model as its solver holds it, so with whatever was added or changed there."""
    import numpy as np

    reactions = list(model.reactions)
    if len(model.variables) != 2 * len(reactions):
        raise ValueError("the model has variables besides its fluxes, which montecount cannot honour")
    # cobrapy splits each flux into a forward and a reverse variable.
    halves = [(reaction.forward_variable, reaction.reverse_variable) for reaction in reactions]
    places = {half.name: place for place, pair in enumerate(halves) for half in pair}
    bounds = []
    for forward, reverse in halves:
        if forward.type != "continuous" or reverse.type != "continuous":
            raise ValueError(f"the flux of {forward.name} is not continuous")
        bounds.append([_range(forward)[0] - _range(reverse)[1], _range(forward)[1] - _range(reverse)[0]])
    entries = []
    for row, constraint in enumerate(model.constraints):
        entries += [(row, *term) for term in _net_terms(constraint, halves, places).items()]
    table = np.array(entries, dtype=float).reshape(-1, 3)
    ranges = np.array([_range(constraint) for constraint in model.constraints], dtype=float).reshape(-1, 2)
    blocks = [Block(table[:, 0], table[:, 1], table[:, 2], ranges), _bounds(bounds, len(reactions))]
    return _joined(blocks, len(reactions), [reaction.id for reaction in reactions])._replace(is_model=True)


def _range(bounded: Any) -> tuple[float, float]:
    return -math.inf if bounded.lb is None else bounded.lb, math.inf if bounded.ub is None else bounded.ub


def _net_terms(constraint: Any, halves: list[tuple[Any, Any]], places: Mapping[str, int]) -> dict[int, float]:
    """The coefficient of each net flux. The two halves need opposite ones, unless one half is always 0."""
    if not constraint.is_Linear or getattr(constraint, "indicator_variable", None) is not None:
        raise ValueError(f"the constraint {constraint.name} is not linear")
    found = constraint.get_linear_coefficients(constraint.variables)
    by_name = {variable.name: float(coefficient) for variable, coefficient in found.items()}
    terms = {}
    for place in sorted({places[name] for name in by_name}):
        forward, reverse = halves[place]
        forth, back = by_name.get(forward.name, 0.0), -by_name.get(reverse.name, 0.0)
        if forth != back and _range(forward) != (0, 0) and _range(reverse) != (0, 0):
            raise ValueError(f"the constraint {constraint.name} is not linear in the flux of {forward.name}")
        terms[place] = back if _range(forward) == (0, 0) else forth
    return terms


def _joined(blocks: list[Block], variables: int, names: list[str] | None) -> Constraints:
    import numpy as np

    firsts = np.cumsum([0] + [len(block.ranges) for block in blocks])
    rows = np.concatenate([block.rows + first for block, first in zip(blocks, firsts, strict=False)])
    order = rows.argsort(kind="stable")
    return Constraints(
        variables,
        names,
        rows[order].astype(np.int64),
        np.concatenate([block.columns for block in blocks])[order].astype(np.int64),
        np.concatenate([block.entries for block in blocks])[order],
        np.concatenate([block.ranges for block in blocks]),
        is_model=False,
    )
