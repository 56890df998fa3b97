"""python -m gpubench is the gpubench command."""

from gpubench._program import start_gpubench

start_gpubench()
