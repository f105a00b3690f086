// Small questions about generic instructions that several passes ask.
#pragma once

#include <optional>

#include "mir/effects.h"

namespace lathe::opt {

inline mir::Opcode opcodeOf(const mir::Function& function, mir::Value value) {
  return function.values[value].opcode;
}

/// A scalar whose constants `constantOf` always gives.
constexpr bool isWord(mir::Type type) { return type.isScalar() && type.bits() <= 64; }

constexpr int64_t wrappingAdd(int64_t lhs, int64_t rhs) {
  return static_cast<int64_t>(static_cast<uint64_t>(lhs) + static_cast<uint64_t>(rhs));
}
constexpr int64_t wrappingProduct(int64_t lhs, int64_t rhs) {
  return static_cast<int64_t>(static_cast<uint64_t>(lhs) * static_cast<uint64_t>(rhs));
}
constexpr int64_t negated(int64_t number) { return wrappingProduct(number, -1); }

/// `input OPCODE number`. It is false if the value is something else.
struct WithConstant {
  mir::Value input;
  int64_t number = 0;
  uint8_t flags = 0;

  explicit operator bool() const { return static_cast<bool>(input); }
};

inline WithConstant withConstant(const mir::Function& function, mir::Opcode opcode,
                                 mir::Value value) {
  if (opcodeOf(function, value) != opcode) return {};
  const mir::Inst def = function.defOf(value);
  const std::optional<int64_t> number = function.constantOf(def.use(1));
  return number ? WithConstant{def.use(0), *number, def.flags()} : WithConstant();
}

/// Equal leaves need not be one value.
inline bool isSameValue(const mir::Function& function, mir::Value lhs, mir::Value rhs) {
  if (lhs == rhs) return true;
  const mir::ValueInfo& left = function.values[lhs];
  const mir::ValueInfo& right = function.values[rhs];
  if (!left.isRematerializable || !right.isRematerializable || left.type != right.type)
    return false;
  if (const std::optional<int64_t> number = function.constantOf(lhs))
    return number == function.constantOf(rhs);
  return left.opcode == right.opcode &&
         std::ranges::equal(function.insts[left.def].inputs(), function.insts[right.def].inputs());
}

/// About how many machine instructions it becomes. Those that selection folds away count as none.
inline unsigned sizeOf(const mir::Function& function, mir::Inst inst) {
  using namespace mir;
  switch (inst.opcode) {
    case G_PHI:
    case COPY:
    case G_FREEZE:
    case G_TRUNC:
    case G_PTRTOINT:
    case G_INTTOPTR:
    case G_BITCAST:
    case G_LIFETIME_START:
    case G_LIFETIME_END:
    case G_PARAMETERS:
    case G_LANDINGPAD:
    case G_INVOKE:
    case G_RETURN:
    case G_BR:
    case G_UNREACHABLE: return 0;
    case G_PTR_ADD: return function.isConstant(inst.use(1)) ? 0 : 1;
    case G_CALL: return inst.inputs().size() + 1;
    case G_SWITCH:
    case G_BRJT: return inst.inputs().size();
    default: return infoOf(inst.opcode).shape == Shape::BulkMemory ? 4 : 1;
  }
}

/// Whether a function still means the same with two copies of it, each on some of its paths.
inline bool isDuplicable(const mir::Function& function, mir::Inst inst) {
  using namespace mir;
  switch (inst.opcode) {
    case G_CALL:
      return !inst.has(kNoDuplicate) && inst.callKind() == CallKind::Plain &&
             !function.machine().isGpu();
    // A GPU's may be convergent: what it does depends on which lanes reach it together.
    case G_INTRINSIC:
    case G_INTRINSIC_W_SIDE_EFFECTS: return !function.machine().isGpu();
    case G_INLINEASM:
    case G_STACKMAP:
    case G_PATCHPOINT:
    case G_PARAMETERS:
    case G_INVOKE:
    case G_LANDINGPAD:
    case G_BRINDIRECT: return false;
    default: return true;
  }
}

inline bool isLoopHeader(const mir::Function& function, mir::BlockId block) {
  const mir::LoopId loop = function.blocks[block].loop;
  return loop && function.loops[loop].header == block;
}

/// A block that runs less often than this, for each call, is not worth more code.
inline constexpr float kColdFrequency = 1.0F / 100;

/// Whether a G_INVOKE leads to it for its call, before which it must not be split.
inline bool isCallingBlock(const mir::Function& function, mir::BlockId block) {
  const List<mir::Edge>& predecessors = function.blocks[block].predecessors;
  return function.personality && predecessors.size() == 1 && predecessors[0].peer == 0 &&
         function.terminatorOf(predecessors[0].block).opcode == mir::G_INVOKE;
}

/// Whether a block's edges may be given other targets.
inline bool hasPlainEdges(const mir::Function& function, mir::BlockId block) {
  const mir::Opcode terminator = function.terminatorOf(block).opcode;
  return terminator != mir::G_INVOKE && terminator != mir::G_BRINDIRECT;
}

}  // namespace lathe::opt
