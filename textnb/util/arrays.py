"""Small array idioms that NumPy lacks. A run is a stretch of neighbours that belong together."""

from collections.abc import Callable, Iterator

import numpy as np


def offsets(sizes: np.ndarray) -> np.ndarray:
    """Return where each run starts, then where the last one ends."""
    result = np.zeros(len(sizes) + 1, dtype=np.intp)
    np.add.accumulate(sizes, dtype=np.intp, out=result[1:])
    return result


def run_sizes(bounds: np.ndarray) -> np.ndarray:
    """Undo `offsets`. On a short array this takes a fifth of the time of `np.diff`."""
    return bounds[1:] - bounds[:-1]


def run_numbers(sizes: np.ndarray) -> np.ndarray:
    """Return the number of the run that each element belongs to."""
    return np.arange(len(sizes)).repeat(sizes)


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Concatenate `range(start, start + size)` for each pair."""
    result = (starts - offsets(sizes)[:-1]).repeat(sizes)
    result += np.arange(len(result))
    return result


def run_sums(naturals: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Sum each run of whole numbers. Unlike `np.add.reduceat`, this allows empty runs."""
    return run_sizes(offsets(naturals).take(bounds))


def run_offsets(values: np.ndarray) -> np.ndarray:
    """Return where each run of equal values starts, then where the last one ends."""
    changes = np.empty(len(values) + 1, dtype=bool)
    changes[0] = changes[-1] = True
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    return changes.nonzero()[0]


def spans(costs: np.ndarray, budget: int) -> Iterator[slice]:
    """Cut a sequence into slices that each exceed the budget by at most their last element's cost."""
    bounds = run_offsets(offsets(costs)[:-1] // budget).tolist()
    return map(slice, bounds[:-1], bounds[1:])


def locate(sorted_values: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each wanted value is or would be inserted, and whether it is there."""
    places = sorted_values.searchsorted(wanted)
    if not len(sorted_values):
        return places, np.zeros(len(wanted), dtype=bool)
    return places, sorted_values.take(places, mode="clip") == wanted


def interleaved(places: np.ndarray, size: int) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Return a function that does `np.insert` at these ascending places into arrays of this size, but faster."""
    added = places + np.arange(len(places))
    kept: np.ndarray = np.ones(size + len(places), dtype=bool)
    kept[added] = False
    if 20 * len(places) > size:  # A mask with many gaps is slower than positions.
        kept = kept.nonzero()[0]

    def insert(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        result = np.empty(size + len(places), dtype=np.result_type(old, new))
        result[kept] = old
        result[added] = new
        return result

    return insert


def smallest_dtype(naturals: np.ndarray) -> np.ndarray:
    """Return non-negative integers in the smallest type that holds them and still mixes with signed ones."""
    kind = np.min_scalar_type(int(naturals.max(initial=0)))
    return naturals.astype(np.int64 if kind == np.uint64 else kind, copy=False)


def grown_to(array: np.ndarray, size: int) -> np.ndarray:
    """Return the array, or a zero-padded copy at least twice as long if it is shorter than `size`."""
    if size <= len(array):
        return array
    grown = np.zeros(max(size, 2 * len(array)), dtype=array.dtype)
    grown[: len(array)] = array
    return grown


def distinct(values: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop the repeats within each run of natural numbers; return what is left, ascending, and its runs' offsets."""
    return _distinct(values, bounds)[:2]


def distinct_counts(values: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Do `distinct`, and also return how often each remaining value occurred."""
    values, bounds, repeats = _distinct(values, bounds)
    return values, bounds, repeats[1:] - repeats[:-1]


def distinct_sums(
    values: np.ndarray, bounds: np.ndarray, amounts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Do `distinct`, and also return the sum of the whole `amounts` that go with each remaining value."""
    shift = max(len(values) - 1, 0).bit_length()
    tagged, tagged_bounds = distinct((values.astype(np.int64) << shift) | np.arange(len(values)), bounds)
    values = tagged >> shift
    is_first = np.ones(len(values) + 1, dtype=bool)
    np.not_equal(values[1:], values[:-1], out=is_first[1:-1])
    is_first[tagged_bounds] = True
    firsts, bounds = selected(is_first, tagged_bounds)
    return values.take(firsts[:-1]), bounds, run_sums(amounts.take(tagged & ((1 << shift) - 1)), firsts)


def _distinct(values: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shift, floors = _floors(values, len(bounds) - 1)
    packed = floors[:-1].repeat(bounds[1:] - bounds[:-1])
    packed |= values
    packed.sort()
    repeats = run_offsets(packed)
    packed = packed.take(repeats[:-1])
    return packed & ((1 << shift) - 1), packed.searchsorted(floors), repeats


def _floors(values: np.ndarray, runs: int) -> tuple[int, np.ndarray]:
    """Return the bits that the values need, and each run's number above those bits, so that one sort does all runs."""
    shift = int(values.max(initial=0)).bit_length()
    kind: type[np.signedinteger] = np.int32 if (runs + 1) << shift < 2**31 else np.int64  # Narrow sorts faster.
    return shift, np.arange(runs + 1, dtype=kind) << shift


def selected(chosen: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the true elements, and the offsets that runs have among those alone."""
    positions = chosen.nonzero()[0]
    return positions, positions.searchsorted(bounds)


def ranks_within(groups: np.ndarray) -> np.ndarray:
    """Return how many earlier elements have the same group."""
    order = groups.argsort(kind="stable")
    bounds = run_offsets(groups[order])
    ranks = np.empty(len(groups), dtype=np.intp)
    ranks[order] = np.arange(len(groups)) - bounds[:-1].repeat(np.diff(bounds))
    return ranks


def commonest(counts: np.ndarray, min_count: int | None, max_features: int | None) -> np.ndarray:
    """Return the positions, ascending, of the largest counts that reach `min_count`; ties go to the first."""
    kept = (counts >= (min_count or 1)).nonzero()[0]
    return np.sort(kept[np.argsort(-counts[kept], kind="stable")[:max_features]]) if max_features else kept


def row_blocks(rows: np.ndarray, cells: int = 1 << 19) -> list[slice]:
    """Cut a matrix into blocks of rows that are small enough to copy, and to stay in the processor's cache."""
    size = max(cells // max(rows.shape[1], 1), 64)
    return [slice(start, start + size) for start in range(0, len(rows), size)]


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Scale the rows in place. Rows of zeros stay so."""
    vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-20)[:, None]
    return vectors


def sorted_hashes(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the order of 64-bit hashes, equal ones by position, and the hashes in that order without their last bits.

    Those bits make way for the position, as a plain sort is far quicker than `np.unique` or `argsort`.
    """
    position_bits = np.uint64((1 << len(keys).bit_length()) - 1)
    packed = np.sort(keys & ~position_bits | np.arange(len(keys), dtype=np.uint64))
    return (packed & position_bits).view(np.int64), packed & ~position_bits
