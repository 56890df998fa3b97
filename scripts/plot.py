#!/usr/bin/env python3
"""Plots reports: over time if a device has three dates, against the size for a sweep, else as bars.

An example to copy. Needs pandas and matplotlib.
"""

import argparse
import json
import re
import statistics
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

MOST_IN_LEGEND = 10
MOST_BARS = 20
FEWEST_DATES = 3
UNNAMED_AXES = ["memory", "method", "type"]
NAMED_AXES = ["wait", "clock", "numa", "offset", "together", "pattern", "piece", "pitch", "queues"]
SIZE_IN_CASE = r"/\d+\w?i?B"

Colours = dict[str, str]


def with_figures(row: dict[str, Any]) -> dict[str, Any]:
    """Add its figure in GB/s, or in µs if it moves nothing, and those of its extreme rounds."""
    rounds = [statistics.median(samples) for samples in row["rounds"]] or [row["seconds"]]
    unit = "GB/s" if row["gb_per_s"] else "µs"
    figures = [
        row["gb_per_s"] * row["seconds"] / seconds if row["gb_per_s"] else 1e6 * seconds
        for seconds in [row["seconds"], *rounds]
    ]
    return row | {"unit": unit, "value": figures[0], "low": min(figures), "high": max(figures)}


def read_rows(path: Path) -> list[dict[str, Any]]:
    try:
        report = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot read {path}: {error}") from error
    if not isinstance(report, dict) or report.get("format") != "gpubench-report":
        raise SystemExit(f"{path} is not a gpubench report")
    if report["format_version"] > 1:
        raise SystemExit(f"{path} has format_version {report['format_version']}; update plot.py")
    # Over time a card may get another number, and its host another name.
    cards = {
        each["id"]: f"{each['backend']} {each['uuid'][:12]}"
        for each in report["devices"]
        if (each.get("uuid") or "").startswith("GPU-")
    }
    rows = []
    for row in report["results"]:
        if row["seconds"] is not None:
            ends = [one for one in (row["device"], row["peer"]) if one]
            names = {
                "file": str(path),
                "started": report.get("started"),
                "host": row["host"] or path.stem,
                "model": row["device_name"].removeprefix("NVIDIA "),
                "device": " to ".join(ends),
                "cards": " to ".join(cards.get(one, f"{row['host']} {one}") for one in ends),
                "bytes": row["bytes"] or 0,
            }
            rows.append(dict.fromkeys(NAMED_AXES) | with_figures(row) | names)
    return rows


def without_axis(row: dict[str, Any], axis: str) -> str:
    named = f"/{row[axis]}(?=/|$)" if axis in UNNAMED_AXES else rf"/{axis}=\w+"
    return re.sub(named, "", row["panel"], count=1)


def place(row: dict[str, Any], source: str, hue: str | None, has_pieces: bool) -> dict[str, Any]:
    """Choose the row's panel and its line there."""
    row = row | {"panel": re.sub(SIZE_IN_CASE, "", row["case"])}
    host, device = row[source], row["device"]
    row["line"] = row["cards"] if source == "cards" else f"{host} {device}"
    row["line"] = f"{row['model']}, {row['line']}"
    if has_pieces and row["piece"] and hue != "piece":
        row["panel"] = re.sub(r"/piece=\w+", "", row["case"])
        if hue is None:
            for axis in ("method", "pitch", "queues"):
                row["panel"] = without_axis(row, axis)
            rows = row["pitch"] and f"rows, pitch {row['pitch'] / row['piece']:g} x"
            row["line"] += f" {rows or row['method']}"
            row["line"] += f" on {row['queues']} queues" if (row["queues"] or 1) > 1 else ""
    if hue == "device":
        return row | {"panel": f"{row['panel']}\n{host}", "line": f"{row['model']}, {device}"}
    if hue == "host":
        panel = row["panel"] + ("" if row["is_only_device"] else f"\n{device}")
        return row | {"panel": panel, "line": f"{row['model']}, {host}"}
    if hue:
        value = row[hue] if hue in UNNAMED_AXES else f"{hue}={row[hue]}".lower()
        return row | {"panel": f"{without_axis(row, hue)}\n{row['line']}", "line": value}
    return row


def figures_by(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return rows.groupby(keys).agg({"value": "median", "low": "min", "high": "max"}).reset_index()


def draw_lines(panel: Axes, rows: pd.DataFrame, index: str, colours: Colours) -> None:
    lines = figures_by(rows, ["line", index]).groupby("line")
    for name, line in lines:
        colour = colours[str(name)]
        panel.plot(line[index], line["value"], marker=".", label=name, color=colour)
        panel.fill_between(line[index], line["low"], line["high"], color=colour, alpha=0.2, lw=0)
    panel.set(xlabel=index, ylabel=rows["unit"].iloc[0])
    if len(lines) <= MOST_IN_LEGEND:
        panel.legend(loc="upper left", bbox_to_anchor=(1, 1))


def draw_bars(panel: Axes, rows: pd.DataFrame, colours: Colours) -> str:
    """Return what the title must add."""
    bars, unit = figures_by(rows, ["line"]), rows["unit"].iloc[0]
    remark = f": the slowest {MOST_BARS} of {len(bars)}" if len(bars) > MOST_BARS else ""
    if remark:
        bars = bars.sort_values("value", ascending=unit == "GB/s").head(MOST_BARS)
    spread = [bars["value"] - bars["low"], bars["high"] - bars["value"]]
    panel.barh(bars["line"], bars["value"], xerr=spread, color=bars["line"].map(colours))
    panel.set(xlabel=unit)
    return remark


def size_text(size: float, _position: float) -> str:
    power = min(4, (max(1, int(size)).bit_length() - 1) // 10)
    return f"{size / 1024**power:g} {['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}"


def use_log_scales(panel: Axes) -> None:
    panel.set_xscale("log", base=2)
    panel.xaxis.set_major_formatter(size_text)
    panel.set_yscale("log")
    low, high = panel.get_ylim()
    panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    panel.yaxis.set_major_formatter("{x:g}")
    panel.yaxis.set_minor_formatter("{x:g}" if high < 3 * low else "")
    panel.tick_params(axis="x", labelrotation=30)
    panel.grid(alpha=0.3)


def swept_column(rows: pd.DataFrame) -> str | None:
    by_line = rows.groupby("line")
    for name in ("piece", "bytes"):
        if by_line[name].nunique().max() > 1:
            return name
    return "bytes" if rows["bytes"].nunique() > 1 else None


def draw(panel: Axes, rows: pd.DataFrame, is_over_time: bool, colours: Colours) -> None:
    title = rows["panel"].iloc[0]
    if swept := None if is_over_time else swept_column(rows):
        draw_lines(panel, rows, swept, colours)
        panel.set(title=title, xlabel="size of a piece" if swept == "piece" else "size")
        use_log_scales(panel)
        return
    rows = rows[rows["bytes"] == rows["bytes"].max()]
    work, newline, where = title.partition("\n")
    size = re.search(SIZE_IN_CASE, rows["case"].iloc[0])
    if size and size[0] not in work:
        work = re.sub(r"(?=/\w+=)|$", size[0], work, count=1)
    if is_over_time:
        draw_lines(panel, rows, "started", colours)
        panel.tick_params(axis="x", labelrotation=20)
    else:
        work += draw_bars(panel, rows, colours)
    panel.set(title=work + newline + where)


def arrange(records: list[dict[str, Any]], hue: str | None) -> tuple[pd.DataFrame, bool]:
    """Give each row its panel and its line, and say whether they are drawn over time."""
    rows = pd.DataFrame(records)
    dates = rows.groupby(["cards", "case"])["started"].nunique().max()
    is_over_time = not hue and bool(dates >= FEWEST_DATES and rows["started"].notna().all())
    source = "host" if hue or rows["host"].nunique() == rows["file"].nunique() else "file"
    has_pieces = not is_over_time and rows["piece"].nunique() > 1
    source = "cards" if is_over_time else source
    alone = {"is_only_device": rows.groupby("host")["device"].nunique().max() == 1}
    placed = [place(row | alone, source, hue, has_pieces) for row in records]
    rows = pd.DataFrame([row for row in placed if row["line"]])
    if rows.empty:
        raise SystemExit(f"no case has a {hue}; choose another --hue")
    rows["started"] = pd.to_datetime(rows["started"], utc=True, format="ISO8601")
    for text in ("line", "panel"):
        rows[text] = rows[text].str.replace("$", r"\$")
    return rows, is_over_time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, default="plot.png", help="a .png or .svg file")
    hues = [*UNNAMED_AXES, *NAMED_AXES, "device", "host"]
    parser.add_argument("--device", default="", help="only those, such as cuda:0,host:0")
    parser.add_argument("--hue", choices=hues, help="its values share a plot, each in its colour")
    arguments = parser.parse_args()
    records = [row for path in dict.fromkeys(arguments.reports) for row in read_rows(path)]
    if arguments.device:
        chosen = arguments.device.replace(",", " ").split()
        records = [row for row in records if row["device"].split()[0] in chosen]
    if not records:
        raise SystemExit("the reports have no figure to plot; gpubench show lists their devices")

    rows, is_over_time = arrange(records, arguments.hue)
    colours = {name: f"C{number % 10}" for number, name in enumerate(rows["line"].unique())}
    works = [group for _, group in rows.groupby(["panel", "unit"], sort=False)]
    heights = [
        3 if is_over_time or swept_column(work) else 1.2 + min(len(work), MOST_BARS) / 5
        for work in works
    ]
    figure = plt.figure(figsize=(9, sum(heights)), layout="constrained")
    panels = figure.subplots(len(works), squeeze=False, height_ratios=heights)
    for panel, work in zip(panels.flat, works, strict=True):
        draw(panel, work, is_over_time, colours)
    try:
        figure.savefig(arguments.output)
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot save {arguments.output}: {error}") from error


if __name__ == "__main__":
    main()
