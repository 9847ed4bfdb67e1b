"""BLAKE3 of many short messages at once, compiled for this CPU by LLVM.

A tree message is a prefix byte and then one or two digests, so it fits in BLAKE3's first chunk.
That leaves only the compression function (section 2.2 of the BLAKE3 paper), written here over
vectors that hold the same word of `LANES` messages. It compiles too quickly to need a cache.
"""

import ctypes
from collections.abc import Sequence
from functools import cache

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

LANES = 16 if llvm.get_host_cpu_features().get("avx512f") else 8
"""As many words as a register holds. More would spill, and take far longer to compile."""
WORD = ir.IntType(32)
VECTOR = ir.VectorType(WORD, LANES)

IV = (0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19)  # fmt: skip
PERMUTATION = (2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8)
COLUMNS = ((0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15))
DIAGONALS = ((0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14))
ROUNDS = 7
_ROTATE = f"llvm.fshr.v{LANES}i32"
CHUNK_START, CHUNK_END, ROOT = 1, 2, 8


@cache
def _constant(value: int) -> ir.Value:
    return ir.Constant(VECTOR, [value] * LANES)


def _compress(
    code: ir.IRBuilder, chain: Sequence[ir.Value], block: Sequence[ir.Value], size: int, flags: int
) -> list[ir.Value]:
    v = [*chain, *map(_constant, (*IV[:4], 0, 0, size, flags))]
    message = [*block, *[_constant(0)] * (16 - len(block))]

    def rotate(word: ir.Value, bits: int) -> ir.Value:
        return code.call(code.module.get_global(_ROTATE), [word, word, _constant(bits)])

    # The rounds are a loop, since written out they take several times as long to compile.
    before, loop, after = code.block, code.append_basic_block(), code.append_basic_block()
    code.branch(loop)
    code.position_at_end(loop)
    initial = [WORD(0), *v, *message]
    carried = [code.phi(value.type) for value in initial]
    number, v, message = carried[0], carried[1:17], carried[17:]
    words = iter(message)
    for a, b, c, d in COLUMNS + DIAGONALS:
        for first_turn, second_turn in (16, 12), (8, 7):
            v[a] = code.add(code.add(v[a], next(words)), v[b])
            v[d] = rotate(code.xor(v[d], v[a]), first_turn)
            v[c] = code.add(v[c], v[d])
            v[b] = rotate(code.xor(v[b], v[c]), second_turn)
    following = [code.add(number, WORD(1)), *v, *(message[index] for index in PERMUTATION)]
    for phi, first, later in zip(carried, initial, following, strict=True):
        phi.add_incoming(first, before)
        phi.add_incoming(later, loop)
    code.cbranch(code.icmp_unsigned("<", following[0], WORD(ROUNDS)), loop, after)
    code.position_at_end(after)
    return [code.xor(v[index], v[index + 8]) for index in range(8)]


def _hash(code: ir.IRBuilder, prefix: int, body: Sequence[ir.Value]) -> list[ir.Value]:
    # The prefix pushes the top byte of each little-endian word into the next word.
    carried = [_constant(prefix), *(code.lshr(word, _constant(24)) for word in body)]
    words = [
        code.or_(low, code.shl(word, _constant(8)))
        for low, word in zip(carried, body, strict=False)
    ]
    words.append(carried[-1])
    chain = [_constant(word) for word in IV]
    size, flags = 1 + 4 * len(body), CHUNK_START
    if size > 64:
        chain = _compress(code, chain, words[:16], 64, flags)
        words, size, flags = words[16:], size - 64, 0
    return _compress(code, chain, words, size, flags | CHUNK_END | ROOT)


def _transpose(code: ir.IRBuilder, vectors: Sequence[ir.Value], turns: int) -> list[ir.Value]:
    """Interleave the two halves of `vectors`, `turns` times: a transpose of 2**turns rows."""
    zipped = [index for lane in range(LANES) for index in (lane, lane + LANES)]
    masks = ir.Constant(VECTOR, zipped[:LANES]), ir.Constant(VECTOR, zipped[LANES:])
    for _ in range(turns):
        pairs = zip(vectors, vectors[len(vectors) // 2 :], strict=False)
        vectors = [
            code.shuffle_vector(left, right, mask) for left, right in pairs for mask in masks
        ]
    return list(vectors)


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
    hashed = _hash(code, prefix, _transpose(code, body, turns=LANES.bit_length() - 1))
    for index, vector in enumerate(_transpose(code, hashed, turns=3)):
        code.store(vector, code.gep(target, [WORD(index)]), align=1)
    following = code.add(group, WORD(1))
    group.add_incoming(WORD(0), entry)
    group.add_incoming(following, code.block)
    code.cbranch(code.icmp_unsigned("<", following, groups), loop, done)


class Kernel:
    """The compiled code. Calls release the GIL."""

    def __init__(self, prefix_by_width: dict[int, int]) -> None:
        llvm.check_jit_execution()  # Raises OSError where running the code would crash.
        module = ir.Module()
        ir.Function(module, ir.FunctionType(VECTOR, [VECTOR] * 3), _ROTATE)
        for width, prefix in prefix_by_width.items():
            _define(module, f"hash{width}", prefix, width // 4)
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
            cpu=llvm.get_host_cpu_name(),
            features=llvm.get_host_cpu_features().flatten(),
            opt=1,
            jit=True,
        )
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(str(module)), machine)
        self._engine.finalize_object()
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
        digests = np.empty((len(messages), 32), np.uint8)
        if count:
            self._functions[width](
                messages.ctypes.data, digests.ctypes.data, len(messages) // LANES
            )
        return digests[:count]
