import gzip
from pathlib import Path

import pytest

from harness.adapters import collections
from harness.adapters.documents import read_documents, read_queries
from harness.adapters.rankings import read_judgements, read_ranking
from harness.contract.errors import UsageError


def saved(name, text, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode(encoding)) if name.endswith(".gz") else text.encode(encoding))
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("corpus.jsonl", '{"_id": "007", "title": null, "text": "café & co"}\r\n\r\n{"_id": "NA", "text": "b"}'),
        ("corpus.jsonl.gz", '\ufeff{"id": "007", "contents": "café & co"}\n{"id": "NA", "contents": "b"}\n'),
        ("corpus.json", '[\n {"_id": "007",\n  "text": "café & co"},\n {"_id": "NA", "text": "b"}\n]'),
        ("collection.tsv", "007\tcafe\u0301 & co\nNA\tb\n"),
        ("docs.csv", "doc_id,text\n007,café & co\nNA,b\n"),
        ("docs.trec", "<DOC>\n<DOCNO> 007 </DOCNO>\ncafé &amp; co\n</DOC>\n<DOC><DOCNO>NA</DOCNO>b</DOC>"),
        ("docs.xml", "<doc><docno>007</docno><bib>x</bib><text><p>café & co</text></doc><doc><docno>NA</docno>b"),
    ],
)
def test_documents_read_alike_in_every_form(name, text):
    table = read_documents(saved(name, text))
    assert table[["id", "title", "text"]].to_numpy().tolist() == [["007", "", "café & co"], ["NA", "", "b"]]


def test_old_topics_have_labels_and_no_closing_tags():
    text = "<top>\n<num> Number: 051\n<title> Topic: Airbus\nSubsidies\n\n<desc> Description:\nMore.\n</top>"
    assert read_queries(saved("topics", text)).to_numpy().tolist() == [["51", "Airbus Subsidies"]]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("qrels", "01 0 1.10 2\n01  Q0  NA -1\n\n", "utf-8"),
        ("qrels.txt", "# by model\r\n01\t0\t1.10\t2\r\n01\t0\tNA\t-1\r\n", "utf-16"),
        ("test.tsv", "query-id\tcorpus-id\tscore\n01\t1.10\t2\n01\tNA\t-1\n", "utf-8-sig"),
        ("test.tsv", "01\t1.10\t2\n01\tNA\t-1\n", "utf-8"),
        ("qrels.csv", "Doc ID;Query ID;Relevance\n1.10;01;2\nNA;01;-1\n", "utf-8"),
    ],
)
def test_judgements_keep_their_ids_as_written(name, text, encoding):
    assert read_judgements(saved(name, text, encoding)).to_numpy().tolist() == [["01", "1.10", 2], ["01", "NA", -1]]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_documents, '{"_id": "a", "text": "x"}\n{"_id": "b", "te', "Line 2 of file is not JSON"),
        (read_documents, '{"_id": "a", "words": "x"}', "needs a column called one of text"),
        (read_documents, '{"_id": "a", "text": "x"}\n{"text": "y"}', "Entry 2 of file has no id"),
        (read_documents, "", "holds no entries"),
        (read_queries, "1\tfine\n2 no tab\n", "Line 2 of file has no tab"),
        (read_judgements, "1 0 a 1\n1 0 b high\n", "'high' for '1' and 'b'"),
        (read_judgements, "1 0 a 1\n1 0 b\n", "where a number belongs"),
        (read_judgements, "qid,docno,stars\n1,a,0\n", "no column called relevance"),
        (read_judgements, "\n", "is empty"),
        (read_ranking, "qid,docno,sim\n1,a,0.5\n", "no column called score or rank"),
        (read_ranking, "1 Q0 a 1 2.5 x\n1 Q0 b c 2 1.5 x\n", "in line 2"),
        (read_ranking, "1 Q0 a 1 2.5 x\n1 Q0 b 2 nan x\n", "where a number belongs"),
    ],
)
def test_a_damaged_file_is_refused_with_its_place(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(saved("file", text))


def test_a_folder_is_scored_on_its_test_judgements_and_ignores_other_files():
    saved("c/docs/part1", "<doc><docno>a</docno>x</doc>")
    saved("c/docs/part2.gz", "<doc><docno>b</docno>y</doc>")
    saved("c/topics.401-450", "<top><num>1<title>x</top>")
    for name, document in {"train": "a", "dev": "a", "test": "b"}.items():
        saved(f"c/qrels/{name}.tsv", f"1 0 {document} 1")
    for stray in ("build_corpus.py", "README.md", "._queries.jsonl", "query_vectors.npy"):
        saved(f"c/{stray}", "?")
    source = collections.load("c")
    assert (source.task, source.table["id"].tolist()) == ("search", ["a", "b"])
    assert (source.extras["judgements"]["item"].item(), source.extras["training"]["item"].item()) == ("b", "a")
    saved("c/queries.tsv", "1\tx")
    with pytest.raises(UsageError, match="several files of queries"):
        collections.load("c")


def test_a_folder_that_is_no_collection_says_what_one_holds(cli):
    done = cli("compare", saved("tables/sales.csv", "a,b\n1,2\n").parent)
    assert done.code == 2
    assert "corpus.jsonl" in done.err
