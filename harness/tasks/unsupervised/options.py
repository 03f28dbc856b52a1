from typing import Literal

from pydantic import Field

from harness.tasks.tabular.options import TableOptions

Scaling = Literal["standard", "minmax", "none"]


class UnsupervisedOptions(TableOptions):
    scaling: Scaling = Field("standard", description="how numbers are scaled before distances are measured")
