from typing import Any, Literal, Self

from pydantic import Field, model_validator

from harness.contract.options import NamesFiles, Strict
from harness.tasks.ranked.options import ListOptions


class ItemKnn(Strict):
    neighbours: int = Field(100, ge=1)
    shrink: float = Field(10, ge=0)
    tf_idf: bool = False


class Rp3beta(Strict):
    neighbours: int = Field(100, ge=1)
    alpha: float = Field(1.0, ge=0)
    beta: float = Field(0.5, ge=0)


class Options(ListOptions):
    implied_by = ("user_col", "item_col")

    user_col: str = Field(description="who interacted")
    item_col: str = Field(description="with which item")
    time_col: str | None = Field(None, description="when; the latest interactions are then held out")
    segment_col: str | None = Field(None, description="the user's segment, such as a country")
    rating_col: str | None = Field(None, description="a rating or weight, for --min-rating and your own methods")
    min_rating: float | None = Field(None, description="leave out rows rated below this")
    held_out_col: str | None = Field(None, description="your own split: true on the interactions to score")
    split: Literal["auto", "time", "last_item", "random"] = Field("auto", description="what is held out")
    test_frac: float = Field(0.2, gt=0, lt=1, description="the share of interactions to hold out")
    test_from: Any = Field(None, description="hold out everything from this time on")
    seen: Literal["auto", "exclude", "allow"] = Field(
        "auto", description="whether a user's earlier items may be recommended (auto: if users repeat items)"
    )
    cold_users: Literal["score", "skip"] = Field("score", description="what to do with test users who have no history")
    item_vectors: NamesFiles[Any] = Field(
        None, description="a table of item ids and embeddings; adds the transition graph"
    )
    item_attributes: NamesFiles[Any] = Field(
        None, description="a table of item ids and categories, in place of vectors"
    )

    item_knn: ItemKnn = ItemKnn()
    rp3beta: Rp3beta = Rp3beta()
    validation_item: bool = False
    """With `last_item`: the item before it is known as history, but nothing is fitted on it."""
    ties: Literal["hash", "id", "argpartition"] = "hash"
    """The last two are published protocols' quirks. Ids often follow age or the file's order, so they can leak."""
    count_test_items: bool = False
    """A published protocol's quirk: adds the rung `popular_with_test`, which has seen the answers."""

    @property
    def how(self) -> str:
        """`split`, settled: time, last_item, random or given."""
        if self.held_out_col:
            return "given"
        return self.split if self.split != "auto" else "time" if self.time_col else "random"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.held_out_col and self.split != "auto":
            raise ValueError("give --held-out-col or --split, not both")
        if self.how == "time" and not self.time_col:
            raise ValueError("a split by time needs --time-col")
        if self.test_from is not None and self.how != "time":
            raise ValueError("--test-from needs --time-col and the split by time")
        if self.min_rating is not None and not self.rating_col:
            raise ValueError("--min-rating needs --rating-col")
        if self.item_vectors is not None and self.item_attributes is not None:
            raise ValueError("give --item-vectors or --item-attributes, not both")
        if self.predictions and (self.splits or 1) > 1:
            raise ValueError("--predictions holds one list a user, so it needs --splits 1")
        return self
