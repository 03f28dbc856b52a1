"""The classification ladder."""

from functools import partial
from typing import Any

import numpy as np

from harness.contract.data import Floats, Ints, Prediction
from harness.contract.task import Baseline, Context
from harness.tasks.classify import process
from harness.tasks.classify.data import Fold, Labelled, from_decision
from harness.tasks.classify.options import Options
from harness.tasks.supervised.rungs import average, linear_summary, probabilities, upper_rungs
from harness.tasks.tabular.one_feature import best_question


def majority(fold: Fold, context: Context) -> Prediction:
    """It ties every row, which is an AUC of 0.5, and claims no probability."""
    commonest = int(fold.average.argmax())
    score = np.zeros(fold.test_rows) if fold.class_count == 2 else None
    columns = from_decision(np.full(fold.test_rows, commonest), score)
    return Prediction(columns, {"summary": f"always {fold.labels.names[commonest]}"})


def random(fold: Fold, context: Context) -> Prediction:
    draw = np.random.default_rng([context.seed, int(fold.key, 16)]).random(fold.test_rows)
    decision = np.searchsorted(np.cumsum(fold.average)[:-1], draw, side="right")
    return Prediction(from_decision(decision, draw if fold.class_count == 2 else None))


def stump(fold: Fold, context: Context) -> Prediction:
    coded = fold.coded
    question = best_question(coded, fold.known)
    name, rates = coded.names[question.column], fold.known.means(question.answers(coded.train), 2)
    value = coded.levels[name][int(question.value)] if question.operator == "==" else f"{question.value:.10g}"
    condition = f"{name} {question.operator}" + f" {value}" * (question.operator != "is missing")
    summary = f"if {condition} then {fold.value_words(rates[1])}, else {fold.value_words(rates[0])}"
    return fold.prediction(rates[question.answers(coded.test)], summary=summary, column=name)


def _logistic(train: Any, target: Ints, test: Any, classes: int) -> Floats:
    from sklearn.linear_model import LogisticRegression

    return probabilities(lambda: LogisticRegression(max_iter=2000).fit(train, target), target, test, classes)


def linear(fold: Fold, context: Context) -> Prediction:
    encoded, summary = fold.features.linear, linear_summary(fold, "logistic regression")
    learner = partial(_logistic, classes=fold.class_count)
    return fold.learnt(learner, encoded.train, encoded.test, context.seed, summary=summary)


def rungs(data: Labelled, options: Options) -> list[Baseline[Fold]]:
    logistic = Baseline("linear", linear, "logistic regression", cost=0.3)
    return [
        Baseline("majority", majority, "always the commonest class", cost=0.01),
        Baseline("prior", average, "always the training rates, as probabilities", cost=0.01),
        Baseline("random", random, "a guess at the training rates", cost=0.01),
        *process.rungs(data, options),
        Baseline("stump", stump, "the best single if-statement", cost=0.1),
        *upper_rungs(logistic, data.table, len(data.target) - int(np.bincount(data.target).max()), options),
    ]
