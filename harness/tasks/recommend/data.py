"""A log of interactions, as numbers in the order of each user's history."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Check, Flags, Ints, Source
from harness.contract.errors import UsageError, unknown
from harness.tasks.ranked.answers import require_a_match
from harness.tasks.ranked.ids import Ids, numbered
from harness.tasks.ranked.top import Sparse, counted
from harness.tasks.recommend.items import item_table
from harness.tasks.recommend.options import Options
from harness.tasks.tabular.times import instants, read_time, zone_of

# Lists this long let any smaller cut-off be scored without a refit.
_LEAST_DEPTH = 20
_MOST_PLACES = 3 * 10**8
_TRUE, _FALSE = ("true", "1", "yes", "test"), ("false", "0", "no", "train")


@dataclass(frozen=True)
class Log:
    users: Ids
    items: Ids
    user: NDArray[np.int32]
    item: NDArray[np.int32]
    columns: dict[str, NDArray[Any]]
    """Whichever of `time`, `segment`, `rating` and `held_out` were given."""
    zone: Any
    """The time column's own. Its values are in UTC."""
    sequential: bool
    """Held-out rows follow the training rows, so the next item is what is asked."""
    exclude_seen: bool
    segments: Ids
    depth: int
    listed: Flags
    """Items that are known to exist without any interaction."""
    vectors: Any
    candidates: Sparse | None
    """Users by items: the only items to rank, under a protocol of sampled negatives."""
    partition_at: int | None
    roles: dict[str, str]
    checks: list[Check]
    repeats: float = 0.0
    """The share of training rows whose user met their item before, where that decides `exclude_seen`."""

    def pairs(self, rows: Any = slice(None)) -> Ints:
        """One number for each user and item."""
        pairs: Ints = self.user[rows].astype(np.int64) * len(self.items) + self.item[rows]
        return pairs


def prepare(source: Source, options: Options) -> Log:
    roles = _roles(source.table, options)
    table, checks = _usable(source.table[list(roles)].rename(columns=roles), options)
    described, sampled = item_table(source, options), source.extras.get("candidates")
    none = np.zeros(0, np.int64)
    users, (user,) = numbered(table["user"])
    items, (item, with_vectors, in_catalogue, in_sample) = numbered(
        table["item"],
        none if described is None else described.ids,
        source.extras.get("catalogue", none),
        none if sampled is None else sampled["item"],
        by_id=options.ties != "hash",
    )
    listed = np.zeros(len(items), bool)
    listed[np.concatenate([with_vectors, in_catalogue, in_sample])] = True
    vectors = candidates = None
    if described:
        vectors = described.vectors(with_vectors, len(items))
        logged = np.where(np.isin(with_vectors, item), with_vectors, -1)
        require_a_match(logged, described.ids, items.named(item[:1]), "log's items", "The table of items")
        if lacking := len(np.setdiff1d(item, with_vectors)):
            checks.append(Check("items_undescribed", f"{lacking:,} items are not in the table of items."))
    if sampled is not None:
        candidates = counted(users.locate(sampled["user"]), in_sample, (len(users), len(items))).sign()
    elif options.ties == "argpartition":
        raise UsageError("ties = 'argpartition' is for a protocol with sampled negatives. Leave it out.")
    columns = _columns(table, options)
    segments, (segment,) = numbered(table.get("segment", none))
    if "segment" in table:
        columns["segment"] = segment.astype(np.int32)
    rows = _in_order(user, item, users.hashes()[user] * np.uint64(3) + items.hashes()[item], columns, options)
    if dropped := len(table) - len(rows):
        checks.append(Check("duplicate_events", f"{dropped:,} rows repeat another's user and item, and count once."))
    user, item = user[rows], item[rows]
    depth = max(_LEAST_DEPTH, *options.cutoffs)
    if len(users) * depth > _MOST_PLACES:
        raise UsageError(
            f"Lists of {depth:,} items for {len(users):,} users pass the limit of {_MOST_PLACES:,} places. "
            "Lower --top-k, or pass a sample of the users."
        )
    return Log(
        users,
        items,
        user.astype(np.int32),
        item.astype(np.int32),
        {name: values[rows] for name, values in columns.items()},
        zone=zone_of(table["time"]) if "time" in table else None,
        sequential=options.how in ("time", "last_item"),
        exclude_seen=options.seen != "allow",
        segments=segments,
        depth=depth,
        listed=listed,
        vectors=vectors,
        candidates=candidates,
        partition_at=max(options.cutoffs) if options.ties == "argpartition" else None,
        roles={name: roles.get(name, "unused") for name in source.table},
        checks=checks,
        repeats=_merged_repeats(columns, rows) if options.seen == "auto" else 0.0,
    )


def _merged_repeats(columns: dict[str, NDArray[Any]], kept: Ints) -> float:
    """Without times, the repeats in a given training part are merged, so they are counted first."""
    if "held_out" not in columns or "time" in columns:
        return 0.0
    trained = ~columns["held_out"]
    return float(1 - trained[kept].sum() / trained.sum()) if trained.any() else 0.0


def _roles(table: pd.DataFrame, options: Options) -> dict[str, str]:
    roles: dict[str, str] = {}
    for role in ("user", "item", "time", "segment", "rating", "held_out"):
        if (name := getattr(options, f"{role}_col")) is None:
            continue
        if name not in table:
            raise unknown("column", name, table.columns)
        if name in roles:
            raise UsageError(f"{name!r} cannot be both the {roles[name]} and the {role}. Name another column.")
        roles[name] = role
    return roles


def _usable(table: pd.DataFrame, options: Options) -> tuple[pd.DataFrame, list[Check]]:
    checks, kept = [], np.ones(len(table), bool)
    for role in [role for role in ("user", "item", "time") if role in table]:
        column, name = table[role], getattr(options, f"{role}_col")
        missing = column.isna()
        if column.dtype.kind == "O":
            missing |= column.isin([value for value in column.unique() if not str(value).strip()])
        if missing.any():
            checks.append(Check("incomplete_events", f"{missing.sum():,} rows lack {name!r} and are left out.", name))
            kept &= ~missing.to_numpy()
    if "rating" in table and not pd.api.types.is_numeric_dtype(table["rating"]):
        raise UsageError(f"--rating-col {options.rating_col!r} must hold numbers.")
    if options.min_rating is not None:
        kept &= table["rating"].to_numpy(np.float64, na_value=np.nan) >= options.min_rating
    if not kept.any():
        raise UsageError("No row has a user, an item, and the time and rating asked for. Check those columns.")
    return (table if kept.all() else table[kept]), checks


def _columns(table: pd.DataFrame, options: Options) -> dict[str, NDArray[Any]]:
    columns = {}
    if "time" in table:
        time = table["time"].rename(options.time_col)
        # Floats would round whole numbers such as nanoseconds.
        columns["time"] = time.to_numpy(np.int64) if time.dtype.kind in "iu" else instants(read_time(time))
    if "rating" in table:
        columns["rating"] = table["rating"].to_numpy(np.float64, na_value=np.nan)
    if "held_out" in table:
        labels, (codes,) = numbered(table["held_out"])
        words = [str(label).lower() for label in labels.values]
        if (codes < 0).any() or not set(words) <= {*_TRUE, *_FALSE}:
            raise UsageError(f"{options.held_out_col!r} must say true or false, 1 or 0, or test or train on every row.")
        columns["held_out"] = np.isin(words, _TRUE)[codes]
    return columns


def _in_order(user: Ints, item: Ints, mixed: NDArray[Any], columns: dict[str, NDArray[Any]], options: Options) -> Ints:
    """Rows by user and time, without copies.

    A user's rows of one moment go in the order of a hash. Files often sort them by item, which the sequential
    rungs would learn as if it were behaviour.
    """
    if "time" in columns:
        time = columns["time"]
        # Integers sort several times as fast as dates.
        step = np.unique(time.view(np.int64) if time.dtype.kind == "M" else time, return_inverse=True)[1]
    else:
        step = np.arange(len(user)) if options.how == "last_item" else np.zeros(len(user), np.int64)
    moment = (user * 2 + columns.get("held_out", False)) * (step.max() + 1) + step
    rows: Ints = np.argsort(moment)
    same = np.diff(moment[rows]) == 0
    # The moments, numbered without gaps, take the high bits of a key and leave the rest to the hash.
    bits = len(rows).bit_length()
    keys = np.append(0, np.cumsum(~same)).astype(np.uint64) << (64 - bits) | pd.util.hash_array(mixed[rows]) >> bits
    rows = rows[np.argsort(keys)]
    if options.how == "random":
        # A random split would put one copy of a pair on each side.
        return np.asarray(rows.compress(~pd.Series(user[rows] << 32 | item[rows]).duplicated().to_numpy()))
    return np.asarray(rows.compress(np.append(True, ~same | (np.diff(item[rows]) != 0))))
