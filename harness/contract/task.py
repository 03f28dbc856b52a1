"""The task contract: everything that the harness needs to know about a family of problems."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import pandas as pd

from harness.contract.chart import Chart
from harness.contract.data import Check, Columns, Prediction, Protocol, Source, Split, Truth
from harness.contract.metric import Metric
from harness.contract.options import TaskOptions

OptionsT = TypeVar("OptionsT", bound=TaskOptions)
DataT = TypeVar("DataT")
FoldT = TypeVar("FoldT")


@dataclass(frozen=True)
class Context:
    """What the engine tells a fit."""

    seed: int
    threads: int


@dataclass(frozen=True)
class Baseline(Generic[FoldT]):
    """One rung of a ladder."""

    name: str
    predict: Callable[[FoldT, Context], Prediction]
    """A module-level function. Bind its settings with `functools.partial`: they are part of the cache key."""
    description: str
    cost: float = 1.0
    """Rough time relative to an untuned model. From 10 up a rung waits until the cheap ones are done."""
    default: bool = True
    """False for a rung that runs only when a suite names it."""


@dataclass(frozen=True)
class Ladder(Generic[FoldT]):
    """Baselines from trivial to strong, with their roles fixed before any score is seen."""

    rungs: Sequence[Baseline[FoldT]]
    floor: str
    simple: str
    process: str | None = None
    """The rung that stands for what the user does today."""
    strong: str | None = None
    given: Mapping[str, Callable[[FoldT, Context], Prediction]] = field(default_factory=dict)
    """Users' methods that arrive through options, such as predictions made elsewhere."""


@dataclass(frozen=True)
class Description:
    """What is printed about a dataset before any fit."""

    summary: str
    """Its size and its target, in one sentence."""
    size: int
    """Roughly how many values it holds; orders the cells."""
    roles: Mapping[str, str] = field(default_factory=dict)
    checks: Sequence[Check] = ()
    facts: Mapping[str, float] = field(default_factory=dict)
    """Numbers of the data itself, which published values can name under the method `data`."""


@dataclass(frozen=True)
class Outcome:
    """One dataset's finished cells, for a task's closing checks and figures."""

    scores: pd.DataFrame
    """Columns: method, split, metric, value, status."""
    primary: str
    methods: Sequence[str]
    """Those that finished every split, in ladder order."""
    truth: Callable[[int], Truth]
    prediction: Callable[[str, int], Prediction]
    scorable: Callable[[str, int], Any]


class Task(ABC, Generic[OptionsT, DataT, FoldT]):
    """A stateless family of problems.

    `fold`, `predict` and `condense` run in a worker and never see the options. All that changes a prediction
    therefore lies in the data, the split or the method, which is what a cell's key is made of.
    """

    name: str
    options: type[OptionsT]
    preload: tuple[str, ...] = ()
    """Slow modules that the baselines import when they run. A worker loads them before any cell's clock starts."""

    @abstractmethod
    def prepare(self, source: Source, options: OptionsT) -> DataT:
        """Validate the source and give its columns their roles. Leave out options that only affect scoring."""

    @abstractmethod
    def describe(self, data: DataT, protocol: Protocol, options: OptionsT) -> Description: ...

    @abstractmethod
    def protocol(self, data: DataT, options: OptionsT) -> Protocol: ...

    @abstractmethod
    def ladder(self, data: DataT, options: OptionsT) -> Ladder[FoldT]: ...

    @abstractmethod
    def fold(self, data: DataT, split: Split) -> FoldT:
        """All that a method may see of one split, which excludes the targets that it is scored on.

        Baselines of one split share the object, so a `cached_property` does its work once. A user's method
        gets a fold of its own.
        """

    @abstractmethod
    def predict(self, method: Any, fold: FoldT, context: Context) -> Prediction:
        """Fit and apply a user's method, given in the field's usual interface."""

    def condense(self, prediction: Prediction, data: DataT, split: Split) -> Prediction:
        """The form to store, where raw predictions are too large: per-window losses, for instance."""
        return prediction

    @abstractmethod
    def truth(self, data: DataT, split: Split, options: OptionsT) -> Truth: ...

    @abstractmethod
    def metrics(self, options: OptionsT, truth: Truth) -> Sequence[Metric]:
        """The default primary metric comes first. Called with the first split's truth."""

    def scorable(self, truth: Truth, prediction: Columns) -> Any:
        """What the metrics receive. Do here, once, what all metrics and draws share, such as a sort."""
        return prediction

    def review(self, data: DataT, protocol: Protocol, outcome: Outcome) -> Sequence[Check]:
        """Checks that need the scores."""
        return ()

    def charts(self, data: DataT, protocol: Protocol, outcome: Outcome) -> Sequence[Chart]:
        return ()


AnyTask = Task[Any, Any, Any]
