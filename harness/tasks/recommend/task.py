from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.contract.chart import Chart
from harness.contract.data import Check, Columns, Prediction, Protocol, Source, Split, Truth
from harness.contract.metric import Metric
from harness.contract.task import Context, Description, Ladder, Outcome, Task
from harness.tasks.ranked.metrics import Hits, coverage_metric, mean_metric, parsed, relevance
from harness.tasks.recommend import baselines, methods, splits
from harness.tasks.recommend.charts import lists_chart
from harness.tasks.recommend.checks import split_checks
from harness.tasks.recommend.data import Log, prepare
from harness.tasks.recommend.fold import Fold, tested_users
from harness.tasks.recommend.options import Options

_MEANS = ("ndcg", "recall", "precision", "hit_rate", "mrr")


class Recommend(Task[Options, Log, Fold]):
    name = "recommend"
    options = Options

    def prepare(self, source: Source, options: Options) -> Log:
        return splits.with_seen_settled(prepare(source, options), options)

    def protocol(self, data: Log, options: Options) -> Protocol:
        return splits.protocol(data, options)

    def describe(self, data: Log, protocol: Protocol, options: Options) -> Description:
        facts = {"interactions": len(data.user), "users": len(data.users), "items": len(data.items)}
        summary = "{interactions:,} interactions of {users:,} users with {items:,} items".format(**facts)
        if options.min_rating is not None:
            summary += f", rated {options.min_rating:g} or more"
        checks = [*data.checks, *split_checks(data, protocol.splits[0], options)]
        return Description(f"{summary}.", 10 * len(data.user), data.roles, checks, facts)

    def ladder(self, data: Log, options: Options) -> Ladder[Fold]:
        return baselines.ladder(data, options)

    def fold(self, data: Log, split: Split) -> Fold:
        return Fold(data, split)

    def predict(self, method: Any, fold: Fold, context: Context) -> Prediction:
        return methods.predict(method, fold)

    def truth(self, data: Log, split: Split, options: Options) -> Truth:
        asked, pairs = tested_users(data, split), np.sort(data.pairs(split.test))
        user, item = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(data.items))
        history = np.bincount(data.user[split.train], minlength=len(data.users))[asked] + (split.validation is not None)
        relevant = relevance(np.searchsorted(asked, user), data.items.values[item], np.ones(len(item)), len(data.items))
        return Truth({"user": data.users.values[asked], "history": history}, asked, relevant)

    def metrics(self, options: Options, truth: Truth) -> Sequence[Metric]:
        metrics = []
        for k in options.cutoffs:
            group = f"The first {k} items" if len(options.cutoffs) > 1 else ""
            names = (*_MEANS, "map") if options.metric == f"map@{k}" else _MEANS
            metrics += [*(mean_metric(name, k, group) for name in names), coverage_metric(k, group)]
        return metrics

    def scorable(self, truth: Truth, prediction: Columns) -> Hits:
        return Hits(truth, prediction)

    def review(self, data: Log, protocol: Protocol, outcome: Outcome) -> Sequence[Check]:
        if not {"popular", "popular_with_test"} <= set(outcome.methods):
            return ()
        metric = f"hit_rate@{parsed(outcome.primary)[1]}"
        scores = outcome.scores[outcome.scores["metric"] == metric].groupby("method")["value"].mean()
        message = (
            f"Popularity reaches a {metric} of {scores['popular_with_test']:.4f} when it also counts the held-out "
            f"items, and {scores['popular']:.4f} from training alone. Only the second is a baseline."
        )
        return [Check("popularity_counts_test", message)]

    def charts(self, data: Log, protocol: Protocol, outcome: Outcome) -> Sequence[Chart]:
        return [lists_chart(outcome, data.depth)]


TASK = Recommend()
