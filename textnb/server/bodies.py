"""Bounds on the memory that requests take, each and all together."""

import zlib

SMALL_BYTES = 256_000  # Such a request is always let in, so that large ones that stall cannot shut out ordinary mail.
_LARGEST_AT_ONCE = 4
_ZLIB_OR_GZIP = zlib.MAX_WBITS | 32


class TooLargeError(Exception):
    def __init__(self, max_bytes: int) -> None:
        super().__init__(f"the request is over the limit of {max_bytes:,} bytes; see --max-size")


class BusyError(Exception):
    def __init__(self) -> None:
        super().__init__("too many large requests are under way; try again")


class Buffers:
    """Counts the bytes of the requests under way, in both protocols. Only the event loop's thread may use it."""

    def __init__(self, max_bytes: int) -> None:
        self.total = 0
        self._most = _LARGEST_AT_ONCE * max_bytes
        self._sizes: dict[object, int] = {}

    def hold(self, request: object, size: int) -> None:
        """Record that a request now takes this many bytes, or refuse it."""
        if size > SMALL_BYTES:
            self.release(request)
            if self.total + size > self._most:
                raise BusyError
            self._sizes[request] = size
            self.total += size

    def release(self, request: object) -> None:
        self.total -= self._sizes.pop(request, 0)


def decompressed(packed: bytes, max_bytes: int) -> bytes:
    """Undo zlib or gzip. Raise zlib.error unless the bytes are one whole stream."""
    decompressor = zlib.decompressobj(_ZLIB_OR_GZIP)
    content = decompressor.decompress(packed, max_bytes + 1)
    if len(content) > max_bytes:
        raise TooLargeError(max_bytes)
    if not decompressor.eof or decompressor.unused_data:
        raise zlib.error("the compressed body is cut short, or followed by more")
    return content
