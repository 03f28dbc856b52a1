"""The verdict on a whole suite."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from harness.analysis import reading
from harness.analysis.lifts import lift
from harness.contract.phrasing import counted
from harness.report.blocks import Block, Entry, Table, Text
from harness.store.results import Results

_RUNGS = ("the floor", "the simple rung")


def verdict(results: Results) -> list[Block]:
    """How the headline methods fare against the two rungs, on the datasets where they apply."""
    datasets = results.manifest.datasets
    users = list(dict.fromkeys(m.name for dataset in datasets for m in dataset.methods if not m.baseline))
    tallies: dict[str | None, Any] = {name: own for name in users if (own := _tallies(results, name))}
    tallies = tallies or {None: _tallies(results, None)}
    if len(tallies) <= reading.MOST_SUBJECTS:
        return [Text(_sentence(name or "The best baseline", own), "lead") for name, own in tallies.items() if own]

    def margins(name: str | None) -> list[int]:
        return [tallies[name][role]["better"] - tallies[name][role]["worse"] for role in _RUNGS]

    order = sorted(tallies, key=lambda name: margins(name)[::-1], reverse=True)
    rows = [
        [Entry(str(name)), *map(_tally_entry, (tallies[name][role] for role in _RUNGS), margins(name))]
        for name in order
    ]
    opening = f"Of your {len(order)} methods, {order[0]} has the best record against the simple rung. It"
    header = ["method", *(f"against {role}" for role in _RUNGS)]
    return [
        Text(_sentence(opening, tallies[order[0]]), "lead"),
        Table("verdicts", "Your methods: wins/ties/losses over the datasets", header, rows),
    ]


def _tallies(results: Results, method: str | None) -> dict[str, Counter[str]]:
    """A method's verdicts against each of the two rungs. None stands for each dataset's best baseline."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for dataset in results.manifest.datasets:
        name = method or reading.subjects(results, dataset)[0]
        if dataset.scheme == "in_sample" or name not in dataset.method_names:
            continue
        for role, over in zip(_RUNGS, (dataset.floor_for(dataset.primary), dataset.simple), strict=True):
            if over in dataset.method_names and results.status(dataset, name) != "skipped":
                tallies[role][lift(results, dataset, name, over, dataset.primary).verdict] += 1
    return tallies


def _sentence(subject: str, tallies: Mapping[str, Counter[str]]) -> str:
    parts = [
        f"{role} on {tally['better']} of {counted(tally.total(), 'dataset')}"
        + f" (and is worse on {tally['worse']})" * bool(tally["worse"])
        for role, tally in tallies.items()
        if tally
    ]
    return f"{subject} beats {', and '.join(parts)}."


def _tally_entry(tally: Counter[str], margin: int) -> Entry:
    wins, losses = tally["better"], tally["worse"]
    return Entry(f"{wins}/{tally.total() - wins - losses}/{losses}" * bool(tally), margin)
