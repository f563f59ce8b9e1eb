"""Table classifiers beside scikit-learn with pandas, and belief networks beside pgmpy, on generated data.

    python benchmarks/tables.py --data DIR [bayes] [neighbours] [auto] [calls] [network] [tan] [vowel] [wide] [rules]

`quick` times a few shapes of each kind, in under two minutes.
`network` and `tan` need pgmpy. PGMPY_PYTHON names the interpreter that has it, if this one does not.
"""

import json
import os
import sys
import timeit

import numpy as np
import pandas as pd
from harness import TEXTNB, arguments, python, run, table

import textnb
from textnb.data.identifiers import identifiers
from textnb.features.table.schema import Schema

# Each of scikit-learn's recipes starts from the frames `train` and `test` and the `labels`, and sets `said`.
FROM_CSV = """
import sys, pandas as pd
train, test = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2]).drop(columns="y")
labels = train.pop("y")
%s
pd.DataFrame({"label": said}).to_csv(sys.stdout)
"""
NAIVE_BAYES = """
import numpy as np, pandas as pd
from sklearn.naive_bayes import CategoricalNB, GaussianNB
numeric = list(train.select_dtypes("number"))
worded = {name: train[name].astype("category") for name in train if name not in numeric}
codes = np.column_stack([column.cat.codes for column in worded.values()])
model = CategoricalNB().fit(codes, labels)
codes = np.column_stack([pd.Categorical(test[n], column.cat.categories).codes for n, column in worded.items()])
scores = model.predict_joint_log_proba(codes)
if numeric:
    scores += GaussianNB().fit(train[numeric], labels).predict_joint_log_proba(test[numeric]) - model.class_log_prior_
said = model.classes_[scores.argmax(axis=1)]
"""
SCALED = """
from sklearn.preprocessing import StandardScaler
scaler = StandardScaler().fit(train)
rows, queries = scaler.transform(train), scaler.transform(test)
"""
NEIGHBOURS = f"""{SCALED}
from sklearn.neighbors import KNeighborsClassifier
said = KNeighborsClassifier(5, n_jobs=-1).fit(rows, labels).predict(queries)
"""
PARZEN = f"""{SCALED}
import numpy as np
from sklearn.neighbors import KernelDensity
names = np.unique(labels)
densities = [KernelDensity(bandwidth=0.5, rtol=1e-4).fit(rows[labels == name]) for name in names]
said = names[np.argmax([d.score_samples(queries) + np.log(d.tree_.data.shape[0]) for d in densities], axis=0)]
"""
# The five of auto's seven candidates that scikit-learn has as classifiers, untuned, on as many rows as auto tries.
SEARCH = f"""{SCALED}
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
kinds = GaussianNB, LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis, LogisticRegression, KNeighborsClassifier
best = max(kinds, key=lambda k: cross_val_score(k(), rows[:5000], labels[:5000], scoring="neg_log_loss").mean())
said = best().fit(rows, labels).predict(queries)
"""
RECIPES = {
    "categorical": (NAIVE_BAYES, {}),
    "mixed": (NAIVE_BAYES, {}),
    "knn": (NEIGHBOURS, {"neighbours": 5}),
    "kernel": (PARZEN, {"bandwidth": 0.5}),
    "auto": (SEARCH, {}),
}
PGMPY_PYTHON = os.environ.get("PGMPY_PYTHON", sys.executable)
PGMPY_TAN = """
from pgmpy.estimators import BayesianEstimator, TreeSearch
from pgmpy.models import DiscreteBayesianNetwork
train["y"] = labels
tree = TreeSearch(train, root_node=train.columns[0], n_jobs=1).estimate("tan", class_node="y", show_progress=False)
model = DiscreteBayesianNetwork(tree.edges())
model.add_cpds(*BayesianEstimator(model, train).get_parameters(prior_type="K2"))
said = model.predict(test, n_jobs=1)["y"]
"""
# pgmpy's own `predict` wants the same columns in every row, so each distinct row is one query.
PGMPY = """
import json, pickle, sys, time, timeit, pandas as pd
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
seconds = time.perf_counter() - started
one = min(timeit.repeat(lambda: inference.query(["v0"], {"v3": "red"}, show_progress=False), number=1, repeat=50))
print(json.dumps({"seconds": seconds, "one": one, "chances": [answers[row] for row in rows]}))
pickle.dump(model, open(sys.argv[4], "wb"))
"""
PGMPY_QUERY = """
import pickle, sys
from pgmpy.inference import VariableElimination
print(VariableElimination(pickle.load(open(sys.argv[1], "rb"))).query(["v0"], {"v3": "red"}, show_progress=False))
"""
SHAPE = "Method", "Rows to train on", "To classify", "Columns"
WORDS = np.array(["red", "green", "blue", "amber", "violet", "grey", "white", "black"])


def independent(rows, categorical, numeric):
    """Return a table of three classes whose columns are independent given the class."""
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 3, rows)
    columns = {"y": WORDS[classes]}
    for number in range(categorical):
        columns[f"c{number}"] = WORDS[(rng.geometric(0.3, rows) + classes * number) % len(WORDS)]
    for number in range(numeric):
        columns[f"n{number}"] = (rng.normal(size=rows) + rng.normal(0, 1.5 / numeric**0.5, 3)[classes]).round(4)
    return pd.DataFrame(columns)


def from_network(rows, variables):
    """Return a table drawn from a random graph with up to two parents a variable, and its edges."""
    rng = np.random.default_rng(0)
    codes = {}
    edges = []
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


def race(options, frame, tested, method, peer=None):
    """Return our seconds from CSV to predictions, the peer's, the ratio, and the share of labels that agree."""
    train, test = written(options, frame[:-tested], frame[-tested:])
    ours = options.work / "ours.csv"
    theirs = options.work / "theirs.csv"
    recipe, settings = RECIPES.get(method, ("", {}))
    model, seconds = trained(options, train, "--method", method, *(f"--{n}={value}" for n, value in settings.items()))
    seconds += run(TEXTNB, "classify", "-m", model, test, stdout=ours, repeats=options.repeats).seconds
    other = run(*(peer or python(FROM_CSV % recipe)), train, test, stdout=theirs, repeats=options.repeats).seconds
    return [seconds, other, other / seconds, float((pd.read_csv(ours)["label"] == pd.read_csv(theirs)["label"]).mean())]


def races(options, title, shapes):
    """Each shape is a method, the rows to train on and to classify, and the categorical and numeric columns."""
    rows = [
        [method, size, tested, sum(columns), *race(options, independent(size + tested, *columns), tested, method)]
        for method, size, tested, *columns in shapes
    ]
    table(f"{title}, from CSV to predictions", [*SHAPE, "textnb, s", "scikit-learn, s", "Ratio", "Agreement"], rows)


def bayes(options):
    kinds = ("categorical", 10, 0), ("mixed", 5, 5)
    shapes = [(method, size, size, *columns) for method, *columns in kinds for size in (1_000, 100_000, 1_000_000)]
    races(options, "Naive Bayes", shapes)


def neighbours(options):
    shapes = [("knn", 200, 100, 0, 4), *(("knn", 50_000, 20_000, 0, columns) for columns in (4, 12, 50))]
    shapes += [("kernel", 200, 100, 0, 4), ("kernel", 20_000, 5_000, 0, 2), ("kernel", 20_000, 2_000, 0, 12)]
    races(options, "Five nearest neighbours (tied votes differ), and Parzen densities", shapes)


def auto(options):
    shapes = [("auto", 200, 100, 0, 4), ("auto", 100_000, 100_000, 0, 10), ("auto", 2_000, 1_000, 0, 200)]
    races(options, "Choosing a method", shapes)


def calls(options):
    shapes = [("categorical", 10, 0), ("mixed", 5, 5), ("knn", 0, 12), ("kernel", 0, 4), ("auto", 0, 10)]
    rows = [
        [method, size, size, sum(columns), *call_race(options, independent(2 * size, *columns), method)]
        for method, *columns in shapes
        for size in (200, {"knn": 20_000, "kernel": 5_000}.get(method, 100_000))
    ]
    table(
        "From data frames to predictions, in a running process", [*SHAPE, "textnb, s", "scikit-learn, s", "Ratio"], rows
    )


def call_race(options, frame, method):
    recipe, settings = RECIPES[method]
    half = len(frame) // 2
    labels = frame.pop("y")[:half]
    train = frame[:half]
    test = frame[half:]
    timers = (
        timeit.Timer(lambda: textnb.train(train, labels, method=method, **settings).predict(test)),
        timeit.Timer(recipe, globals={"train": train, "test": test, "labels": labels}),
    )
    ours, theirs = (min(timer.repeat(options.repeats, 1)) for timer in timers)
    return [ours, theirs, theirs / ours]


def tan(options):
    peer = PGMPY_PYTHON, "-c", FROM_CSV % PGMPY_TAN
    rows = [
        [size, tested, *race(options, from_network(size + tested, 8)[0], tested, "tan", peer)]
        for size, tested in ((200, 100), (100_000, 2_000))
    ]
    table(
        "TAN on seven columns, from CSV to predictions",
        [*SHAPE[1:3], "textnb, s", "pgmpy, s", "Ratio", "Agreement"],
        rows,
    )


def network(options):
    rows = []
    queries = []
    pickled = options.work / "table.pickle"
    for variables in (6, 8):
        frame, edges = from_network(120_000, variables)
        gaps = np.random.default_rng(1).random((100_000, variables)) < 0.2
        gaps[:, frame.columns.get_loc("y")] = False
        train, test = written(options, frame[:20_000], frame[20_000:].mask(gaps))
        model, _ = trained(options, train, "--method", "network", "--edges", edges)
        command = TEXTNB, "classify", "-m", model, test
        seconds = run(*command, repeats=options.repeats).seconds
        lines = run(*command, "--probabilities", "--format", "jsonl").output.splitlines()
        ours = [list(json.loads(line)["probabilities"].values()) for line in lines]
        whole = run(PGMPY_PYTHON, "-c", PGMPY, train, test, edges, pickled)
        peer = json.loads(whole.output)
        # A row with every cell empty gets the training prior, not the network's marginal.
        gap = float(np.abs(np.subtract(ours, peer["chances"]))[gaps.sum(axis=1) < variables - 1].max())
        rows.append([variables, seconds, whole.seconds, peer["seconds"], whole.seconds / seconds, gap])
        queries.append([variables, *query_race(options, model, pickled), 1000 * peer["one"]])
    header = ["Variables", "textnb, s", "pgmpy, s", "of which queries", "Ratio", "Largest difference"]
    table("Classifying 100,000 rows with a fifth of the cells empty, whole process", header, rows)
    header = ["Variables", "textnb query, s", "pgmpy, s", "In a running process: textnb, ms", "pgmpy, ms"]
    table("One query of a saved network", header, queries)


def query_race(options, path, pickled):
    ours = run(TEXTNB, "query", "-m", path, "v0", "--given", "v3=red", repeats=options.repeats).seconds
    theirs = run(PGMPY_PYTHON, "-c", PGMPY_QUERY, pickled).seconds
    model = textnb.load(path)
    return [ours, theirs, 1000 * min(timeit.repeat(lambda: model.query("v0", {"v3": "red"}), number=1, repeat=50))]


def vowel(options):
    rows = []
    folder = options.data / "tables"
    for method in ("auto", "mixed", "tan", "lda", "qda", "logistic", "kernel", "knn"):
        model, seconds = trained(options, folder / "vowel_train.csv", "--method", method)
        report = run(TEXTNB, "report", folder / "vowel_test.csv", "-m", model, "--format", "json").output
        rows.append([method, 100 * json.loads(report)["accuracy"], seconds])
    table("The vowel table", ["Method", "Test accuracy, %", "Training, s"], rows)


def wide(options):
    path, _ = written(options, frame := independent(100, 0, 3_000), frame)
    table("Training `auto` on a wide table", ["Rows", "Columns", "Seconds"], [[100, 3_000, trained(options, path)[1]]])


def quick(options):
    shapes = [("categorical", 1_000, 1_000, 10, 0), ("categorical", 300_000, 300_000, 10, 0)]
    shapes += [("mixed", 1_000, 1_000, 5, 5), ("mixed", 300_000, 300_000, 5, 5)]
    shapes += [("knn", 50_000, 20_000, 0, 4), ("kernel", 20_000, 5_000, 0, 2)]
    races(options, "A few shapes", [*shapes, ("auto", 200, 100, 0, 4), ("auto", 100_000, 100_000, 0, 10)])
    wide(options)


def rules(_):
    """Try the thresholds for ids, codes and outliers on columns whose nature is known."""
    rng = np.random.default_rng(0)
    columns = {
        "Ages": lambda rows: rng.integers(18, 90, rows),
        "Incomes, log-normal with σ = 1": lambda rows: rng.lognormal(10, 1, rows).round(),
        "Claims, log-normal with σ = 2": lambda rows: rng.lognormal(8, 2, rows).round(),
        "Prices that repeat": lambda rows: rng.choice(rng.integers(100, 9_999, rows // 10), rows),
        "Postcodes, ten rows each": lambda rows: rng.choice(rng.integers(10_000, 99_999, rows // 10), rows),
        "A third of some row numbers": lambda rows: rng.permutation(3 * rows)[:rows],
        "Ages, one of them 9999": lambda rows: np.append(rng.integers(18, 90, rows - 1), 9_999),
    }
    results = [
        [name, rows, *(100 * np.mean([verdicts(name, draw(rows), rng) for _ in range(200)], axis=0)).tolist()]
        for name, draw in columns.items()
        for rows in (100, 2_000)
    ]
    table(
        "How 200 columns of each kind are read",
        ["Column", "Rows", "As ids, %", "As codes, %", "With an outlier, %"],
        results,
    )


def verdicts(name, values, rng):
    """The class follows the size of an amount, or the identity of a code, with a tenth of the labels flipped."""
    distinct, places = np.unique(values, return_inverse=True)
    classes = rng.integers(0, 2, len(distinct))[places] if name.startswith("Postcodes") else values > np.median(values)
    (column,) = Schema.infer({"x": values}, None, classes.astype(int) ^ (rng.random(len(values)) < 0.1)).columns
    return bool(identifiers({"x": values})), not column.numeric, column.outliers(values).any()


if __name__ == "__main__":
    options = arguments(__doc__)
    for section in (bayes, neighbours, auto, calls, network, tan, vowel, wide, rules, quick):
        if section.__name__ in options.sections or not (options.sections or section is quick):
            section(options)
