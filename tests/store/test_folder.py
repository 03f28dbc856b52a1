import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from hypothesis.extra.numpy import arrays as any_arrays
from samples import QUICK, table

import harness
from harness.store import arrays


@given(
    st.dictionaries(
        st.text("abc", min_size=1), any_arrays(st.sampled_from(["f8", "i4", "?"]), array_shapes(min_dims=0, min_side=0))
    )
)
def test_arrays_of_any_shape_survive_storage(stored):
    read = arrays.decode_ragged(arrays.encode_ragged(stored))
    assert read.keys() == stored.keys()
    for name, values in stored.items():
        np.testing.assert_array_equal(read[name], values)


def test_a_run_is_parquet_and_json_with_its_provenance():
    run = harness.compare(table(), "y", **QUICK)
    assert {path.suffix for path in run.path.rglob("*") if path.is_file()} == {".parquet", ".json"}
    manifest = json.loads((run.path / "run.json").read_text())
    assert manifest["format"] == 1
    assert manifest["provenance"]["versions"]["numpy"] == np.__version__
    rows = run.predictions(method="linear", split=1)
    assert list(rows["target"]) == list(table()["y"][rows["row"]])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("run.json", '{"format": 99}', "Upgrade"), ("run.json", "{", "damaged"), ("scores.parquet", "", "damaged")],
)
def test_a_run_that_cannot_be_read_says_why(cli, name, content, message):
    (harness.compare(table(), "y", **QUICK).path / name).write_text(content)
    done = cli("report", "results/data")
    assert done.code == 2
    assert message in done.err


def test_the_committed_reference_run_opens_whole():
    run = harness.load(Path(__file__).parents[2] / "results/reference/pmlb6")
    assert run.published["verdict"].value_counts().to_dict() == {"reproduced": 36, "approximate": 12}
    assert len(run.cells) == 6 * 4 * 4
    assert not run.lifts["low"].isna().any()
    assert "exhaustive search, 200" in run.to_markdown()
