"""Table classifiers beside scikit-learn with pandas, and belief networks beside pgmpy, on generated data.

    python benchmarks/tables.py --data DIR [bayes] [knn] [network] [auto]

The `network` section needs pgmpy. PGMPY_PYTHON names the interpreter that has it, if this one does not.
"""

import json
import os
import sys

import numpy as np
import pandas as pd
from harness import TEXTNB, arguments, python, run, table

NAIVE_BAYES = """
import sys, numpy as np, pandas as pd
from sklearn.naive_bayes import CategoricalNB, GaussianNB
train, test = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
labels = train.pop("y")
numeric = list(train.select_dtypes("number"))
worded = {name: train[name].astype("category") for name in train if name not in numeric}
codes = np.column_stack([column.cat.codes for column in worded.values()])
model = CategoricalNB().fit(codes, labels)
codes = np.column_stack([pd.Categorical(test[n], column.cat.categories).codes for n, column in worded.items()])
scores = model.predict_joint_log_proba(codes)
if numeric:
    scores += GaussianNB().fit(train[numeric], labels).predict_joint_log_proba(test[numeric]) - model.class_log_prior_
chances = np.exp(scores - scores.max(axis=1, keepdims=True))
best = {"label": model.classes_[scores.argmax(axis=1)], "probability": 1 / chances.sum(axis=1)}
pd.DataFrame(best).to_csv(sys.stdout)
"""
NEIGHBOURS = """
import sys, pandas as pd
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
train, test = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2]).drop(columns="y")
model = make_pipeline(StandardScaler(), KNeighborsClassifier(5, n_jobs=-1)).fit(train.drop(columns="y"), train["y"])
pd.DataFrame({"label": model.predict(test)}).to_csv(sys.stdout)
"""
# pgmpy's own `predict` wants the same columns in every row, so each distinct row is one query.
PGMPY = """
import json, sys, time, pandas as pd
from pgmpy.estimators import BayesianEstimator
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork
model = DiscreteBayesianNetwork([edge.split("->") for edge in sys.argv[3].split(",")])
model.add_cpds(*BayesianEstimator(model, pd.read_csv(sys.argv[1])).get_parameters(prior_type="K2"))
started, inference, answers = time.perf_counter(), VariableElimination(model), {}
test = pd.read_csv(sys.argv[2], keep_default_na=False).drop(columns="y")
rows = list(test.itertuples(index=False, name=None))
for row in dict.fromkeys(rows):
    evidence = {name: value for name, value in zip(test.columns, row) if value}
    answers[row] = inference.query(["y"], evidence, show_progress=False).values.tolist()
print(json.dumps({"seconds": time.perf_counter() - started, "chances": [answers[row] for row in rows]}))
"""
WORDS = np.array(["red", "green", "blue", "amber", "violet", "grey", "white", "black"])


def independent(rows, categorical, numeric):
    """Return a table of three classes whose columns are independent given the class."""
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 3, rows)
    columns = {"y": WORDS[classes]}
    for number in range(categorical):
        columns[f"c{number}"] = WORDS[(rng.geometric(0.3, rows) + classes * number) % len(WORDS)]
    for number in range(numeric):
        columns[f"n{number}"] = (rng.normal(size=rows) + rng.normal(0, 0.5, 3)[classes]).round(4)
    return pd.DataFrame(columns)


def from_network(rows, variables):
    """Return a table drawn from a random graph with up to two parents a variable, and its edges."""
    rng, codes, edges = np.random.default_rng(0), {}, []
    for name in ["v0", "y", *(f"v{number}" for number in range(1, variables - 1))]:
        parents = rng.choice(list(codes)[-4:], min(len(codes), 2), replace=False).tolist() if codes else []
        chances = rng.dirichlet(np.ones(3), [3] * len(parents))[tuple(codes[parent] for parent in parents)]
        codes[name] = (rng.random((rows, 1)) > chances.cumsum(axis=-1)[..., :2]).sum(axis=1)
        edges += [f"{parent}->{name}" for parent in parents]
    return pd.DataFrame({name: WORDS[column] for name, column in codes.items()}), ",".join(edges)


def written(options, train, test):
    paths = options.work / "table-train.csv", options.work / "table-test.csv"
    for frame, path in zip((train, test), paths, strict=True):
        frame.to_csv(path, index=False)
    return paths


def trained(options, path, *flags, label="y"):
    model = options.work / "table.tnb"
    command = TEXTNB, "train", path, "--label", label, "--features", "all", "-o", model
    return model, run(*command, *flags, repeats=options.repeats).seconds


def race(options, frame, tested, script, *flags):
    """Return our seconds from CSV to predictions, the script's, the ratio, and the share of labels that agree."""
    train, test = written(options, frame[:-tested], frame[-tested:])
    ours, theirs = options.work / "ours.csv", options.work / "theirs.csv"
    model, seconds = trained(options, train, *flags)
    seconds += run(TEXTNB, "classify", "-m", model, test, stdout=ours, repeats=options.repeats).seconds
    peer = run(*python(script, train, test), stdout=theirs, repeats=options.repeats).seconds
    return [seconds, peer, peer / seconds, float((pd.read_csv(ours)["label"] == pd.read_csv(theirs)["label"]).mean())]


def bayes(options):
    rows = [
        [method, f"{size:,}", *race(options, independent(2 * size, *shape), size, NAIVE_BAYES, "--method", method)]
        for method, shape in (("categorical", (10, 0)), ("mixed", (5, 5)))
        for size in (1_000, 100_000, 1_000_000)
    ]
    header = ["Method", "Rows, each of train and test", "textnb, s", "scikit-learn, s", "Ratio", "Agreement"]
    table("Naive Bayes on ten columns, from CSV to predictions", header, rows)


def knn(options):
    flags = "--method", "knn", "--neighbours", 5
    rows = [
        [columns, *race(options, independent(70_000, 0, columns), 20_000, NEIGHBOURS, *flags)]
        for columns in (4, 12, 50)
    ]
    header = ["Columns", "textnb, s", "scikit-learn, s", "Ratio", "Agreement (tied votes differ)"]
    table("Five nearest neighbours: 50,000 rows to train, 20,000 to classify, from CSV", header, rows)


def network(options):
    rows = []
    for variables in (6, 12):
        frame, edges = from_network(120_000, variables)
        gaps = np.random.default_rng(1).random((100_000, variables)) < 0.2
        gaps[:, frame.columns.get_loc("y")] = False
        train, test = written(options, frame[:20_000], frame[20_000:].mask(gaps))
        model, _ = trained(options, train, "--method", "network", "--edges", edges)
        command = TEXTNB, "classify", "-m", model, test
        seconds = run(*command, repeats=options.repeats).seconds
        lines = run(*command, "--probabilities", "--format", "jsonl").output.splitlines()
        ours = [list(json.loads(line)["probabilities"].values()) for line in lines]
        whole = run(os.environ.get("PGMPY_PYTHON", sys.executable), "-c", PGMPY, train, test, edges)
        peer = json.loads(whole.output)
        # A row with every cell empty gets the training prior, not the network's marginal.
        gap = float(np.abs(np.subtract(ours, peer["chances"]))[gaps.sum(axis=1) < variables - 1].max())
        rows.append([variables, seconds, whole.seconds, peer["seconds"], whole.seconds / seconds, gap])
    header = ["Variables", "textnb, s", "pgmpy, s", "of which queries", "Ratio", "Largest difference"]
    table("Classifying 100,000 rows with a fifth of the cells empty, whole process", header, rows)


def auto(options):
    rows, folder = [], options.data / "tables"
    for method in ("auto", "mixed", "tan", "lda", "qda", "logistic", "kernel", "knn"):
        model, seconds = trained(options, folder / "vowel_train.csv", "--method", method)
        report = run(TEXTNB, "report", folder / "vowel_test.csv", "-m", model, "--format", "json").output
        rows.append([method, 100 * json.loads(report)["accuracy"], seconds])
    table("The vowel table", ["Method", "Test accuracy, %", "Training, s"], rows)


if __name__ == "__main__":
    options = arguments(__doc__)
    for section in (bayes, knn, network, auto):
        if section.__name__ in options.sections or not options.sections:
            section(options)
