#!/usr/bin/env python3
"""Measures, for each job of a config, what two workers gain and what profiles and checkpoints cost.

Build with `cargo build --release --features mpi` first. It prints a Markdown table.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from peers.timing import DEFAULT_BINARY, header, row

CONFIG = Path(__file__).resolve().parents[1] / "configs" / "scaling.toml"
PROJECTED_CORES = 64


def words(job: dict[str, Any]) -> list[str]:
    """A job of a config as a command line."""
    line = [*job["command"].split(), *([job["input"]] if "input" in job else [])]
    for key, values in job.items():
        for value in values if isinstance(values, list) else [values]:
            line += [] if key in ("name", "command", "input") else [f"--{key.replace('_', '-')}", str(value)]
    return [*line, "--seed", "1", "--json"]


def sampling(run: dict[str, Any]) -> Any:
    return next(phase for phase in run["profile"]["phases"] if phase["phase"] == "sampling")


def projected_gain(run: dict[str, Any]) -> float:
    """Amdahl's law on a one-thread profile, where a round lasts a whole number of its phase's mean blocks."""
    seconds = run["seconds"]
    for phase in run["profile"]["phases"]:
        if phase["blocks"]:
            blocks = phase["blocks"] / phase["rounds"]
            seconds -= phase["seconds"] * (1 - -(-blocks // PROJECTED_CORES) / blocks)
    return float(run["seconds"] / seconds)


def measure(command: list[str], repeats: int) -> list[object]:
    mpirun = ["mpirun", "--bind-to", "none", "-n", "2", *(["--allow-run-as-root"] * (os.geteuid() == 0))]
    ways = {
        "one": [*command, "--threads", "1", "--profile"],
        "threads": [*command, "--threads", "2", "--profile"],
        "plain": [*command, "--threads", "2"],
        "saved": [*command, "--threads", "2", "--checkpoint", "saved"],
        "ranks": [*mpirun, *command, "--threads", "1", "--profile"],
    }
    runs: dict[str, list[Any]] = {way: [] for way in ways}
    for way, line in [*ways.items()] * repeats:
        with tempfile.TemporaryDirectory() as folder:
            runs[way].append(json.loads(subprocess.check_output(line, cwd=folder))["run"])
    # Other work on the machine only ever adds time.
    best = {way: min(each, key=lambda run: run["seconds"]) for way, each in runs.items()}
    one = sampling(best["one"])
    return [
        one["seconds"],
        *(one["seconds"] / sampling(best[way])["seconds"] for way in ("threads", "ranks")),
        *(f"{best[way]['seconds'] / best['plain']['seconds'] - 1:+.1%}" for way in ("threads", "saved")),
        f"{best['saved']['checkpoint_seconds'] / best['saved']['seconds']:.2%}",
        f"{statistics.median(run['profile']['serial_share'] for run in runs['one']):.1%}",
        round(one["blocks"] / one["rounds"]),
        round(projected_gain(best["one"])),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "config", type=Path, nargs="?", default=CONFIG, help="jobs without sweeps or input files"
    )
    parser.add_argument("--binary", type=Path, default=DEFAULT_BINARY)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="a part of the names of the jobs to run")
    parser.add_argument("--write", metavar="ENDING", help="have the samplers write a file with this ending")
    options = parser.parse_args()
    header(
        "Job",
        "Sampling, s",
        "2 threads",
        "2 ranks",
        "Profile",
        "Checkpoint",
        "In saves",
        "Serial",
        "Blocks a round",
        "64 cores, projected",
    )
    for job in tomllib.loads(options.config.read_text())["job"]:
        if options.only in (name := job.get("name", job["command"])):
            job |= {"output": f"samples.{options.write}"} if options.write and "samples" in job else {}
            row(name, *measure([str(options.binary.resolve()), *words(job)], options.repeats))


if __name__ == "__main__":
    main()
