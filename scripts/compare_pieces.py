#!/usr/bin/env python3
"""Time copies in pieces on cuda:0, in alternating runs.

Calls, batch calls and rows are held against a bare program that makes the same calls, and the
kernel against one whole copy. It needs a build with the tests, by CUDA 13. Prints a Markdown table.
Exits 1 if a ratio misses its bar, and 2 if something could not be run.
"""

import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from compare_peers import Bar, Contest, Figures, hold_alone, ours, output_of

COPIES = ["h2d/pinned", "d2h/pinned", "d2d"]
PITCHES = {"512B": "1KiB", "4KiB": "8KiB", "32KiB": "64KiB", "256KiB": "512KiB"}


def bare(program: Path, pieces: list[str]) -> Figures:
    lines = map(str.split, output_of(str(program), *pieces).splitlines())
    return {f"bare {case}": float(figure) for case, figure in lines}


def spec_of(pieces: list[str]) -> str:
    copies = {"benchmark": ["h2d", "d2h", "d2d"], "size": "64MiB"}
    entries = [
        copies,
        {**copies, "method": "kernel", "piece": list(PITCHES)},
        {**copies, "method": ["api", "batch"], "piece": pieces},
        *({**copies, "piece": piece, "pitch": PITCHES[piece]} for piece in pieces),
    ]
    return json.dumps({"benchmarks": entries})


def bars_of(pieces: list[str]) -> list[Bar]:
    bars = [
        Bar(f"cuda:0 {copy}/kernel/64MiB/piece={piece}", f"cuda:0 {copy}/api/64MiB", 0.9)
        for copy in COPIES[:2]
        for piece in PITCHES
    ]
    for copy in COPIES:
        for piece in pieces:
            cases = [f"{copy}/{method}/64MiB/piece={piece}" for method in ("api", "batch")]
            cases.append(f"{cases[0]}/pitch={PITCHES[piece]}")
            bars += [Bar(f"cuda:0 {case}", f"bare {case}", 0.95, 1.05) for case in cases]
    return bars


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    parser.add_argument("--pairs", type=int, default=5, help="alternating runs of each (5)")
    parser.add_argument(
        "--pieces", nargs="+", choices=PITCHES, default=list(PITCHES), help="of the bare program"
    )
    arguments = parser.parse_args()
    if arguments.pairs < 1:
        parser.error("--pairs must be at least 1")
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "pieces.json")
        spec.write_text(spec_of(arguments.pieces))
        measures = [
            partial(ours, str(arguments.build / "bin/gpubench"), "cuda:0", str(spec)),
            partial(bare, arguments.build / "tests/bare_pieces", arguments.pieces),
        ]
        contest = Contest("pieces", [*measures], bars_of(arguments.pieces))
        return hold_alone(lambda: contest, arguments.pairs)


if __name__ == "__main__":
    sys.exit(main())
