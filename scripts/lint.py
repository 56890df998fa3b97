#!/usr/bin/env python3
"""Runs clang-tidy on all C and C++, as a folder that scripts/test has built compiles it.

Files that have changed are read one by one, with the path analyser. The analyser takes ten times
as long as the other checks, so the rest go without it, and each target's files are read as one.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@dataclass
class Unit:
    """Source files that are compiled as one, and their flags."""

    files: list[Path]
    flags: list[str]
    is_analysed: bool = False


def output_of(*command: str) -> str:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    return done.stdout.strip()


def git_files(*arguments: str) -> set[Path]:
    return {ROOT / name for name in output_of("git", *arguments).splitlines()}


def default_base() -> str:
    """Where this branch left main. On main itself, the last commit is the change."""
    head = output_of("git", "rev-parse", "HEAD")
    for main_branch in "origin/main", "main":
        if output_of("git", "merge-base", "HEAD", main_branch) not in ("", head):
            return output_of("git", "merge-base", "HEAD", main_branch)
    return "HEAD~"


def changed_sources(base: str) -> set[Path]:
    """A header counts for the source file of its name. Without that commit, all have changed."""
    files = git_files("ls-files", "--others", "--exclude-standard")
    if output_of("git", "rev-parse", "--quiet", "--verify", base + "^{commit}"):
        files |= git_files("diff", "--name-only", base)
    else:
        files |= git_files("ls-files")
    return {file.with_suffix(".cpp") if file.suffix == ".hpp" else file for file in files}


def units_of_cmake(build: Path) -> list[Unit]:
    units: dict[tuple[Path, ...], Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        files = [source]
        if source.suffix == ".cxx":
            files = [Path(name) for name in re.findall('#include "(.*)"', source.read_text())]
        words = shlex.split(entry["command"])
        if files[0].suffix == ".cpp":
            units[tuple(files)] = Unit(files, words[1 : words.index("-o")])
    return list(units.values())


def other_units(build: Path) -> list[Unit]:
    """The portable models and the C example, for which CMake lists no command."""
    flags_by_model = {
        "openmp": ["-fopenmp"],
        "openacc": ["-idirafter", output_of("c++", "-print-file-name=include")],
    }
    cache = (build / "CMakeCache.txt").read_text()
    icpx = re.search("^GPUBENCH_SYCL_COMPILER:[A-Z]*=(/.*)$", cache, re.MULTILINE)
    if icpx:
        flags_by_model["sycl"] = [
            f"-idirafter{Path(icpx[1]).parents[1]}/include",
            "-Wno-unknown-attributes",
            "-DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING",
        ]
    else:
        print("WARNING: SYCL WAS NOT LINTED: its compiler was not found.", file=sys.stderr)
    common = ["-std=c++20", "-Isrc", "-I.", "-DGPUBENCH_OFFLOADS=true"]
    common.append("-DGPUBENCH_OFFLOAD_ARCHITECTURE=75")
    return [Unit([ROOT / "tests/install/in_c.c"], ["-std=c99", "-Isrc/library/include"])] + [
        Unit(sorted((ROOT / folder / model).glob("*.cpp")), common + flags)
        for model, flags in flags_by_model.items()
        for folder in ("src/backends", "kernels")
    ]


def split_off_changed(unit: Unit, changed: set[Path]) -> list[Unit]:
    rest = [file for file in unit.files if file not in changed]
    alone = [Unit([file], unit.flags, is_analysed=True) for file in unit.files if file in changed]
    return alone + ([Unit(rest, unit.flags)] if rest else [])


def passes(unit: Unit, clang_tidy: str) -> bool:
    *others, last = unit.files
    command = [clang_tidy, "--quiet", str(last)]
    if not last.is_relative_to(ROOT):
        # It is generated into a build folder, above which clang-tidy would find no settings.
        command.append(f"--config-file={ROOT / '.clang-tidy'}")
    if not unit.is_analysed:
        # Files that are read as one include each other, and see each other's constants.
        command.append("--checks=-clang-analyzer-*,-bugprone-suspicious-include")
        command.append("--extra-arg=-Wno-shadow")
    command += ["--", *unit.flags, *(f"-include{file}" for file in others)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, end="", flush=True)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--clang-tidy", default="clang-tidy-22")
    parser.add_argument(
        "--since",
        metavar="COMMIT",
        default=os.environ.get("GPUBENCH_LINT_SINCE") or default_base(),
        help="files that have changed since then are analysed; 'all' analyses every file",
    )
    arguments = parser.parse_args()
    changed = changed_sources(arguments.since)
    whole = units_of_cmake(arguments.build) + other_units(arguments.build)
    units = [part for unit in whole for part in split_off_changed(unit, changed)]
    # The longest first, so that no core is left alone with one at the end.
    units.sort(key=lambda unit: -len(unit.files))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: passes(unit, arguments.clang_tidy), units))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
