"""Mail beside bogofilter and rspamd.

Sections: accuracy, altered, varied, newsletters, young, constants, rejoining, timings, memory, parsers.
"""

import email
import email.policy
import gzip
import random
import shutil
import statistics
import sys
import time
from collections import Counter
from functools import cache, partial
from itertools import product
from unittest.mock import patch

import mail_filters
from harness import TEXTNB, arguments, corpus, peak_megabytes, run, table
from mail_alterations import alterations, as_html, layouts, rebuilt, text_of
from mail_alterations import part as as_plain
from mail_variations import split_words, variations
from msgspec.structs import replace

import textnb
from textnb.classifiers.naive_bayes import mail_formulas, mail_splits
from textnb.mail.original import original
from textnb.mail.records import message_records
from textnb.readers.mbox import split_mbox

SPLITS = [("train", "test"), ("early", "late"), ("late", "early")]
LABELS = ("ham", "spam")
FILTERS = {"textnb": mail_filters.ours, "bogofilter": mail_filters.bogofilter, "rspamd": mail_filters.rspamd}
CONSTANTS = ("ALPHA", "STRONG", "NEUTRAL_CLUES", "HALF_TRUSTED", "SHARPNESS", "STRETCH", "LEANING")
FACTORS = (2 / 3, 4 / 3)


@cache
def messages(part, label):
    return split_mbox(gzip.decompress((options.data / "mail" / f"{part}_{label}.mbox.gz").read_bytes()))


def both(part):
    return [messages(part, label) for label in LABELS]


def judged(make_filter, training, test):
    """Return the scores and verdicts of the test ham, and of the test spam."""
    with make_filter(*training) as judge:
        return list(map(judge, both(test)))


def area_above_curve(ham, spam):
    from sklearn.metrics import roc_auc_score

    return 100 * (1 - roc_auc_score([0] * len(ham) + [1] * len(spam), [score for score, _ in ham + spam]))


def verdicts(results):
    return Counter(verdict for _, verdict in results)


def summary(splits):
    ham, spam = (sum((verdicts(split[side]) for split in splits), Counter()) for side in (0, 1))
    return [ham["spam"], ham["unsure"], spam["spam"], spam["unsure"], spam["ham"]]


SUMMARY = ["Ham called spam", "Ham unsure", "Spam caught", "Spam unsure", "Spam called ham"]
ERRORS = [f"(1-AUC)%: {train}, {test}" for train, test in SPLITS]


def accuracy():
    filters = {**FILTERS, "textnb, blend": partial(mail_filters.ours, method="blend")}
    results = {name: [judged(make, both(train), test) for train, test in SPLITS] for name, make in filters.items()}
    errors = {name: [area_above_curve(*split) for split in splits] for name, splits in results.items()}
    means = {name: statistics.geometric_mean(each) for name, each in errors.items()}
    rows = [[name, *errors[name], means[name] / means["bogofilter"], *summary(results[name])] for name in filters]
    table("Unaltered mail", ["", *ERRORS, "Ratio to bogofilter", *SUMMARY], rows)


def news():
    return " ".join(corpus(options.data, "bbc_news", "test")[0]).split()


@cache
def texts(part, label):
    return list(map(text_of, messages(part, label)))


def rebuilt_by(alter, part, label, step=1):
    return list(map(rebuilt, messages(part, label)[::step], map(alter, texts(part, label)[::step])))


def altered():
    rows = {}
    for make in FILTERS.values():
        with make(*both("train")) as judge:
            for name, alter in alterations(news(), " ".join(texts("test", "ham")).split()).items():
                called = verdicts(judge(rebuilt_by(alter, "test", "spam")))
                rows.setdefault(name, [name]).extend([called["spam"], called["ham"]])
    header = [f"{name}: {verdict}" for name in FILTERS for verdict in ("Spam", "Ham")]
    table("The test spam, altered", ["Alteration", *header], rows.values())


def varied():
    """Give the worst of each kind of variation, and each one that costs over 3% of the catch."""
    rows = []
    losses = []
    with mail_filters.ours(*both("train")) as ours, mail_filters.bogofilter(*both("train")) as theirs:
        for kind, ways in variations(news()).items():
            step = 20 if kind == "Long messages" else 1
            plain = verdicts(ours(sent := rebuilt_by(as_plain, "test", "spam", step)))
            called = {}
            for name, vary in ways.items():
                sent = rebuilt_by(vary, "test", "spam", step)
                called[name] = verdicts(ours(sent)), verdicts(theirs(sent))
            rows.append([kind, len(ways), len(sent), plain["spam"]])
            for each in zip(*called.values(), strict=True):
                rows[-1] += [min(one["spam"] for one in each), max(one["ham"] for one in each)]
            losses += [
                [name, mine["spam"], mine["ham"], peer["spam"], peer["ham"]]
                for name, (mine, peer) in called.items()
                if mine["spam"] < max(0.97 * plain["spam"], peer["spam"])
            ]
    worst = [f"{name}: {what}" for name in ("textnb", "bogofilter") for what in ("fewest Spam", "most Ham")]
    table("The test spam, varied", ["Kind", "Variations", "Messages", "textnb: Spam as plain text", *worst], rows)
    header = [f"{name}: {verdict}" for name in ("textnb", "bogofilter") for verdict in ("Spam", "Ham")]
    table("Those that cost over 3%, or that bogofilter catches more of", ["Variation", *header], losses)


def newsletters():
    called = {name: Counter() for name in layouts()}
    for train, test in SPLITS:
        with mail_filters.ours(*both(train)) as judge:
            for name, dress in layouts().items():
                called[name] += verdicts(judge(rebuilt_by(dress, test, "ham")))
    rows = [[name, each["spam"], each["unsure"]] for name, each in called.items()]
    table("The ham of the three splits, as newsletters", ["Layout", "Spam", "Unsure"], rows)


def young():
    """Train on a few messages of each label, drawn at random from the training part of each split."""
    rows = []
    draw = random.Random(1)
    for counts in [(10, 10), (30, 30), *[(100, 100)] * 3, (300, 300), (100, 500)]:
        draws = [(list(map(draw.sample, both(train), counts)), test) for train, test in SPLITS]
        rows.append(list(counts))
        for name in ("textnb", "bogofilter"):
            rows[-1] += summary([judged(FILTERS[name], *each) for each in draws])[:3:2]
    header = [f"{name}: {what}" for name in ("textnb", "bogofilter") for what in ("ham called spam", "spam caught")]
    table("Young models, over the three splits", ["Ham learned", "Spam learned", *header], rows)


def constants():
    """Lower and raise each constant of the recipe by a third. A choice travels if its neighbours do about as well."""
    batches = {part: list(map(message_records, both(part))) for part in ("test", "late", "early")}
    models = {test: textnb.train(textnb.read(*sources(train, packed=True)), jobs=1) for train, test in SPLITS}
    rows = []
    for name, factor in [("ALPHA", 1), *product(CONSTANTS, FACTORS)]:
        value = type(chosen := getattr(mail_formulas, name))(chosen * factor)
        with patch.object(mail_formulas, name, value):
            splits = [
                [mail_filters.our_verdicts(_with_alpha(model), batch) for batch in batches[test]]
                for test, model in models.items()
            ]
        errors = [area_above_curve(*split) for split in splits]
        rows.append([f"{name} = {value:.3g}" if factor != 1 else "As chosen", *errors, *summary(splits)])
    table("The recipe's constants", ["", *ERRORS, *SUMMARY], rows)


def rejoining():
    """Lower and raise each constant by a third, on the split where the body counts most: late to early."""
    model = textnb.train(textnb.read(*sources("late", packed=True)), jobs=1)
    ways = split_words()
    names = ["A space anywhere in each word", "A space in one word of three", "A space after each letter"]
    batches = [message_records(rebuilt_by(vary, "early", "spam", 3)) for vary in (as_plain, *map(ways.get, names))]
    rows = []
    for name, factor in [("NEARBY", 1), *product(("FEWEST_SPLITS", "NEARBY", "WORD_COST", "LETTER_COST"), FACTORS)]:
        value = type(chosen := getattr(mail_splits, name))(chosen * factor)
        with patch.object(mail_splits, name, value):
            caught = [verdicts(mail_filters.our_verdicts(model, batch))["spam"] for batch in batches]
        rows.append([f"{name} = {value:.3g}" if factor != 1 else "As chosen", *caught])
    table(f"Spam caught, of {len(batches[0])}", ["", "Not split", *names], rows)


def _with_alpha(model):
    """Alpha is the one constant that a model saves. Its counts do not depend on it."""
    classifier = replace(model.state.classifier, alpha=mail_formulas.ALPHA)
    return textnb.Model(replace(model.state, classifier=classifier))


def sources(part, packed=False):
    folder, suffix = (options.data / "mail", ".mbox.gz") if packed else (options.work, ".mbox")
    return [f"{label}={folder / f'{part}_{label}{suffix}'}" for label in LABELS]


def write_copies(copies):
    """Write the whole corpus so many times, as all_ham.mbox and all_spam.mbox. The date makes each copy distinct."""
    boxes = [options.work / f"all_{label}.mbox" for label in LABELS]
    for box, label in zip(boxes, LABELS, strict=True):
        whole = b"".join(messages("train", label) + messages("test", label))
        box.write_bytes(b"".join(whole.replace(b"\nDate: ", b"\nDate: %d" % copy) for copy in range(copies)))
    return boxes


def timings():
    model = options.work / "mail.tnb"
    folder = options.work / "bogofilter"
    bogofilter = ("bogofilter", "-C", "-d", folder, "-e", "-M")
    rows = []
    for copies in (1, 5):
        boxes = write_copies(copies)
        count = f"{copies * sum(map(len, both('train') + both('test'))):,}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        theirs = sum(run(*bogofilter, flag, stdin=box).seconds for flag, box in zip(("-n", "-s"), boxes, strict=True))
        ours = run(TEXTNB, "train", *sources("all"), "-o", model, repeats=options.repeats).seconds
        rows.append([f"Train on {count}", theirs, ours, theirs / ours])
        theirs = sum(run(*bogofilter, "-T", stdin=box, repeats=options.repeats).seconds for box in boxes)
        ours = run(TEXTNB, "classify", "-m", model, *boxes, repeats=options.repeats).seconds
        rows.append([f"Classify {count}", theirs, ours, theirs / ours])
    table("Mail in bulk, whole process", ["Messages", "bogofilter, s", "textnb, s", "Times as fast"], rows)
    run(TEXTNB, "train", *sources("train", packed=True), "-o", model)
    imports = 1000 * run(sys.executable, "-c", "import numpy, click", repeats=10).seconds
    rows = []
    for name, message in {"Plain text": messages("test", "ham")[0], "HTML": rebuilt(b"To: a", as_html("Hi"))}.items():
        (path := options.work / "one.eml").write_bytes(message)
        ours = 1000 * run(TEXTNB, "filter", "-m", model, stdin=path, repeats=10).seconds
        rows.append([name, imports, ours, ours / imports])
    table("One message", ["", "Importing NumPy and click, ms", "textnb filter, ms", "Ratio"], rows)


def memory():
    rows = []
    for copies in (4, 16):
        size = sum(box.stat().st_size for box in write_copies(copies)) // 10**6
        rows.append([size, round(peak_megabytes(TEXTNB, "train", *sources("all"), "-o", options.work / "many.tnb"))])
    table("Training on copies of the corpus", ["Mailboxes, MB", "Peak memory with the workers, MB"], rows)


def parsers():
    """Time only finding a message's parts and undoing the transfer encoding of its text."""

    def standard(policy, message):
        parts = email.message_from_bytes(message, policy=policy).walk()
        return [part.get_payload(decode=True) for part in parts if part.get_content_maintype() == "text"]

    def ours(message):
        pending = [original(message)]
        for part in pending:
            pending += part.children(content := part.content())
            if content.media_type.startswith("text/"):
                part.decoded()

    sample = (messages("test", "ham") + messages("test", "spam"))[::2]
    ways = {
        "textnb": ours,
        "email, compat32": partial(standard, email.policy.compat32),
        "email, default": partial(standard, email.policy.default),
    }
    rows = []
    for name, parse in ways.items():
        started = time.process_time()
        list(map(parse, sample))
        rows.append([name, round((time.process_time() - started) / len(sample) * 1e6)])
    table("Parsers", ["", "CPU time for a message, µs"], rows)


if __name__ == "__main__":
    options = arguments(__doc__)
    functions = accuracy, altered, varied, newsletters, young, constants, rejoining, timings, memory, parsers
    sections = {each.__name__: each for each in functions}
    for section in options.sections or sections:
        sections[section]()
