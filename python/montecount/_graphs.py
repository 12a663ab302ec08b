"""Converts graphs and matrices for the native module. A table is read as it would be from a file."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

from . import _native

# Attributes with these names are not weights, as in a file.
_LABELS = {"id", "key", "label", "type", "edge", "edgeid", "time", "timestamp", "date", "year", "index"}
# Column names that suggest a list of transitions, even if the table is square.
_SOURCES = {"from", "source", "src", "origin", "start", "sender", "parent", "u", "node1", "id1"}
_QUANTITIES = {"weight", "count", "n", "freq", "frequency", "value", "rate", "p", "prob", "probability"}


class Source(NamedTuple):
    """An input for the native module, and the objects that stand for its nodes."""

    native: object
    nodes: Sequence[Hashable] | None = None


class Edges(NamedTuple):
    """The fields of the native module's `HeldEdges`."""

    nodes: Any
    ends: Any
    weights: Any = None
    weights_are_named: bool = True
    ignores_weights: bool = False
    directed: bool | None = None
    directions: Sequence[str] = ()
    are_parallel: bool = False


class Reading(NamedTuple):
    """The job that an input is for. Its options say how a table is read."""

    command: str
    options: Mapping[str, Any]


def graph(held: Any, reading: Reading) -> Source:
    if isinstance(held, str | os.PathLike):
        return Source(os.fspath(held))
    if hasattr(held, "is_multigraph"):
        return _networkx(held)
    if hasattr(held, "get_edgelist"):
        return _igraph(held)
    if hasattr(held, "tocoo") or reading.options.get("format") == "matrix":
        return _square(held)
    if _is_adjacency_frame(held) and not _says_edges(reading):
        return _square(held)
    return _edge_list(held, reading)


def matrix(held: Any, reading: Reading) -> Source:
    if isinstance(held, str | os.PathLike) or hasattr(held, "is_multigraph") or hasattr(held, "get_edgelist"):
        return graph(held, reading)
    if _says_edges(reading):
        return _edge_list(held, Reading("walk", {"weighted": True, **_table_options(reading)}), weighted=True)
    if reading.options.get("format") != "matrix" and _may_be_transitions(held):
        raise ValueError(
            "the columns may be the states of a matrix, or a list of transitions; "
            "give --format matrix or --format edges"
        )
    return _square(held)


def _says_edges(reading: Reading) -> bool:
    return reading.options.get("format") == "edges" or reading.options.get("columns") is not None


def _table_options(reading: Reading) -> dict[str, Any]:
    names = ("format", "columns", "weighted", "unweighted")
    return {name: reading.options[name] for name in names if name in reading.options}


def _networkx(held: Any) -> Source:
    cells = list(chain.from_iterable(held.edges(data="weight")))
    weights = _weights_or_ones(cells[2::3])
    del cells[2::3]
    nodes = list(held)
    ends = _places(cells, dict(zip(nodes, range(len(nodes)), strict=True)))
    edges = Edges(
        list(map(str, nodes)), ends, weights, directed=held.is_directed(), are_parallel=held.is_multigraph()
    )
    return Source(("edges", edges), nodes)


def _igraph(held: Any) -> Source:
    import numpy as np

    nodes = held.vs["name"] if "name" in held.vs.attributes() else list(range(held.vcount()))
    edges = Edges(
        list(map(str, nodes)),
        np.array(held.get_edgelist(), dtype=np.int64).reshape(-1, 2),
        _weights_or_ones(held.es["weight"]) if "weight" in held.es.attributes() else None,
        directed=held.is_directed(),
        are_parallel=held.has_multiple(),
    )
    return Source(("edges", edges), nodes)


def _edge_list(held: Any, reading: Reading, weighted: bool = False) -> Source:
    options = _table_options(reading)
    labels, columns = _columns(held, with_unnamed_index=not options.get("columns"))
    is_tuples = isinstance(held, list | tuple) and isinstance(held[0], tuple)
    is_plain = labels is None and len(columns) <= 3 and not _may_be_a_matrix(columns, is_tuples)
    if isinstance(columns[1][0], list | set):
        raise ValueError("a cell holds a list of neighbours; give one edge in each row")
    if is_plain and not options.get("columns"):
        roles: dict[str, Any] | None = {"ends": (0, 1)}
        if len(columns) == 3:
            roles = {"ends": (0, 1), "attributes" if isinstance(columns[2][0], Mapping) else "weight": 2}
    else:
        roles = _native.edge_columns(reading.command, options, _as_csv(labels, columns), labels is not None)
        weighted = True
    if roles is None:
        return _square(held)
    weights = None
    if roles.get("weight") is not None:
        weights = _numbers(columns[roles["weight"]])
    elif roles.get("attributes") is not None:
        weights, weighted = _attribute_weights(columns[roles["attributes"]], roles, options)
    others = [label for place, label in enumerate(labels or []) if place not in roles["ends"]]
    directions = [] if roles.get("direction") is None else sorted(set(map(str, columns[roles["direction"]])))
    nodes, ends = _ends(*(columns[end] for end in roles["ends"]))
    if roles.get("ignores_weights") and not _says_edges(reading) and _is_stacked_matrix(ends, columns[-1]):
        raise ValueError("every pair of vertices has a row, as in a stacked matrix; drop the rows with a 0")
    edges = Edges(
        None if nodes is None else list(map(str, nodes)),
        ends,
        weights,
        weights_are_named=weighted,
        ignores_weights=roles.get("ignores_weights", False),
        directions=directions,
        are_parallel="key" in map(_normalized, others) and not options.get("unweighted"),
    )
    return Source(("edges", edges), nodes)


def _is_stacked_matrix(ends: Any, last_column: Any) -> bool:
    import numpy as np

    if len(ends) <= 10 or _numbers(last_column[: _native.ROWS_EXAMINED]).all():
        return False
    vertices = len(np.unique(ends))
    return len(ends) >= vertices * (vertices - 1) // 2


def _may_be_a_matrix(columns: list[Any], is_tuples: bool) -> bool:
    """Whether a table of two or three columns without labels needs the checks that a file gets."""
    size = len(columns)
    if len(columns[0]) != size:
        return False
    entries = _numbers([cell for column in columns for cell in column]).reshape(size, size)
    if size == 2 or (entries[:2] % 1 > 0).any():
        return bool((entries[:2] % 1 > 0).any())
    # Three tuples are usually three weighted edges.
    return not is_tuples or not entries.diagonal().any() or set(entries.flat) <= {0, 1}


def _normalized(label: Any) -> str:
    return "".join(filter(str.isalnum, str(label))).lower()


def _attribute_weights(cells: Any, roles: Mapping[str, Any], options: Mapping[str, Any]) -> tuple[Any, bool]:
    """The weights in dictionaries of attributes, and whether they are known to be weights."""
    wanted = (roles.get("weight_attribute") or "weight").lower()
    names = set(chain.from_iterable(cells))
    found = [name for name in names if str(name).lower() == wanted]
    is_named = bool(found)
    if not is_named and not roles.get("weight_attribute"):
        others = (name for name in names if _normalized(name) not in _LABELS)
        found = [name for name in others if any(_is_number(cell.get(name)) for cell in cells)]
    if len(found) > 1 and (is_named or options.get("weighted")):
        raise ValueError(
            f"the attributes {sorted(map(str, found))} may each be the weight; "
            "keep one, or name it, as in --columns 1,2,capacity"
        )
    return (_weights_or_ones([cell.get(found[0]) for cell in cells]) if found else None), is_named


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Real) and not isinstance(cell, bool)


def _index_columns(frame: Any, with_unnamed: bool) -> tuple[list[Any], list[Any]]:
    """The levels of a data frame's index as `to_csv` writes them, except for mere row numbers."""
    labels, columns = [], []
    for place, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(place)
        if (with_unnamed and level.dtype.kind not in "iu") if name is None else name not in frame.columns:
            labels.append("" if name is None else name)
            columns.append(level.to_numpy())
    return labels, columns


def _columns(held: Any, with_unnamed_index: bool = False) -> tuple[list[Any] | None, list[Any]]:
    """The labels of a table's columns, if it has any, and the columns."""
    import numpy as np

    if hasattr(held, "iloc") and held.ndim == 1 and any(name is not None for name in held.index.names):
        # A series of objects may hold whole rows. Any other series is one column beside its index.
        held = held if held.dtype.kind == "O" and held.index.nlevels == 1 else held.to_frame()
    if hasattr(held, "iloc") and hasattr(held, "columns"):
        labels, columns = _index_columns(held, with_unnamed_index)
        labels += list(held.columns)
        columns += [held.iloc[:, place].to_numpy() for place in range(held.shape[1])]
    elif labels := list(getattr(held, "column_names", None) or getattr(held, "columns", None) or []):
        columns = [np.asarray(held[label]) for label in labels]
    elif labels := list(getattr(getattr(held, "dtype", None), "names", None) or []):
        columns = [held[label] for label in labels]
    elif getattr(held, "ndim", 0) == 2:
        columns = list(np.asarray(held).T)
    else:
        labels, columns = _columns_of_rows(held)
    if len(columns) < 2 or len(columns[0]) == 0:
        raise ValueError("edges are rows of two ends and perhaps a weight, and there must be at least one")
    return (None if not labels or labels == list(range(len(labels))) else labels), columns


def _columns_of_rows(held: Any) -> tuple[list[Any], list[Any]]:
    if isinstance(held, dict):
        raise ValueError(
            "a dictionary may be columns or neighbours; make it a data frame or a NetworkX graph"
        )
    name = type(held).__name__
    if type(held).__module__.startswith("networkx.") and ("Multi" in name or "Edge" not in name):
        raise ValueError(f"a NetworkX {name} is not a plain list of edges; pass the graph itself")
    if isinstance(held, tuple) and len(held) == 2 and all(getattr(part, "ndim", 0) == 1 for part in held):
        raise ValueError("two arrays may be two edges or two columns; join columns with numpy.column_stack")
    rows = list(held)
    kinds = set(map(type, rows))
    if any(issubclass(kind, str | bytes | Mapping) or not hasattr(kind, "__len__") for kind in kinds):
        raise ValueError("each edge must be a row such as (source, target) or (source, target, weight)")
    widths = set(map(len, rows))
    if len(widths) > 1:
        raise ValueError(f"the rows of edges differ in length: from {min(widths)} to {max(widths)}")
    # One flat list, since a million small ones would keep the garbage collector busy.
    cells, width = list(chain.from_iterable(rows)), max(widths, default=0)
    labels = list(getattr(rows[0], "_fields", [])) if rows else []
    return labels, [cells[place::width] for place in range(width)]


def _as_csv(labels: list[Any] | None, columns: list[Any]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows([] if labels is None else [labels])
    writer.writerows(zip(*(column[: _native.ROWS_EXAMINED] for column in columns), strict=True))
    return text.getvalue()


def _ends(sources: Any, targets: Any) -> tuple[list[Hashable] | None, Any]:
    """The nodes, and the index among them of each edge's ends. Integer arrays are used as they are."""
    import numpy as np

    if _are_whole(sources) and _are_whole(targets):
        return None, np.column_stack([sources.astype(np.int64), targets.astype(np.int64)])
    cells: list[Any] = [None] * (2 * len(sources))
    cells[0::2], cells[1::2] = (
        ends.tolist() if hasattr(ends, "tolist") else ends for ends in (sources, targets)
    )
    nodes: dict[Hashable, int] = {}
    places = {cell: nodes.setdefault(_node(cell), len(nodes)) for cell in dict.fromkeys(cells)}
    return list(nodes), _places(cells, places)


def _are_whole(ends: Any) -> bool:
    kind = getattr(getattr(ends, "dtype", None), "kind", None)
    return kind == "i" or (kind in ("u", "f") and bool((abs(ends) < 2**53).all() and (ends % 1 == 0).all()))


def _node(cell: Any) -> Hashable:
    """As in a file, blanks around a name and the way its accents are encoded do not matter."""
    if isinstance(cell, str):
        if name := unicodedata.normalize("NFC", cell.strip()):
            return name
    elif cell is not None and (isinstance(cell, int | tuple) or str(cell) not in ("nan", "<NA>", "NaT")):
        node: Hashable = cell
        return node
    raise ValueError(f"an end of an edge is a missing value: {cell!r}")


def _places(cells: list[Any], places: Mapping[Any, int]) -> Any:
    import numpy as np

    return np.fromiter(map(places.__getitem__, cells), np.int64, len(cells)).reshape(-1, 2)


def _weights_or_ones(given: list[Any]) -> Any:
    """As in NetworkX, an edge without a weight weighs 1."""
    if all(weight is None for weight in given):
        return None
    return _numbers([1.0 if weight is None else weight for weight in given])


def _numbers(cells: Any) -> Any:
    """Cells that are not numbers become NaN. Only a job that uses the weights refuses those."""
    import numpy as np

    def number(cell: Any) -> float:
        try:
            return float(cell)
        except (TypeError, ValueError):
            return float("nan")

    is_numeric = isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf"
    return np.ascontiguousarray(cells if is_numeric else list(map(number, cells)), dtype=float)


def _is_adjacency_frame(held: Any) -> bool:
    """Whether it is a square data frame with the same labels above and beside it, and not just 0, 1, ..."""
    if not hasattr(held, "iloc") or held.ndim != 2 or held.shape[0] != held.shape[1]:
        return False
    # A short list of edges has the default numbering on both sides too.
    return (len(held) > 4 or not _is_numbering(held.index)) and set(map(_key, held.index)) == set(
        map(_key, held.columns)
    )


def _may_be_transitions(held: Any) -> bool:
    """Whether a square data frame may be a list of transitions, as under `from, to, count`."""
    if not hasattr(held, "columns") or not held.shape[0] == held.shape[1] > 2:
        return False
    if hasattr(held, "iloc") and set(map(_key, held.index)) == set(map(_key, held.columns)):
        return False
    words = [set(re.split(r"[\W_]+", str(label).lower())) for label in held.columns]
    sources = [place for place, name in enumerate(words) if name & _SOURCES]
    if not sources and not (len(words) == 3 and words[2] & _QUANTITIES):
        return False
    column = held[list(held.columns)[sources[0] if sources else 0]]
    return not (_numbers(list(column)) % 1 > 0).any()


def _key(label: Any) -> str:
    """As in a file, the label 1.0 is the label 1."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", str(label))


def _is_numbering(labels: Any) -> bool:
    return list(map(_key, labels)) == list(map(str, range(len(labels))))


def _square(held: Any) -> Source:
    import numpy as np

    states = None
    if hasattr(held, "columns") and held.shape[1] - held.shape[0] in (0, 1):
        # A pivot table has NaN where a file would have a blank cell.
        states, held = _in_order_of_rows(held.fillna(0) if hasattr(held, "fillna") else held)
    entries = held.tocoo() if hasattr(held, "tocoo") else np.asarray(held, dtype=float)
    if len(entries.shape) != 2 or entries.shape[0] != entries.shape[1]:
        raise ValueError(f"the matrix has the shape {entries.shape}, and it must be square")
    places = entries.nonzero()
    values = entries[places] if isinstance(entries, np.ndarray) else entries.data[entries.data != 0]
    if np.isnan(values).any():
        raise ValueError("the matrix has an entry that is NaN; write 0 where there is no edge")
    nodes = entries.shape[0] if states is None else list(map(str, states))
    ends = np.ascontiguousarray(np.column_stack(places), dtype=np.int64)
    return Source(("edges", Edges(nodes, ends, np.asarray(values, dtype=float), directed=True)), states)


def _in_order_of_rows(frame: Any) -> tuple[list[Hashable], Any]:
    """The states of a data frame, and its entries with the columns in the order of the rows.

    The rows are named by the first column if there is one column too many, and otherwise by the index.
    """
    import numpy as np

    labels, entries = list(frame.columns), np.asarray(frame)
    if len(labels) > len(entries):
        rows, labels, entries = list(frame[labels[0]]), labels[1:], entries[:, 1:]
        if set(map(_key, rows)) != set(map(_key, labels)):
            raise ValueError(
                f"the matrix has the shape {frame.shape}, and it must be square, or have a first column with "
                "the labels of the others; a list of edges or transitions needs --format edges"
            )
    elif hasattr(frame, "iloc"):
        rows = list(frame.index)
    else:
        return labels, entries
    places = {_key(label): place for place, label in enumerate(labels)}
    if len(places) == len(rows) and set(places) == set(map(_key, rows)):
        return rows, entries[:, [places[_key(label)] for label in rows]]
    # An axis with default numbering takes the other axis's labels, unless a label would then move.
    if places.keys().isdisjoint(map(_key, rows)):
        endings = [re.findall(r"\d+", str(label))[-1:] for label in labels]
        numbers = [int(ending[0]) for ending in endings] if all(endings) else []
        if _is_numbering(rows) and numbers == sorted(numbers):
            return labels, entries
        if _is_numbering(labels):
            return rows, entries
    raise ValueError("the rows and the columns of the matrix have different labels")
