"""The Python module, laid out as in the wheel, and the manual's Python examples."""

import contextlib
import importlib
import io
import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ROOT / "results/reference/h100.json"
SMALL = {"device": "host", "size": "1MiB", "rounds": 1}

site = tempfile.TemporaryDirectory()
package = shutil.copytree(ROOT / "python/gpubench", Path(site.name, "gpubench"))
(package / "prefix").symlink_to(Path(os.environ["GPUBENCH"]).parents[1])
sys.path.insert(0, site.name)
gpubench = importlib.import_module("gpubench")


class InAFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        self.reference = json.loads(REFERENCE.read_text())


class Run(InAFolder):
    def test_returns_the_report_that_it_saves(self):
        report = gpubench.run("quick", **SMALL)
        (saved,) = Path("results").iterdir()
        self.assertEqual(report, json.loads(saved.read_text()))
        self.assertEqual({row["status"] for row in report["results"]}, {"ok"})

    def test_keywords_are_flags(self):
        labels = {"cc": "-O3 $(id) 'é'", "n": 2}
        report = gpubench.run(
            benchmark=("d2d", "square"), label=labels, output=Path("a b.json"), type=None, **SMALL
        )
        self.assertEqual([row["benchmark"] for row in report["results"]], ["d2d", "square"])
        self.assertEqual(report["labels"], {"cc": "-O3 $(id) 'é'", "n": "2"})
        Path("a b.json").rename("-a b.json")
        self.assertEqual(gpubench.load("-a b.json")["labels"], report["labels"])

    def test_a_switch_is_true_or_false(self):
        self.assertIn("estimated_seconds", gpubench.run("quick", dry_run=True, **SMALL))
        self.assertFalse(Path("results").exists())
        self.assertIn("results", gpubench.run("quick", dry_run=False, **SMALL))
        self.assertIn("estimated_seconds", gpubench.run("quick", dry_run=1, **SMALL))
        plan = gpubench.run(benchmark="h2d", together=True, dry_run=True, **SMALL)
        self.assertIn("together=true", json.dumps(plan))

    def test_an_empty_list_does_not_choose_everything(self):
        with self.assertRaisesRegex(ValueError, "--device has no value"):
            gpubench.run("quick", device=[])
        self.assertTrue(gpubench.check(REFERENCE, ignore=[])["passed"])

    def test_an_interrupted_run_saves_its_report(self):
        def interrupt(*_):
            if list(Path("results").glob("*.json")):
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise KeyboardInterrupt

        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, interrupt))
        self.addCleanup(signal.setitimer, signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
        with self.assertRaises(KeyboardInterrupt):
            gpubench.run("quick", **SMALL | {"rounds": 100})
        report = gpubench.load(*Path("results").glob("*.json"))
        self.assertIn("interrupted", [finding["code"] for finding in report["findings"]])

    def test_bad_input_raises_with_the_programs_message(self):
        for flags, message in (
            ({"devise": "host"}, "unknown flag .*--devise.*--device"),
            ({"device": ""}, "device"),
            ({"format": "csv"}, "--format"),
        ):
            with self.subTest(flags), self.assertRaisesRegex(gpubench.Error, message) as raised:
                gpubench.run("quick", **flags)
            self.assertEqual((raised.exception.exit_code, raised.exception.report), (2, None))

    def test_a_failed_run_raises_and_keeps_its_report(self):
        spec = {"benchmarks": [{"benchmark": "d2d", "expect": {"min_gb_per_s": 1e6}}]}
        with self.assertRaises(gpubench.Error) as raised:
            gpubench.run(spec, **SMALL)
        error = pickle.loads(pickle.dumps(raised.exception))
        self.assertEqual(error.exit_code, 1)
        self.assertEqual(error.report["results"][0]["case"], "d2d/api/1MiB")
        self.assertRegex(str(error), "(?s)^gpubench run exited with 1.*d2d/api/1MiB")

    def test_notes_reach_pythons_stderr(self):
        Path("configs").mkdir()
        Path("configs/quick.json").write_text('{"benchmarks": [{"benchmark": "d2d"}]}')
        with contextlib.redirect_stderr(io.StringIO()) as notes:
            gpubench.run("quick", dry_run=True, **SMALL)
        self.assertIn("configs/quick.json", notes.getvalue())


class Check(InAFolder):
    def test_a_verdict_is_returned_either_way(self):
        self.assertTrue(gpubench.check(REFERENCE)["passed"])
        verdict = gpubench.check(self.reference, gpus=8)
        self.assertFalse(verdict["passed"])
        self.assertEqual([fault["code"] for fault in verdict["faults"]], ["gpu_count"])

    def test_a_node_that_cannot_be_judged_does_not_pass(self):
        self.assertFalse(gpubench.check(device="host")["passed"])

    def test_no_verdict_raises(self):
        with self.assertRaisesRegex(gpubench.Error, "absent.json"):
            gpubench.check("absent.json")


class Reports(InAFolder):
    def test_load_takes_the_flags_of_show(self):
        self.assertEqual(gpubench.load(REFERENCE)["host"]["name"], "vm")
        self.assertNotEqual(gpubench.load(REFERENCE, anonymous=True)["host"]["name"], "vm")

    def test_frame_has_a_row_for_each_result(self):
        rows = gpubench.frame(REFERENCE, self.reference | {"labels": {"rack": "007"}})
        rates = [row["gb_per_s"] for row in self.reference["results"]]
        self.assertEqual(list(rows["gb_per_s"]), rates * 2)
        self.assertEqual(list(rows["label_rack"].dropna()), ["007"] * len(rates))
        self.assertEqual(rows["started"][0].strftime("%FT%TZ"), self.reference["started"])


class Command(InAFolder):
    def start(self, *words, **options):
        command = [sys.executable, "-B", "-m", "gpubench", *words]
        return subprocess.run(command, cwd=site.name, check=False, **options).returncode

    def test_has_the_programs_exit_code(self):
        self.assertEqual(self.start("check", REFERENCE, "--gpus=8", capture_output=True), 1)

    def test_meets_a_closed_pipe_as_the_program_does(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, writer)
        os.close(reader)
        own = subprocess.run(
            [os.environ["GPUBENCH"], "show", REFERENCE], stdout=writer, check=False
        )
        self.assertEqual(self.start("show", REFERENCE, stdout=writer), own.returncode)


class Manual(InAFolder):
    def output_of(self, page):
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec("".join(blocks), {})
        return output.getvalue()

    def test_the_pandas_example_reads_peer_copies(self):
        rows = self.reference["results"]
        copy = rows[0] | {"case": "p2p/api/256MiB"}
        rows += [copy | {"peer": f"cuda:{gpu}", "gb_per_s": 370.5 + gpu} for gpu in (1, 2)]
        Path("results/reference").mkdir(parents=True)
        Path("results/reference/h100.json").write_text(json.dumps(self.reference))
        self.assertRegex(self.output_of("docs/report.md"), r"cuda:1 +371.5.*\n +cuda:2 +372.5")

    def test_the_modules_page(self):
        self.assertRegex(self.output_of("docs/python.md"), r"square/tuned/\S+ +NaN +[0-9.]+\n")


if __name__ == "__main__":
    unittest.main()
