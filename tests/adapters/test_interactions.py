import hashlib
from pathlib import Path

import numpy as np
import pytest

from harness.adapters import interactions
from harness.contract.errors import UsageError


class Marker:
    """Makes a file in the test's folder when it is unpickled."""

    def __reduce__(self):
        return Path.touch, (Path("unpickled").absolute(),)


@pytest.fixture
def archive():
    np.savez("own.npz", train_data=np.array([[0, 1]]), test_data=np.array({0: Marker()}, dtype=object))
    np.load("own.npz", allow_pickle=True)["test_data"]
    Path("unpickled").unlink()
    return Path("own.npz").absolute()


@pytest.mark.parametrize("base", ['adapter = "interactions.citeulike_cmn"', 'card = "citeulike_cmn"'])
def test_a_suite_that_vouches_for_its_own_file_does_not_get_it_unpickled(cli, archive, monkeypatch, base):
    monkeypatch.setenv("HARNESS_DATA_MIRROR", str(archive.parent))
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    Path("suite.toml").write_text(
        f'[[datasets]]\nname = "citeulike_cmn"\n{base}\n'
        f'files.archive = {{ path = "own.npz", url = "{archive.as_posix()}", sha256 = "{checksum}" }}\n'
    )
    done = cli("bench", "suite.toml")
    assert done.code == 2
    assert "is not the catalog's CiteULike file" in " ".join(done.err.split())
    assert not Path("unpickled").exists()


def test_a_file_named_directly_is_not_unpickled_either(cli, archive):
    with pytest.raises(UsageError, match="would unpickle"):
        interactions.citeulike_cmn(archive)
    assert cli("compare", "shop", "--item-vectors", archive).code == 2
    assert not Path("unpickled").exists()


def test_a_librarys_first_number_is_a_count_and_not_an_item():
    Path("train").write_text("2 7 8\n1 9\n")
    Path("test").write_text("0\n1 7\n")
    table = interactions.libraries(Path("train"), Path("test")).table
    assert table.to_numpy().tolist() == [[0, 7, False], [0, 8, False], [1, 9, False], [1, 7, True]]
