// `memcpy.inline` and `memset.inline`, of which a C library may build its own `memcpy`. What is too
// long to spell out, volatile, or of unknown length becomes loops over ever smaller chunks.

#include "jit/llvm/translate/instructions.h"
#include "mir/limits.h"

namespace lathe::jit::translate {
namespace {

class ChunkedAccess {
 public:
  ChunkedAccess(mir::FunctionBuilder& builder, mir::Opcode opcode, Value to, Value source,
                mir::Access access)
      : builder_(builder), opcode_(opcode), to_(to), source_(source), access_(access) {}

  void emit(Value size) {
    Value done = builder_.constant(mir::s64, 0);
    for (const int64_t bytes : {64, 8, 1}) {
      // A volatile access goes through one register.
      if (bytes > 8 && access_.isVolatile) continue;
      const std::optional<int64_t> rest = distance(done, size);
      if (rest && !access_.isVolatile && static_cast<uint64_t>(*rest) <= mir::kMaxInlineBytes) {
        return emitChunk(done, *rest);
      }
      const Value end = builder_.binary(G_AND, size, -bytes);
      emitLoop(std::exchange(done, end), end, bytes);
    }
  }

 private:
  std::optional<int64_t> distance(Value start, Value end) const {
    const std::optional<int64_t> first = builder_.function().constantOf(start);
    const std::optional<int64_t> last = builder_.function().constantOf(end);
    return first && last ? std::optional(*last - *first) : std::nullopt;
  }

  void emitLoop(Value start, Value end, int64_t bytes) {
    const std::optional<int64_t> length = distance(start, end);
    if (length == 0) return;
    if (length == bytes) return emitChunk(start, bytes);
    const mir::BlockId before = builder_.block();
    const mir::BlockId loop = builder_.addBlock();
    const mir::BlockId after = builder_.addBlock();
    if (length) {
      builder_.jump(loop);
    } else {
      builder_.branch(builder_.compare(mir::Predicate::Ne, start, end), loop, after);
    }
    builder_.setBlock(loop);
    const Value offset = builder_.phi(mir::s64);
    emitChunk(offset, bytes);
    const Value next = builder_.binary(G_ADD, offset, bytes);
    builder_.addPhiInput(offset, before, start);
    builder_.addPhiInput(offset, loop, next);
    builder_.branch(builder_.compare(mir::Predicate::Ne, next, end), loop, after);
    builder_.setBlock(after);
  }

  void emitChunk(Value offset, int64_t bytes) {
    // An offset that a loop makes is a multiple of the chunk's size.
    const mir::Access access =
        access_.atOffset(builder_.function().constantOf(offset).value_or(bytes));
    const Value to = builder_.pointerAdd(to_, offset);
    const Value source = opcode_ == G_MEMSET ? source_ : builder_.pointerAdd(source_, offset);
    if (!access.isVolatile) {
      return builder_.emitEffect(opcode_, {to, source, builder_.constant(mir::s64, bytes), access});
    }
    const Type type = Type::scalar(8 * bytes);
    builder_.store(opcode_ == G_MEMSET ? repeated(type) : builder_.load(type, source, access), to,
                   access);
  }

  /// The fill in each byte.
  Value repeated(Type type) {
    constexpr int64_t kOnes = 0x0101'0101'0101'0101;
    if (type == mir::s8) return source_;
    return builder_.binary(G_MUL, builder_.cast(G_ZEXT, type, source_), kOnes);
  }

  mir::FunctionBuilder& builder_;
  mir::Opcode opcode_;
  Value to_;
  Value source_;
  mir::Access access_;
};

}  // namespace

void emitWithoutCalls(mir::FunctionBuilder& builder, mir::Opcode opcode, Value to, Value source,
                      Value size, mir::Access access) {
  // A GPU has no library, so it spells out every copy.
  if (builder.function().machine().isGpu()) {
    return builder.emitEffect(opcode, {to, source, size, access});
  }
  ChunkedAccess(builder, opcode, to, source, access).emit(size);
}

}  // namespace lathe::jit::translate
