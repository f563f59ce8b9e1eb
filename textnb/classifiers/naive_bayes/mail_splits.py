"""Rejoin words that were split to get them past a filter, as in "fr ee" or "f.r.e.e", whatever is between the pieces.

Only a vocabulary can tell which gaps are within words. So this is done when a message is scored, and never when it is
learned: a message's counts must not depend on what was learned before it.
"""

from collections.abc import Callable

import numpy as np

from textnb.classifiers.naive_bayes.mail_counts import CountedTerms
from textnb.features.text import scanner
from textnb.features.text.folding import Folding
from textnb.features.text.hashing import word_keys
from textnb.util.arrays import offsets, ranges

Rates = Callable[[np.ndarray], np.ndarray]  # from words' keys to the share of the learned messages that have each

# `benchmarks/mail.py rejoining` shows what a change to each of these four does.
FEWEST_SPLITS = 3  # for a message to be rejoined
NEARBY = 100  # words, within which those must be
# Minus the log probability of a known word is this less the log of its rate. An unknown one costs so much a byte.
WORD_COST = 3.0
LETTER_COST = 2.0

_RUN = 5  # single letters: more than in "U.S.S.R."
_MOST_PIECES = 14  # in a word
_PIECES_AT_ONCE = 10_000
_PADDING = np.zeros(8, dtype=np.uint8)  # `word_keys` reads past the end.


def split_messages(found: CountedTerms, rates: Rates) -> list[int]:
    """Return the messages that have several splits close together.

    A split is a pair of words that the model has never met, and that join into a word commoner than one of them; or
    a pair in a run of single letters.
    """
    terms = found.terms
    # A pair's key is odd. Those whose next bit is clear are a fair half of them, which is enough.
    pairs = (terms.keys.take(found.occurrences) & 3 == 1).nonzero()[0]
    seconds, _ = terms.last_words(found.occurrences.take(pairs))
    is_split = _end_runs_of_letters(terms.words, seconds)
    unmet = (np.maximum.reduce(found.counts).take(pairs) == 0).nonzero()[0]
    if len(unmet):
        is_split[unmet[_better_joined(terms.words, terms.word_keys, seconds.take(unmet), rates)]] = True
    splits = is_split.nonzero()[0]
    if len(splits) < FEWEST_SPLITS:
        return []
    owners = found.messages[pairs[splits]]
    places = seconds[splits]
    step = FEWEST_SPLITS - 1
    are_close = (owners[step:] == owners[:-step]) & (places[step:] - places[:-step] < NEARBY)
    return sorted(set(owners[step:][are_close].tolist()))


def _end_runs_of_letters(words: scanner.Words, chosen: np.ndarray) -> np.ndarray:
    letters_before = offsets((words.lengths == 1) & (words.data.take(words.starts) >= ord("a")))
    return letters_before.take(chosen + 1) - letters_before.take(chosen + 1 - _RUN, mode="clip") == _RUN


def _better_joined(words: scanner.Words, keys: np.ndarray, seconds: np.ndarray, rates: Rates) -> np.ndarray:
    """Return the positions of the pairs, given by their second words, whose join is commoner than one of the two."""
    both = seconds[:, None] + [-1, 0]
    letters, bounds = _end_to_end(words, both.ravel())
    joins = rates(word_keys(letters, bounds[:-1:2], bounds[2::2] - bounds[:-1:2]))
    known = joins.nonzero()[0]
    if not len(known):  # as in most messages
        return known
    return known[joins[known] > rates(keys[both[known].ravel()]).reshape(-1, 2).min(axis=1)]


def rejoined(text: str, folding: Folding, rates: Rates) -> str:
    """Return the likeliest words that the pieces of a text make."""
    pieces = scanner.scan([text], folding)
    blocks = np.array_split(np.arange(len(pieces.starts)), len(pieces.starts) // _PIECES_AT_ONCE + 1)
    return b" ".join([_likeliest_words(*_end_to_end(pieces, block), rates) for block in blocks]).decode()


def _end_to_end(words: scanner.Words, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the bytes of some words with no gaps between, and their offsets."""
    lengths = words.lengths.take(chosen)
    return np.concatenate([words.data.take(ranges(words.starts.take(chosen), lengths)), _PADDING]), offsets(lengths)


def _likeliest_words(letters: np.ndarray, bounds: np.ndarray, rates: Rates) -> bytes:
    """Part the known words from the rest. The pieces between two of them make one unknown word, and so no clue."""
    pieces = np.arange(len(bounds) - 1)
    runs = np.minimum(len(pieces) - pieces, _MOST_PIECES)
    starts = bounds[pieces.repeat(runs)]
    stops = bounds[ranges(pieces + 1, runs)]
    found = rates(word_keys(letters, starts, stops - starts))
    known = found.nonzero()[0]
    known = known[stops[known].argsort()]
    starts, stops = starts[known], stops[known]
    chosen = _best_spans(starts, stops, LETTER_COST * (stops - starts) - WORD_COST + np.log(found[known]))
    return np.insert(letters[: bounds[-1]], np.append(starts[chosen], stops[chosen]), ord(" ")).tobytes()


def _best_spans(starts: np.ndarray, stops: np.ndarray, gains: np.ndarray) -> list[int]:
    """Choose the spans that gain most and do not overlap: weighted interval scheduling. `stops` must ascend."""
    earlier = stops.searchsorted(starts, side="right").tolist()  # how many spans end before each starts
    best = [0.0]  # the gain from the first so many spans
    for before, gain in zip(earlier, gains.tolist(), strict=True):
        best.append(max(best[-1], best[before] + gain))
    chosen = []
    left = len(earlier)
    while left:
        left -= 1
        if best[left + 1] > best[left]:
            chosen.append(left)
            left = earlier[left]
    return chosen
