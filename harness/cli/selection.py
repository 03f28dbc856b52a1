"""The flags that choose among a suite's datasets."""

import argparse

from harness.catalog.schema import Sizes

SUITE_HELP = "a name from `harness list`, a .toml file, or a name such as openml.suite:99"


def add_selection(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("choosing datasets")
    group.add_argument("--only", action="append", default=[], metavar="DATASET", help="just this one (repeatable)")
    group.add_argument("--skip", action="append", default=[], metavar="DATASET", help="not this one (repeatable)")
    for name, field in Sizes.model_fields.items():
        group.add_argument(f"--{name.replace('_', '-')}", type=int, metavar="N", help=field.description)
