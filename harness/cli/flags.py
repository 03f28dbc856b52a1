"""Flags that several commands share. Those of tasks are made from their options."""

import argparse
from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin

from harness.contract.errors import UsageError
from harness.contract.options import Strict, TaskOptions


class Pairs(argparse.Action):
    """Collects repeated NAME=VALUE into a dict. A bare VALUE is named after its last part."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, text: Any, option: str | None = None) -> None:
        name, equals, value = text.partition("=")
        if not equals:
            name, value = text.rpartition(":")[2], text
        pairs = getattr(namespace, self.dest, None) or {}
        if name in pairs:
            raise UsageError(f"{option} names {name!r} twice. Give each its own NAME=.")
        setattr(namespace, self.dest, pairs | {name: value})


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def add_methods(parser: argparse.ArgumentParser) -> None:
    text = "your method: NAME=file.py:obj, NAME=module:obj or an entry point (repeatable)"
    parser.add_argument("--method", dest="methods", action=Pairs, metavar="NAME=REF", help=text)


def add_running(parser: argparse.ArgumentParser) -> None:
    add_methods(parser)
    add_model(parser, TaskOptions)
    parser.add_argument("--jobs", type=int, metavar="N", help="cores to use (default: all)")
    parser.add_argument(
        "--timeout", type=float, default=argparse.SUPPRESS, metavar="S", help="for one cell (default: 3600)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run the cells on this Dask cluster")
    parser.add_argument("--no-cache", dest="cache", action="store_false", help="neither read nor write cached cells")
    parser.add_argument("--out", metavar="DIR", help="where runs are stored (default: results/<name>)")
    parser.add_argument("--no-report", action="store_true", help="store the run without rendering reports/<name>")
    add_json(parser)


def add_data(parser: argparse.ArgumentParser, tasks: Sequence[str] | None = None, optional: bool = False) -> None:
    """DATA, --task, and the options of the reader and of these tasks (by default, all)."""
    from harness.adapters.files.options import ReadOptions
    from harness.tasks import options_of, task_names

    tasks = tasks or task_names()
    text = "a table, a folder in BEIR layout, or a name such as pmlb:adult"
    parser.add_argument("data", metavar="DATA", nargs="?" if optional else None, help=text)
    parser.add_argument("--task", choices=tasks, metavar="TASK", help=f"{', '.join(tasks)} (default: inferred)")
    add_model(parser, TaskOptions)
    add_model(parser, ReadOptions, "reading the file")
    for task in tasks:
        add_model(
            parser,
            options_of(task),
            f"{task} (and later tasks that share an option)" if task == tasks[0] else task,
        )


def add_model(parser: argparse.ArgumentParser, model: type[Strict], title: str | None = None) -> None:
    """A flag for each described field that has none yet. Values stay text: the model validates them."""
    group = parser.add_argument_group(title) if title else parser
    for name, field in model.model_fields.items():
        flag = f"--{name.replace('_', '-')}"
        if field.description is None:
            continue
        if shared := parser._option_string_actions.get(flag):
            if get_origin(field.annotation) is Literal:
                shared.metavar = "|".join(dict.fromkeys([*str(shared.metavar).split("|"), *get_args(field.annotation)]))
            continue
        text = field.description.replace("%", "%%")
        kind = get_origin(field.annotation) or field.annotation
        settings: dict[str, Any] = {"metavar": "COL" if name.endswith(("_col", "target")) else "X"}
        if kind is bool:
            settings = {"action": argparse.BooleanOptionalAction if field.default else "store_true"}
        elif kind is Literal:
            settings = {"metavar": "|".join(map(str, get_args(field.annotation)))}
        elif kind is dict:
            settings = {"action": Pairs, "metavar": "NAME=X"}
        elif kind is tuple:
            settings["action"], text = "append", f"{text} (repeatable)"
        elif name in ("seed", "splits"):
            settings = {"type": int, "metavar": "N"}
        group.add_argument(flag, default=argparse.SUPPRESS, help=text, **settings)
