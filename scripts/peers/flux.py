"""Flux samples beside PolyRound and hopsy: from a model's file to a least ESS of 1,000, one thread each."""

import argparse
import statistics
import time
from pathlib import Path
from typing import Any, NamedTuple

from .timing import Montecount, header, row

Matrix = Any
ESS = 1000
# A flux that varies by less than this counts as fixed. PolyRound fixes those that range over less than 1e-7.
FIXED = 1e-7


class Draws(NamedTuple):
    """Chains × draws × reactions, and the ESS of each reaction by ArviZ. That of a fixed one is infinite."""

    values: Matrix
    ess: Matrix

    @classmethod
    def of(cls, values: Matrix) -> "Draws":
        import arviz
        import numpy as np

        each = np.moveaxis(values, 2, 0)
        return cls(values, np.array([arviz.ess(own) if own.std() > FIXED else np.inf for own in each]))

    def mean_and_variance(self) -> tuple[Matrix, Matrix]:
        return self.values.mean(axis=(0, 1)), self.values.var(axis=(0, 1)) / self.ess


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", type=Path, help="SBML or COBRA JSON files")
    parser.add_argument(
        "--seconds", type=float, default=60, help="the most that hopsy samples at each thinning"
    )


def load(path: Path) -> Any:
    import cobra

    return (cobra.io.load_json_model if path.suffix == ".json" else cobra.io.read_sbml_model)(str(path))


def peer(path: Path, budget: float) -> tuple[float, float, Draws]:
    """The seconds of preparation and of sampling, at the better of two thinnings, and the draws."""
    import cobra  # noqa: F401  (so that its import is not timed)
    import hopsy
    import numpy as np
    from PolyRound.api import PolyRoundApi

    began = time.perf_counter()
    body = PolyRoundApi.simplify_transform_and_round(PolyRoundApi.cobra_model_to_polytope(load(path)))
    preparation = time.perf_counter() - began
    problem, dimension = hopsy.Problem(body.A.to_numpy(), body.b.to_numpy()), body.A.shape[1]
    runs = []
    for thinning in (dimension * dimension // 6, 8 * dimension):
        proposal = hopsy.UniformCoordinateHitAndRunProposal
        chain = hopsy.MarkovChain(problem, proposal, starting_point=np.zeros(dimension))
        generator = hopsy.RandomNumberGenerator(1)
        began = time.perf_counter()
        hopsy.sample(chain, generator, n_samples=200, thinning=thinning)
        count = min(20_000, int(200 * budget / (time.perf_counter() - began)))
        began = time.perf_counter()
        points = hopsy.sample(chain, generator, n_samples=count, thinning=thinning)[1]
        taken = time.perf_counter() - began
        draws = Draws.of(points @ body.transformation.to_numpy().T + body.shift.to_numpy())
        runs.append((taken * ESS / draws.ess.min(), draws))
    return preparation, *min(runs, key=lambda run: run[0])


def worst_violation(path: Path, fluxes: Matrix) -> float:
    """Of a bound or a balance, as a share of the largest flux."""
    import cobra
    import numpy as np

    model = load(path)
    lower, upper = np.array([reaction.bounds for reaction in model.reactions]).T
    imbalance = abs(fluxes @ cobra.util.create_stoichiometric_matrix(model).T).max()
    return float(max(imbalance, (lower - fluxes).max(), (fluxes - upper).max()) / abs(fluxes).max())


def compare(ours: Montecount, options: argparse.Namespace, folder: Path) -> None:
    import numpy as np

    header(
        "Model",
        "PolyRound, s",
        "hopsy, s",
        "montecount, s",
        "Ratio",
        "ESS",
        "Violation",
        "Means: RMS z",
        "Max z",
    )
    for path in options.models:
        file = folder / "fluxes.npy"
        job = ("sample", "polytope", path, "--ess", ESS, "--threads", 1, "-o", file)
        taken = statistics.median(ours.seconds(*job) for _ in range(3))
        replicas, fluxes = ours.report(*job)["result"]["replicas"], np.load(file)
        own = Draws.of(fluxes.reshape(-1, replicas, fluxes.shape[1]).swapaxes(0, 1))
        preparation, sampling, other = peer(path, options.seconds)
        (mean, variance), (other_mean, other_variance) = own.mean_and_variance(), other.mean_and_variance()
        varies = np.isfinite(own.ess) & np.isfinite(other.ess)
        scores = (mean - other_mean)[varies] / np.sqrt(variance + other_variance)[varies]
        ratio, agreement = (preparation + sampling) / taken, (np.sqrt(np.mean(scores**2)), abs(scores).max())
        row(
            path.name,
            preparation,
            sampling,
            taken,
            ratio,
            own.ess.min(),
            worst_violation(path, fluxes),
            *agreement,
        )
