"""BM25 on a BEIR folder as its usual script has it: bm25s to retrieve, on every core, and pytrec_eval to score."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import bm25s
import pytrec_eval
import Stemmer


def evaluate(folder):
    corpus, queries = (
        [json.loads(line) for line in Path(folder, f"{name}.jsonl").read_text().splitlines()]
        for name in ("corpus", "queries")
    )
    qrels = defaultdict(dict)
    for line in Path(folder, "qrels/test.tsv").read_text().splitlines()[1:]:
        query, document, grade = line.split("\t")
        qrels[query][document] = int(grade)
    words = {"token_pattern": r"\w+", "stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    model = bm25s.BM25(k1=1.2, b=0.75)
    model.index(bm25s.tokenize([f"{own['title']} {own['text']}" for own in corpus], **words), show_progress=False)
    asked = bm25s.tokenize([own["text"] for own in queries], **words)
    found, scores = model.retrieve(asked, k=1000, n_threads=-1, show_progress=False)
    run = {
        query["_id"]: {corpus[row]["_id"]: score for row, score in zip(rows, own, strict=True)}
        for query, rows, own in zip(queries, found.tolist(), scores.tolist(), strict=True)
    }
    measures = {"ndcg_cut_10", "P_10", "recall_10", "recall_100", "map", "recip_rank", "ndcg"}
    by_query = pytrec_eval.RelevanceEvaluator(qrels, measures).evaluate(run)
    return sum(own["ndcg_cut_10"] for own in by_query.values()) / len(by_query)


if __name__ == "__main__":
    print(evaluate(sys.argv[1]))
