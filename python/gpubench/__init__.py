"""Runs the gpubench program, and returns the JSON that it prints.

Keywords are the program's flags: dry_run=True is --dry-run, a list repeats the flag, a dictionary
gives KEY=VALUE for each item, and None leaves the flag out.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Union

from gpubench._program import PROGRAM

if TYPE_CHECKING:
    import pandas

    # A name or a path, or what such a file would hold.
    Source = Union[str, os.PathLike[str], Mapping[str, Any]]

__all__ = ["Error", "check", "frame", "load", "run"]


class Error(Exception):
    """The program failed. `report` is what it measured all the same, or None."""

    def __init__(self, message: str, exit_code: int, report: dict[str, Any] | None) -> None:
        # All are passed on, so that the error can be pickled and cross between processes.
        super().__init__(message, exit_code, report)
        self.exit_code = exit_code
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])


def run(*specs: Source, **flags: object) -> dict[str, Any]:
    """Measures, saves the report and returns it. Raises Error unless the exit code is 0."""
    return _call("run", specs, flags)


def check(report: Source | None = None, **flags: object) -> dict[str, Any]:
    """Returns the verdict on this node, or on a report or log. Its key "passed" says which way.

    Raises Error only if there is no verdict, as after a bad flag.
    """
    return _call("check", [] if report is None else [report], flags, accepted_exits=(0, 1, 3))


def load(report: Source, **flags: object) -> dict[str, Any]:
    """Reads a saved report, with the flags of `gpubench show`."""
    return _call("show", [report], flags)


def frame(*reports: Source) -> pandas.DataFrame:
    """A row for each result of these reports, with its report's start and labels."""
    import pandas

    rows = []
    for source in reports:
        report = source if isinstance(source, Mapping) else load(source)
        shared = {f"label_{key}": value for key, value in report["labels"].items()}
        shared["started"] = pandas.Timestamp(report["started"])
        rows += [{**result, **shared} for result in report["results"]]
    return pandas.DataFrame(rows)


def _words(flag: str, value: object) -> Iterator[str]:
    if isinstance(value, bool):
        yield f"{flag}={str(value).lower()}"
    elif isinstance(value, Mapping):
        yield from _words(flag, [f"{key}={item}" for key, item in value.items()])
    elif isinstance(value, Iterable) and not isinstance(value, str):
        for item in value:
            yield from _words(flag, item)
    elif value is not None:
        yield from (flag, str(value))


def _call(
    command: str,
    sources: Iterable[Source],
    flags: Mapping[str, object],
    accepted_exits: tuple[int, ...] = (0,),
) -> dict[str, Any]:
    words = [str(PROGRAM), command, "--format=json"]
    for name, value in flags.items():
        words += _words("--" + name.replace("_", "-"), value)
    words.append("--")
    text = ""
    for source in sources:
        if isinstance(source, Mapping):
            text = json.dumps(source)
        words.append("-" if isinstance(source, Mapping) else os.fspath(source))

    done = subprocess.run(words, input=text, capture_output=True, encoding="utf-8", check=False)
    answer: dict[str, Any] | None = json.loads(done.stdout) if done.stdout else None
    if answer is None or done.returncode not in accepted_exits:
        message = f"gpubench {command} exited with {done.returncode}\n{done.stderr}"
        raise Error(message.rstrip(), done.returncode, answer)
    sys.stderr.write(done.stderr)
    return answer
