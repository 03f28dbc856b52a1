from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.contract.chart import Chart
from harness.contract.data import Columns, Prediction, Protocol, Source, Split, Truth
from harness.contract.metric import Metric
from harness.contract.task import Context, Description, Ladder, Outcome, Task
from harness.tasks.ranked.metrics import PER_ROW, WHOLE, Hits, mean_metric, parsed, relevance
from harness.tasks.search import baselines, methods
from harness.tasks.search.charts import queries_chart
from harness.tasks.search.data import Collection, Fold, prepare
from harness.tasks.search.options import Options

_DEEP_RECALL = 100


class Search(Task[Options, Collection, Fold]):
    name = "search"
    options = Options
    preload = ("bm25s", "Stemmer")

    def prepare(self, source: Source, options: Options) -> Collection:
        return prepare(source, options)

    def protocol(self, data: Collection, options: Options) -> Protocol:
        """The indices count queries. A collection's judgements are its one split."""
        tested, trained = len(data.fold.queries), data.fold.training["query_id"].nunique()
        description = f"The collection's {tested:,} judged queries, each with up to {data.fold.depth:,} documents"
        description += f"; {trained:,} other queries are for training." if trained else "."
        split = Split(tested + np.arange(trained), np.arange(tested))
        return Protocol([split], "holdout", f"{description} A document without a judgement counts as not relevant.")

    def describe(self, data: Collection, protocol: Protocol, options: Options) -> Description:
        facts = {
            "documents": len(data.fold.documents),
            "queries": len(data.fold.queries),
            "relevant": len(data.relevant),
        }
        summary = "{documents:,} documents, and {queries:,} queries with {relevant:,} relevant pairs.".format(**facts)
        return Description(summary, 100 * len(data.fold.documents), checks=data.checks, facts=facts)

    def ladder(self, data: Collection, options: Options) -> Ladder[Fold]:
        return baselines.ladder(data, options)

    def fold(self, data: Collection, split: Split) -> Fold:
        return data.fold

    def predict(self, method: Any, fold: Fold, context: Context) -> Prediction:
        return methods.predict(method, fold)

    def condense(self, prediction: Prediction, data: Collection, split: Split) -> Prediction:
        """Adds each query's nDCG@10, for those who read the stored lists. Scoring does not use it."""
        hits = Hits(_truth(data), {"item": prediction.columns["item"][:, :10]})
        return Prediction({"ndcg@10": hits.ndcg(10), **prediction.columns}, prediction.details)

    def truth(self, data: Collection, split: Split, options: Options) -> Truth:
        return _truth(data)

    def metrics(self, options: Options, truth: Truth) -> Sequence[Metric]:
        wanted = [(name, k) for k in options.cutoffs for name in ("ndcg", "precision", "recall", "mrr")]
        wanted += [("map", WHOLE), ("mrr", WHOLE), ("ndcg", WHOLE)]
        if options.depth >= _DEEP_RECALL:
            wanted.append(("recall", _DEEP_RECALL))
        if options.metric in [f"{name}@{k}" for name in PER_ROW for k in options.cutoffs]:
            wanted.append(parsed(options.metric))
        return [mean_metric(name, k) for name, k in dict.fromkeys(wanted)]

    def scorable(self, truth: Truth, prediction: Columns) -> Hits:
        return Hits(truth, prediction)

    def charts(self, data: Collection, protocol: Protocol, outcome: Outcome) -> Sequence[Chart]:
        return [queries_chart(outcome, min(data.fold.depth, len(data.fold.documents)))]


def _truth(data: Collection) -> Truth:
    rows, items, grades = (column.to_numpy() for _, column in data.relevant.items())
    queries = data.fold.queries["id"].to_numpy()
    # Units go by id, so that a reordered file gives the same intervals.
    units = np.argsort(np.argsort(queries))
    return Truth({"query": queries}, units, relevance(rows, items, grades, len(data.fold.documents)))


TASK = Search()
