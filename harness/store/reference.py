"""The gate's reference: what it needs of a run, in a file small enough to commit. It holds no row of the data."""

import base64
import json
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, FiniteFloat, ValidationError, model_validator

from harness.contract.data import Floats
from harness.contract.digest import digest
from harness.contract.errors import UsageError
from harness.contract.metric import MetricInfo
from harness.contract.options import Strict
from harness.contract.paths import write_atomically
from harness.store.manifest import DatasetRecord

FORMAT = 1
"""Goes up whenever the bootstrap's weights change, since old draws would no longer pair with new ones."""
DRAWS = 400
_MARK = "gate_reference"


class Record(Strict):
    """One method on one dataset."""

    status: str
    scores: list[FiniteFloat | None]
    """One for each split; null on those that count for no method. Empty if the method has no score."""
    scale: Annotated[FiniteFloat, Field(ge=0)] = 0.0
    draws: str = ""
    """How far each bootstrap draw of the mean lies from the mean, over `scale`, as 16-bit floats in base 64."""

    @classmethod
    def of(cls, scores: Floats, draws: Floats) -> Self:
        deviations = draws[:DRAWS] - np.nanmean(scores)
        scale = float(np.nanmax(np.abs(deviations), initial=0.0))
        packed = base64.b64encode((deviations / (scale or 1.0)).astype("<f2").tobytes()).decode()
        listed = [None if np.isnan(value) else value for value in scores.tolist()]
        return cls(status="ok", scores=listed, scale=scale, draws=packed)

    @property
    def values(self) -> Floats:
        return np.array([value for value in self.scores if value is not None])

    @property
    def deviations(self) -> Floats:
        return np.frombuffer(base64.b64decode(self.draws), "<f2").astype(np.float64) * self.scale

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.scores and (len(self.deviations) != DRAWS or not len(self.values)):
            raise ValueError("some scores or draws are missing")
        return self


class Identity(Strict):
    """What must be equal for two runs of a dataset to be paired."""

    task: str
    data: str
    splits: str
    truth: str
    units: int = Field(ge=0)

    @classmethod
    def of(cls, dataset: DatasetRecord) -> Self:
        splits = digest([split.digest for split in dataset.splits])
        units = dataset.effective_units
        return cls(task=dataset.task, data=dataset.digest, splits=splits, truth=dataset.truth_digest, units=units)


class DatasetReference(Strict):
    identity: Identity
    options: dict[str, Any]
    """Only to explain a refusal."""
    metric: MetricInfo
    methods: dict[str, Record]


class Reference(Strict):
    gate_reference: int = FORMAT
    datasets: dict[str, DatasetReference] = Field(min_length=1)

    @property
    def method_names(self) -> list[str]:
        return list(dict.fromkeys(name for dataset in self.datasets.values() for name in dataset.methods))

    def write(self, path: Path) -> None:
        """Equal scores give equal bytes, so the file changes only when a method does."""
        try:
            if path.exists() and not (path.is_file() and _MARK.encode() in path.read_bytes()):
                raise UsageError(f"{path} exists and is not a gate reference. Choose another name, such as gate.json.")
            write_atomically(path, f"{self.model_dump_json(indent=1)}\n".encode())
        except OSError as error:
            raise UsageError(f"Cannot write {path} ({error.strerror}). Choose another place.") from None

    @classmethod
    def read(cls, path: Path) -> Self:
        again = f"Write one with `harness gate RUN --save {path.name}`."
        try:
            fields = json.loads(path.read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise UsageError(f"Cannot read {path} as a gate reference ({error}). {again}") from None
        if not isinstance(fields, dict) or _MARK not in fields:
            raise UsageError(f"{path} is not a gate reference. Name a run's folder, or a reference file. {again}")
        if fields[_MARK] != FORMAT:
            raise UsageError(f"{path} has format {fields[_MARK]!r}, and this version reads format {FORMAT}. {again}")
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            raise UsageError(f"{path} is damaged ({'.'.join(map(str, problem['loc']))}: {problem['msg']}).") from None
