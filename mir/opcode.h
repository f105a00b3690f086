// Opcodes, and the row that describes each. Generic and machine instructions share one numbering:
// a target's own start at kFirstMachineOpcode and have their rows in its mir::Machine.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lathe::mir {

enum Opcode : uint16_t {  // NOLINT(performance-enum-size): targets number theirs after these.
#define OPCODE(name, shape, traits) name,
#include "mir/opcodes.def"
#undef OPCODE
  kFirstMachineOpcode
};

/// For tables in which the first machine opcode cannot occur.
inline constexpr Opcode kNoOpcode = kFirstMachineOpcode;

/// An instruction's operands, results first. T and U are types, P is a pointer, and B is s1 with as
/// many lanes as T. The successors of a terminator are in its block, not among its operands.
enum class Shape : uint8_t {
  Constant,         ///< T = Imm or Literal; T is a scalar or a pointer
  Undefined,        ///< T =
  GlobalAddress,    ///< P = Symbol, Imm offset
  SlotAddress,      ///< P = Slot, Imm offset
  Unary,            ///< T = T
  Binary,           ///< T = T, T
  Ternary,          ///< T = T, T, T
  Overflow,         ///< T, B = T, T
  Carry,            ///< T, B = T, T, B
  Compare,          ///< B = Predicate, T, T
  ThreeWayCompare,  ///< U = T, T
  PointerOffset,    ///< P = P, T of P's size; or vectors of both
  FloatAndInteger,  ///< T = T, U; U has T's lanes, or one
  ClassTest,        ///< B = T, Imm mask in the bit order of llvm.is.fpclass
  ConstantTest,     ///< s1 = T
  Widen,            ///< T = U with narrower elements
  Narrow,           ///< T = U with wider elements
  Convert,          ///< T = U with as many lanes
  Reinterpret,      ///< T = U of the same size
  Select,           ///< T = s1 or B, T, T
  Phi,              ///< T = a T for each predecessor, in the block's order
  Merge,            ///< T = U..., lowest first
  Unmerge,          ///< U..., lowest first = T
  ExtractElement,   ///< element = vector, s64 lane
  InsertElement,    ///< vector = vector, element, s64 lane
  Shuffle,          ///< U = T, T, an Imm for each lane of U (-1 for any); T may have one lane
  Reduce,           ///< element = vector
  OrderedReduce,    ///< element = element start, vector
  Load,             ///< T = P, Access
  Store,            ///< T, P, Access
  BulkMemory,       ///< P to, P from or s8 fill, s64 size, Access for both
  Prefetch,         ///< P, Imm for writing, Imm locality from 0 to 3
  Fence,            ///< Access, for its ordering
  AtomicUpdate,     ///< T old = P, T, Access
  CompareExchange,  ///< T old, s1 success = P, T expected, T new, Access
  StackAllocate,    ///< P = s64 size, Imm alignment
  PointerResult,    ///< P =
  PointerInput,     ///< P
  PointerPair,      ///< P to, P from
  NextArgument,     ///< T = P list, Imm 1 if it is a float
  Parameters,       ///< one result for each parameter; the first instruction of the entry block
  Call,             ///< results... = Signature, P callee, arguments...
  Return,           ///< results...
  Jump,             ///< one successor
  Branch,           ///< s1; successor 0 if it is set, else successor 1
  JumpTable,        ///< s64 index within the table, then for each entry an Imm successor number
  Switch,      ///< T, the Imm successor if no case matches; then a constant T and an Imm for each
  Invoke,      ///< Imms, as mir/clauses.h has them; successor 0 calls, and 1 is the pad
  LandingPad,  ///< P exception, s32 selector =
  Resume,      ///< P exception, s32 selector
  SetJump,     ///< s32 = P buffer
  ThreadAddress,  ///< P = Symbol
  Nullary,        ///< no operands
  Barrier,        ///< any values
  InlineAsm,      ///< its results = Asm, its arguments
  StackMap,       ///< s64 constant id, Imm bytes, the values to record
  Lifetime,       ///< Slot
  Intrinsic,      ///< any results = Intrinsic, any values
  Selected,       ///< as its target or its row says
};

using Traits = uint16_t;
/// The first two inputs may change places.
inline constexpr Traits kCommutative = 1 << 0;
/// It stays though nothing uses its results.
inline constexpr Traits kPinned = 1 << 1;
inline constexpr Traits kTerminator = 1 << 2;
/// It moves bits that could live in any register bank.
inline constexpr Traits kAmbiguous = 1 << 3;
inline constexpr Traits kFloatResult = 1 << 4;
inline constexpr Traits kFloatInputs = 1 << 5;
inline constexpr Traits kFloat = kFloatResult | kFloatInputs;
/// It reads the condition flags, which the nearest kWritesFlags before it in its block has set.
/// Flags are never allocated: nothing that the register allocator inserts may change them.
inline constexpr Traits kReadsFlags = 1 << 6;
inline constexpr Traits kWritesFlags = 1 << 7;
/// It is there for the register allocator, and takes no bytes.
inline constexpr Traits kNoCode = 1 << 8;
/// It only notes where its RegisterOrSlot inputs are, and may have any number of them.
inline constexpr Traits kRecordsInputs = 1 << 9;
// The effects of a generic opcode, which mir/effects.h explains.
inline constexpr Traits kReadsMemory = 1 << 10;
inline constexpr Traits kWritesMemory = 1 << 11;
inline constexpr Traits kMayTrap = 1 << 12;
inline constexpr Traits kStores = kPinned | kWritesMemory | kMayTrap;
/// No access moves across it.
inline constexpr Traits kOrders = kPinned | kReadsMemory | kWritesMemory;
inline constexpr Traits kAnyEffect = kOrders | kMayTrap;

struct OpcodeInfo {
  std::string_view name;
  Shape shape = Shape::Selected;
  Traits traits = 0;

  constexpr bool has(Traits any) const { return (traits & any) != 0; }
};

inline constexpr std::array<OpcodeInfo, kFirstMachineOpcode> kGenericOpcodes = {{
#define OPCODE(name, shape, traits) {#name, Shape::shape, traits},
#include "mir/opcodes.def"
#undef OPCODE
}};

constexpr bool isGeneric(Opcode opcode) { return opcode < kFirstMachineOpcode; }
/// For a generic opcode only; `Machine::info` takes any.
constexpr const OpcodeInfo& infoOf(Opcode opcode) { return kGenericOpcodes[opcode]; }

}  // namespace lathe::mir
