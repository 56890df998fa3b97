#!/usr/bin/env python3
"""Measure gpubench beside whichever of its peers are on PATH, in alternating runs.

Peers: nvbandwidth, clpeak 2, and BabelStream's cuda-stream and ocl-stream.
Prints a Markdown table. Exits 1 if a ratio misses its bar, and 2 if something could not be run.
"""

import argparse
import json
import math
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

Figures = dict[str, float]
Measure = Callable[[], Figures]

TYPES = ("f32", "f64", "c64")
GIB = 2**30
BOTH_WAYS = "nvbandwidth bidirectional_memcpy_ce, sum"
TABLE_HEAD = """| gpubench | figure | beside | figure | median ratio | range | bar |
|---|---:|---|---:|---:|---:|---:|"""
ONE_GPU_TESTS = [
    "host_to_device_memcpy_ce",
    "device_to_host_memcpy_ce",
    "host_to_device_bidirectional_memcpy_ce",
    "device_to_host_bidirectional_memcpy_ce",
    "host_to_device_memcpy_sm",
    "device_to_host_memcpy_sm",
    "host_device_latency_sm",
    "device_local_copy",
]


class RunError(Exception):
    """A program failed, or printed something else than was expected."""


@dataclass(frozen=True)
class Bar:
    """The range in which one figure of ours must lie, as a multiple of another."""

    ours: str
    theirs: str
    at_least: float = 0
    at_most: float = math.inf

    def __str__(self) -> str:
        if self.at_most == math.inf:
            return f"{self.at_least} or more" if self.at_least else "none"
        return f"{self.at_least} to {self.at_most}" if self.at_least else f"{self.at_most} or less"


@dataclass(frozen=True)
class Contest:
    """Measurements that take turns, and the bars among their figures."""

    name: str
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


def figures_in(rows: Any) -> Figures:
    """Give GB/s, or nanoseconds for a latency."""
    figures = {}
    for row in rows:
        name = f"{row['device']} {row['case']}"
        if row["status"] != "ok":
            raise RunError(f"{name} is {row['status']}: {row['reason']}")
        figures[name] = row["gb_per_s"] or row["seconds"] * 1e9
        if row["forward_gb_per_s"]:
            figures[f"{name}, each way"] = row["forward_gb_per_s"] + row["reverse_gb_per_s"]
    return figures


def ours(gpubench: str, device: str, *flags: str) -> Figures:
    return figures_in(report_of(gpubench, f"--device={device}", "--rounds=1", *flags)["results"])


def our_spec(gpubench: str, name: str, *flags: str) -> Figures:
    start = time.monotonic()
    rows = report_of(gpubench, name, *flags)["results"]
    return figures_in(rows) | {f"{name} spec, seconds": time.monotonic() - start}


def nvbandwidth(tests: list[str], mebibytes: int) -> Figures:
    """Take the first GPU's figures: the first column of each matrix's first row."""
    start = time.monotonic()
    text = output_of("nvbandwidth", "--bufferSize", str(mebibytes), "--testcase", *tests)
    figures = {"nvbandwidth, seconds": time.monotonic() - start}
    for test in tests:
        figure = number_after(r"^ *0 +", text.partition(f"Running {test}.")[2])
        if test == "device_local_copy":
            figures[f"nvbandwidth {test} x 2"] = 2 * figure
        elif "bidirectional" in test:
            figures[BOTH_WAYS] = figures.get(BOTH_WAYS, 0) + figure
        else:
            figures[f"nvbandwidth {test}"] = figure
    return figures


def clpeak(api: str, device_name: str) -> Figures:
    """Take the best of its vector widths."""
    only_ours = [f"--{api}", *clpeak_device_flags(api, device_name)]
    text = output_of("clpeak", *only_ours, "--global-memory-bandwidth").partition(device_name)[2]
    widths = re.findall(r"float\d* +: ([0-9.]+)", text.split("Device ")[0])
    if not widths:
        raise RunError(f"clpeak gives no figure for {device_name}:\n{text}")
    return {f"clpeak {api}, best": max(map(float, widths))}


@cache
def clpeak_device_flags(api: str, device_name: str) -> list[str]:
    if api == "cuda":
        return ["--cuda-device", "0"]
    listing = output_of("clpeak", "--opencl", "--list-devices").partition(device_name)[0]
    platforms = re.findall(r"Platform (\d+)", listing)
    return ["--cl-platform", platforms[-1]] if platforms else []


def babelstream(program: str, device_name: str, element: str, name: str) -> Figures:
    """Take Mul's best sample, which is what BabelStream reports. Its default is f64."""
    listing = output_of(program, "--list")
    index = re.search(rf"^(\d+): {re.escape(device_name)}", listing, re.MULTILINE)
    if index is None:
        raise RunError(f"{program} does not list {device_name}")
    flags = ["--csv", "--device", index[1], "--arraysize"]
    flags += [str(GIB // 4), "--float"] if element == "f32" else [str(GIB // 8)]
    return {name: number_after(r"^Mul,\d+,\d+,\d+,", output_of(program, *flags)) / 1e3}


def copy_contests(gpubench: str, devices: list[str]) -> list[Contest]:
    contests = []
    for case, test, mebibytes, peer_suffix in (
        ("h2d/pinned/api", "host_to_device_memcpy_ce", 256, ""),
        ("d2h/pinned/api", "device_to_host_memcpy_ce", 256, ""),
        ("d2d/api", "device_local_copy", 512, " x 2"),
    ):
        flags = (f"--benchmark={case.split('/')[0]}", f"--size={mebibytes}MiB")
        measures: list[Measure] = [partial(ours, gpubench, device, *flags) for device in devices]
        # In the middle, so that every run of ours is next to the peer's.
        measures.insert(1, partial(nvbandwidth, [test], mebibytes))
        peer = f"nvbandwidth {test}{peer_suffix}"
        bars = [Bar(f"{device} {case}/{mebibytes}MiB", peer, 0.97) for device in devices]
        contests.append(Contest("copies", measures, bars))
    return contests


def nvbandwidth_contest(gpubench: str, device: str) -> Contest:
    return Contest(
        "nvbandwidth",
        [
            partial(our_spec, gpubench, "nvbandwidth", f"--device={device}"),
            partial(nvbandwidth, ONE_GPU_TESTS, 512),
        ],
        [
            Bar(f"{device} h2d/pinned/kernel/512MiB", "nvbandwidth host_to_device_memcpy_sm", 0.95),
            Bar(f"{device} d2h/pinned/kernel/512MiB", "nvbandwidth device_to_host_memcpy_sm", 0.95),
            Bar(f"{device} duplex/pinned/api/512MiB, each way", BOTH_WAYS, 0.95),
            Bar(f"{device} chase/pinned/2MiB", "nvbandwidth host_device_latency_sm", 0.9, 1.1),
            Bar("nvbandwidth spec, seconds", "nvbandwidth, seconds", at_most=0.45),
        ],
    )


def staged_contest(gpubench: str, device: str) -> Contest:
    flags = ("--benchmark=h2d,d2h", "--size=512MiB", "--memory=pinned,pageable")
    is_cuda = device.startswith("cuda")
    bars = []
    for way, gain in (("h2d", 3.5 if is_cuda else 2), ("d2h", 2.5 if is_cuda else 1.5)):
        staged = f"{device} {way}/pageable/staged/512MiB"
        bars.append(Bar(staged, f"{device} {way}/pageable/api/512MiB", gain))
        bars.append(Bar(staged, f"{device} {way}/pinned/api/512MiB", 0.6 if is_cuda else 0))
    return Contest("staged", [partial(ours, gpubench, device, *flags, "--method=api,staged")], bars)


def round_trip_contest(gpubench: str, device: str) -> Contest:
    """Both move the same bytes, so 10% more time is 1 / 1.1 of the rate."""
    flags = ("--benchmark=duplex,round_trip", "--size=512MiB", "--method=pipelined")
    trip = f"{device} round_trip/pinned/pipelined/f32/512MiB"
    bar = Bar(trip, f"{device} duplex/pinned/api/512MiB", round(1 / 1.1, 4))
    return Contest("round_trip", [partial(ours, gpubench, device, *flags)], [bar])


def read_contest(gpubench: str, device: str, device_name: str) -> Contest:
    api = device.split(":")[0]
    return Contest(
        "read",
        [
            partial(ours, gpubench, device, "--benchmark=read", "--size=1GiB"),
            partial(clpeak, api, device_name),
        ],
        [Bar(f"{device} read/1GiB", f"clpeak {api}, best", 1)],
    )


def square_contest(gpubench: str, device: str, device_name: str) -> Contest:
    flags = ("--benchmark=d2d,square", "--size=1GiB", f"--type={','.join(TYPES)}")
    measures: list[Measure] = [partial(ours, gpubench, device, *flags)]
    squares = [f"{device} square/tuned/{element}/1GiB" for element in TYPES]
    bars = [Bar(square, f"{device} d2d/api/1GiB", 0.99) for square in squares]
    program = "cuda-stream" if device.startswith("cuda") else "ocl-stream"
    if is_on_path(program):
        for element, at_least in (("f32", 1.15), ("f64", 1)):
            peer = f"BabelStream {program} Mul, {element}"
            measures.append(partial(babelstream, program, device_name, element, peer))
            bars.append(Bar(f"{device} square/tuned/{element}/1GiB", peer, at_least))
    return Contest("square", measures, bars)


def cpu_contest(gpubench: str, opencl_device: str) -> Contest:
    flags = ("--benchmark=square", f"--type={','.join(TYPES)}")
    cases = [f"square/tuned/{element}/512MiB" for element in TYPES]
    return Contest(
        "square",
        [partial(ours, gpubench, device, *flags) for device in ("host:0", opencl_device)],
        [Bar(f"host:0 {case}", f"{opencl_device} {case}", 1.0) for case in cases],
    )


@cache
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
        contests.append(nvbandwidth_contest(gpubench, first["id"]))
    for device in devices:
        contests.append(square_contest(gpubench, device, first["name"]))
        contests.append(staged_contest(gpubench, device))
        contests.append(round_trip_contest(gpubench, device))
        if is_on_path("clpeak"):
            contests.append(read_contest(gpubench, device, first["name"]))
    return contests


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
        is_met = bar.at_least <= ratio <= bar.at_most
        all_met &= is_met
        cells = [
            f"{name} | {statistics.median(turn[name] for turn in turns):.1f}"
            for name in (bar.ours, bar.theirs)
        ]
        print(
            f"| {' | '.join(cells)} | {ratio:.3f} | {min(ratios):.3f} to {max(ratios):.3f} "
            f"| {bar}{'' if is_met else ', MISSED'} |",
            flush=True,
        )
    return all_met


def hold_alone(make_contest: Callable[[], Contest], pairs: int) -> int:
    """Print one contest's table, and return the exit code."""
    try:
        contest = make_contest()
        print(TABLE_HEAD)
        return 0 if hold(contest, pairs) else 1
    except (RunError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


def time_default_run(gpubench: str, runs: int) -> None:
    seconds = [our_spec(gpubench, "default")["default spec, seconds"] for _ in range(runs)]
    print(
        f"\nThe default run takes {statistics.median(seconds):.1f} s "
        f"({min(seconds):.1f} to {max(seconds):.1f})."
    )


def main() -> int:
    built = Path(__file__).resolve().parent.parent / "build" / "bin" / "gpubench"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpubench", default=str(built), help="the executable to measure")
    parser.add_argument("--pairs", type=int, default=5, help="alternating runs of each (5)")
    parts = ["copies", "nvbandwidth", "square", "staged", "round_trip", "read", "default"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="parts to run")
    arguments = parser.parse_args()
    if arguments.pairs < 1:
        parser.error("--pairs must be at least 1")
    try:
        contests = choose_contests(arguments.gpubench)
        print(TABLE_HEAD)
        verdicts = [hold(each, arguments.pairs) for each in contests if each.name in arguments.only]
        if "default" in arguments.only:
            time_default_run(arguments.gpubench, arguments.pairs)
    except (RunError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
