"""Validated settings. A task's options are at once its TOML keys, Python keywords and CLI flags."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from harness.contract.errors import UsageError, unknown


class Strict(BaseModel):
    """Frozen settings that reject unknown fields."""

    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any], where: str) -> Self:
        """Validate `values`, or raise a UsageError that begins with `where`."""
        repeatable = {name for name, field in cls.model_fields.items() if get_origin(field.annotation) is tuple}
        values = {
            name: [v] if name in repeatable and isinstance(v, str | int | float) else v for name, v in values.items()
        }
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise explain(error, where, cls.model_fields) from None


def explain(error: ValidationError, where: str, fields: Mapping[str, object]) -> UsageError:
    """Pydantic's first complaints in plain words. Misspelt keys come first: they cause the missing ones."""
    problems = []
    for problem in sorted(error.errors(), key=lambda problem: problem["type"] == "missing")[:3]:
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
            problems.append(str(unknown("option", name, fields)))
        elif problem["type"] == "extra_forbidden":
            problems.append(f"Unknown key {name!r}.")
        elif problem["type"] == "missing":
            problems.append(f"{name!r} is required.")
        else:
            message = problem["msg"].removeprefix("Value error, ").rstrip(".")
            problems.append(f"{name}: {message}." if name else f"{message}.")
    return UsageError(f"{where}: {' '.join(problems)}")


_T = TypeVar("_T")
_FILE = object()
NamesFiles = Annotated[_T, _FILE]
"""Marks an option that is a path, or paths by name. In a suite, they are relative to the suite's own file."""


class TaskOptions(Strict):
    """What every task takes. Keep subclasses free of heavy imports: `harness compare --help` loads them all.

    A field with a description becomes a CLI flag (`time_col` is `--time-col`); a tuple is a repeatable flag,
    a dict takes NAME=VALUE, a bool is a switch. A field without one is for suites and Python alone.
    """

    implied_by: ClassVar[tuple[str, ...]] = ()
    """Giving any of these options selects the task."""

    seed: int = Field(0, ge=0, lt=2**31, description="seeds the splits and the baselines")
    splits: int | None = Field(None, ge=1, description="how many splits to run")
    metric: str | None = Field(None, description="the primary metric")

    @classmethod
    def anchored(cls, values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        """`values`, with the files that they name looked for in `folder`."""

        def anchor(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {name: anchor(path) for name, path in value.items()}
            return str(folder / Path(value).expanduser()) if isinstance(value, str) else value

        files = {name for name, field in cls.model_fields.items() if _FILE in field.metadata}
        return {name: anchor(value) if name in files else value for name, value in values.items()}
