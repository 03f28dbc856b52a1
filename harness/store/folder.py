"""The files of one run, while it is written and afterwards."""

import json
import os
import shutil
import socket
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import psutil

from harness.contract.chart import Chart
from harness.contract.data import Prediction, Truth
from harness.contract.errors import UsageError
from harness.contract.phrasing import first_line
from harness.store import arrays
from harness.store.manifest import FORMAT, Manifest

_MANIFEST = "run.json"


class RunFolder:
    """Datasets, splits and methods are addressed by position, so users' names never become paths."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def write_manifest(self, manifest: Manifest) -> None:
        self._write(_MANIFEST, manifest.model_dump_json(indent=1).encode())

    def manifest(self) -> Manifest:
        with self._reading(_MANIFEST) as content:
            fields = json.loads(content)
            if fields["format"] <= FORMAT:
                return Manifest.model_validate(fields)
        raise UsageError(f"{self.path} has format {fields['format']}. Upgrade baseline-harness to read it.")

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        self._write(f"{name}.parquet", table.to_parquet(index=False))

    def table(self, name: str) -> pd.DataFrame:
        with self._reading(f"{name}.parquet"):
            return pd.read_parquet(self.path / f"{name}.parquet", partitioning=None)

    def write_charts(self, charts: Mapping[str, Sequence[Chart]]) -> None:
        fields = {dataset: [chart.model_dump() for chart in own] for dataset, own in charts.items()}
        self._write("charts.json", json.dumps(fields).encode())

    def charts(self) -> dict[str, list[Chart]]:
        with self._reading("charts.json") as content:
            return {name: list(map(Chart.model_validate, own)) for name, own in json.loads(content).items()}

    def write_truth(self, dataset: int, split: int, truth: Truth) -> None:
        notes = {"effective_units": truth.effective_units}
        self._write(f"truth/{dataset}/{split}.parquet", arrays.encode({**truth.columns, "unit": truth.units}, notes))
        self._write(f"truth/{dataset}/{split}-extras.parquet", arrays.encode_ragged(truth.extras))

    def truth(self, dataset: int, split: int) -> Truth:
        with self._reading(f"truth/{dataset}/{split}.parquet") as content:
            columns, notes = arrays.decode(content)
        with self._reading(f"truth/{dataset}/{split}-extras.parquet") as content:
            extras = arrays.decode_ragged(content)
        units = columns.pop("unit")
        return Truth(columns, units, extras, notes["effective_units"])

    def write_prediction(self, dataset: int, split: int, method: int, content: bytes) -> None:
        self._write(f"predictions/{dataset}/{split}-{method}.parquet", content)

    def prediction(self, dataset: int, split: int, method: int) -> Prediction:
        with self._reading(f"predictions/{dataset}/{split}-{method}.parquet") as content:
            columns, notes = arrays.decode(content)
        return Prediction(columns, notes["details"])

    def _write(self, name: str, content: bytes) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content)

    @contextmanager
    def _reading(self, name: str) -> Iterator[bytes]:
        try:
            yield (self.path / name).read_bytes()
        except FileNotFoundError:
            raise UsageError(f"The run {self.path} has no {name}. Run it again to get that file.") from None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{self.path / name} is damaged ({first_line(error)}). Run it again.") from None


def new_run_id() -> str:
    """Ids sort by time."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:4]}"


@contextmanager
def staged(final: Path) -> Iterator[RunFolder]:
    """A hidden folder that becomes `final` in one rename, so a run is whole or absent."""
    prefix = f".harness-partial-{uuid.uuid5(uuid.NAMESPACE_DNS, socket.gethostname()).hex[:8]}-"
    partial = final.with_name(f"{prefix}{os.getpid()}-{final.name}")
    try:
        partial.mkdir(parents=True)
    except OSError as error:
        raise UsageError(f"Cannot write to {final.parent} ({error.strerror}). Choose another --out.") from None
    for other in final.parent.glob(f"{prefix}*"):
        if not psutil.pid_exists(int(other.name.removeprefix(prefix).partition("-")[0])):
            shutil.rmtree(other, ignore_errors=True)
    try:
        yield RunFolder(partial)
        partial.rename(final)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def find_run(path: Path) -> RunFolder:
    """The run at `path`, or the latest run inside it."""
    if (path / _MANIFEST).is_file():
        return RunFolder(path.absolute())
    runs = sorted(found.parent for found in path.glob(f"[0-9]*/{_MANIFEST}"))
    if not runs:
        raise UsageError(f"No run at {path}. Name a run's folder, or its parent, such as results/starter.")
    return RunFolder(runs[-1].absolute())
