"""Lints the manual's GitHub job, with the files saved where the manual says."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from required import skip_without

ROOT = Path(__file__).resolve().parents[2]


class Workflow(unittest.TestCase):
    def test_passes_actionlint(self):
        if not shutil.which("actionlint"):
            skip_without("actionlint")
        page = (ROOT / "docs/ci.md").read_text()
        files = re.findall(r"this as `(\.github/.*?)`.*?```yaml\n(.*?)```", page, re.DOTALL)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, ".git").mkdir()
            for name, text in files:
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_text(text)
            # It also fails if it finds no workflow.
            self.assertEqual(subprocess.run(["actionlint"], cwd=folder, check=False).returncode, 0)


if __name__ == "__main__":
    unittest.main()
