from typing import Any, ClassVar, Literal

from pydantic import Field

from harness.contract.options import NamesFiles, TaskOptions


class Options(TaskOptions):
    implied_by: ClassVar[tuple[str, ...]] = ("horizon", "series_col")

    target: str | None = Field(None, description="the column to forecast; leave it out for a wide table")
    time_col: str | None = Field(None, description="the column of dates or period numbers")
    series_col: tuple[str, ...] = Field((), description="a column that tells the series apart")
    drop: tuple[str, ...] = Field((), description="a column of a wide table that is no series")
    horizon: int = Field(ge=1, le=100_000, description="how many periods ahead to forecast")
    season: int | None = Field(None, ge=1, le=1_000_000, description="periods in a season (default: by frequency)")
    freq: str | None = Field(None, description="the period, such as 15min, h, D, B, W, M, Q or Y (default: inferred)")
    step: int | None = Field(None, ge=1, le=1_000_000, description="periods between origins (default: the horizon)")
    gaps: Literal["auto", "carry", "zero"] = Field("auto", description="what a period with no value means")
    repeats: Literal["auto", "mean", "sum", "last"] = Field("auto", description="how rows of one period combine")
    demand: Literal["auto", "smooth", "intermittent"] = Field("auto", description="which forecasting ladder to run")
    min_history: int = Field(2, ge=1, le=10**9, description="score a series only where it has this much history")
    window: int | None = Field(None, ge=1, le=10**9, description="periods in the moving average (default: a season)")
    lookback: int | None = Field(None, ge=1, le=2000, description="periods that the linear maps read")
    ets: bool = Field(False, description="add the AutoETS rung, which is slow")
    forecast_col: tuple[str, ...] = Field((), description="a column of existing forecasts, to score as a rung")
    predictions: NamesFiles[dict[str, Any]] = Field(
        default_factory=dict, description="forecasts made elsewhere: NAME=FILE"
    )

    m4_definitions: bool = False
    """`ses` and `theta` as the M4 competition defined them, with statsforecast's beside them."""
    borders: tuple[int, int, int] | None = None
    """Where the training, validation and test parts end. Gives one split, with an origin at every test period."""
    standardise: bool = False
    """With `borders`: score on the scale of each series' training mean and standard deviation."""
    batch: int | None = Field(None, ge=1)
    """With `borders`: also score without the last partial batch of this many windows."""
