"""What the functions return. Each prints as the command would, and can be pickled."""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from . import _native

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Number = int | float | Decimal
_T = TypeVar("_T")


class _Field(Generic[_T]):
    """The value of the same name in the report's `result`; None where the job has none."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: Result | None, owner: type) -> _T:
        return cast(_T, self if result is None else result._report.field(self._name))


class Result:
    """A finished job."""

    guarantee = _Field[str]()
    method = _Field[str]()
    trials = _Field[int]()
    unmet = _Field[str | None]()

    def __init__(
        self,
        report: _native.Report,
        arrays: dict[str, Any] | None = None,
        nodes: Sequence[Hashable] | None = None,
    ) -> None:
        self._report, self._arrays, self._nodes = report, arrays or {}, nodes

    @cached_property
    def report(self) -> dict[str, Any]:
        """The JSON report, as `--json` prints it."""
        return self._report.whole()

    @property
    def result(self) -> dict[str, Any]:
        """The part of the report that depends only on the input, the job and the version."""
        return cast(dict[str, Any], self.report["result"])

    @property
    def seed(self) -> int:
        """The seed that gives this result again."""
        return int(self.report["job"]["seed"])

    def __repr__(self) -> str:
        return str(self._report)


class Estimate(Result):
    """A count, probability, volume or integral, with its interval.

    An exact count is an `int`. Other values are a `float`, or a `Decimal` beyond the range of floats.
    """

    quantity = _Field[str]()
    ln_estimate = _Field[float | None]()

    def _number(self, key: str) -> Any:
        text = self._report.field(key)
        if text is None:
            return None
        if text.isdigit() and self.guarantee == "exact" and self.quantity == "count":
            # `int` refuses very long strings, but accepts any Decimal.
            return int(Decimal(text))
        value = float(text)
        return value if text == "0" or sys.float_info.min <= abs(value) < math.inf else Decimal(text)

    @property
    def estimate(self) -> Number:
        """The answer. Only a dry run, or the result in an `UnmetError`, may have None."""
        return cast(Number, self._number("estimate"))

    @property
    def lower(self) -> Number | None:
        """The lower end of the interval; None if it is unknown."""
        return cast(Number | None, self._number("lower"))

    @property
    def upper(self) -> Number | None:
        """The upper end of the interval; None if it is unknown."""
        return cast(Number | None, self._number("upper"))

    def __float__(self) -> float:
        return float(self.estimate)


class Samples(Result):
    """Random objects: points as floats, and all others as a 0 or 1 for each column."""

    r_hat = _Field[float | None]()
    ess = _Field[float | None]()
    marginals = _Field[list[dict[str, Any]] | None]()
    summary = _Field[list[dict[str, Any]] | None]()

    @property
    def columns(self) -> Sequence[Hashable]:
        """The variable, vertex, edge or domino of each column."""
        names = self._arrays.get("columns") or self.report["input"].get("columns", [])
        return self._nodes or cast(list[str], names)

    @cached_property
    def rows(self) -> NDArray[Any]:
        """All samples, one in each row. There are none here if they went to `output`."""
        import numpy as np

        cells = self._arrays.get("samples", np.empty(0, np.uint8))
        cells = cells.view(float) if self._report.field("dimension") is not None else cells
        width = len(self.columns)
        return cast(
            "NDArray[Any]",
            cells.reshape(len(cells) // width if width else self.result.get("samples") or 0, width),
        )

    @property
    def values(self) -> NDArray[Any]:
        """The samples as chains, draws and columns, as ArviZ takes them. Independent samples are one chain.

        If the chains differ in length, their last draws are left out.
        """
        chains = self._report.field("replicas") or 1
        draws = len(self.rows) // chains
        return self.rows[: chains * draws].reshape(draws, chains, self.rows.shape[1]).swapaxes(0, 1)

    def to_frame(self) -> Any:
        """The `rows` as a pandas data frame, with the names of the `columns`."""
        import pandas as pd

        return pd.DataFrame(self.rows, columns=list(self.columns))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.values.astype(dtype or self.values.dtype, copy=bool(copy))


class Scores(Result):
    """A score for each node. Every array is in the order of `nodes`, and `scores[node]` gives one score."""

    error_bound = _Field[float | None]()

    @cached_property
    def nodes(self) -> Sequence[Hashable]:
        """The nodes or states. Those of a matrix count from 0."""
        return self._nodes or (self._arrays["nodes"].to_list() if "nodes" in self._arrays else [])

    def _column(self, name: str) -> NDArray[np.float64] | None:
        return self._arrays.get(name)

    @property
    def scores(self) -> NDArray[np.float64]:
        """The scores."""
        return cast("NDArray[np.float64]", self._column("score"))

    @property
    def lower(self) -> NDArray[np.float64] | None:
        """For simulated scores, the lower ends of simultaneous confidence intervals."""
        return self._column("lower")

    @property
    def upper(self) -> NDArray[np.float64] | None:
        """Their upper ends."""
        return self._column("upper")

    @cached_property
    def by_node(self) -> dict[Hashable, float]:
        """The scores as a dictionary, highest first."""
        return {
            self.nodes[place]: self.scores.item(place)
            for place in (-self.scores).argsort(kind="stable").tolist()
        }

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return dict(zip(self.nodes, range(len(self.nodes)), strict=True))

    def __getitem__(self, node: Hashable) -> float:
        return self.scores.item(self._places[node])

    def __getstate__(self) -> dict[str, Any]:
        arrays = {name: values for name, values in self._arrays.items() if name != "nodes"}
        return {"_report": self._report, "_arrays": arrays, "_nodes": self.nodes}


class Stationary(Scores):
    """A chain's structure, and each state's stationary probability within its closed class."""

    irreducible = _Field[bool]()
    period = _Field[int | None]()
    reversible = _Field[bool]()
    unique = _Field[bool]()
    connected = _Field[bool | None]()
    bipartite = _Field[bool | None]()
    distance_after_steps = _Field[float | None]()

    @property
    def classes(self) -> NDArray[np.uint32]:
        """Each state's communicating class, from 1."""
        import numpy as np

        classes: NDArray[np.uint32] = self._arrays["classes"]
        return classes if len(classes) else np.ones(len(self.scores), np.uint32)

    @property
    def long_run(self) -> NDArray[np.float64] | None:
        """Each state's share of the time after `start`."""
        return self._column("long_run")

    @property
    def after_steps(self) -> NDArray[np.float64] | None:
        """The distribution `steps` steps after `start`."""
        return self._column("after_steps")


class UnmetError(RuntimeError):
    """The accuracy or the guarantee was not reached. `lower` and `upper` are the bounds that do hold."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result
        self.lower: Any = getattr(result, "lower", None)
        self.upper: Any = getattr(result, "upper", None)

    def __str__(self) -> str:
        return f"{self.result.unmet}\n{self.result!r}"


class Experiments(list[Result]):
    """The results of a config, in order. `errors` has a line for each job that gave none."""

    table = ""
    errors: Sequence[str] = ()

    def __repr__(self) -> str:
        return "\n".join([self.table, *(f"error: {error}" for error in self.errors)])


class Verdict:
    """True if a report's job gave the same result again. It prints what differs."""

    def __init__(self, holds: bool, text: str) -> None:
        self._holds, self._text = holds, text

    def __bool__(self) -> bool:
        return self._holds

    def __repr__(self) -> str:
        return self._text
