"""Running the ladder on a user's own data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from harness.adapters import load_source
from harness.adapters.files.options import ReadOptions
from harness.api.preparing import Request
from harness.api.run import Run
from harness.api.running import DEFAULT_TIMEOUT, Settings, run_suite
from harness.catalog import loading
from harness.catalog.schema import Card, Suite
from harness.tasks import options_of
from harness.tasks.inference import infer_task


def compare(
    data: str | Path | pd.DataFrame,
    target: str | None = None,
    *,
    task: str | None = None,
    methods: Mapping[str, Any] | None = None,
    name: str | None = None,
    baselines: list[str] | None = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    cache: bool = True,
    scheduler: str | None = None,
    out: str | Path | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Run:
    """Fit the task's ladder and your `methods` on the same splits of `data`, and store the run under `out`.

    `data` is a DataFrame, a file, a folder, a card's name, or `adapter:name` such as `pmlb:adult`. `options` are
    those of the task and of the file reader: the flags of `harness compare`, with underscores.
    """
    request = request_for(data, task, {"target": target, **options}, name=name, baselines=baselines)
    suite = Suite(name=request.card.name, title=request.card.title, datasets=(request.card,))
    return run_suite(suite, [request], Settings(methods, jobs, timeout, cache, scheduler, out, progress))


def request_for(
    data: str | Path | pd.DataFrame, task: str | None, options: Mapping[str, Any], **card_fields: Any
) -> Request:
    """Read the data and settle its task."""
    given = {name: value for name, value in options.items() if value is not None}
    reading = {name: given.pop(name) for name in ReadOptions.model_fields if name in given}
    card = _card_for(data, reading)
    card = card.model_copy(update={field: value for field, value in card_fields.items() if value is not None})
    source = load_source(card)
    known = {**source.options, **card.options}
    usual = card.task or source.task
    if task and usual and task != usual:
        known = {name: value for name, value in known.items() if name in options_of(task).model_fields}
    return Request(card, source, task or usual or infer_task(source.table, known | given), known | given)


def _card_for(data: str | Path | pd.DataFrame, reading: Mapping[str, Any]) -> Card:
    if not isinstance(data, str | Path):
        return Card(name="data", adapter="files", source={"path": data, **reading})
    path = Path(data).expanduser()
    if isinstance(data, str) and not path.exists() and loading.names_a_card(data):
        return loading.card(data)
    if path.is_dir():
        return Card(name=path.resolve().name, adapter="collections", source={"path": path})
    name = Path(path.name.removesuffix(".gz")).stem
    return Card(name=name, adapter="files", source={"path": path, **reading})
