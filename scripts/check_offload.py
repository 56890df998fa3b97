#!/usr/bin/env python3
"""Holds the predictions of `gpubench offload` against measured round trips at other sizes.

Both are measured in one run, so that they see the same host. The report that the predictions are
made from has no round trip in it. With --jobs, they are held against five real jobs instead.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SIZES = ["1MiB", "6MiB", "48MiB", "384MiB", "2GiB"]
BAR_PERCENT = 15
JOB_BAR_PERCENT = 20


def ask(gpubench: Path, *arguments: str) -> Any:
    command = [str(gpubench), *arguments, "--format", "json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def predicted_seconds(gpubench: Path, report: Path, row: dict[str, Any]) -> float:
    size, traffic = str(row["bytes"]), str(row["traffic_bytes"])
    job = ["--upload", size, "--download", size, "--traffic", traffic, "--device", row["device"]]
    wanted = ("pinned", row["method"] == "pipelined", "copied")
    return next(
        float(each["seconds"])
        for each in ask(gpubench, "offload", str(report), *job)["predictions"]
        if (each["memory"], each["overlapped"], each["data"]) == wanted
    )


def holds_for(job: dict[str, Any], gpubench: Path, report: Path) -> bool:
    """Print how the prediction and the verdict stand against what the job took."""
    flags = [f"--{key}={job[key]}" for key in ("upload", "download", "traffic", "repeat")]
    if job["name"] == "matrix product":
        flags.append(f"--cpu-seconds={job['cpu_seconds']}")
        unsettled = ask(gpubench, "offload", str(report), *flags)
        print(f"without --gpu-seconds: {unsettled['summary']}")
        flags.append(f"--gpu-seconds={job['kernel_seconds']}")
    answer = ask(gpubench, "offload", str(report), *flags)
    seconds = next(
        each["seconds"]
        for each in answer["predictions"]
        if (each["memory"], each["overlapped"], each["data"]) == ("pinned", False, "kept")
    )
    error = 100 * (seconds / job["gpu_seconds"] - 1)
    gain = job["cpu_seconds"] / job["gpu_seconds"]
    is_reversed = answer["verdict"] == ("does_not_pay" if gain > 1 else "pays")
    print(
        f"{job['name']:15} {job['gpu_seconds']:.3e} s {error:+6.1f}%, gains {gain:6.2f} x: "
        f"{answer['verdict']}{', THE WRONG WAY ROUND' if is_reversed else ''}"
    )
    return bool(abs(error) <= JOB_BAR_PERCENT and not is_reversed)


def check_jobs(gpubench: Path, program: Path, output: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "offload.json")
        measured = ask(gpubench, "run", "offload", "--device=cuda:0", "--output", output)
        report.write_text(json.dumps(measured))
        lines = subprocess.run([program], stdout=subprocess.PIPE, check=True).stdout.splitlines()
        verdicts = [holds_for(json.loads(line), gpubench, report) for line in lines]
    return 0 if all(verdicts) else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpubench", type=Path, default=ROOT / "build/bin/gpubench")
    parser.add_argument("--output", default="none", help="where to keep the run's report")
    parser.add_argument("--jobs", type=Path, help="the build's tests/offload_jobs")
    arguments = parser.parse_args()
    if arguments.jobs:
        return check_jobs(arguments.gpubench, arguments.jobs, arguments.output)
    entry = {"benchmark": "round_trip", "method": ["serial", "pipelined"], "size": SIZES}
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        spec, parts = Path(folder, "trips.json"), Path(folder, "parts.json")
        spec.write_text(json.dumps({"benchmarks": [entry]}))
        report = ask(arguments.gpubench, "run", "offload", str(spec), "--output", arguments.output)
        trips = [row for row in report["results"] if row["benchmark"] == "round_trip"]
        report["results"] = [row for row in report["results"] if row not in trips]
        parts.write_text(json.dumps(report))
        for row in trips:
            error = 100 * (predicted_seconds(arguments.gpubench, parts, row) / row["seconds"] - 1)
            worst = max(worst, abs(error))
            print(f"{row['device']:9} {row['case']:40} {row['seconds']:.3e} s {error:+6.1f}%")
    print(f"the worst is {worst:.1f}% off; the bar is {BAR_PERCENT}%")
    return 0 if worst <= BAR_PERCENT else 1


if __name__ == "__main__":
    sys.exit(main())
