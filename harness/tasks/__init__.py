"""The task registry. A task is a folder with `task.TASK`, and `options.Options` that loads quickly."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from harness.contract import plugins

if TYPE_CHECKING:
    from harness.contract.options import TaskOptions
    from harness.contract.task import AnyTask

BUILT_IN = (
    "classify",
    "regress",
    "forecast",
    "survival",
    "uplift",
    "recommend",
    "search",
    "anomaly",
    "cluster",
)


def task_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *plugins.advertised("task")]))


def get_task(name: str) -> AnyTask:
    task: AnyTask = plugins.resolve("task", name, {own: f"{__name__}.{own}.task:TASK" for own in BUILT_IN})
    return task


def modules_of(name: str) -> tuple[str, ...]:
    """What a worker imports ahead. A plug-in may be edited between runs, so it stays out of workers that are kept."""
    return (type(task := get_task(name)).__module__, *task.preload) if name in BUILT_IN else ()


def implied_by(options: Collection[str]) -> list[str]:
    """The tasks that these options select."""
    return [name for name in task_names() if set(options_of(name).implied_by) & set(options)]


def options_of(name: str) -> type[TaskOptions]:
    """A task's options, without importing its models."""
    if name not in BUILT_IN:
        return get_task(name).options
    options: type[TaskOptions] = plugins.resolve("task", name, {name: f"{__name__}.{name}.options:Options"})
    return options
