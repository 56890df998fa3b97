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
    if value is None:
        return
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in value.items()]
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    texts = [str(item) for item in items]
    # Without the flag, an empty list of devices would choose them all.
    if not texts and flag not in ("--label", "--ignore"):
        raise ValueError(f"{flag} has no value; give None to leave it out")
    for text in texts:
        # After "--flag=", the next word would be taken for the value.
        yield from [f"{flag}={text}"] if text else [flag, text]


def _execute(words: list[str], text: str) -> tuple[int, str, str]:
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8") as program:
        try:
            output, messages = program.communicate(text)
        except BaseException:
            # subprocess.run would kill it, and so lose what it has measured and not yet saved.
            program.terminate()
            program.communicate()
            raise
    return program.returncode, output, messages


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

    exit_code, output, messages = _execute(words, text)
    answer: dict[str, Any] | None = json.loads(output) if output else None
    if answer is None or exit_code not in accepted_exits:
        message = f"gpubench {command} exited with {exit_code}\n{messages}"
        raise Error(message.rstrip(), exit_code, answer)
    sys.stderr.write(messages)
    return answer
