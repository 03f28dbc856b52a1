"""The search ladder."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from harness.adapters.rankings import read_ranking
from harness.contract.data import Prediction
from harness.contract.errors import Skip, unknown
from harness.contract.task import Baseline, Context, Ladder
from harness.tasks.ranked.lists import drawn
from harness.tasks.ranked.top import counted, top_of_product
from harness.tasks.search import answers
from harness.tasks.search.data import Collection, Fold
from harness.tasks.search.options import Options

# `\w` alone would split the words of Indian scripts at each vowel sign.
_WORD = r"[\w\u0900-\u0963\u0966-\u0dff]+"


def random(fold: Fold, context: Context) -> Prediction:
    ids, _ = answers.tie_order(fold)
    lists = drawn(np.random.default_rng(context.seed), len(fold.queries), answers.width(fold), len(ids))
    return Prediction({"item": answers.named(fold, ids, lists)})


def popular(fold: Fold, context: Context) -> Prediction:
    if fold.popularity is None:
        raise Skip("needs a `popularity` field in the corpus, or training judgements in qrels/train.tsv")
    ids, rows = answers.tie_order(fold)
    best = np.argsort(-fold.popularity[rows], kind="stable")[: answers.width(fold)].astype(np.int32)
    return Prediction({"item": answers.named(fold, ids, np.tile(best, (len(fold.queries), 1)))})


def bm25(fold: Fold, context: Context, language: str, k1: float, b: float, idf: str) -> Prediction:
    """Only documents that share a term with the query are returned."""
    import bm25s
    import Stemmer

    usual = getattr(bm25s.stopwords, f"STOPWORDS_{'EN' if language in ('english', 'porter') else language.upper()}", ())
    tokenize = partial(
        bm25s.tokenize,
        token_pattern=_WORD,
        # The library copies its stop words for every text, which is quick only for a set.
        stopwords=frozenset(usual if fold.stopwords is None else fold.stopwords),
        stemmer=None if language == "none" else Stemmer.Stemmer(language),
        show_progress=False,
    )
    ids, rows = answers.tie_order(fold)
    documents = fold.documents.iloc[rows]
    tokens = tokenize((documents["title"] + " " + documents["text"]).tolist())
    if not tokens.vocab:
        raise Skip("the documents hold no words")
    model = bm25s.BM25(k1=k1, b=b, idf_method=idf, csc_backend="scipy")
    model.index(tokens, create_empty_token=False, show_progress=False)
    index = sparse.csr_array(
        (model.scores["data"], model.scores["indices"], model.scores["indptr"]), shape=(len(tokens.vocab), len(ids))
    )
    terms = [model.get_tokens_ids(words) for words in tokenize(fold.queries["text"].tolist(), return_ids=False)]
    query = np.repeat(np.arange(len(terms)), [len(own) for own in terms])
    asked = counted(query, np.array([term for own in terms for term in own]), (len(terms), len(tokens.vocab)))
    lists = top_of_product(asked, index, answers.width(fold), context.threads).columns
    unmatched = np.count_nonzero(lists[:, 0] < 0)
    summary = f"{len(tokens.vocab):,} terms" + (f"; {unmatched:,} queries match no document" if unmatched else "")
    return Prediction({"item": answers.named(fold, ids, lists)}, {"summary": summary})


def ladder(collection: Collection, options: Options) -> Ladder[Fold]:
    import Stemmer

    if options.language not in (languages := [*Stemmer.algorithms(), "none"]):
        raise unknown("language", options.language, languages)
    fold, settings = collection.fold, options.bm25
    rungs: list[Baseline[Fold]] = [
        Baseline("random", random, "documents at random", cost=0.05),
        Baseline("popular", popular, "the most popular documents, whatever the query", cost=0.05),
    ]
    current = collection.current if options.current is None else read_ranking(options.current)
    if current is not None:
        rungs.append(Baseline("current", _replayed(fold, current, "The current ranking"), "today's ranking", cost=0.05))
    stemming = "no stemming" if options.language == "none" else f"{options.language} stemmer"
    text = f"BM25 from bm25s (k1 {settings.k1:g}, b {settings.b:g}, {stemming})"
    rungs.append(Baseline("bm25", partial(bm25, language=options.language, **settings.model_dump()), text))
    given = {
        name: _replayed(fold, read_ranking(source), f"--predictions {name}")
        for name, source in options.predictions.items()
    }
    return Ladder(rungs, "random", "bm25", process=None if current is None else "current", given=given)


def _replayed(fold: Fold, table: pd.DataFrame, where: str) -> Callable[[Fold, Context], Prediction]:
    """The lists themselves are bound, so that an edited file is never answered from the cache."""
    read = answers.from_table(fold, table, where)
    numbers, ids = pd.factorize(read.columns["item"].ravel())
    numbers = numbers.astype(np.int32).reshape(len(fold.queries), -1)
    return partial(answers.replay, numbers=numbers, ids=pd.Series(ids), summary=read.details["summary"])
