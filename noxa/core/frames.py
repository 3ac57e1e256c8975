"""Messages on a socket: a length, then MessagePack."""

from __future__ import annotations

from typing import Any

import msgspec

READ_SIZE = 256 * 1024
_HEADER_SIZE = 8
_encoder = msgspec.msgpack.Encoder()


def pack(message: Any) -> bytearray:
    frame = bytearray(_HEADER_SIZE)
    _encoder.encode_into(message, frame, _HEADER_SIZE)
    frame[:_HEADER_SIZE] = (len(frame) - _HEADER_SIZE).to_bytes(_HEADER_SIZE)
    return frame


class Unpacker:
    """Cuts what a socket delivers back into the messages that were packed."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[bytearray]:
        buffer = self._buffer
        buffer += data
        messages: list[bytearray] = []
        while len(buffer) >= _HEADER_SIZE:
            end = _HEADER_SIZE + int.from_bytes(buffer[:_HEADER_SIZE])
            if len(buffer) < end:
                break
            if len(buffer) == end:
                # Handed over rather than copied, since it may be very large.
                del buffer[:_HEADER_SIZE]
                self._buffer = bytearray()
                return [*messages, buffer]
            messages.append(buffer[_HEADER_SIZE:end])
            del buffer[:end]
        return messages
