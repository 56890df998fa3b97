"""Runs the commands in the guides and the README, and compares their output with what is shown.

In a ```console block, a line that starts with "$ " is a command, and the rest is its output. Each
shown line must occur in the real output, in order. Numbers and times may differ, and "..." stands
for any text. A page's commands run in order, in one fresh folder.

A comment on the line before a block has settings, with semicolons between them:

    <!-- simulate: hgx-h100-4 --fault x8:3; host: node03; exit: 1 -->

simulate: ARGS     gpubench runs on that simulated node. With --hosts N, mpirun works instead.
host: NAME         The host's name.
exit: CODE         The exit code of the block's last command. All others must exit 0.
copy: FILE [NAME]  First copies that file of the project into the folder.
not run: REASON    The block is not run.
"""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

from required import skip_without

ROOT = Path(__file__).resolve().parents[2]
GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))
SETTINGS = {"simulate", "host", "exit", "copy", "not run"}
BLOCK = re.compile(r"^(?:<!--([^\n]*)-->\n)? *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
# Digits in a name, as in cuda:3, node01, x16 and h2d, must not differ.
NUMBER = r"(?<![\w:.])(?<!\w-)\d+(?:\.\d+)?(?: [num]?s\b)?(?![\w:])"
DATE = r"\d{4}-?\d\d-?\d\dT[\d:]+Z"

REAL = 'gpubench() { "$GPUBENCH" "$@"; }\n'
SIMULATED = """
gpubench() { "$GPUBENCH_SIMULATE" "$(mktemp -d -p .)" $MACHINE -- "$@"; }
mpirun() {
  while [[ $1 != gpubench-mpi ]]; do shift || return; done
  gpubench "${@:2}"
}
"""


@dataclass
class Block:
    settings: dict[str, str]
    language: str
    text: str
    # The page's visible text, up to the end of the paragraph after the block.
    prose: str

    def commands(self):
        """Each command, with the lines that are shown as its output."""
        before, *parts = re.split(r"^\$ ", self.text, flags=re.MULTILINE)
        assert parts and not before, f"a console block must start with a command:\n{self.text}"
        return [(part.splitlines()[0], part.splitlines()[1:]) for part in parts]


def blocks_of(page):
    for match in BLOCK.finditer(page):
        fields = [field.partition(":") for field in match[1].split(";")] if match[1] else []
        settings = {key.strip(): value.strip() for key, _, value in fields}
        assert set(settings) <= SETTINGS and all(settings.values()), f"bad comment: {match[1]}"
        prose = page[: match.start()] + page[match.end() :].strip().split("\n\n")[0]
        prose = re.sub(r"<!--.*?-->|\]\(.*?\)", "", BLOCK.sub("", prose), flags=re.DOTALL)
        yield Block(settings, match[2], match[3], prose)


def masked(line):
    return " ".join(re.sub(f"{DATE}|{NUMBER}", "#", line).split())


def first_missing(shown, output):
    remaining = map(masked, output.splitlines())
    for line in shown:
        pattern = ".*".join(map(re.escape, masked(line).split("...")))
        if line.strip() not in ("", "...") and not any(re.fullmatch(pattern, x) for x in remaining):
            return line
    return None


def run(command, settings, folder):
    environment = os.environ | {"MACHINE": settings.get("simulate", "")}
    if "simulate" in settings:
        environment.pop("CUDA_VISIBLE_DEVICES", None)
    if "host" in settings:
        environment["GPUBENCH_HOST_NAME"] = settings["host"]
    script = (SIMULATED if "simulate" in settings else REAL) + command
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", script],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )


class Guides(unittest.TestCase):
    def check_text(self, page, is_guide):
        for block in blocks_of(page):
            if "simulate" in block.settings or "simulated" in block.text:
                self.assertTrue("simulated" in block.prose, f"not called simulated:\n{block.text}")
            if is_guide and block.language != "console" and "not run" not in block.settings:
                self.assertNotRegex(block.text, r"\bgpubench(-mpi)?(\s|$)", "give a reason")

    def check_commands(self, page):
        with tempfile.TemporaryDirectory() as folder:
            for block in blocks_of(page):
                if block.language == "console" and "not run" not in block.settings:
                    self.check_block(block, folder)

    def check_block(self, block, folder):
        if "simulate" in block.settings and not os.environ.get("GPUBENCH_SIMULATE"):
            skip_without("simulator")
        if names := block.settings.get("copy", "").split():
            Path(folder, names[-1]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / names[0], Path(folder, names[-1]))
        commands = block.commands()
        codes = [0] * (len(commands) - 1) + [int(block.settings.get("exit", 0))]
        for (command, shown), code in zip(commands, codes, strict=True):
            done = run(command, block.settings, folder)
            if "simulate: --hosts needs an MPI" in done.stdout:
                skip_without("mpi")
            real = f"\n$ {command}\n{done.stdout}"
            self.assertEqual(done.returncode, code, f"is the exit code of:{real}")
            if line := first_missing(shown, done.stdout):
                self.fail(f"the page shows\n{line}\nwhich is missing or out of order in:{real}")

    def test_pages(self):
        self.assertTrue(GUIDES)
        for path in [*GUIDES, ROOT / "README.md"]:
            with self.subTest(path.name):
                page = path.read_text(encoding="utf-8")
                self.check_text(page, is_guide=path in GUIDES)
                self.check_commands(page)

    def test_only_numbers_and_dates_may_differ(self):
        output = "FAIL node03: cuda:3 x8, 25.8 GB/s in 0.9 s\n  saved a-20261231T210124Z.json\n"
        first = "FAIL node03: cuda:3 x8, 7 GB/s in 812.5 ms"
        self.assertIsNone(first_missing([first, "...", "saved a-20270101T000000Z..."], output))
        self.assertEqual(first_missing(["saved ...", first], output), first)
        for change in ("FAIL", "PASS"), ("03", "04"), (":3", ":2"), ("x8", "x4"), ("GB", "MB"):
            self.assertIsNotNone(first_missing([first.replace(*change)], output), change)

    def test_a_stale_page_fails(self):
        for text in "$ gpubench list specs\nNo such line", "$ gpubench list --no-such-flag":
            with self.assertRaises(AssertionError):
                self.check_commands(f"```console\n{text}\n```\n")

    def test_a_block_that_hides_something_fails(self):
        for page in (
            "```sh\ngpubench check\n```\n",
            "<!-- not run: -->\n```sh\ngpubench check\n```\n",
            "<!-- simulate: gh200 -->\n```console\n$ gpubench check\n```\n",
        ):
            with self.assertRaises(AssertionError):
                self.check_text(page, is_guide=True)


if __name__ == "__main__":
    unittest.main(verbosity=2)
