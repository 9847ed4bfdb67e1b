"""BLAKE3 of many documents at once: the nodes of all their trees are spread over the lanes.

A node is a chunk of up to 1,024 bytes, or a parent of two chaining values (section 2.1 of the paper).
The nodes read from one buffer and write to it. It holds the documents, and then a slot of two
chaining values for each chunk: the input of the parent whose right child starts at that chunk.
No parent has the slot of a document's first chunk, so the digest goes there.
"""

import ctypes
from itertools import pairwise

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from attestrum_engine.manifest.hashing.lanes import (
    CHUNK_END,
    CHUNK_START,
    IV,
    LANES,
    PARENT,
    ROOT,
    VECTOR,
    WORD,
    compiled,
    compress,
    constant,
    new_module,
    transpose,
)

CHUNK, BLOCK, DIGEST = 1024, 64, 32
SOURCE, SIZE, COUNTER, FIRST_FLAGS, LAST_FLAGS, TARGET = FIELDS = range(6)
"""The columns of a table of nodes. The flags are those of a node's first and last block."""

_BYTE, _NUMBER = ir.IntType(8), ir.IntType(64)
Numbers = NDArray[np.int64]


class NodeKernel:
    """The compiled code. Calls release the GIL."""

    def __init__(self) -> None:
        module = new_module()
        _define(module, "hash_nodes")
        self._engine = compiled(module)
        signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, *[ctypes.c_int64] * 2)
        self._hash_nodes = signature(self._engine.get_function_address("hash_nodes"))

    def digests(self, data: NDArray[np.uint8], offsets: Numbers) -> NDArray[np.uint8]:
        """Of the documents that lie between the `offsets`, which go from 0 to the end of `data`."""
        chunks = np.maximum(1, (offsets[1:] - offsets[:-1] + CHUNK - 1) // CHUNK)
        ends = chunks.cumsum()
        firsts = ends - chunks
        nodes, levels = _nodes(offsets, chunks, firsts)
        # Whole blocks are loaded, so the slots also keep the last load within the buffer.
        buffer = np.empty(len(data) + BLOCK * int(ends[-1]), np.uint8)
        buffer[: len(data)] = data
        addresses = buffer.ctypes.data, nodes.ctypes.data
        for start, stop in pairwise(levels):
            self._hash_nodes(*addresses, start, stop)
        return np.asarray(buffer[len(data) :].reshape(-1, DIGEST).take(2 * firsts + 1, axis=0))


def _nodes(offsets: Numbers, chunks: Numbers, firsts: Numbers) -> tuple[Numbers, list[int]]:
    """The table, and where its levels start and end. A node needs only those of earlier levels."""
    documents = np.arange(len(chunks)).repeat(chunks)
    count, slots = len(documents), offsets[-1]
    counters = np.arange(count) - firsts[documents]
    sources = offsets[documents] + CHUNK * counters
    sizes = np.minimum(offsets[1:][documents] - sources, CHUNK)

    # Chunks go by size, so that the lanes end together. Parents go by the chunks in their left child.
    halves = counters & -counters
    by_size, by_half = _order(sizes), _order(np.frexp(halves)[1])[len(chunks) :]
    halves = halves[by_half]
    nodes = np.empty((count + len(halves), len(FIELDS)), np.int64)
    leaves, parents = nodes[:count], nodes[count:]
    leaves[:, SOURCE], leaves[:, SIZE] = sources[by_size], sizes[by_size]
    leaves[:, COUNTER] = counters[by_size]
    leaves[:, FIRST_FLAGS], leaves[:, LAST_FLAGS] = CHUNK_START, CHUNK_END
    parents[:, SOURCE], parents[:, SIZE], parents[:, COUNTER] = slots + BLOCK * by_half, BLOCK, 0
    parents[:, FIRST_FLAGS], parents[:, LAST_FLAGS] = PARENT, 0

    # A node is over `widths` chunks from `starts` on, or as many of them as its document has.
    starts = np.concatenate([by_size, by_half - halves])
    widths = np.concatenate([np.ones(count, np.int64), 2 * halves])
    within = counters[starts]
    is_last = within + widths >= chunks[documents[starts]]
    is_right = is_last | (within & widths > 0)
    nodes[:, TARGET] = slots + BLOCK * starts + np.where(is_right, DIGEST, BLOCK * widths)
    nodes[:, LAST_FLAGS] |= np.where(is_last & (within == 0), ROOT, 0)
    return nodes, [0, *(np.flatnonzero(widths[1:] != widths[:-1]) + 1).tolist(), len(nodes)]


def _order(keys: NDArray[np.integer]) -> Numbers:
    return keys.astype(np.uint16).argsort(kind="stable")  # A radix sort, for keys this short.


def _define(module: ir.Module, name: str) -> None:
    """Define `name(buffer, nodes, start, stop)`, which hashes those rows of the table."""
    arguments = [_BYTE.as_pointer(), _NUMBER.as_pointer(), _NUMBER, _NUMBER]
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), arguments), name)
    buffer, nodes, start, stop = function.args
    entry, loop, done = (function.append_basic_block() for _ in range(3))
    ir.IRBuilder(entry).branch(loop)
    ir.IRBuilder(done).ret_void()

    code = ir.IRBuilder(loop)
    first, last = code.phi(_NUMBER), code.sub(stop, _NUMBER(1))
    rows = []
    for lane in range(LANES):  # Lanes to spare repeat the last node.
        number = _least(code, code.add(first, _NUMBER(lane)), last)
        row = code.gep(nodes, [code.mul(number, _NUMBER(len(FIELDS)))])
        rows.append([code.load(code.gep(row, [_NUMBER(field)])) for field in FIELDS])
    chain = transpose(code, _hash_blocks(code, buffer, rows), turns=3)
    for lane, row in enumerate(rows):
        vector, at = divmod(8 * lane, LANES)
        words = ir.Constant(ir.VectorType(WORD, 8), list(range(at, at + 8)))
        value = code.shuffle_vector(chain[vector], chain[vector], words)
        target = code.bitcast(code.gep(buffer, [row[TARGET]]), value.type.as_pointer())
        code.store(value, target, align=1)
    following = code.add(first, _NUMBER(LANES))
    first.add_incoming(start, entry)
    first.add_incoming(following, code.block)
    code.cbranch(code.icmp_signed("<", following, stop), loop, done)


def _hash_blocks(
    code: ir.IRBuilder, buffer: ir.Value, rows: list[list[ir.Value]]
) -> list[ir.Value]:
    """The chaining value of each lane's node. The last lane's must be the longest."""
    sizes, counters, first_flags, last_flags = (
        _vector(code, [row[field] for row in rows])
        for field in (SIZE, COUNTER, FIRST_FLAGS, LAST_FLAGS)
    )
    before, loop, after = code.block, code.append_basic_block(), code.append_basic_block()
    code.branch(loop)
    code.position_at_end(loop)
    initial = [_NUMBER(0), sizes, first_flags, *map(constant, IV)]
    carried = [code.phi(value.type) for value in initial]
    at, left, flags, *chain = carried

    loaded = []
    for row in rows:  # A lane that has ended stays at its end.
        source = code.gep(buffer, [code.add(row[SOURCE], _least(code, at, row[SIZE]))])
        source = code.bitcast(source, VECTOR.as_pointer())
        loaded += [code.load(code.gep(source, [WORD(n)]), align=1) for n in range(16 // LANES)]
    size = _least(code, left, constant(BLOCK))
    block = _zero_padded(code, transpose(code, loaded, turns=LANES.bit_length() - 1), size)
    is_last = code.icmp_signed("<=", left, constant(BLOCK))
    flags = code.or_(flags, code.select(is_last, last_flags, constant(0)))
    hashed = compress(code, chain, block, counters, size, flags)

    has_block = code.icmp_signed(">=", left, constant(0))  # An empty document has one block.
    chain = [code.select(has_block, new, old) for new, old in zip(hashed, chain, strict=True)]
    left = code.select(is_last, constant(-1), code.sub(left, constant(BLOCK)))
    following = [code.add(at, _NUMBER(BLOCK)), left, constant(0), *chain]
    for phi, first, later in zip(carried, initial, following, strict=True):
        phi.add_incoming(first, before)
        phi.add_incoming(later, code.block)
    code.cbranch(code.icmp_signed("<", following[0], rows[-1][SIZE]), loop, after)
    code.position_at_end(after)
    return chain


def _zero_padded(code: ir.IRBuilder, block: list[ir.Value], size: ir.Value) -> list[ir.Value]:
    bits = code.shl(code.and_(size, constant(3)), constant(3))
    of_cut_word = code.sub(code.shl(constant(1), bits), constant(1))
    whole_words, padded = code.ashr(size, constant(2)), []
    for number, word in enumerate(block):
        is_whole, is_cut = (
            code.sext(code.icmp_signed(test, whole_words, constant(number)), VECTOR)
            for test in (">", "==")
        )
        padded.append(code.and_(word, code.or_(is_whole, code.and_(is_cut, of_cut_word))))
    return padded


def _vector(code: ir.IRBuilder, numbers: list[ir.Value]) -> ir.Value:
    vector = constant(0)
    for lane, number in enumerate(numbers):
        vector = code.insert_element(vector, code.trunc(number, WORD), WORD(lane))
    return vector


def _least(code: ir.IRBuilder, one: ir.Value, other: ir.Value) -> ir.Value:
    return code.select(code.icmp_signed("<", one, other), one, other)
