"""The methods by name. It imports nothing heavy, so that `--help` can list them."""

from typing import NamedTuple


class Entry(NamedTuple):
    module: str  # in textnb.methods; it has `train(job) -> Fit`
    settings: set[str]  # those that apply, besides the ones that apply to every method


_TERMS = {"ngrams", "min_count", "max_features", "stop_words", "token_pattern", "hash_bits"}
_DENSE = _TERMS | {"embed", "dimensions"}

ON_COLUMNS = ("categorical", "mixed", "network")  # They use every column unless told which.
METHODS = {
    "auto": Entry("auto", _TERMS | {"alpha", "multi_label", "likelihoods"}),
    "multinomial": Entry("textbook", _TERMS | {"alpha"}),
    "bernoulli": Entry("textbook", _TERMS | {"alpha"}),
    "complement": Entry("textbook", _TERMS | {"alpha"}),
    "lda": Entry("gaussian", _DENSE | {"shrinkage"}),
    "qda": Entry("gaussian", _DENSE | {"shrinkage"}),
    "gaussian": Entry("gaussian", _DENSE | {"shrinkage"}),
    "centroid": Entry("gaussian", _DENSE | {"shrinkage"}),
    "logistic": Entry("logistic", _DENSE | {"multi_label"}),
    "blend": Entry("blend", _DENSE | {"alpha", "shrinkage", "multi_label"}),
    "categorical": Entry("mixed", _TERMS | {"alpha", "bins"}),
    "mixed": Entry("mixed", _TERMS | {"alpha", "bins", "likelihoods", "bandwidth"}),
    "kernel": Entry("neighbours", _DENSE | {"bandwidth"}),
    "knn": Entry("neighbours", _DENSE | {"neighbours"}),
    "tan": Entry("tan", _TERMS | {"alpha", "bins"}),
    "network": Entry("network", {"alpha", "bins", "edges"}),
}
