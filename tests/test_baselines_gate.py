"""The project gates its own baselines. After a deliberate change, run scripts/gate_reference.py."""

from pathlib import Path

import numpy as np

import harness
from harness.contract.data import Truth
from harness.contract.digest import digest
from harness.contract.metric import Metric, MetricInfo
from harness.scoring.bootstrap import DRAWS, Scored, bootstrap
from harness.store import reference
from harness.testing import assert_gate

REFERENCE = Path(__file__).with_name("starter_reference.json")


def test_no_baseline_has_become_worse():
    run = harness.bench("starter", seed=0)
    # The margin is for other versions of NumPy and other processors, which can move a tree's cut.
    assert_gate(run, against=REFERENCE, margin="0.5%")
    gated = {name: set(dataset.methods) for name, dataset in reference.Reference.read(REFERENCE).datasets.items()}
    assert gated == {dataset.name: set(dataset.method_names) for dataset in run.results.manifest.datasets}


def test_the_weights_are_those_that_committed_references_were_drawn_with():
    """If this fails, users' references no longer pair with new runs: raise `reference.FORMAT`."""
    total = Metric(MetricInfo(name="total", label=""), lambda truth, _, weights: weights @ truth.units)
    found = [
        bootstrap({0: Truth({}, np.arange(units))}, [Scored(0, None, [total])], draws=draws)[0][0, : reference.DRAWS]
        for units in (50, 20_000)
        for draws in (reference.DRAWS, DRAWS)
    ]
    assert (reference.FORMAT, digest(found)) == (1, "fa1ead29b1c141236cc6d7977bd1888c")
