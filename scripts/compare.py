#!/usr/bin/env python3
"""Times montecount beside its peers and its other faces, in one run, and prints a Markdown table.

Build with `cargo build --release` first. Peers are given by path, or imported from PyPI packages.
"""

import argparse
import os
import tempfile
from pathlib import Path

from peers import convex, dnf, flux, pagerank, pi, python, sets
from peers.timing import DEFAULT_BINARY, Montecount

COMPARISONS = {
    "dnf": dnf,
    "pi": pi,
    "sets": sets,
    "convex": convex,
    "flux": flux,
    "pagerank": pagerank,
    "python": python,
}


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=DEFAULT_BINARY, help="the montecount command")
    jobs = parser.add_subparsers(dest="job", required=True)
    for name, module in COMPARISONS.items():
        module.arguments(jobs.add_parser(name, help=module.__doc__))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        COMPARISONS[options.job].compare(Montecount(options.binary), options, Path(folder))


if __name__ == "__main__":
    main()
