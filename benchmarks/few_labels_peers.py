"""scikit-learn's semi-supervised classifiers, for few_labels.py."""

import warnings

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

from textnb.features.embeddings.lsa import needs_pairs
from textnb.features.embeddings.pretrained import Encoder

# At its defaults, no guess from so few labels reaches the threshold, so it stops without using the pool.
SELF_TRAINING_SCRIPT = """
import csv, pickle, sys
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.semi_supervised import SelfTrainingClassifier

few, feed = (list(csv.DictReader(open(path, newline="", encoding="utf-8"))) for path in sys.argv[1:3])
names = sorted({row["label"] for row in few})
learner = SelfTrainingClassifier(LogisticRegression(), criterion=sys.argv[3], k_best=len(feed) // 10)
model = make_pipeline(TfidfVectorizer(sublinear_tf=True, min_df=2), learner)
model.fit([row["text"] for row in few + feed], [names.index(row["label"]) for row in few] + [-1] * len(feed))
pickle.dumps(model)
"""


def lsa_peers(pool, test, draws):
    """Return the accuracies of self-training and label spreading on LSA, which suits them better than tf-idf."""
    terms = {"analyzer": "char", "ngram_range": (1, 2)} if needs_pairs(pool[0]) else {}
    lsa = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, min_df=2, **terms), TruncatedSVD(100, random_state=0), Normalizer()
    )
    return _accuracies(lsa.fit_transform(pool[0]), pool[1], lsa.transform(test[0]), test[1], draws)[1:]


def embedding_peers(name, pool, test, draws):
    encoder = Encoder.find(name)
    return _accuracies(encoder.embed(pool[0]), pool[1], encoder.embed(test[0]), test[1], draws)


def _accuracies(vectors, labels, test_vectors, test_labels, draws):
    """Return the mean accuracy of logistic regression alone, of self-training, and of label spreading."""
    names, classes = np.unique(labels, return_inverse=True)
    results = []
    for rows in draws:
        known = np.full(len(classes), -1)
        known[rows] = classes[rows]
        with warnings.catch_warnings(
            action="ignore"
        ):  # LabelSpreading divides by zero for a text that no label reaches.
            models = [
                LogisticRegression(C=10).fit(vectors[rows], known[rows]),
                SelfTrainingClassifier(LogisticRegression(C=10)).fit(vectors, known),
                LabelSpreading(kernel="knn", n_neighbors=15, alpha=0.9).fit(vectors, known),
            ]
            results.append([100 * np.mean(names[model.predict(test_vectors)] == test_labels) for model in models])
    return np.mean(results, axis=0)
