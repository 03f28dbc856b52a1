"""Tables that scikit-learn ships, which need no network."""

from harness.contract.data import Source
from harness.contract.errors import unknown

_TASKS = {
    "breast_cancer": "classify",
    "digits": "classify",
    "iris": "classify",
    "wine": "classify",
    "diabetes": "regress",
}


def sklearn(name: str) -> Source:
    from sklearn import datasets

    if name not in _TASKS:
        raise unknown("scikit-learn dataset", name, _TASKS)
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    table = bunch.frame
    if _TASKS[name] == "classify":
        table["target"] = bunch.target_names[bunch.target]
    return Source(table, task=_TASKS[name], options={"target": "target"})
