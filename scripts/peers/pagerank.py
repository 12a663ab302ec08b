"""PageRank of an R-MAT edge list beside NetworKit and igraph, at an L1 error of 1e-9 and on equal threads."""

import argparse
import os
import subprocess
import time
from pathlib import Path
from typing import Any

from .timing import Montecount, header, row, seconds

ERROR = 1e-9


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--graph", default="gen:rmat:20,10", help="a gen: spec; the default has 10 million edges"
    )
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument(
        "--alone", action="store_true", help="leave the peers out, for graphs that take them long"
    )


def plain_file(ours: Montecount, source: str, folder: Path) -> Path:
    """The graph without repeated edges or unused numbers, on which the three programs would disagree."""
    import numpy as np

    edges = np.fromfile(ours.file(source, folder), dtype=np.int64, sep=" ").reshape(-1, 2)
    edges = edges[np.sort(np.unique(edges[:, 0] << 32 | edges[:, 1], return_index=True)[1])]
    path = folder / "plain.txt"
    np.savetxt(path, np.unique(edges, return_inverse=True)[1].reshape(-1, 2), fmt="%d")
    return path


def networkit(path: Path, threads: int, truth: Any) -> tuple[float, float, float]:
    """The seconds to read and to solve, and the error, at the loosest tolerance that is accurate enough."""
    import networkit as nk

    nk.setNumberOfThreads(threads)
    start = time.perf_counter()
    graph = nk.graphio.EdgeListReader(" ", 0, directed=True).read(str(path))
    read = time.perf_counter() - start
    for tolerance in (1e-7, 3e-8, 1e-8, 3e-9, 1e-9, 1e-10):
        ranker = nk.centrality.PageRank(
            graph, 0.85, tolerance, False, nk.centrality.SinkHandling.DistributeSinks
        )
        ranker.norm = nk.centrality.Norm.L1_NORM
        solve, error = seconds(ranker.run), abs(truth - ranker.scores()).sum()
        if error <= ERROR:
            break
    return read, solve, error


def igraph(path: Path, threads: int, truth: Any) -> tuple[float, float, float]:
    """The same for PRPACK, whose tolerance is fixed."""
    import igraph as ig

    start = time.perf_counter()
    graph = ig.Graph.Read_Edgelist(str(path))
    return time.perf_counter() - start, seconds(graph.pagerank), abs(truth - graph.pagerank()).sum()


def scores(ours: Montecount, path: Path, error: float) -> Any:
    import numpy as np

    ours.report("pagerank", path, "--epsilon", error, "-o", path.with_suffix(".csv"))
    table = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)
    return table[np.argsort(table[:, 0]), 1]


def peak_bytes(command: list[object]) -> int:
    timed = subprocess.run(["time", "-f", "%M", *map(str, command)], capture_output=True, check=True)
    return 1024 * int(timed.stderr.split()[-1])


def compare(ours: Montecount, options: argparse.Namespace, folder: Path) -> None:
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    path = ours.file(options.graph, folder) if options.alone else plain_file(ours, options.graph, folder)
    job = ["pagerank", path, "--threads", options.threads]
    report, whole = ours.report(*job, "--profile"), ours.seconds(*job)
    solve = sum(
        phase["seconds"] for phase in report["run"]["profile"]["phases"] if phase["phase"] == "iterating"
    )
    edges = report["input"]["edges"]
    print(f"{edges:,} edges; {peak_bytes([ours.binary, *job]) / edges:.1f} bytes an edge at peak\n")
    header("Program", "File to answer, s", "Ratio", "Solve, s", "Ratio", "L1 error")
    if options.alone:
        return row("montecount", whole, "", solve, "", f"at most {report['result']['error_bound']:.0e}")
    truth = scores(ours, path, 1e-12)
    row("montecount", whole, "", solve, "", f"{abs(truth - scores(ours, path, ERROR)).sum():.0e}")
    for peer in (networkit, igraph):
        read, taken, error = peer(path, options.threads, truth)
        row(peer.__name__, read + taken, (read + taken) / whole, taken, taken / solve, f"{error:.0e}")
