"""The installed Python package beside the command on large jobs, and the Rust library on small ones."""

import argparse
import functools
import random
import subprocess
from pathlib import Path
from typing import Any

from .timing import Montecount, header, process_seconds, row, seconds

LARGE: list[tuple[str, list[str], dict[str, Any]]] = [
    ("dnf", ["gen:uniform:15000,11250,16"], {"epsilon": 0.0007}),
    ("independent_sets", ["gen:regular:2000,3"], {}),
    ("volume", ["gen:birkhoff:10"], {}),
    ("pagerank", ["gen:rmat:20,10"], {}),
    ("sample", ["polytope", "gen:birkhoff:10"], {"samples": 500_000}),
]
BATCHES, A_BATCH, VARIABLES, TERMS = 20, 500, 1000, 300


def arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def large_jobs(ours: Montecount, folder: Path) -> None:
    import montecount

    header("Job", "Command, s", "Python, s", "Difference")
    for name, inputs, options in LARGE:
        flags = [word for key, value in options.items() for word in (f"--{key}", value)]
        output = ["-o", folder / "samples.npy"] * (name == "sample")
        command = [ours.binary, name.replace("_", "-"), *inputs, *flags, *output, "--seed", 1]
        call = functools.partial(getattr(montecount, name), *inputs, **options, seed=1, progress=False)
        theirs, own = map(
            min, zip(*((process_seconds(command) or 0, seconds(call)) for _ in range(5)), strict=True)
        )
        row(f"`{name} {' '.join(inputs)}`", theirs, own, f"{own / theirs - 1:+.1%}")


def small_formulas(width: int, library: "subprocess.Popen[str]") -> None:
    """The two take turns, batch by batch, so that a busy machine slows both alike."""
    import montecount

    assert library.stdin and library.stdout
    generator, weights, times = random.Random(width), [0.1] * VARIABLES, [0.0, 0.0]

    def count(formulas: list[list[list[int]]]) -> list[object]:
        return [
            montecount.dnf(terms, weights=weights, seed=seed).estimate for seed, terms in enumerate(formulas)
        ]

    for _ in range(BATCHES):
        batch = [
            [generator.sample(range(1, VARIABLES + 1), width) for _ in range(TERMS)] for _ in range(A_BATCH)
        ]
        lines = (" ".join(str(number) for term in terms for number in (*term, 0)) for terms in batch)
        print(*lines, "", sep="\n", file=library.stdin, flush=True)
        times[0] += 1e6 * float(library.stdout.readline()) / BATCHES
        times[1] += 1e6 * seconds(functools.partial(count, batch), most=1) / A_BATCH / BATCHES
    row(f"{TERMS} terms of {width}", *times, times[1] - times[0])


def compare(ours: Montecount, options: argparse.Namespace, folder: Path) -> None:
    bench = [
        "cargo",
        "bench",
        "--quiet",
        "-p",
        "montecount-benches",
        "--bench",
        "small_formulas",
        "--",
        "--serve",
    ]
    with subprocess.Popen(
        bench, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parent
    ) as library:
        header("10,000 formulas", "Rust, µs a call", "Python", "Difference")
        for width in (3, 6):
            small_formulas(width, library)
    print()
    large_jobs(ours, folder)
