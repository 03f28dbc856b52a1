from typing import Self

from pydantic import Field, model_validator

from harness.tasks.unsupervised.options import UnsupervisedOptions

MOST_CLUSTERS = 1000


class Options(UnsupervisedOptions):
    implied_by = ("clusters",)

    target: str | None = Field(None, description="a column of known groups; it is used only to score")
    clusters: int | None = Field(
        None, ge=2, le=MOST_CLUSTERS, description="how many clusters k-means makes (default: by silhouette)"
    )

    @model_validator(mode="after")
    def _nothing_is_held_out(self) -> Self:
        if self.test_frac is not None or self.time_col is not None or self.split != "auto":
            raise ValueError("all rows are clustered together, so leave out --test-frac, --time-col and split")
        return self
