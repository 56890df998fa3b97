"""Runs the manual's jq lines for other tools' dashboards."""

import json
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from required import skip_without

ROOT = Path(__file__).resolve().parents[2]


class Dashboards(unittest.TestCase):
    def setUp(self):
        if not shutil.which("jq"):
            skip_without("jq")
        self.report = json.loads((ROOT / "results/reference/h100.json").read_text())
        first = self.report["results"][0]
        self.report["results"] = [
            first,
            first | {"peer": "cuda:1"},
            first | {"case": "launch", "gb_per_s": None},
            first | {"case": "broken", "status": "failed", "gb_per_s": None, "seconds": None},
        ]
        self.name = f"cuda:0 {first['case']}"
        self.figure = first["gb_per_s"]

    def output_of(self, file):
        blocks = re.findall(r"```sh\n(jq .*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
        (command,) = [block for block in blocks if file in block]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "new.json").write_text(json.dumps(self.report))
            subprocess.run(["sh", "-c", command], cwd=folder, check=True)
            return json.loads(Path(folder, file).read_text())

    def test_github_action_benchmark(self):
        self.assertEqual(
            self.output_of("benchmark.json"),
            [
                {"name": name, "unit": "GB/s", "value": self.figure}
                for name in (self.name, f"{self.name} cuda:1")
            ],
        )

    def test_bencher(self):
        measure = {"gb-per-s": {"value": self.figure}}
        self.assertEqual(
            self.output_of("bencher.json"), {self.name: measure, f"{self.name} cuda:1": measure}
        )


if __name__ == "__main__":
    unittest.main()
