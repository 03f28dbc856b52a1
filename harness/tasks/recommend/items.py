"""What the user knows of the items: vectors, or attributes in their place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from harness.adapters import files
from harness.contract.data import Ints, Source
from harness.contract.errors import UsageError
from harness.tasks.ranked.top import counted
from harness.tasks.recommend.options import Options


@dataclass(frozen=True)
class ItemTable:
    ids: pd.Series
    values: pd.DataFrame
    are_attributes: bool

    def vectors(self, numbers: Ints, items: int) -> Any:
        """A row of length 1 for each item, or of zeros for an item that the table lacks. Attributes are sparse."""
        if (numbers < 0).any():
            raise UsageError(f"Row {numbers.argmin() + 1} of the table of items has no id. Give it one, or remove it.")
        return self._indicators(numbers, items) if self.are_attributes else self._embeddings(numbers, items)

    def _embeddings(self, numbers: Ints, items: int) -> Any:
        if (repeated := pd.Index(numbers).duplicated()).any():
            raise UsageError(f"--item-vectors has two rows for {str(self.ids[repeated].iloc[0])!r}. Keep one.")
        for name, column in self.values.items():
            if not pd.api.types.is_numeric_dtype(column) or not np.isfinite(column.astype(float)).all():
                raise UsageError(
                    f"In --item-vectors, {name!r} is not all finite numbers. Mend it, or pass a table of categories "
                    "as --item-attributes."
                )
        vectors = np.zeros((items, self.values.shape[1]), np.float32)
        vectors[numbers] = self.values.to_numpy(np.float32)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors / np.where(lengths > 0, lengths, 1)

    def _indicators(self, numbers: Ints, items: int) -> Any:
        blocks = []
        for _, column in self.values.items():
            values = column.dropna().astype(str).str.split("|").explode().str.strip()
            codes, levels = pd.factorize(values, sort=True)
            blocks.append(counted(numbers[values.index], codes, (items, len(levels))))
        matrix = sparse.hstack(blocks, format="csr")
        counts = np.diff(matrix.indptr)
        matrix.data = np.repeat(np.maximum(counts, 1) ** -0.5, counts).astype(np.float32)
        return matrix


def item_table(source: Source, options: Options) -> ItemTable | None:
    """The ids are in the column named like the log's, or else in the first."""
    are_attributes = options.item_vectors is None
    given = options.item_attributes if are_attributes else options.item_vectors
    given = source.extras.get("item_attributes") if given is None else given
    if given is None:
        return None
    if isinstance(given, pd.DataFrame) and given.index.name is None and options.item_col not in given:
        # A frame of embeddings is often indexed by id, with nothing but the numbers in its columns.
        given = given.rename_axis(options.item_col) if given.dtypes.map(pd.api.types.is_float_dtype).all() else given
    table = files.load(given).table
    id_column = options.item_col if options.item_col in table else table.columns[0]
    if table.shape[1] < 2:
        raise UsageError("The table of items needs a column of ids and at least one more.")
    return ItemTable(table[id_column], table.drop(columns=id_column), are_attributes)
