"""A hash table from 64-bit keys to consecutive numbers, worked a whole array at a time."""

import numpy as np

from textnb.util.arrays import grown_to

# Sparse tables need few rounds of probing, but a large one is slowed more by missing the cache.
_SLOTS_PER_KEY = 8
_FEWEST_SLOTS_PER_KEY = 3
_LARGE_SLOTS = 2**21 - 1
_SMALLEST_BITS = 12


class KeyTable:
    """Numbers well-mixed keys from 1 up; 0 means absent. Open addressing with linear probing.

    Common keys get first choice of slots, so that nearly every look-up ends at the first.
    """

    def __init__(self, keys: np.ndarray | None = None, common: np.ndarray | None = None) -> None:
        """Start empty, or with these distinct keys, of which some may be marked as `common`."""
        self._keys = np.concatenate([np.zeros(1, np.uint64), np.empty(0, np.uint64) if keys is None else keys])
        self._count = len(self._keys) - 1
        self._allot(self._count)
        numbers = np.arange(1, self._count + 1, dtype=np.int32)
        self._settle(numbers if common is None else np.concatenate([numbers[~common], numbers[common]]))

    def __len__(self) -> int:
        return self._count

    @property
    def keys(self) -> np.ndarray:
        """The keys in the order of their numbers."""
        return self._keys[1 : self._count + 1]

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Return each key's number, or 0."""
        return self._probe(keys, self._homes(keys))

    def add(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each key's number, and for each newly given number a position in `keys` that has it."""
        slots = self._homes(keys)
        numbers = self._probe(keys, slots)
        absent = (numbers == 0).nonzero()[0]
        if _bits_for(self._count + len(absent)) >= len(self._slots).bit_length():
            self._grow(self._count + len(absent))
            slots = self._homes(keys)
        self._keys = grown_to(self._keys, self._count + len(absent) + 1)
        firsts = [absent[:0]]
        slots = slots[absent]
        while len(absent):
            slots &= len(self._slots) - 1
            firsts.append(self._claim(keys, absent, slots))
            numbers[absent] = held = self._slots[slots]
            lost = self._keys[held] != keys[absent]
            absent = absent[lost]
            slots = slots[lost] + 1
        return numbers, np.concatenate(firsts)

    def _homes(self, keys: np.ndarray) -> np.ndarray:
        return (keys >> self._shift).view(np.int64)

    def _probe(self, keys: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """Move each slot, in place, on to its key or to a gap, and return the numbers there."""
        numbers = self._slots.take(slots, mode="wrap")  # Wrapping is also the quickest check of bounds.
        pending = (self._keys.take(numbers, mode="wrap") != keys).nonzero()[0]
        pending = pending[numbers[pending] != 0]
        while len(pending):
            slots[pending] = moved = slots[pending] + 1
            numbers[pending] = held = self._slots.take(moved, mode="wrap")
            pending = pending[np.logical_and(held, self._keys.take(held) != keys[pending])]
        return numbers

    def _claim(self, keys: np.ndarray, positions: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """Give each free slot to one of the keys that want it, and return the winners' positions."""
        free = self._slots[slots] == 0
        positions = positions[free]
        slots = slots[free]
        self._slots[slots] = positions  # Where several write to one slot, one write stands: that is the winner.
        won = self._slots[slots] == positions
        winners = positions[won]
        first = self._count + 1
        self._count = self._count + len(winners)
        self._slots[slots[won]] = np.arange(first, self._count + 1)
        self._keys[first : self._count + 1] = keys[winners]
        return winners

    def _allot(self, count: int) -> None:
        bits = _bits_for(count)
        self._shift = np.array(64 - bits, np.uint64)
        self._slots = np.zeros(1 << bits, dtype=np.int32)

    def _grow(self, count: int) -> None:
        self._allot(count)
        self._settle(np.arange(self._count, 0, -1, dtype=np.int32))  # The keys met first tend to be the commonest.

    def _settle(self, numbers: np.ndarray) -> None:
        """Fill an empty table. Of the keys that want one slot, the last gets it."""
        slots = self._homes(self._keys.take(numbers))
        self._slots[slots] = numbers
        while len(lost := (self._slots.take(slots) != numbers).nonzero()[0]):
            numbers = numbers[lost]
            slots = (slots[lost] + 1) & (len(self._slots) - 1)
            free = self._slots[slots] == 0
            self._slots[slots[free]] = numbers[free]


def _bits_for(keys: int) -> int:
    slots = max(min(keys * _SLOTS_PER_KEY, _LARGE_SLOTS), keys * _FEWEST_SLOTS_PER_KEY)
    return max(slots.bit_length(), _SMALLEST_BITS)
