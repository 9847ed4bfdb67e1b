"""BLAKE3's compression function (section 2.2 of its paper), compiled for this CPU by LLVM.

Each vector holds the same word of `LANES` messages. The machine code is kept beside the index.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import llvmlite.binding as llvm
from llvmlite import ir

from attestrum_engine.base.cache import compiled_code
from attestrum_engine.base.index_entry import Missed

LANES = 16 if llvm.get_host_cpu_features().get("avx512f") else 8
"""As many words as a register holds. More would spill, and take far longer to compile."""
WORD = ir.IntType(32)
VECTOR = ir.VectorType(WORD, LANES)

IV = (0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19)  # fmt: skip
PERMUTATION = (2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8)
COLUMNS = ((0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15))
DIAGONALS = ((0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14))
ROUNDS = 7
_ROTATE, _COMPRESS = f"llvm.fshr.v{LANES}i32", "compress"
CHUNK_START, CHUNK_END, PARENT, ROOT = 1, 2, 4, 8


@cache
def constant(value: int) -> ir.Value:
    return ir.Constant(VECTOR, [value] * LANES)


def compress(
    code: ir.IRBuilder,
    chain: Sequence[ir.Value],
    block: Sequence[ir.Value],
    counter: ir.Value,
    size: ir.Value,
    flags: ir.Value,
) -> list[ir.Value]:
    """The next chaining value. A short block is padded with zeros."""
    padding = [constant(0)] * (16 - len(block))
    arguments = [*chain, *block, *padding, counter, size, flags]
    result = code.call(code.module.get_global(_COMPRESS), arguments)
    return [code.extract_value(result, index) for index in range(8)]


def _define_compress(module: ir.Module) -> None:
    """Once for all that call it, since it is most of what there is to compile."""
    chain_type = ir.ArrayType(VECTOR, 8)
    function = ir.Function(module, ir.FunctionType(chain_type, [VECTOR] * 27), _COMPRESS)
    function.linkage, function.calling_convention = "internal", "fastcc"
    code = ir.IRBuilder(function.append_basic_block())
    chain, message = function.args[:8], list(function.args[8:24])
    counter, size, flags = function.args[24:]
    v = [*chain, *map(constant, IV[:4]), counter, constant(0), size, flags]

    def rotate(word: ir.Value, bits: int) -> ir.Value:
        return code.call(code.module.get_global(_ROTATE), [word, word, constant(bits)])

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
    result = ir.Constant(chain_type, ir.Undefined)
    for index in range(8):
        result = code.insert_value(result, code.xor(v[index], v[index + 8]), index)
    code.ret(result)


def transpose(code: ir.IRBuilder, vectors: Sequence[ir.Value], turns: int) -> list[ir.Value]:
    """Interleave the two halves of `vectors`, `turns` times: a transpose of 2**turns rows."""
    zipped = [index for lane in range(LANES) for index in (lane, lane + LANES)]
    masks = ir.Constant(VECTOR, zipped[:LANES]), ir.Constant(VECTOR, zipped[LANES:])
    for _ in range(turns):
        pairs = zip(vectors, vectors[len(vectors) // 2 :], strict=False)
        vectors = [
            code.shuffle_vector(left, right, mask) for left, right in pairs for mask in masks
        ]
    return list(vectors)


def new_module() -> ir.Module:
    llvm.check_jit_execution()  # Raises OSError where running the code would crash.
    module = ir.Module()
    ir.Function(module, ir.FunctionType(VECTOR, [VECTOR] * 3), _ROTATE)
    _define_compress(module)
    return module


def compiled(module: ir.Module) -> llvm.ExecutionEngine:
    """Its functions can be called for as long as it is kept."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, cpu = llvm.get_process_triple(), llvm.get_host_cpu_name()
    features, source = llvm.get_host_cpu_features().flatten(), str(module)
    machine = llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=1, jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(source), machine)
    question = llvm.llvm_version_info, triple, cpu, features, source
    folder, kept = compiled_code(), None
    with suppress(Missed):
        kept = b"".join(folder.read(question))
    # If nothing is kept, LLVM compiles the module and hands its code to the first callback.
    engine.set_object_cache(lambda _, code: folder.write(question, [code]), lambda _: kept)
    engine.finalize_object()
    return engine
