#!/usr/bin/env python3
"""Measure gpubench beside whichever of its peers are on PATH, in alternating runs.

Peers: nvbandwidth, and BabelStream's cuda-stream and ocl-stream. Prints a Markdown table.
Exits 1 if a ratio is below its bar, and 2 if something could not be run.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

Figures = dict[str, float]
Measure = Callable[[], Figures]

TYPES = ("f32", "f64", "c64")
GIB = 2**30


class RunError(Exception):
    """A program failed, or printed something else than was expected."""


@dataclass(frozen=True)
class Bar:
    """The least that one figure of ours may be, as a multiple of another."""

    ours: str
    theirs: str
    at_least: float


@dataclass(frozen=True)
class Contest:
    """Measurements that take turns, and the bars among their figures."""

    measures: list[Measure]
    bars: list[Bar]


def output_of(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RunError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def number_after(pattern: str, text: str) -> float:
    found = re.search(pattern + r"([0-9.e+]+)", text, re.MULTILINE)
    if found is None:
        raise RunError(f"no figure after {pattern!r} in:\n{text}")
    return float(found[1])


def report_of(gpubench: str, *flags: str) -> Any:
    return json.loads(output_of(gpubench, "run", *flags, "--format=json", "--output=none"))


def ours(gpubench: str, device: str, *flags: str) -> Figures:
    rows = report_of(gpubench, f"--device={device}", "--rounds=1", *flags)["results"]
    for row in rows:
        if row["status"] != "ok":
            raise RunError(f"{device} {row['case']} is {row['status']}: {row['reason']}")
    return {f"{device} {row['case']}": row["gb_per_s"] for row in rows}


def nvbandwidth(test: str, mebibytes: int, name: str, factor: int) -> Figures:
    """Take the first GPU's figure: the first column of the matrix's first row."""
    text = output_of("nvbandwidth", "--testcase", test, "--bufferSize", str(mebibytes))
    return {name: factor * number_after(r"^ *0 +", text)}


def babelstream(program: str, device_name: str, name: str) -> Figures:
    """Take Mul's best sample, which is what BabelStream reports."""
    listing = output_of(program, "--list")
    index = re.search(rf"^(\d+): {re.escape(device_name)}", listing, re.MULTILINE)
    if index is None:
        raise RunError(f"{program} does not list {device_name}")
    flags = ("--float", "--csv", "--arraysize", str(GIB // 4), "--device", index[1])
    return {name: number_after(r"^Mul,\d+,\d+,\d+,", output_of(program, *flags)) / 1e3}


def copy_contests(gpubench: str, devices: list[str]) -> list[Contest]:
    contests = []
    for case, test, mebibytes, factor in (
        ("h2d/pinned/api", "host_to_device_memcpy_ce", 256, 1),
        ("d2h/pinned/api", "device_to_host_memcpy_ce", 256, 1),
        ("d2d/api", "device_local_copy", 512, 2),
    ):
        peer = f"nvbandwidth {test}" + (f" x {factor}" if factor > 1 else "")
        flags = (f"--benchmark={case.split('/')[0]}", f"--size={mebibytes}MiB")
        measures: list[Measure] = [partial(ours, gpubench, device, *flags) for device in devices]
        # In the middle, so that every run of ours is next to the peer's.
        measures.insert(1, partial(nvbandwidth, test, mebibytes, peer, factor))
        bars = [Bar(f"{device} {case}/{mebibytes}MiB", peer, 0.97) for device in devices]
        contests.append(Contest(measures, bars))
    return contests


def square_contest(gpubench: str, device: str, device_name: str) -> Contest:
    flags = ("--benchmark=d2d,square", "--size=1GiB", f"--type={','.join(TYPES)}")
    measures: list[Measure] = [partial(ours, gpubench, device, *flags)]
    squares = [f"{device} square/tuned/{element}/1GiB" for element in TYPES]
    bars = [Bar(square, f"{device} d2d/api/1GiB", 0.99) for square in squares]
    program = "cuda-stream" if device.startswith("cuda") else "ocl-stream"
    if is_on_path(program):
        peer = f"BabelStream {program} Mul"
        measures.append(partial(babelstream, program, device_name, peer))
        bars.append(Bar(squares[0], peer, 1.15))
    return Contest(measures, bars)


def cpu_contest(gpubench: str, opencl_device: str) -> Contest:
    flags = ("--benchmark=square", f"--type={','.join(TYPES)}")
    cases = [f"square/tuned/{element}/512MiB" for element in TYPES]
    return Contest(
        [partial(ours, gpubench, device, *flags) for device in ("host:0", opencl_device)],
        [Bar(f"host:0 {case}", f"{opencl_device} {case}", 1.0) for case in cases],
    )


def is_on_path(program: str) -> bool:
    found = shutil.which(program) is not None
    if not found:
        print(f"{program} is not on PATH, and is left out", file=sys.stderr)
    return found


def choose_contests(gpubench: str) -> list[Contest]:
    """Use the card that a default run measures first, through each API that reaches it."""
    found = report_of(gpubench, "--benchmark=d2d", "--size=1MiB", "--rounds=1")["devices"]
    first = found[0]
    print(f"{first['name']}, driver {first['driver']}\n")
    if first["kind"] == "cpu":
        return [cpu_contest(gpubench, first["id"])] if first["backend"] == "opencl" else []
    devices = [d["id"] for d in found if d is first or (d["uuid"] and d["uuid"] == first["uuid"])]
    contests = []
    if first["backend"] == "cuda" and is_on_path("nvbandwidth"):
        contests += copy_contests(gpubench, devices)
    return contests + [square_contest(gpubench, device, first["name"]) for device in devices]


def hold(contest: Contest, pairs: int) -> bool:
    """Print a row for each bar, and return whether all were met."""
    turns: list[Figures] = []
    for turn in range(pairs):
        # Who goes first alternates, so that a drifting host favours nobody.
        order = contest.measures[:: -1 if turn % 2 else 1]
        turns.append({name: value for measure in order for name, value in measure().items()})
    all_met = True
    for bar in contest.bars:
        ratios = [turn[bar.ours] / turn[bar.theirs] for turn in turns]
        ratio = statistics.median(ratios)
        all_met &= ratio >= bar.at_least
        cells = [
            f"{name} | {statistics.median(turn[name] for turn in turns):.1f}"
            for name in (bar.ours, bar.theirs)
        ]
        print(
            f"| {' | '.join(cells)} | {ratio:.3f} | {min(ratios):.3f} to {max(ratios):.3f} "
            f"| {bar.at_least}{'' if ratio >= bar.at_least else ' MISSED'} |",
            flush=True,
        )
    return all_met


def time_default_run(gpubench: str) -> float:
    start = time.monotonic()
    report_of(gpubench)
    return time.monotonic() - start


def main() -> int:
    built = Path(__file__).resolve().parent.parent / "build" / "bin" / "gpubench"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpubench", default=str(built), help="the executable to measure")
    parser.add_argument("--pairs", type=int, default=5, help="alternating runs of each (5)")
    arguments = parser.parse_args()
    if arguments.pairs < 1:
        parser.error("--pairs must be at least 1")
    try:
        contests = choose_contests(arguments.gpubench)
        print("| gpubench | GB/s | beside | GB/s | median ratio | range | bar |")
        print("|---|---:|---|---:|---:|---:|---:|")
        verdicts = [hold(contest, arguments.pairs) for contest in contests]
        seconds = [time_default_run(arguments.gpubench) for _ in range(arguments.pairs)]
    except (RunError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(
        f"\nThe default run takes {statistics.median(seconds):.1f} s "
        f"({min(seconds):.1f} to {max(seconds):.1f})."
    )
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
