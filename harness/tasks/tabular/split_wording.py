"""Which splits were made and why, in words."""

from collections.abc import Iterable, Sequence

import numpy as np

from harness.contract.data import Ints, Split
from harness.tasks.tabular.table import Table
from harness.tasks.tabular.times import spell

_MOST_RATES = 5


def at_random(table: Table, splits: Sequence[Split], folds: int | None, why: str, *, stratified: bool) -> str:
    kind, count = "stratified " if stratified else "", len(splits)
    if folds is None:
        made = f"One {kind}random split" if count == 1 else f"{count} {kind}random splits"
    else:
        made = f"{kind}{folds}-fold cross-validation".capitalize()
        if count > folds:
            made += f" in {count // folds} repeats" if count % folds == 0 else f", repeated up to {count} splits"
    sentences = [f"{made}{f', {why}' if why else ''}: {_sizes(splits)}.", *_kept_together(table)]
    if dates := table.with_role("date"):
        sentences.append(f"If the model will predict later rows, split by time with --time-col {dates[0]!r}.")
    return " ".join(sentences)


def _kept_together(table: Table) -> list[str]:
    if table.units.max() + 1 == len(table.units):
        return []
    sentences = []
    if table.group_col is not None:
        sentences.append(
            f"Grouped by {table.group_col!r}, whose {table.column(table.group_col).nunique():,} values repeat: each "
            "stays on one side, so the scores are for new ones."
        )
    if table.copies is not None and (table.units == table.units[table.copies]).all():
        copies = int((table.copies != np.arange(len(table.copies))).sum())
        counted = "1 row that is a copy stays" if copies == 1 else f"{copies:,} rows that are copies stay"
        sentences.append(f"{counted} on one side with the original.")
    return sentences


def by_time(table: Table, splits: Sequence[Split]) -> str:
    time, first = table.time, splits[0]
    assert time is not None

    def period(rows: Ints) -> str:
        return " to ".join(dict.fromkeys(map(spell, time[rows[[0, -1]]])))

    opening = f"Split by time on {table.time_col!r}, so that later rows are predicted from earlier ones"
    if len(splits) > 1:
        tested = period(np.concatenate([first.test, splits[-1].test]))
        return f"{opening}: {len(splits)} test periods in turn, from {tested}, with {_sizes(splits)}."
    parts = [f"{len(rows):,} {name} rows ({period(rows)})" for name, rows in named_parts(first).items()]
    text = f"{opening}: {', '.join(parts[:-1])} and {parts[-1]}."
    if first.validation is None:
        return text
    final = "refitted on both earlier periods" if table.refit else "not refitted"
    return f"{text} Candidates are chosen on the validation period, and {final}."


def named_parts(split: Split) -> dict[str, Ints]:
    if split.validation is None:
        return {"training": split.train, "test": split.test}
    before = split.train[~np.isin(split.train, split.validation)]
    return {"training": before, "validation": split.validation, "test": split.test}


def rates(splits: Sequence[Split], strata: Ints, names: Sequence[str]) -> str:
    """The second of two strata, which is the event; or the commonest few."""
    shown = [1] if len(names) == 2 else sorted(np.argsort(-np.bincount(strata), kind="stable")[:_MOST_RATES])
    parts = [named_parts(split) for split in splits]
    found = []
    for part in parts[0]:
        shares = np.array([np.bincount(strata[own[part]], minlength=len(names)) / len(own[part]) for own in parts])
        spans = [_span(shares[:, 1], ".1%")] if len(names) == 2 else [f"{own:.0%}" for own in shares.mean(0)[shown]]
        found.append(f"{' / '.join(spans)} in {part}")
    which = " / ".join(repr(str(names[int(stratum)])) for stratum in shown)
    more = f" (the commonest of {len(names)})" if len(names) > _MOST_RATES else ""
    return f"Share of {which}{more}: {', '.join(found)}."


def _sizes(splits: Sequence[Split]) -> str:
    train, test = (_span((len(getattr(split, part)) for split in splits), ",") for part in ("train", "test"))
    return f"{train} training and {test} test rows{' each' * (len(splits) > 1)}"


def _span(values: Iterable[float], style: str) -> str:
    ordered = sorted(values)
    return "-".join(dict.fromkeys([format(ordered[0], style), format(ordered[-1], style)]))
