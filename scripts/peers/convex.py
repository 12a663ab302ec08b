"""Volumes beside volesti, samples beside hopsy, and integrals beside NumPy: one thread each."""

import argparse
import math
import shlex
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .timing import Montecount, header, row, seconds

Matrix = Any
POINTS_A_TRIAL = 4


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("part", choices=["volume", "sample", "integrate"])
    parser.add_argument("--body", nargs=2, action="append", default=[], metavar=("INE", "VOLUME"))
    parser.add_argument(
        "--volesti", action="append", default=[], help="a command that prints a file's volume"
    )
    parser.add_argument("--seconds", type=float, default=20, help="the time for each program on each body")


def rotated_cube(dimension: int, folder: Path) -> Path:
    import numpy as np

    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(dimension, dimension)))[0]
    rows = "".join(
        "1 " + " ".join(f"{entry:.17f}" for entry in line) + "\n" for line in [*rotation, *-rotation]
    )
    path = folder / f"rotated-cube-{dimension}.ine"
    path.write_text(f"H-representation\nbegin\n{2 * dimension} {dimension + 1} real\n{rows}end\n")
    return path


def bodies(ours: Montecount, options: argparse.Namespace, folder: Path) -> list[tuple[Path, float]]:
    return [
        (ours.file("gen:birkhoff:10", folder), 8.7820050313e-55),
        (ours.file("gen:simplex:50", folder), 1 / math.factorial(50)),
        (rotated_cube(100, folder), 2.0**100),
        *((Path(path), float(volume)) for path, volume in options.body),
    ]


def time_and_error(estimate: Callable[[], float], truth: float, budget: float) -> tuple[float, float]:
    """The mean seconds and the mean squared relative error, over at least 8 runs."""
    start, errors = time.perf_counter(), list[float]()
    while len(errors) < 8 or (time.perf_counter() - start < budget and len(errors) < 100):
        errors.append((estimate() / truth - 1) ** 2)
    return (time.perf_counter() - start) / len(errors), statistics.mean(errors)


def volume(ours: Montecount, options: argparse.Namespace, folder: Path) -> None:
    header("Body", "volesti's best", "s", "RMS error", "montecount, s", "RMS error", "Ratio of time × MSE")
    for path, truth in bodies(ours, options, folder):

        def peer(command: str, path: Path = path) -> Callable[[], float]:
            return lambda: float(subprocess.check_output([*shlex.split(command), path]).split()[-1])

        def own(path: Path = path) -> float:
            return float(ours.report("volume", path, "--threads", 1)["result"]["estimate"])

        runs = {command: time_and_error(peer(command), truth, options.seconds) for command in options.volesti}
        best = min(runs, key=lambda command: math.prod(runs[command]))
        mine = time_and_error(own, truth, options.seconds)
        figures = [figure for taken, error in (runs[best], mine) for figure in (taken, math.sqrt(error))]
        row(f"`{path.name}`", best.split()[-1], *figures, math.prod(runs[best]) / math.prod(mine))


def least_ess(draws: Matrix) -> float:
    """Of chains × draws × variables, by ArviZ."""
    import arviz

    return min(float(arviz.ess(draws[:, :, variable])) for variable in range(draws.shape[2]))


def hopsy_rate(path: Path, inside: Matrix) -> float:
    """The best of three thinnings, as given and after its rounding, which is not timed."""
    import hopsy
    import numpy as np

    words = path.read_text().split("begin")[1].split("end")[0].split()
    rows = np.array(words[3:], dtype=float).reshape(int(words[0]), -1)
    given, dimension, rates = hopsy.Problem(-rows[:, 1:], rows[:, 0]), len(inside), []
    rounded = hopsy.round(given)
    for problem, start in [(given, inside), (rounded, np.zeros(rounded.A.shape[1]))]:
        for thinning in (2 * dimension, 8 * dimension, dimension * dimension // 6):
            chain = hopsy.MarkovChain(problem, hopsy.UniformCoordinateHitAndRunProposal, starting_point=start)
            generator = hopsy.RandomNumberGenerator(1)
            hopsy.sample(chain, generator, n_samples=100, thinning=thinning)
            began = time.perf_counter()
            draws = hopsy.sample(chain, generator, n_samples=1_500_000 // thinning, thinning=thinning)[1]
            rates.append(1 / (time.perf_counter() - began) * least_ess(draws))
    return max(rates)


def sample(ours: Montecount, options: argparse.Namespace, folder: Path) -> None:
    import numpy as np

    header("Body", "hopsy, ESS/s", "montecount, whole process", "Walk", "Ratio")
    for path, _ in bodies(ours, options, folder):
        count, replicas, file = 160_000, 32, folder / "points.npy"
        began = time.perf_counter()
        job = ("sample", "polytope", path, "-n", count, "--replicas", replicas, "--threads", 1, "-o", file)
        walk = ours.report(*job)["result"]["method"]
        taken = time.perf_counter() - began
        points = np.load(file)
        own = least_ess(points.reshape(count // replicas, replicas, -1).swapaxes(0, 1)) / taken
        peer = hopsy_rate(path, points[0])
        row(f"`{path.name}`", peer, own, walk, own / peer)


def integrate(ours: Montecount, options: argparse.Namespace, folder: Path) -> None:
    import numpy as np

    names = [f"x{index}" for index in range(10)]
    cases: list[tuple[str, str, int, float, Callable[[Matrix], Matrix]]] = [
        (
            "polynomial",
            "x0^3 + 2*x0*x1 - x1^2*x2 + 1",
            3,
            2e-6,
            lambda x: x[0] * x[0] * x[0] + 2 * x[0] * x[1] - x[1] ** 2 * x[2] + 1,
        ),
        (
            "Gaussian",
            f"exp(-({'+'.join(f'{name}^2' for name in names)}))",
            10,
            2e-4,
            lambda x: np.exp(-np.einsum("ij,ij->j", x, x)),
        ),
    ]
    header("Integrand", "NumPy, million points/s", "montecount", "Ratio")
    generator = np.random.default_rng(1)
    for name, expression, dimension, epsilon, function in cases:

        def rate(
            batch: int, dimension: int = dimension, function: Callable[[Matrix], Matrix] = function
        ) -> float:
            def run() -> None:
                values = function(generator.random((dimension, batch)))
                values.sum(), values @ values

            return batch / seconds(run, most=1000)

        peer = max(rate(1 << power) for power in (11, 13, 15, 18))
        ranges = [word for variable in names[:dimension] for word in ("--var", f"{variable}=0..1")]
        report = ours.report("integrate", expression, *ranges, "--epsilon", epsilon, "--threads", 1)
        own = POINTS_A_TRIAL * report["result"]["trials"] / report["run"]["seconds"]
        row(name, peer / 1e6, own / 1e6, own / peer)


def compare(ours: Montecount, options: argparse.Namespace, folder: Path) -> None:
    {"volume": volume, "sample": sample, "integrate": integrate}[options.part](ours, options, folder)
