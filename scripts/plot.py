#!/usr/bin/env python3
"""Plots bandwidth from reports: against the size for a sweep, and as bars otherwise.

An example to copy. Needs pandas and matplotlib.
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd


def read_rows(path: Path) -> pd.DataFrame:
    try:
        report = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot read {path}: {error}") from error
    if not isinstance(report, dict) or report.get("format") != "gpubench-report":
        raise SystemExit(f"{path} is not a gpubench report")
    if report["format_version"] > 1:
        raise SystemExit(f"{path} has format_version {report['format_version']}; update plot.py")
    return pd.DataFrame(report["results"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, default="plot.png", help="a .png or .svg file")
    arguments = parser.parse_args()
    rows = pd.concat([read_rows(path) for path in arguments.reports])
    if rows.empty or rows["gb_per_s"].isna().all():
        raise SystemExit("the reports have no bandwidth to plot")

    rows = rows[rows["gb_per_s"].notna()].astype({"gb_per_s": float})
    peer = rows["peer"].map(lambda name: f" to {name}" if isinstance(name, str) else "")
    rows["where"] = rows["host"] + " " + rows["device"] + peer
    rows["work"] = rows["case"].str.replace(r"/\d+\w?i?B", "", regex=True)
    works = list(rows.groupby("work", sort=False))
    plt.rcParams["text.parse_math"] = False
    figure, panels = plt.subplots(
        len(works), figsize=(8, 3 * len(works)), squeeze=False, layout="constrained"
    )
    for (_, group), panel in zip(works, panels.flat, strict=True):
        # Several reports of one host become their median.
        table = group.pivot_table("gb_per_s", "bytes", "where", aggfunc="median")
        if len(table) == 1:
            table.iloc[0].plot.barh(ax=panel, title=group["case"].iloc[0], xlabel="GB/s", ylabel="")
            continue
        for where, rates in table.items():
            panel.loglog(rates.dropna(), marker="o", label=where)
        panel.set(title=group["work"].iloc[0], xlabel="bytes", ylabel="GB/s")
        panel.xaxis.set_major_formatter("{x:.0e}")
        panel.yaxis.set_major_formatter("{x:g}")
        panel.legend()
    try:
        figure.savefig(arguments.output)
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot save {arguments.output}: {error}") from error


if __name__ == "__main__":
    main()
