"""Starting on the workers' imports while this process does its own. A wrong guess at the task costs only time."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

from harness.catalog import loading
from harness.contract.errors import UsageError
from harness.engine import processes
from harness.tasks import implied_by

TASKS = "HARNESS_PRELOADED_TASKS"


def workers_for(arguments: Mapping[str, Any]) -> AbstractContextManager[None]:
    if arguments.get("scheduler"):
        return nullcontext()
    return processes.forking("harness.cli.preloading", {TASKS: " ".join(dict.fromkeys(_likely_tasks(arguments)))})


def _likely_tasks(arguments: Mapping[str, Any]) -> list[str]:
    data = arguments.get("data") or ""
    if tasks := [arguments["task"]] if arguments.get("task") else implied_by(arguments):
        return tasks
    if "data" in arguments and not loading.names_a_card(data):
        return ["search" if Path(data).is_dir() else "classify"]
    with suppress(UsageError):
        suite = loading.load_suite(arguments.get("suite") or data)
        cards = [card for card in suite.datasets if card.name in (arguments.get("only") or [card.name])]
        return [card.task or [*implied_by(suite.options | card.options), "classify"][0] for card in cards]
    return []
