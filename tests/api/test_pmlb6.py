from pathlib import Path

import pytest

from harness.catalog.loading import CATALOG


@pytest.mark.public_data
def test_the_first_three_columns_match_the_article_to_the_printed_digit(cli):
    suite = (CATALOG / "suites" / "pmlb6.toml").read_text().replace(', "boosted_tuned"]', "]", 1)
    Path("untuned.toml").write_text(suite)
    done = cli("bench", "untuned.toml", "--splits", 1, "--json", "--no-report")
    assert done.code == 0
    assert [row["verdict"] for row in done.json["published"]] == ["reproduced"] * 36
    assert all(round(row["ours"], 3) == row["published"] for row in done.json["published"])
