"""BM25 on Vaswani in BEIR's layout, and on ten times its documents and queries, beside the usual script."""

import json
import sys
from pathlib import Path

import pandas as pd
import search_script
from common import HARNESS, in_turn, report, scratch, timed, timed_command

import harness
from harness.adapters import load_source
from harness.catalog.loading import card


def write(source, folder, copies):
    """Every copy of a relevant document is relevant, so the order of tied copies changes no score."""

    def repeated(table, column):
        return pd.concat([table.assign(**{column: table[column] + f"-{n}"}) for n in range(copies)])

    Path(folder, "qrels").mkdir(parents=True)
    for name, table in {"corpus": source.table, "queries": source.extras["queries"]}.items():
        lines = repeated(table, "id").rename(columns={"id": "_id"})
        lines.to_json(f"{folder}/{name}.jsonl", orient="records", lines=True)
    judged = repeated(repeated(source.extras["judgements"], "key"), "item").astype({"grade": int})
    judged.to_csv(f"{folder}/qrels/test.tsv", sep="\t", index=False, header=["query-id", "corpus-id", "score"])


def race(title, folder):
    flags = ["--baseline", "bm25", "--no-cache", "--no-report", "--json"]
    command, script = in_turn(
        lambda: timed_command([*HARNESS, "compare", folder, *flags]),
        lambda: timed_command([sys.executable, search_script.__file__, folder]),
    )
    report(f"{title}, BM25, CLI", command, script, 2)
    calls = in_turn(
        lambda: timed(lambda: harness.compare(folder, baselines=["bm25"], cache=False)),
        lambda: timed(lambda: search_script.evaluate(folder)),
    )
    report(f"{title}, BM25, Python", *calls, 2)
    ours, theirs = json.loads(command.result)["scores"][0]["value"], float(script.result)
    print(f"  nDCG@10: ours {ours:.4f}, the script's {theirs:.4f}")
    assert abs(ours - theirs) < 0.002


vaswani = load_source(card("vaswani"))
with scratch():
    for copies in (1, 10):
        write(vaswani, f"x{copies}", copies)
        race(f"Vaswani x {copies}", f"x{copies}")
