"""Reading cards and suites, from the shipped catalog or from a user's file."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from harness.catalog.schema import Card, Suite
from harness.contract.errors import UsageError, unknown

_IN_WHEEL = Path(__file__).parent / "toml"
CATALOG = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "datasets"


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"Cannot read {path} as UTF-8 TOML: {error}") from None


@cache
def _card_tables() -> dict[str, dict[str, Any]]:
    files = sorted((CATALOG / "cards").glob("*.toml"))
    return {name: table for path in files for name, table in read_toml(path).items()}


def cards() -> dict[str, Card]:
    return {name: card(name) for name in _card_tables()}


def names_a_card(text: str) -> bool:
    """A shipped card, or `adapter:name`. A drive letter is too short to be an adapter."""
    return text in _card_tables() or bool(re.fullmatch(r"[\w.]{2,}:(?!//).+", text))


def card(name: str) -> Card:
    found = _named(name)
    if found.is_collection:
        raise UsageError(f"{name} is many datasets. Run it with `harness bench {name}`.")
    return found


def _named(name: str) -> Card:
    return Card.parse(_expand(name, Path()), f"The card {name!r}")


def suite_names() -> list[str]:
    return sorted(path.stem for path in (CATALOG / "suites").glob("*.toml"))


def load_suite(name: str | Path) -> Suite:
    """A shipped suite by name, a suite file by path, or `adapter:name`. Collections are left as one card."""
    path = Path(name)
    if path.suffix.lower() != ".toml":
        if str(name) not in suite_names():
            if not names_a_card(str(name)):
                raise unknown("suite", str(name), suite_names())
            only = _named(str(name))
            return Suite(name=only.name, title=only.title, datasets=(only,))
        path = CATALOG / "suites" / f"{name}.toml"
    table = read_toml(path)
    if isinstance(table.get("datasets"), list):
        table["datasets"] = [_expand(entry, path.absolute().parent) for entry in table["datasets"]]
    suite = Suite.parse({"name": path.stem, **table, "folder": path.absolute().parent}, str(name))
    if not any(dataset.is_collection for dataset in suite.datasets):
        check_names(suite)
    return suite


def _expand(entry: Any, folder: Path) -> Any:
    """An entry is a card's name, `adapter:name`, or a table that may extend either through `card`."""
    if isinstance(entry, str):
        entry = {"card": entry}
    if not isinstance(entry, Mapping):
        return entry
    own = dict(entry)
    base = {} if "adapter" in own else _base_card(str(own.pop("card", own.get("name", ""))))
    merged = base | own
    for key in ("source", "options"):
        if isinstance(own.get(key, {}), Mapping):
            merged[key] = {**base.get(key, {}), **own.get(key, {})}
    if isinstance(merged["source"], dict) and isinstance(merged["source"].get("path"), str):
        merged["source"]["path"] = folder / Path(merged["source"]["path"]).expanduser()
    return merged


def _base_card(name: str) -> dict[str, Any]:
    if name in _card_tables():
        return {"name": name, **_card_tables()[name]}
    adapter, colon, key = name.partition(":")
    if not colon:
        raise unknown("dataset", name, _card_tables())
    # A bare number would say nothing in a table or as a folder.
    own = f"{adapter.replace('.', '-')}-{key}" if key.isdigit() else key
    return {"name": own, "adapter": adapter, "source": {"name": key}}


def check_names(suite: Suite) -> None:
    names = Counter(dataset.name for dataset in suite.datasets)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise UsageError(f"{suite.name}: two datasets are called {repeated[0]!r}. Give each its own `name`.")
    cited = [row[0] for table in suite.published for row in table.rows]
    for name in [*cited, *(name for claim in suite.claims for name in claim.datasets)]:
        if name not in names:
            raise unknown(f"dataset in the published values of {suite.name}:", name, names)
