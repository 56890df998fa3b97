"""The keys, columns and symbols that format 1 was released with. Later releases may only add."""

import csv
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
GPUBENCH = Path(os.environ["GPUBENCH"])
SMALL_RUN = "run quick --device host --size 64KiB --rounds 2 --label rack=7 --output none"
JSON_COMMANDS = {
    "run": f"{SMALL_RUN} --format json",
    "dry run": f"{SMALL_RUN} --dry-run --format json",
    "compare": "compare hosts slow.json --format json",
    "fleet": "fleet hosts slow.json --format json",
    "offload": "offload offload.json --upload 1GB --download 1GB --traffic 4GB --format json",
    "import": "import nvbandwidth.txt",
}
CSV_COMMANDS = {
    "run": f"{SMALL_RUN} --format csv",
    "dry run": f"{SMALL_RUN} --dry-run --format csv",
    "show": "show slow.json --format csv",
    "show several": "show slow.json offload.json --format csv",
}


def write_inputs(folder):
    """Three healthy hosts, a slow one with a warning and a cut-off file: no list stays empty."""
    report = json.loads((DATA / "format-1-report.json").read_text())
    (folder / "hosts").mkdir()
    for host in "abc":
        report["host"]["name"] = host
        (folder / f"hosts/{host}.json").write_text(json.dumps(report))
    (folder / "hosts/cut.json").write_text(json.dumps(report)[:200])
    report["host"]["name"] = "slow"
    report["findings"].append({"code": "noisy", "severity": "warning", "message": "it varies"})
    for row in report["results"]:
        row["rounds"] = [[3 * seconds for seconds in samples] for samples in row["rounds"]]
    (folder / "slow.json").write_text(json.dumps(report))
    (folder / "offload.json").symlink_to(ROOT / "results/reference/h100-offload.json")
    (folder / "nvbandwidth.txt").symlink_to(DATA / "nvbandwidth-0.8.txt")


def keys_in(value, prefix=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item, prefix)}
    keys = set()
    if isinstance(value, dict) and prefix != "host.environment.":
        for key, item in value.items():
            keys |= {prefix + key} | keys_in(item, f"{prefix}{key}.")
    return keys


def output_of(*command, folder=None):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


def outputs_of(commands):
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        return {
            name: output_of(GPUBENCH, *command.split(), folder=folder)
            for name, command in commands.items()
        }


def json_keys():
    return {name: keys_in(json.loads(text)) for name, text in outputs_of(JSON_COMMANDS).items()}


def csv_columns():
    texts = outputs_of(CSV_COMMANDS)
    return {name: next(csv.reader(text.splitlines())) for name, text in texts.items()}


def symbols_of(library):
    return set(output_of("nm", "--dynamic", "--defined-only", library).split()[2::3])


class Surface(unittest.TestCase):
    def setUp(self):
        self.released = json.loads((DATA / "format-1-surface.json").read_text())

    def test_every_json_output_keeps_its_keys(self):
        now = json_keys()
        for name, keys in self.released["json"].items():
            self.assertEqual(set(keys) - now[name], set(), name)

    def test_every_csv_column_keeps_its_place(self):
        now = csv_columns()
        for name, columns in self.released["csv"].items():
            self.assertEqual(now[name][: len(columns)], columns, name)

    def test_the_library_keeps_its_symbols_and_shows_no_others(self):
        if not os.environ.get("GPUBENCH_LIBRARY"):
            self.skipTest("the library is built only with CUDA")
        now = symbols_of(os.environ["GPUBENCH_LIBRARY"])
        self.assertEqual(set(self.released["symbols"]) - now, set())
        self.assertEqual([name for name in now if not name.startswith("gpubench_")], [])


if __name__ == "__main__":
    unittest.main()
