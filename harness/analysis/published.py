"""Published values beside ours, cell by cell."""

import numpy as np
import pandas as pd

from harness.contract.published import PublishedTable
from harness.store.manifest import DatasetRecord
from harness.store.results import Results

COLUMNS = ["dataset", "method", "metric", "published", "ours", "tolerance", "verdict", "source", "note"]
_FLOAT_NOISE = 1e-12


def compare_published(results: Results) -> pd.DataFrame:
    """Datasets and methods that were not part of this run are left out. A failed cell `differs`."""
    datasets = {dataset.name: dataset for dataset in results.manifest.datasets}
    rows = []
    for table in results.manifest.published:
        for name, method, *values in table.rows:
            dataset = datasets.get(str(name))
            if dataset is None or not (table.quoted or method in (*dataset.method_names, "data")):
                continue
            for position, (metric, value) in enumerate(zip(table.metrics, values, strict=True)):
                if value is None:
                    continue
                ours, tolerance, verdict = np.nan, np.nan, "quoted"
                if not table.quoted:
                    ours, tolerance = (
                        _ours(results, dataset, str(method), metric, table),
                        table.tolerance[position],
                    )
                    close = abs(ours - float(value)) <= tolerance + _FLOAT_NOISE
                    verdict = "differs" if not close else "approximate" if table.approximate else "reproduced"
                note = table.approximate or table.note
                rows.append([name, method, metric, value, ours, tolerance, verdict, table.source, note])
    return pd.DataFrame(rows, columns=COLUMNS)


def _ours(results: Results, dataset: DatasetRecord, method: str, metric: str, table: PublishedTable) -> float:
    if method == "data":
        fact = dataset.facts.get(metric)
        return np.nan if fact is None else fact
    if table.split is not None and table.split >= len(dataset.splits):
        return np.nan
    if metric in [known.name for known in dataset.metrics]:
        return results.score(dataset, method, metric, table.split)
    numbers = [details.get(metric, np.nan) for details in results.details(dataset, method)]
    return float(np.mean(numbers) if table.split is None else numbers[table.split])
