"""Popularity and ItemKNN on a log with a `held_out` column, as a user of implicit or of LensKit would write it.

Run by recommend.py in an environment of its own: LIBRARY FILE [EVERY], to list for every EVERY-th user only.
"""

import json
import os
import sys
import time

import numpy as np
import pandas as pd

K, NEIGHBOURS, CORES = 10, 100, os.cpu_count()


def with_implicit(train, test):
    import multiprocessing

    from implicit.nearest_neighbours import CosineRecommender
    from scipy.sparse import csr_matrix

    global recommend
    started = time.perf_counter()
    matrix = csr_matrix((np.ones(len(train)), (train["user"], train["item"])))
    users = test["user"].to_numpy()
    seen = matrix[users]

    # implicit has no popularity model. A list needs at most K more items than the user has seen.
    order = np.argsort(-np.bincount(matrix.indices), kind="stable")[: K + np.diff(seen.indptr).max()]
    popular = order[np.argsort(seen[:, order].astype(bool).toarray(), axis=1, kind="stable")[:, :K]]

    model = CosineRecommender(K=NEIGHBOURS)
    model.fit(matrix, show_progress=False)

    def recommend(rows):
        return model.recommend(users[rows], seen[rows], N=K)[0]

    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        nearest = np.vstack(pool.map(recommend, np.array_split(np.arange(len(users)), CORES)))

    def ndcg(lists):
        return float(((lists == test[["item"]].to_numpy()) / np.log2(np.arange(K) + 2)).sum(axis=1).mean())

    return {"popular": ndcg(popular), "item_knn": ndcg(nearest), "seconds": time.perf_counter() - started}


def with_lenskit(train, test):
    from lenskit import batch, topn_pipeline
    from lenskit.basic import PopScorer
    from lenskit.data import ItemListCollection, from_interactions_df
    from lenskit.knn import ItemKNNScorer
    from lenskit.metrics import NDCG, RunAnalysis

    started, names = time.perf_counter(), {"user": "user_id", "item": "item_id"}
    data = from_interactions_df(train.rename(columns=names))
    truth = ItemListCollection.from_df(test.rename(columns=names), "user_id")
    knn = ItemKNNScorer(feedback="implicit", max_nbrs=NEIGHBOURS, save_nbrs=NEIGHBOURS)
    found = {}
    for name, scorer in {"popular": PopScorer(), "item_knn": knn}.items():
        pipeline = topn_pipeline(scorer, n=K)
        pipeline.train(data)
        lists = batch.recommend(pipeline, list(test["user"]), n=K, n_jobs=CORES)
        found[name] = float(RunAnalysis(NDCG(K)).measure(lists, truth).list_metrics().mean().iloc[0])
    return found | {"seconds": time.perf_counter() - started}


if __name__ == "__main__":
    log = pd.read_csv(sys.argv[2])
    held, pairs = log["held_out"], log[["user", "item"]]
    run = {"implicit": with_implicit, "lenskit": with_lenskit}[sys.argv[1]]
    print(json.dumps(run(pairs[~held], pairs[held][:: int(sys.argv[3]) if sys.argv[3:] else 1])))
