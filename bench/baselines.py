"""Scores the two linear baselines of a small job. Each is fitted on all the training rows."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse, stats
from sklearn import metrics
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV, KFold
from transformers import AutoModel, AutoTokenizer

from bench.small_jobs import SMALL_JOBS, SmallJob

BATCH_SIZE = 32


def tfidf_features(job: SmallJob, tables: list[pd.DataFrame]) -> list[Any]:
    """A pair's features are the product of its two vectors, and the sum of that product."""
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2)
    vectorizer.fit(pd.concat([tables[0][column] for column in job.text]))
    features = []
    for table in tables:
        vectors = [vectorizer.transform(table[column]) for column in job.text]
        if len(vectors) == 2:
            product = vectors[0].multiply(vectors[1])
            vectors = [sparse.hstack([product, product.sum(axis=1)]).tocsr()]
        features.append(vectors[0])
    return features


def frozen_features(job: SmallJob, tables: list[pd.DataFrame], name: str, max_length: int) -> list[Any]:
    """Returns the mean of each row's last hidden states."""
    torch.set_grad_enabled(False)
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    features = []
    for table in tables:
        means = np.empty((len(table), model.config.hidden_size), np.float32)
        by_length = np.argsort(sum(table[column].str.len() for column in job.text))
        for rows in np.array_split(by_length, 1 + len(table) // BATCH_SIZE):
            texts = [list(table[column].iloc[rows]) for column in job.text]
            batch = tokenizer(*texts, truncation=True, max_length=max_length, padding=True, return_tensors="pt")
            mask = batch["attention_mask"][..., None]
            means[rows] = (model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)
        features.append(means)
    return features


def score_of_column(metric: str, features: list[Any], train: pd.Series, test: pd.Series) -> float:
    if metric in ("spearman", "r2"):
        values = RidgeCV(np.logspace(-2, 3, 11)).fit(features[0], train).predict(features[1])
        return float(metrics.r2_score(test, values) if metric == "r2" else stats.spearmanr(test, values).statistic)
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [0.1, 1, 10, 100]}, cv=folds)
    search.fit(features[0], train)
    if metric == "auc":
        return float(metrics.roc_auc_score(test, search.decision_function(features[1])))
    classes = search.predict(features[1])
    if metric == "f1":
        return float(metrics.f1_score(test, classes, pos_label=train.value_counts().idxmin()))
    return float(metrics.accuracy_score(test, classes))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("job", choices=SMALL_JOBS)
    parser.add_argument("tables", type=Path, nargs=2)
    parser.add_argument("--frozen", help="the model whose hidden states replace TF-IDF")
    arguments = parser.parse_args()
    job = SMALL_JOBS[arguments.job]
    train, test = tables = [pd.read_csv(path, keep_default_na=False) for path in arguments.tables]
    features = (
        frozen_features(job, tables, arguments.frozen, job.max_length)
        if arguments.frozen
        else tfidf_features(job, tables)
    )
    scores = [score_of_column(job.metric, features, train[label], test[label]) for label in job.labels]
    print(json.dumps({"score": float(np.mean(scores))}))


if __name__ == "__main__":
    main()
