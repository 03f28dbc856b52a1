"""The largest table that is read. Each limit is tested before the work that it guards."""

from harness.contract.errors import UsageError

MOST_BYTES = 4 * 10**9
MOST_WORKBOOK_BYTES = 200 * 10**6
MOST_CELLS = 500 * 10**6
MOST_COLUMNS = 20_000


def check_bytes(size: float, most: int) -> None:
    if size > most:
        raise UsageError(
            f"it holds about {size / 1e6:,.0f} MB, and the limit is {most / 1e6:,.0f} MB. "
            "Save it as Parquet, or pass a sample of its rows."
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise UsageError(f"it has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Pass fewer of them.")
    if rows * columns > MOST_CELLS:
        raise UsageError(
            f"it has {rows:,} rows of {columns:,} columns, and the limit is {MOST_CELLS:,} cells. "
            "Pass a sample of its rows."
        )
