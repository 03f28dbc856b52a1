"""A standalone script that repeats `compare`'s splits, preprocessing and main baselines."""

import json
import os
import textwrap
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.api.compare import request_for
from harness.api.run import folder_name
from harness.api.scaffold_data import Tidy, tidy
from harness.contract.data import Ints, Protocol
from harness.contract.errors import UsageError
from harness.contract.paths import write_atomically
from harness.tasks import get_task
from harness.tasks.tabular import encoding, folds
from harness.tasks.tabular.columns import as_categories
from harness.tasks.tabular.copies import patterns
from harness.tasks.tabular.features import Features
from harness.tasks.tabular.groups import entity_codes
from harness.tasks.tabular.options import TableOptions
from harness.tasks.tabular.splits import fitted_part, in_name_order, random_design, uses_official
from harness.tasks.tabular.table import Table

TASKS = ("classify", "regress")
_WIDTH = 120


def scaffold(
    data: str | Path | pd.DataFrame,
    target: str | None = None,
    *,
    task: str | None = None,
    out: str | Path | None = None,
    force: bool = False,
    **options: Any,
) -> str:
    """The text of a pandas and scikit-learn script whose scores match those of `compare` with the same options.

    It is also written to `out`. Data that plain pandas cannot read is copied beside it, or without `out` to the
    working directory. No file is replaced without `force`.
    """
    request = request_for(data, task, {"target": target, **options})
    if request.task not in TASKS:
        raise UsageError(f"There is a scaffold for {' and '.join(TASKS)}, but none for {request.task}.")
    chosen = get_task(request.task)
    settings = chosen.options.parse(request.options, f"{request.card.name} ({request.task})")
    if settings.pinned or settings.split == "in_sample":
        raise UsageError("There is no scaffold for a pinned or in-sample protocol. Leave out `pinned` and `split`.")
    prepared = chosen.prepare(request.source, settings)
    protocol = chosen.protocol(prepared, settings)
    table, values, classes = prepared.table, prepared.target, getattr(prepared, "classes", None)
    if not table.inputs:
        raise UsageError("No column is a number, a category or a date, so there is no baseline to write out.")

    script = None if out is None else Path(out).expanduser().absolute()
    stem = script.with_suffix("") if script else Path(folder_name(request.card.name)).absolute()
    files: dict[Path, bytes] = {}
    cleaned, file = tidy(table, settings.target, values, classes), request.card.source.get("path")
    if not (isinstance(file, Path) and cleaned.agrees_with(file)):
        file = Path(f"{stem}_data.csv")
        files[file] = cleaned.csv()
    frame = cleaned.read(files.get(file, file))
    fields = {"data": _place(file, script), "target": settings.target, "seed": settings.seed}
    fields |= _columns(table, cleaned) | _models(table, protocol, values, classes is not None)
    if classes:
        fields["spellings"] = dict(sorted(set(zip(frame[settings.target], values.tolist(), strict=True))))
    if uses_official(table, settings):
        parts = [fitted_part(table, split) for split in protocol.splits]
        listing = Path(f"{stem}_splits.json")
        files[listing] = json.dumps([[part.train.tolist(), part.test.tolist()] for part in parts]).encode()
        fields["official"] = _place(listing, script)
    elif table.time_col is not None:
        fields |= _periods(frame[table.time_col], protocol) | {"refit": table.refit}
    else:
        fields |= _random(table, values if classes else None, classes, settings) | _units(table)
    text = _render(description=f"Splits. {protocol.description}", **fields)
    _write(files | ({script: text.encode()} if script else {}), force, request.card.source.get("path"))
    return text


def _columns(table: Table, cleaned: Tidy) -> dict[str, Any]:
    used = {each.column for each in table.inputs} | set(table.outcomes)
    return {
        "numeric": [each.name for each in table.inputs if each.levels is None],
        "categorical": [each.name for each in table.inputs if each.levels is not None],
        "unused": ", ".join(f"{name!r} ({role})" for name, role in table.roles.items() if name not in used),
        "as_text": cleaned.labels,
        "dates": cleaned.dates,
        "date_parts": [each for each in table.inputs if each.name != each.column],
        "time_col": table.time_col,
    }


def _models(table: Table, protocol: Protocol, target: NDArray[Any], classify: bool) -> dict[str, Any]:
    curved = any(Features(table, split, target[split.train]).leveled for split in protocol.splits)
    return {"classes": int(target.max()) + 1 if classify else 0, "curved": curved, "encoding": encoding}


def _periods(time: pd.Series, protocol: Protocol) -> dict[str, Any]:
    validation = protocol.splits[0].validation
    periods = [*([] if validation is None else [validation]), *(split.test for split in protocol.splits)]
    starts = [time[rows[0]] for rows in periods]
    spelt = [str(start) if isinstance(start, pd.Timestamp) else start.item() for start in starts]
    return {"starts": spelt, "validation": validation is not None}


def _random(table: Table, target: Ints | None, classes: list[str] | None, options: TableOptions) -> dict[str, Any]:
    strata = in_name_order(target, classes, options)
    design = random_design(table, strata, options)
    if design.folds:
        own = folds.kfold_strata(table.units, strata, design.folds)
    else:
        own = folds.holdout_strata(table.units, strata, design.share)
    if strata is None or own is None:
        return {"design": design}
    lone = (own != folds.unit_strata(table.units, strata)).any()
    return {"design": design, "stratified": True, "flipped": (strata != target).any(), "lone_strata": lone}


def _units(table: Table) -> dict[str, Any]:
    """How the script ties rows together. It is told only what this table needs."""
    rows, fields = np.arange(len(table.units)), dict[str, Any]()
    entities = rows
    if table.group_col is not None and not np.array_equal(table.units, rows):
        entities = entity_codes(table.column(table.group_col))
        fields = {"group_col": table.group_col, "group_gaps": table.column(table.group_col).hasnans}
    if table.copies is None or np.array_equal(table.units, entities):
        return fields
    texts = table.with_role("text")
    alike = patterns([*map(table.values, table.inputs), *(as_categories(table.features[name])[0] for name in texts)])
    original = np.unique(alike, return_index=True)[1][alike]
    return fields | {
        "copied": True,
        "texts": texts,
        "by_chance": np.unique(original[original != table.copies]).tolist(),
        "linked": bool(fields),
    }


def _place(file: Path, script: Path | None) -> str:
    """A file as the script names it: from its own folder if it has one, so that the two can move together."""
    if script is None or file.absolute().anchor != script.anchor:
        return f"Path({_literal(str(file.absolute()))})"
    relative = Path(os.path.relpath(file.resolve(), script.parent.resolve())).as_posix()
    return f"Path(__file__).parent.joinpath({_literal(relative)})"


def _literal(value: Any) -> str:
    """Python source for a value. Users' text reaches the script only through here, or through `_comment`."""
    if isinstance(value, dict):
        items, ends = [f"{_literal(key)}: {_literal(own)}" for key, own in value.items()], "{}"
    elif isinstance(value, list):
        items, ends = list(map(_literal, value)), "[]"
    else:
        text = repr(str(value) if isinstance(value, str) else value)
        return f'"{text[1:-1]}"' if text[0] == "'" and '"' not in text else text
    if len(line := ", ".join(items)) <= _WIDTH - len("CATEGORICAL = []"):
        return f"{ends[0]}{line}{ends[1]}"
    return "".join([ends[0], *(f"\n    {item}," for item in items), "\n", ends[1]])


def _comment(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.fill(printable, _WIDTH, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)


def _render(**fields: Any) -> str:
    loader = jinja2.PackageLoader(__package__)
    environment = jinja2.Environment(loader=loader, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"literal": _literal, "comment": _comment}
    return environment.get_template("scaffold.py.jinja").render(fields)


def _write(files: dict[Path, bytes], force: bool, data: object) -> None:
    for path, content in files.items():
        if path.is_dir() or (isinstance(data, Path) and path.resolve() == data.resolve()):
            raise UsageError(f"{path} is {'a folder' if path.is_dir() else 'the data'}. Give --out a new file's name.")
        if path.exists() and not force and path.read_bytes() != content:
            raise UsageError(f"{path} exists. Choose another --out, or replace it with --force.")
    try:
        for path, content in files.items():
            write_atomically(path, content)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another --out.") from None
