#include "opt/expansions.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// The s8 `fill` in each byte.
Value repeated(Builder& builder, Type type, Value fill) {
  constexpr int64_t kOnes = 0x0101'0101'0101'0101;
  return builder.binary(G_MUL, builder.resize(G_ZEXT, type, fill), kOnes);
}

Value asFlat(Builder& builder, Value pointer) {
  return builder.typeOf(pointer) == p0 ? pointer : builder.cast(G_ADDRSPACE_CAST, p0, pointer);
}

/// A C library may build its own `memcpy` of these. What is too long to spell out, volatile, or of
/// unknown length becomes loops over ever smaller chunks.
class ChunkedAccess {
 public:
  ChunkedAccess(SsaEditor& editor, Inst inst)
      : editor_(editor), inst_(inst), opcode_(plainFormOf(inst.opcode)) {}

  void emit(uint64_t longestInlineCopy) {
    const Value size = inst_.use(2);
    const bool isVolatile = inst_.access().isVolatile;
    Value done = editor_.constant(s64, 0);
    for (const int64_t bytes : {64, 8, 1}) {
      // A volatile access goes through one register.
      if (bytes > 8 && isVolatile) continue;
      const std::optional<int64_t> rest = distance(done, size);
      if (rest && !isVolatile && static_cast<uint64_t>(*rest) <= longestInlineCopy)
        return emitChunk(done, *rest);
      const Value end = editor_.binary(G_AND, size, -bytes);
      emitLoop(std::exchange(done, end), end, bytes);
    }
  }

 private:
  std::optional<int64_t> distance(Value start, Value end) const {
    const std::optional<int64_t> first = editor_.function().constantOf(start);
    const std::optional<int64_t> last = editor_.function().constantOf(end);
    return first && last ? std::optional(*last - *first) : std::nullopt;
  }

  void emitLoop(Value start, Value end, int64_t bytes) {
    const std::optional<int64_t> length = distance(start, end);
    if (length == 0) return;
    if (length == bytes) return emitChunk(start, bytes);
    const Variable done = editor_.startWith(start);
    const BlockId after = editor_.goOnIf(editor_.compare(Predicate::Ne, start, end));
    const BlockId loop = editor_.block();
    const Value offset = editor_.read(done);
    emitChunk(offset, bytes);
    const Value next = editor_.binary(G_ADD, offset, bytes);
    editor_.write(done, next);
    editor_.branch(editor_.compare(Predicate::Ne, next, end), loop, after);
    editor_.setBlock(after);
  }

  void emitChunk(Value offset, int64_t bytes) {
    // An offset that a loop makes is a multiple of the chunk's size.
    const Access access =
        inst_.access().atOffset(editor_.function().constantOf(offset).value_or(bytes));
    const bool fills = opcode_ == G_MEMSET;
    const Value to = editor_.pointerAdd(inst_.use(0), offset);
    const Value source = fills ? inst_.use(1) : editor_.pointerAdd(inst_.use(1), offset);
    if (!access.isVolatile)
      return editor_.emitEffect(opcode_, {to, source, editor_.constant(s64, bytes), access});
    const Type type = Type::scalar(8 * bytes);
    editor_.store(fills ? repeated(editor_, type, source) : editor_.load(type, source, access), to,
                  access);
  }

  SsaEditor& editor_;
  Inst inst_;
  Opcode opcode_;
};

}  // namespace

void expandInChunks(SsaEditor& editor, Inst inst, uint64_t longestInlineCopy) {
  ChunkedAccess(editor, inst).emit(longestInlineCopy);
}

void expandByWords(SsaEditor& editor, Inst inst) {
  const Value to = inst.use(0);
  const Value source = inst.use(1);
  const Value size = inst.use(2);
  const bool isInWords =
      inst.access().align >= Align(4) && editor.function().constantOf(size).value_or(1) % 4 == 0;
  const Type piece = isInWords ? s32 : s8;
  const Access access = inst.access().atOffset(piece.bytes());
  Value goesDown;
  if (inst.opcode == G_MEMMOVE) {
    const Value flatTo = asFlat(editor, to);
    goesDown = editor.compare(Predicate::Ugt, flatTo, asFlat(editor, source));
  }
  const Value fill = inst.opcode == G_MEMSET ? repeated(editor, piece, source) : Value();
  const Variable done = editor.startWith(editor.constant(s64, 0));

  const BlockId header = editor.enterNewBlock();
  const Value before = editor.read(done);
  const BlockId after = editor.goOnIf(editor.compare(Predicate::Ne, before, size));
  const Value next = editor.binary(G_ADD, before, piece.bytes());
  const Value offset =
      goesDown ? editor.select(goesDown, editor.binary(G_SUB, size, next), before) : before;
  const auto at = [&](Value pointer) {
    const Type offsets = Type::scalar(editor.typeOf(pointer).bits());
    return editor.pointerAdd(pointer, editor.resize(G_ZEXT, offsets, offset));
  };
  const Value moved = fill ? fill : editor.load(piece, at(source), access);
  editor.store(moved, at(to), access);
  editor.write(done, next);
  editor.jump(header);
  editor.setBlock(after);
}

}  // namespace lathe::opt
