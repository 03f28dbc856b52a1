import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pytrec_eval

import harness
from harness.adapters.collections import help_desk
from harness.contract.errors import Skip, UsageError
from harness.contract.task import Context
from harness.tasks.search.options import Options
from harness.tasks.search.task import TASK

SOURCE = help_desk(articles=200, queries=60)
JUDGED = SOURCE.extras["judgements"]
QRELS = {query: {document: 1} for query, document in zip(JUDGED["key"], JUDGED["item"], strict=True)}


@pytest.fixture
def folder():
    Path("beir/qrels").mkdir(parents=True)
    for name, table in {"corpus": SOURCE.table, "queries": SOURCE.extras["queries"]}.items():
        table.rename(columns={"id": "_id"}).to_json(f"beir/{name}.jsonl", orient="records", lines=True)
    for name, table in {"test": JUDGED, "train": SOURCE.extras["training"]}.items():
        table.to_csv(f"beir/qrels/{name}.tsv", sep="\t", index=False, header=["query-id", "corpus-id", "score"])
    return "beir"


def write_run(name, run):
    lines = [f"{query} Q0 {doc} 1 {score} live\n" for query, own in run.items() for doc, score in own.items()]
    Path(name).write_text("".join(lines))


def prepared(table=SOURCE.table, extras=(), **options):
    options = Options(**options)
    data = TASK.prepare(replace(SOURCE, table=table, extras=SOURCE.extras | dict(extras)), options)
    return data, {rung.name: rung.predict for rung in TASK.ladder(data, options).rungs}


def lists(name, **settings):
    data, rungs = prepared(**settings)
    return rungs[name](data.fold, Context(0, 1)).columns["item"]


def ndcg(method):
    data, _ = prepared()
    return TASK.condense(TASK.predict(method, data.fold, Context(0, 1)), data, None).columns["ndcg@10"].mean()


def test_a_run_file_scores_as_in_trec_eval_and_an_edit_refits_nothing_else(cli, folder):
    generator = np.random.default_rng(0)
    run = {query: {f"d{n}": generator.normal() + (f"d{n}" in own) for n in range(200)} for query, own in QRELS.items()}
    write_run("live.trec", run)
    command = ["compare", folder, "--current", "live.trec", "--json", "--no-report"]
    done = cli(*command)
    assert done.code == 0, done.err
    scores = pd.DataFrame(done.json["scores"]).pivot(index="method", columns="metric", values="value")
    names = {"ndcg@10": "ndcg_cut_10", "map": "map", "mrr": "recip_rank", "recall@100": "recall_100", "ndcg": "ndcg"}
    theirs = pd.DataFrame(pytrec_eval.RelevanceEvaluator(QRELS, set(names.values())).evaluate(run)).T
    assert scores.loc["current", list(names)].tolist() == pytest.approx(theirs[list(names.values())].mean().tolist())
    assert set(scores.index) == {"random", "popular", "current", "bm25"}
    stored = harness.load(done.json["run"])
    by_query = stored.predictions(method="current").set_index("query")["ndcg@10"]
    assert by_query.to_dict() == pytest.approx(theirs["ndcg_cut_10"].to_dict())
    assert stored.lifts.query("method == 'bm25' and over == 'current'")["verdict"].iloc[0] == "better"
    assert len(stored.plot("queries").axes) == 3

    write_run("live.trec", dict(list(QRELS.items())[::2]))
    again = cli(*command).json
    assert again["cells"]["ran"] == 1
    assert next(row["value"] for row in again["scores"] if row["method"] == "current") == 0.5


def test_bm25_is_lucenes_formula_and_returns_only_matching_documents():
    texts = dict(zip(SOURCE.table["id"], map(str.split, SOURCE.table["text"]), strict=True))
    holding = Counter(word for words in texts.values() for word in set(words))
    for query, found in zip(SOURCE.extras["queries"]["text"][30:], lists("bm25"), strict=True):
        idf = {word: math.log(1 + (200 - holding[word] + 0.5) / (holding[word] + 0.5)) for word in query.split()}
        # Every text has the same length.
        scores = {
            name: sum(idf[word] * words.count(word) / (words.count(word) + 1.2) for word in query.split())
            for name, words in texts.items()
        }
        expected = sorted(filter(None, scores.values()), reverse=True)
        assert [scores[name] for name in found if name] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("language", "found"), [("english", ["d0"]), ("none", ["d1"])])
def test_the_language_brings_a_stemmer_and_stop_words(language, found):
    table = pd.DataFrame({"id": ["d0", "d1", "d2"], "title": ["Running", "", ""], "text": ["", "the", ""]})
    extras = {
        "queries": pd.DataFrame({"id": ["q"], "text": ["the runs"]}),
        "judgements": JUDGED[:1].assign(key="q", item="d0"),
    }
    assert [name for name in lists("bm25", table=table, extras=extras, language=language)[0] if name] == found


def test_popularity_never_comes_from_the_judgements_that_are_scored():
    training = SOURCE.extras["training"]
    assert lists("popular")[0, 0] in set(training["item"].mode())
    leaky = pd.concat([training, JUDGED.assign(item="d7")])
    assert np.array_equal(lists("popular", extras={"training": leaky}), lists("popular"))
    assert lists("popular", table=SOURCE.table.assign(popularity=range(200)))[0, :2].tolist() == ["d199", "d198"]
    with pytest.raises(Skip, match="popularity"):
        lists("popular", extras={"training": training[:0]})


def test_tied_scores_do_not_favour_the_relevant_document_for_coming_first():
    def tied(corpus, queries, k):
        return {query: dict.fromkeys([*QRELS[query], *corpus], 1.0) for query in queries}

    assert ndcg(tied) < 0.1
    assert ndcg(lambda corpus, queries, k: {query: [*QRELS[query], *corpus] for query in queries}) == 1.0


class Encoder:
    def encode(self, texts):
        return np.array([np.bincount([int(word[1:]) for word in text.split()], minlength=950) for text in texts])


class Retriever:
    def search(self, corpus, queries, top_k, score_function):
        documents = Encoder().encode([own["text"] for own in corpus.values()])
        cosines = Encoder().encode(list(queries.values())) @ documents.T / np.linalg.norm(documents, axis=1)
        return {query: dict(zip(corpus, row, strict=True)) for query, row in zip(queries, cosines, strict=True)}


def test_an_encoder_is_the_retriever_that_ranks_by_its_cosines():
    assert ndcg(Encoder) == pytest.approx(ndcg(Retriever()))
    assert ndcg(Encoder) > 0.5


def test_a_method_may_ask_for_training_judgements_and_gets_no_others():
    def search(corpus, queries, k, training):
        assert len(training) == 30
        assert not set(training["query_id"]) & set(queries)
        return {}

    assert ndcg(search) == 0
    with pytest.raises(Skip):
        ndcg(lambda history, users, k: {})


def test_a_querys_own_document_can_be_left_out():
    extras = {"queries": SOURCE.table[["id", "text"]], "judgements": JUDGED[:1].assign(key="d1", item="d2")}
    usual = lists("bm25", extras=extras, depth=11)[0].tolist()
    assert usual[0] == "d1"
    assert lists("bm25", extras=extras, depth=10, ignore_identical_ids=True)[0].tolist() == usual[1:]


def test_what_cannot_be_scored_is_counted():
    odd = pd.DataFrame({"key": ["lost", "q0", "q30"], "item": ["d1", "d1", "gone"], "grade": [1, 0, 1]})
    data, _ = prepared(pd.concat([SOURCE.table, SOURCE.table[:1]]), {"judgements": pd.concat([JUDGED, odd])})
    codes = ["duplicate_entries", "queries_missing", "nothing_relevant", "documents_missing", "training_overlap"]
    assert [check.code for check in data.checks] == codes
    assert (len(data.fold.queries), len(data.relevant)) == (30, 31)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"extras": {"judgements": JUDGED.assign(item="x")}}, "names none of the documents"),
        ({"extras": {"judgements": JUDGED.assign(grade=0)}}, "grade above 0"),
        ({"extras": {"judgements": pd.concat([JUDGED, JUDGED.assign(grade=2)])}}, "two different grades"),
        ({"extras": {"judgements": pd.DataFrame({"key": range(1, 61), "item": "d1", "grade": 1})}}, "--query-ids"),
        ({"table": SOURCE.table.assign(id="same")}, "two different texts"),
        ({"current": pd.DataFrame({"qid": ["x"], "docno": ["d1"]})}, "names none of the judged queries"),
        ({"current": "absent.trec"}, "Cannot read absent.trec"),
        ({"language": "englsh"}, "Did you mean 'english'"),
    ],
)
def test_unusable_input_is_refused_before_any_fit(settings, message):
    with pytest.raises(UsageError, match=message):
        prepared(**settings)


@pytest.mark.public_data
def test_the_suite_reproduces_terrier_and_publishes_nothing_for_cranfield():
    run = harness.bench("search")
    assert run.published[["dataset", "verdict"]].to_numpy().tolist() == [["vaswani", "reproduced"]] * 2
    cranfield = run.scores.query("dataset == 'cranfield' and method == 'bm25' and metric == 'map'")
    # From an independent implementation of Terrier's formula.
    assert cranfield["value"].item() == pytest.approx(0.3016, abs=0.005)
