"""Which datasets a suite runs: its collections unfolded, then chosen by name and by size."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.adapters import load_source
from harness.catalog.loading import check_names, load_suite
from harness.catalog.schema import Card, Sizes, Suite
from harness.contract.errors import UsageError, unknown

# These tell a dataset's size without downloading it.
_SIZE_ADAPTERS = {"pmlb": "pmlb.size", "openml": "openml.size", "openml.task": "openml.task_size"}


def select(name: str | Path, only: Sequence[str] | str, skip: Sequence[str] | str, sizes: Mapping[str, Any]) -> Suite:
    """`sizes` override the suite's own filter, limit by limit. A dataset in `only` escapes the suite's filter."""
    suite = load_suite(name)
    only, skip = ([names] if isinstance(names, str) else names for names in (only, skip))
    limits = Sizes.parse({**({} if only else suite.filter.given), **sizes}, "The size filter")
    cards = [member for card in suite.datasets for member in _members(card)]
    names = [card.name for card in cards]
    for wanted in (*only, *skip):
        if wanted not in names:
            raise unknown("dataset", wanted, names)
    check_names(suite.model_copy(update={"datasets": cards}))
    cards = [card for card in cards if (not only or card.name in only) and card.name not in skip]
    if limits.given:
        cards = [card for card in cards if limits.admits(*_size(card))]
    if not cards:
        wording = ", ".join(f"{limit} = {value}" for limit, value in limits.given.items()) or "--only and --skip"
        raise UsageError(f"No dataset of {suite.name} is left after {wording}. Loosen that.")
    return suite.model_copy(update={"datasets": cards})


@contextmanager
def naming(dataset: str) -> Iterator[None]:
    """In a suite, whatever goes wrong before the fits says with which dataset."""
    try:
        yield
    except UsageError as error:
        named = str(error).startswith((f"{dataset}:", f"{dataset} ("))
        raise UsageError(str(error) if named else f"{dataset}: {error}") from None
    except Exception as error:
        error.add_note(f"This happened in preparing the dataset {dataset}.")
        raise


def _members(card: Card) -> list[Card]:
    if not card.is_collection:
        return [card]
    members: Sequence[Card] = _call(card.adapter, card)
    shared = {field: getattr(card, field) for field in ("task", "baselines") if getattr(card, field) is not None}
    return [member.model_copy(update={**shared, "options": member.options | card.options}) for member in members]


def _size(card: Card) -> tuple[int, int]:
    """Rows and features."""
    with naming(card.name):
        rows, features = _call(_SIZE_ADAPTERS[card.adapter], card) if card.adapter in _SIZE_ADAPTERS else (None, None)
        if rows is None or features is None:
            rows, columns = load_source(card).table.shape
            features = columns - 1
    return rows, features


def _call(adapter: str, card: Card) -> Any:
    """These adapters take a card's `source` like any other, but return no table."""
    return load_source(card.model_copy(update={"adapter": adapter}))
