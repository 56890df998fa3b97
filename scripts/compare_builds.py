#!/usr/bin/env python3
"""Run the same spec with two builds of gpubench in turns, and compare their times and figures.

Lists each figure whose median lies outside the range of the other build's rounds.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Build:
    """An executable, and what its runs have given."""

    path: Path
    wall_seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[float] = field(default_factory=list)
    samples: int = 0
    # For each row, the seconds of one operation in each round of each run.
    rounds: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def run(self, flags: list[str]) -> None:
        command = [str(self.path.resolve()), "run", *flags, "--format=json", "--output=none"]
        cpu_before, start = cpu_seconds_of_children(), time.monotonic()
        # Elsewhere, so that each build uses its own shipped specs.
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        self.wall_seconds.append(time.monotonic() - start)
        self.cpu_seconds.append(cpu_seconds_of_children() - cpu_before)
        for row in json.loads(done.stdout)["results"]:
            name = " ".join(filter(None, (row["device"], row["peer"], row["case"])))
            for samples in row["rounds"]:
                self.rounds[name].append(statistics.median(samples))
                self.samples += len(samples)


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def print_times(what: str, old: list[float], new: list[float]) -> None:
    ratios = [ours / theirs for theirs, ours in zip(old, new, strict=True)]
    print(
        f"{what}: {statistics.median(old):.2f} s, then {statistics.median(new):.2f} s "
        f"({min(new):.2f} to {max(new):.2f}); "
        f"ratio {statistics.median(ratios):.3f} ({min(ratios):.3f} to {max(ratios):.3f})"
    )


def print_figures(old: Build, new: Build) -> None:
    for name in sorted(old.rounds.keys() ^ new.rounds.keys()):
        print(f"  {name}: only one build has a figure")
    speeds = []
    for name in sorted(old.rounds.keys() & new.rounds.keys()):
        before, after = old.rounds[name], statistics.median(new.rounds[name])
        usual = statistics.median(before)
        speeds.append(usual / after)
        if not min(before) <= after <= max(before):
            print(
                f"  {name}: {usual / after:.4f} of the old speed, "
                f"whose rounds span {usual / max(before):.4f} to {usual / min(before):.4f}"
            )
    print(
        f"{len(speeds)} figures, at {statistics.geometric_mean(speeds):.3f} of the old speed "
        f"in the geometric mean; {old.samples} samples, then {new.samples}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=5, help="alternating runs of each (5)")
    parser.add_argument("old", type=Path, help="the executable to compare with")
    parser.add_argument("new", type=Path, help="the executable to measure")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="for gpubench run")
    arguments = parser.parse_args()
    if arguments.pairs < 1:
        parser.error("--pairs must be at least 1")
    old, new = Build(arguments.old), Build(arguments.new)
    try:
        for turn in range(arguments.pairs):
            # Who goes first alternates, so that a drifting host favours nobody.
            for build in (new, old) if turn % 2 else (old, new):
                build.run(arguments.flags)
    except subprocess.CalledProcessError as error:
        print(f"error: {' '.join(error.cmd)} failed:\n{error.stderr}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print_times("wall time", old.wall_seconds, new.wall_seconds)
    print_times("CPU time", old.cpu_seconds, new.cpu_seconds)
    print_figures(old, new)
    return 0


if __name__ == "__main__":
    sys.exit(main())
