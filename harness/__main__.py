import sys

from harness.cli import program

sys.exit(program())
