"""Running a suite."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.adapters import load_source
from harness.api.preparing import Request
from harness.api.run import Run
from harness.api.running import DEFAULT_TIMEOUT, Settings, run_suite
from harness.api.selection import naming, select
from harness.catalog.schema import Sizes, Suite
from harness.contract.errors import unknown
from harness.tasks import options_of, task_names
from harness.tasks.inference import infer_task

# These leave the splits and the published methods as they are.
_HARMLESS = {"metric", "search", "splits", "tune"}


def bench(
    suite: str | Path = "starter",
    *,
    methods: Mapping[str, Any] | None = None,
    only: Sequence[str] | str = (),
    skip: Sequence[str] | str = (),
    baselines: Sequence[str] | None = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    cache: bool = True,
    scheduler: str | None = None,
    out: str | Path | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Run:
    """Run a suite's baselines and your `methods`, and store the run under `out`.

    `options` (`splits`, `seed`, `metric`, `search`, ...) override the suite's own, on each dataset whose task
    has them. `min_rows`, `max_rows`, `min_features` and `max_features` choose datasets, as `only` and `skip` do.
    `baselines` replaces the suite's rungs. `progress` is shown on standard error; by default, only in a terminal
    or a notebook.
    """
    options = {name: value for name, value in options.items() if value is not None}
    sizes = {name: options.pop(name) for name in Sizes.model_fields if name in options}
    known = {name for task in task_names() for name in options_of(task).model_fields} if options else set()
    if misspelt := sorted(set(options) - known):
        raise unknown("option", misspelt[0], sorted({*known, *Sizes.model_fields}))
    chosen = select(suite, only, skip, sizes)
    if baselines is not None:
        cards = [card.model_copy(update={"baselines": tuple(baselines)}) for card in chosen.datasets]
        chosen = chosen.model_copy(update={"datasets": cards})
    comparable, notes = _comparable(chosen, options)
    settings = Settings(methods, jobs, timeout, cache, scheduler, out, progress)
    return run_suite(comparable, _requests(chosen, options), settings, notes)


def _requests(suite: Suite, overrides: Mapping[str, Any]) -> Iterator[Request]:
    for card in suite.datasets:
        with naming(card.name):
            source = load_source(card)
            options = {**suite.options, **card.options}
            task = card.task or source.task or infer_task(source.table, {**source.options, **options})
        model = options_of(task)
        options = model.anchored(options, suite.folder)
        applicable = {name: value for name, value in overrides.items() if name in model.model_fields}
        if card.baselines is None:
            card = card.model_copy(update={"baselines": suite.baselines})
        yield Request(card, source, task, {**source.options, **options, **applicable})


def _comparable(suite: Suite, overrides: Mapping[str, Any]) -> tuple[Suite, list[str]]:
    """Drop the published values that a changed protocol no longer speaks to, and say so."""
    changed = {
        name
        for name, value in overrides.items()
        for card in suite.datasets
        if value != {"seed": 0, **suite.options, **card.options}.get(name)
    }
    kept = [
        table
        for table in suite.published
        if table.quoted
        or not (
            changed - _HARMLESS or ("splits" in changed and (table.split is None or table.split >= overrides["splits"]))
        )
    ]
    if len(kept) == len(suite.published):
        return suite, []
    reason = " and ".join(sorted(changed - {"metric", "search", "tune"}))
    note = f"Some published values are not compared, because this run changes the protocol's {reason}."
    return suite.model_copy(update={"published": kept}), [note]
