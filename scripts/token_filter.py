"""Build the Bloom filter of o200k tokens that `lorepath.core.text.tokens` counts with."""

from toktok._toktok import Tokenizer

from lorepath.core.text.tokens import FILTER_BITS, FILTER_PATH, filter_positions


def build() -> bytes:
    bits = bytearray(FILTER_BITS // 8)
    for token in Tokenizer("o200k_base").token_byte_values():
        for position in filter_positions(token):
            bits[position >> 3] |= 1 << (position & 7)
    return bytes(bits)


if __name__ == "__main__":
    FILTER_PATH.write_bytes(build())
