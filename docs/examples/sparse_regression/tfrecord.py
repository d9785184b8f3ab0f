"""Writes tf.train.Example records without TensorFlow."""

import struct
from collections.abc import Iterable, Sequence
from functools import cache


@cache
def varint(number: int) -> bytes:
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, contents: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(contents)) + contents


def bytes_list(*strings: bytes) -> bytes:
    return field(1, b"".join(field(1, string) for string in strings))


def float_list(values: Sequence[float]) -> bytes:
    return field(2, field(1, struct.pack(f"<{len(values)}f", *values)))


def int64_list(values: Iterable[int]) -> bytes:
    return field(3, field(1, b"".join(map(varint, values))))


def example(**features: bytes) -> bytes:
    return field(1, b"".join(field(1, field(1, name.encode()) + field(2, value)) for name, value in features.items()))


def crc32c_of_byte(remainder: int) -> int:
    for _ in range(8):
        remainder = remainder >> 1 ^ 0x82F63B78 * (remainder & 1)
    return remainder


CRC32C_TABLE = [crc32c_of_byte(byte) for byte in range(256)]


def with_checksum(contents: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in contents:
        crc = crc >> 8 ^ CRC32C_TABLE[crc & 255 ^ byte]
    crc ^= 0xFFFFFFFF
    return contents + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def record(contents: bytes) -> bytes:
    return with_checksum(struct.pack("<Q", len(contents))) + with_checksum(contents)
