"""BLAKE3 of many of the tree's messages at once.

Each is a prefix byte and then one or two digests, so it fits in BLAKE3's first chunk.
"""

import ctypes
from collections.abc import Sequence

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from attestrum_engine.manifest import ids
from attestrum_engine.manifest.hashing.lanes import (
    CHUNK_END,
    CHUNK_START,
    IV,
    LANES,
    ROOT,
    VECTOR,
    WORD,
    compiled,
    compress,
    constant,
    new_module,
    transpose,
)


def _hash(code: ir.IRBuilder, prefix: int, body: Sequence[ir.Value]) -> list[ir.Value]:
    # The prefix pushes the top byte of each little-endian word into the next word.
    carried = [constant(prefix), *(code.lshr(word, constant(24)) for word in body)]
    words = [
        code.or_(low, code.shl(word, constant(8))) for low, word in zip(carried, body, strict=False)
    ]
    words.append(carried[-1])
    chain = [constant(word) for word in IV]
    size, flags = 1 + 4 * len(body), CHUNK_START
    if size > 64:
        chain = compress(code, chain, words[:16], *map(constant, (0, 64, flags)))
        words, size, flags = words[16:], size - 64, 0
    return compress(code, chain, words, *map(constant, (0, size, flags | CHUNK_END | ROOT)))


def _define(module: ir.Module, name: str, prefix: int, words: int) -> None:
    """Define `name(messages, digests, groups)`, which hashes `groups` times `LANES` messages."""
    signature = ir.FunctionType(ir.VoidType(), [VECTOR.as_pointer(), VECTOR.as_pointer(), WORD])
    function = ir.Function(module, signature, name)
    messages, digests, groups = function.args
    entry, loop, done = (function.append_basic_block() for _ in range(3))
    ir.IRBuilder(entry).branch(loop)
    ir.IRBuilder(done).ret_void()

    code = ir.IRBuilder(loop)
    group = code.phi(WORD)
    source = code.gep(messages, [code.mul(group, WORD(words))])
    target = code.gep(digests, [code.mul(group, WORD(8))])
    body = [code.load(code.gep(source, [WORD(index)]), align=1) for index in range(words)]
    hashed = _hash(code, prefix, transpose(code, body, turns=LANES.bit_length() - 1))
    for index, vector in enumerate(transpose(code, hashed, turns=3)):
        code.store(vector, code.gep(target, [WORD(index)]), align=1)
    following = code.add(group, WORD(1))
    group.add_incoming(WORD(0), entry)
    group.add_incoming(following, code.block)
    code.cbranch(code.icmp_unsigned("<", following, groups), loop, done)


class Kernel:
    """The compiled code. Calls release the GIL."""

    def __init__(self, prefix_by_width: dict[int, int]) -> None:
        module = new_module()
        for width, prefix in prefix_by_width.items():
            _define(module, f"hash{width}", prefix, width // 4)
        self._engine = compiled(module)
        signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint32)
        self._functions = {
            width: signature(self._engine.get_function_address(f"hash{width}"))
            for width in prefix_by_width
        }

    def hash_rows(self, messages: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """The digest of each row of `messages`, after the prefix for rows of that width."""
        count, width = messages.shape
        if spare := -count % LANES:
            messages = np.concatenate([messages, np.zeros((spare, width), np.uint8)])
        messages = np.ascontiguousarray(messages)
        digests = ids.empty(len(messages))
        if count:
            self._functions[width](
                messages.ctypes.data, digests.ctypes.data, len(messages) // LANES
            )
        return digests[:count]
