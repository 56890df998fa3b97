import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def plot(report, name, *others):
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder, name)
        command = [sys.executable, ROOT / "scripts/plot.py", ROOT / report, *others, "-o", picture]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        return picture.read_bytes() if run.returncode == 0 else run.stderr


def plot_edited(edits):
    """Draw a copy of the reference report for each edit, which gives its start and new rows."""
    report = json.loads((ROOT / "results/reference/h100.json").read_text())
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.json") for number in range(len(edits))]
        for file, (started, changes) in zip(files, edits, strict=True):
            rows = [report["results"][0] | change for change in changes]
            file.write_text(json.dumps(report | {"started": started, "results": rows}))
        return plot(files[0], "a.svg", *files[1:]).decode()


class Plot(unittest.TestCase):
    def test_draws_bars_as_png(self):
        self.assertEqual(plot("results/reference/h100.json", "a.png")[:4], b"\x89PNG")

    def test_draws_a_sweep_as_svg(self):
        picture = plot("results/reference/h100-sweep.json", "a.svg")
        self.assertIn(b"<!-- h2d/pinned/api -->", picture)
        self.assertIn(b" opencl:0 -->", picture)

    def test_draws_nights_over_time(self):
        picture = plot_edited(
            [(f"2026-11-{day:02}T02:00:00Z", [{"host": f"pod-{day}"}]) for day in range(1, 31)]
        )
        self.assertIn("<!-- 2026-11-29 -->", picture)
        self.assertIn('height="216pt"', picture)

    def test_draws_a_latency_sweep(self):
        rows = [{"case": f"chase/{n}B", "bytes": n, "gb_per_s": None} for n in (64, 512, 4096)]
        picture = plot_edited([(None, rows)])
        self.assertIn("<!-- chase -->", picture)
        self.assertIn("<!-- µs -->", picture)

    def test_draws_pieces_in_one_panel_with_a_line_for_each_way(self):
        rows = [
            {"case": f"h2d/pinned/{way}/1MiB/piece={n}B", "method": way, "piece": n}
            for way in ("api", "kernel")
            for n in (64, 512)
        ]
        picture = plot_edited([(None, rows)])
        self.assertIn("<!-- h2d/pinned/1MiB -->", picture)
        self.assertIn(" cuda:0 kernel -->", picture)
        self.assertIn('height="216pt"', picture)

    def test_draws_only_the_slowest_of_many_bars(self):
        picture = plot_edited([(None, [{"device": f"d{n}", "gb_per_s": n} for n in range(1, 65)])])
        self.assertIn(" d20 -->", picture)
        self.assertNotIn(" d21 -->", picture)

    def test_a_series_keeps_its_colour_in_a_panel_that_lacks_another(self):
        rows = [{"device": "a:0"}, {"device": "b:0"}, {"device": "b:0", "case": "other/1MiB"}]
        first, second = plot_edited([(None, rows)]).split('id="axes_2"')
        self.assertIn("fill: #1f77b4", first)
        self.assertIn("fill: #ff7f0e", second)
        self.assertNotIn("fill: #1f77b4", second)

    def test_hue_puts_pinned_against_pageable_with_bands(self):
        sweep = "results/reference/h100-sweep.json"
        picture = plot(sweep, "a.svg", "--hue=memory", "--device=cuda:0").decode()
        panels = picture.split('id="axes_')[1:]
        self.assertEqual(len(panels), 2)
        for text in ("<!-- h2d/api -->", "<!-- pinned -->", "<!-- pageable -->", "H100 80GB HBM3"):
            self.assertIn(text, panels[0])
        self.assertEqual(panels[0].count("fill-opacity: 0.2"), 2)

    def test_every_hue_draws_or_says_why_not(self):
        for hue in ("device", "host", "method", "wait", "queues"):
            self.assertIn(b"<svg", plot("results/reference/h100.json", "a.svg", "--hue", hue))

    def test_refuses_what_is_no_report(self):
        self.assertIn("is not a gpubench report", plot("configs/default.json", "a.png"))


if __name__ == "__main__":
    unittest.main()
