"""Which records are copies of each other, exactly or nearly.

Near-duplicates are found by MinHash: two texts have the same lowest hash among their word pairs with a probability
equal to the share of pairs that they have in common.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from textnb.data.records import Part
from textnb.features.text.hashing import head_share
from textnb.features.text.tokenizer import Analyzer
from textnb.util.scramble import scrambled

LIKENESS = 0.7
_HASHES = 64
_MULTIPLIERS = (scrambled(np.arange(1, _HASHES + 1, dtype=np.uint64)) >> np.uint64(32)).astype(np.uint32) | np.uint32(1)


class Sketches(NamedTuple):
    tokens: np.ndarray  # (texts,) how many each has
    signatures: np.ndarray  # (texts, hashes) uint16


def sketch(part: Part) -> Sketches:
    texts = part.read().texts or ()
    tokens = np.zeros(len(texts), dtype=np.int64)
    lowest = np.zeros((_HASHES, len(texts)), dtype=np.uint32)
    for rows, terms in Analyzer().chunks(texts, {}):
        tokens[rows] = terms.sizes
        filled = terms.sizes.nonzero()[0]
        starts = terms.bounds[filled]
        before = head_share(np.roll(terms.keys, 1))
        before[starts] = 0
        pairs = (scrambled(before + terms.keys) >> np.uint64(32)).astype(np.uint32)
        for minima, multiplier in zip(lowest[:, rows], _MULTIPLIERS, strict=True):
            minima[filled] = np.minimum.reduceat(pairs * multiplier, starts)
    return Sketches(tokens, (lowest ^ (lowest >> 16)).T.astype(np.uint16, order="C"))


class Duplicates:
    """Numbers records twice, in ways that do not depend on their order: `exact` copies alike, and `near` ones too."""

    def __init__(self, digests: np.ndarray, sketches: Sketches | None, *, are_observations: bool = False) -> None:
        """Equal rows of a table `are_observations` in their own right, and not copies of one."""
        self.digests = digests
        self.are_observations = are_observations
        _, self.firsts, self.exact = np.unique(digests, return_index=True, return_inverse=True)
        self.near = self.exact
        if sketches is not None:
            worded = sketches.tokens[self.firsts].nonzero()[0]
            links = worded[_alike(sketches.signatures[self.firsts[worded]])]
            self.near = _components(len(self.firsts), links)[self.exact]

    @cached_property
    def groups(self) -> list[np.ndarray]:
        """The positions of the records in each set of two or more copies."""
        rows = ((np.bincount(self.near)[self.near] > 1) & (not self.are_observations)).nonzero()[0]
        rows = rows[self.near[rows].argsort(kind="stable")]
        return np.split(rows, np.diff(self.near[rows]).nonzero()[0] + 1) if len(rows) else []


def _alike(signatures: np.ndarray) -> np.ndarray:
    """Return pairs of alike rows, (2, pairs). Only neighbours among those that agree on four hashes are compared."""
    pairs = [np.zeros((2, 0), dtype=np.intp)]
    rows = np.arange(len(signatures), dtype=np.uint64)
    bits = len(rows).bit_length()
    for band in signatures.view(np.uint64).T:
        ranked = np.sort(scrambled(band.copy()) >> bits << bits | rows)  # far faster than a stable argsort
        order = (ranked & (2**bits - 1)).astype(np.intp)
        met = (np.diff(ranked >> bits) == 0).nonzero()[0]
        candidates = np.stack([order[met], order[met + 1]])
        agreeing = np.count_nonzero(signatures[candidates[0]] == signatures[candidates[1]], axis=1)
        pairs.append(candidates[:, agreeing >= LIKENESS * _HASHES])
    return np.hstack(pairs)


def _components(count: int, links: np.ndarray) -> np.ndarray:
    """Return for each node the lowest one that it is linked to, directly or not."""
    roots = np.arange(count)
    while (links := roots[links][:, roots[links[0]] != roots[links[1]]]).size:
        np.minimum.at(roots, links.max(axis=0), links.min(axis=0))
        while not np.array_equal(jumped := roots[roots], roots):
            roots = jumped
    return roots
