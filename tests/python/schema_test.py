import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from jsonschema import Draft7Validator

ROOT = Path(__file__).resolve().parents[2]
REPORT = json.loads((ROOT / "schemas/report.schema.json").read_text())
SPEC = json.loads((ROOT / "schemas/spec.schema.json").read_text())


def gpubench(*arguments):
    command = [os.environ["GPUBENCH"], *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def errors(schema, document):
    return [error.message for error in Draft7Validator(schema).iter_errors(document)]


def saved_reports():
    paths = [*ROOT.glob("results/reference/*.json"), *ROOT.glob("tests/data/format-1-*report.json")]
    return [json.loads(path.read_text()) for path in paths]


def fresh_report(*flags):
    return json.loads(gpubench(*flags, "--format", "json", "--output", "none").stdout)


class Schemas(unittest.TestCase):
    def test_are_schemas(self):
        for schema in REPORT, SPEC:
            self.assertEqual(errors(Draft7Validator.META_SCHEMA, schema), [])

    def test_hold_every_shipped_spec(self):
        paths = list(ROOT.glob("configs/*.json"))
        self.assertGreater(len(paths), 1)
        for path in paths:
            self.assertEqual(errors(SPEC, json.loads(path.read_text())), [], path)

    def test_hold_real_reports_and_their_specs(self):
        axes = ["--benchmark", "h2d", "--size", "4KiB", "--offset", "0,3", "--numa", "any,0"]
        logs = ["nvbandwidth*", "bandwidthTest*", "logs/p2p-sample.log", "logs/all-reduce.log"]
        reports = [
            *saved_reports(),
            fresh_report("run", "full", "--device", "host", "--size", "64KiB", "--rounds", "1"),
            fresh_report(*axes, "--together", "false,true", "--device", "host", "--rounds", "2"),
            fresh_report("--device", "host:7"),
            *(
                json.loads(gpubench("import", log).stdout)
                for pattern in logs
                for log in (ROOT / "tests/data").glob(pattern)
            ),
        ]
        for report in reports:
            self.assertEqual(errors(REPORT, report), [])
            self.assertEqual(errors(SPEC, report["spec"]), [])

    def test_know_every_key_that_is_written(self):
        report = fresh_report("--benchmark", "d2d", "--size", "4KiB", "--device", "host")
        self.assertEqual(report.keys(), REPORT["properties"].keys())
        self.assertEqual(report["host"].keys(), REPORT["definitions"]["host"]["properties"].keys())
        for name in "backend", "device", "result", "finding":
            known = REPORT["definitions"][name]["properties"]
            self.assertEqual(report[name + "s"][0].keys(), known.keys())

    def test_know_every_key_of_a_soak(self):
        report = json.loads((ROOT / "tests/data/format-1-soak-report.json").read_text())
        soak = report["soak"]
        written = {"soak": soak, "event": soak["events"][0], "interval": report["timeline"][0]}
        for name, value in written.items():
            self.assertEqual(value.keys(), REPORT["definitions"][name]["properties"].keys())

    def test_know_every_name_that_gpubench_does(self):
        def valid_names(entry):
            with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
                json.dump({"benchmarks": [entry]}, file)
                file.flush()
                message = gpubench("run", file.name).stderr
            return set(message.split("(valid: ")[1].split(")")[0].split(", "))

        known = SPEC["definitions"]
        self.assertEqual(valid_names({"?": 1}), set(known["entry"]["properties"]))
        for axis in "benchmark", "memory", "method", "type", "wait", "clock":
            names = valid_names({"benchmark": "h2d", axis: "?"})
            self.assertEqual(names, set(known[axis]["enum"]))
            column = REPORT["definitions"]["result"]["properties"][axis]
            self.assertEqual(names, set(column["enum"]) - {None})

    def test_refuse_what_is_wrong(self):
        for key, value in ("seconds", "fast"), ("seconds", None), ("status", "failed"):
            report = saved_reports()[0]
            report["results"][0][key] = value
            self.assertNotEqual(errors(REPORT, report), [], key)
        for key, value in ("sise", 1), ("size", "big"), ("memory", []), ("expect", {"min": 1}):
            spec = {"benchmarks": [{"benchmark": "h2d", key: value}]}
            self.assertNotEqual(errors(SPEC, spec), [], key)


if __name__ == "__main__":
    unittest.main()
