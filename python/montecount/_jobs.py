"""Runs one job for the generated functions of `_commands.py`."""

import csv
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from . import _graphs, _inputs, _native, _polytopes, _progress
from ._graphs import Reading, Source
from ._inputs import Weights
from ._results import Result, UnmetError

Path = str | os.PathLike[str]
Formula = Path | Iterable[Iterable[int]]
Ranges = Mapping[str, tuple[float | str, float | str]] | Sequence[str]
_R = TypeVar("_R", bound=Result)


def lay_out(
    command: str, options: dict[str, Any], held: Any, variables: int | None, weights: Weights | None
) -> Source:
    """Converts `held` to the input of `command`. It takes the parts of a polytope out of `options`."""
    kind = _native.input_kind(command)
    if kind != "formula" and (variables is not None or weights is not None):
        raise ValueError("`variables` and `weights` are for a formula")
    if kind in ("polytope", "expression"):
        popped = {name: options.pop(name, None) for name in _polytopes.KEYWORDS}
        keywords = {name: part for name, part in popped.items() if part is not None}
        return Source(None if held is None and not keywords else _polytopes.polytope(held, keywords))
    if held is None:
        return Source(None)
    if kind == "formula":
        return Source(_inputs.formula(held, variables, weights))
    if kind == "region":
        return Source(_inputs.region(held))
    return (_graphs.matrix if kind == "matrix" else _graphs.graph)(held, Reading(command, options))


@contextmanager
def _vertex_table(options: dict[str, Any]) -> Iterator[None]:
    """Replaces a dictionary or a series of fugacities by a file, which lasts for as long as the job."""
    fugacities: Any = options.get("fugacities")
    if fugacities is None or isinstance(fugacities, str | os.PathLike):
        yield
        return
    if not hasattr(fugacities, "items") or hasattr(fugacities, "columns"):
        raise ValueError("`fugacities` is a path, or a dictionary or a series with a number for each node")
    with tempfile.TemporaryDirectory() as folder:
        options["fugacities"] = os.path.join(folder, "fugacities.csv")
        with open(options["fugacities"], "w", encoding="utf-8", newline="") as file:
            rows = ((str(node), float(number)) for node, number in fugacities.items())
            csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows([("node", "fugacity"), *rows])
        yield


def run(
    kind: type[_R],
    command: str,
    options: Any,
    held: Any = None,
    variables: int | None = None,
    weights: Weights | None = None,
) -> _R:
    progress = _progress.chosen(options.pop("progress", None))
    source, nodes = lay_out(command, options, held, variables, weights)
    # The native module identifies a node by its text.
    for name in ("start", "from_"):
        if options.get(name) is not None:
            options[name] = str(options[name])
    with _vertex_table(options):
        report, arrays, interruption = _native.job(command, source, options, progress)
    # The columns of a matching are edges, which the engine names.
    result = kind(report, arrays, None if command.endswith("matchings") else nodes)
    if interruption is not None:
        vars(interruption)["result"] = result
        raise interruption
    if not report.is_met():
        raise UnmetError(result)
    return result


def integrand(expression: str, var: Ranges | None) -> dict[str, Any]:
    """The options that describe an integrand."""
    if not isinstance(expression, str):
        raise ValueError(
            "the integrand is an expression such as 'exp(-x^2)'; a Python function cannot be bounded"
        )
    if isinstance(var, Mapping):
        var = [f"{name}={low}..{high}" for name, (low, high) in var.items()]
    return {"input": expression, "var": var}
