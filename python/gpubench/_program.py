"""Where the program is, and the commands that pip installs for it."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

PROGRAM = Path(__file__).parent / "prefix" / "bin" / "gpubench"


def _become(name: str) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, [name, *sys.argv[1:]])


def start_gpubench() -> NoReturn:
    _become("gpubench")


def start_bandwidth_test() -> NoReturn:
    """The program takes bandwidthTest's flags when it is started under that name."""
    _become("bandwidthTest")
