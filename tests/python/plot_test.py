import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def plot(report, name):
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder, name)
        command = [sys.executable, ROOT / "scripts/plot.py", ROOT / report, "--output", picture]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        return picture.read_bytes() if run.returncode == 0 else run.stderr


class Plot(unittest.TestCase):
    def test_draws_bars_as_png(self):
        self.assertEqual(plot("results/reference/h100.json", "a.png")[:4], b"\x89PNG")

    def test_draws_a_sweep_as_svg(self):
        picture = plot("results/reference/h100-sweep.json", "a.svg")
        self.assertIn(b"<!-- h2d/pinned/api -->", picture)
        self.assertIn(b" opencl:0 -->", picture)

    def test_refuses_what_is_no_report(self):
        self.assertIn("is not a gpubench report", plot("configs/default.json", "a.png"))


if __name__ == "__main__":
    unittest.main()
