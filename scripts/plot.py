#!/usr/bin/env python3
"""Plots bandwidth from reports: against the size for a sweep, and as bars otherwise.

An example to copy. Needs pandas and matplotlib.
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

MOST_IN_LEGEND = 10


def read_rows(path: Path) -> pd.DataFrame:
    try:
        report = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot read {path}: {error}") from error
    if not isinstance(report, dict) or report.get("format") != "gpubench-report":
        raise SystemExit(f"{path} is not a gpubench report")
    if report["format_version"] > 1:
        raise SystemExit(f"{path} has format_version {report['format_version']}; update plot.py")
    return pd.DataFrame(report["results"]).assign(file=str(path))


def draw(panel: Axes, rows: pd.DataFrame) -> None:
    table = rows.pivot(index="bytes", columns="where", values="gb_per_s")
    if len(table) == 1:
        table.iloc[0].plot.barh(ax=panel, title=rows["case"].iloc[0], xlabel="GB/s", ylabel="")
        return
    for where, rates in table.items():
        panel.loglog(rates.dropna(), marker=".", label=where)
    panel.set(title=rows["work"].iloc[0], xlabel="bytes", ylabel="GB/s")
    if len(table.columns) <= MOST_IN_LEGEND:
        panel.legend(loc="upper left", bbox_to_anchor=(1, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, default="plot.png", help="a .png or .svg file")
    arguments = parser.parse_args()
    rows = pd.concat([read_rows(path) for path in dict.fromkeys(arguments.reports)])
    if rows.empty or rows["gb_per_s"].isna().all():
        raise SystemExit("the reports have no bandwidth to plot")

    rows = rows[rows["gb_per_s"].notna()].astype({"gb_per_s": float})
    source = "host" if rows["host"].nunique() == rows["file"].nunique() else "file"
    peer = rows["peer"].map(lambda name: f" to {name}" if isinstance(name, str) else "")
    rows["where"] = (rows[source] + " " + rows["device"] + peer).str.replace("$", r"\$")
    rows["work"] = rows["case"].str.replace(r"/\d+\w?i?B", "", regex=True)
    works = [group for _, group in rows.groupby("work", sort=False)]
    heights = [3 if work["bytes"].nunique() > 1 else 1 + len(work) / 5 for work in works]
    figure = plt.figure(figsize=(9, sum(heights)), layout="constrained")
    panels = figure.subplots(len(works), squeeze=False, height_ratios=heights)
    for panel, work in zip(panels.flat, works, strict=True):
        draw(panel, work)
    try:
        figure.savefig(arguments.output)
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot save {arguments.output}: {error}") from error


if __name__ == "__main__":
    main()
