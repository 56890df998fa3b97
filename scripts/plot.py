#!/usr/bin/env python3
"""Plots reports: over time if a device has three dates, against the size for a sweep, else as bars.

An example to copy. Needs pandas and matplotlib.
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

MOST_IN_LEGEND = 10
MOST_BARS = 20
FEWEST_DATES = 3


def read_rows(path: Path) -> pd.DataFrame:
    try:
        report = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot read {path}: {error}") from error
    if not isinstance(report, dict) or report.get("format") != "gpubench-report":
        raise SystemExit(f"{path} is not a gpubench report")
    if report["format_version"] > 1:
        raise SystemExit(f"{path} has format_version {report['format_version']}; update plot.py")
    rows = pd.DataFrame(report["results"]).assign(file=str(path), started=report.get("started"))
    # Over time a card may get another number, and its host another name.
    cards = {
        each["id"]: f"{each['backend']} {each['uuid'][:12]}"
        for each in report["devices"]
        if (each.get("uuid") or "").startswith("GPU-")
    }
    rows["cards"] = [
        " to ".join(
            cards.get(one, f"{row['host']} {one}") for one in (row["device"], row["peer"]) if one
        )
        for row in report["results"]
    ]
    return rows


def table_of(rows: pd.DataFrame, index: str) -> tuple[pd.DataFrame, str]:
    """Return a column for each device, and its unit. A case that moves nothing has a time."""
    is_latency = rows["gb_per_s"].isna().all()
    rows = rows.assign(value=1e6 * rows["seconds"] if is_latency else rows["gb_per_s"])
    table = rows.pivot_table(index=index, columns="where", values="value", aggfunc="median")
    return table, "µs" if is_latency else "GB/s"


def draw_lines(panel: Axes, rows: pd.DataFrame, index: str, title: str) -> None:
    table, unit = table_of(rows, index)
    for where, values in table.items():
        panel.plot(values.dropna(), marker=".", label=where)
    panel.set(title=title, xlabel=index, ylabel=unit)
    if len(table.columns) <= MOST_IN_LEGEND:
        panel.legend(loc="upper left", bbox_to_anchor=(1, 1))


def draw_bars(panel: Axes, rows: pd.DataFrame) -> None:
    table, unit = table_of(rows, "bytes")
    bars, title = table.iloc[0], rows["case"].iloc[0]
    if len(bars) > MOST_BARS:
        title += f": the slowest {MOST_BARS} of {len(bars)}"
        bars = bars.nsmallest(MOST_BARS) if unit == "GB/s" else bars.nlargest(MOST_BARS)
    bars.plot.barh(ax=panel, title=title, xlabel=unit, ylabel="")


def swept_column(rows: pd.DataFrame) -> str | None:
    return next((name for name in ("piece", "bytes") if rows[name].nunique() > 1), None)


def join_pieces(rows: pd.DataFrame) -> None:
    """Give the cases that move one copy in pieces a panel together, with a line for each way."""
    is_swept = rows.groupby("cards")["piece"].transform("nunique") > 1
    pieces = rows[is_swept & rows["piece"].notna()]
    ways = [
        (f"rows, pitch {row['pitch'] / row['piece']:g} x" if row["pitch"] > 0 else row["method"])
        + (f" on {row['queues']:g} queues" if row["queues"] > 1 else "")
        for row in pieces.to_dict("records")
    ]
    rows.loc[pieces.index, "where"] += pd.Series(ways, pieces.index, str).radd(" ")
    way_and_piece = r"/(api|batch|kernel)(?=/)|/(piece|pitch|queues)=\w+"
    rows.loc[pieces.index, "work"] = pieces["case"].str.replace(way_and_piece, "", regex=True)


def draw(panel: Axes, rows: pd.DataFrame, is_over_time: bool) -> None:
    if is_over_time:
        rows = rows[rows["bytes"] == rows["bytes"].max()]
        draw_lines(panel, rows, "started", rows["case"].iloc[0])
        panel.tick_params(axis="x", labelrotation=20)
    elif swept := swept_column(rows):
        draw_lines(panel, rows, swept, rows["work"].iloc[0])
        panel.set(xscale="log", yscale="log")
    else:
        draw_bars(panel, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, default="plot.png", help="a .png or .svg file")
    arguments = parser.parse_args()
    rows = pd.concat([read_rows(path) for path in dict.fromkeys(arguments.reports)])
    if rows.empty or rows["seconds"].isna().all():
        raise SystemExit("the reports have no figure to plot")

    numbers = ["seconds", "gb_per_s", "bytes", "piece", "pitch", "queues"]
    rows = rows[rows["seconds"].notna()].reset_index(drop=True)
    rows[numbers] = rows.reindex(columns=numbers).astype(float)
    rows["bytes"] = rows["bytes"].fillna(0)
    rows["started"] = pd.to_datetime(rows["started"], utc=True, format="ISO8601")
    dates = rows.groupby(["cards", "case"])["started"].nunique().max()
    is_over_time = bool(dates >= FEWEST_DATES and rows["started"].notna().all())
    source = "host" if rows["host"].nunique() == rows["file"].nunique() else "file"
    peer = rows["peer"].map(lambda name: f" to {name}" if isinstance(name, str) else "")
    where = rows["cards"] if is_over_time else rows[source] + " " + rows["device"] + peer
    rows["where"] = where.str.replace("$", r"\$")
    rows["work"] = rows["case"].str.replace(r"/\d+\w?i?B", "", regex=True)
    if not is_over_time:
        join_pieces(rows)
    works = [group for _, group in rows.groupby("work", sort=False)]
    heights = [
        3 if is_over_time or swept_column(work) else 1 + min(len(work), MOST_BARS) / 5
        for work in works
    ]
    figure = plt.figure(figsize=(9, sum(heights)), layout="constrained")
    panels = figure.subplots(len(works), squeeze=False, height_ratios=heights)
    for panel, work in zip(panels.flat, works, strict=True):
        draw(panel, work, is_over_time)
    try:
        figure.savefig(arguments.output)
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot save {arguments.output}: {error}") from error


if __name__ == "__main__":
    main()
