// Operands and instructions: the one representation of generic, selected and allocated code.
// Both are small values. An instruction's operands never move, so spans of them stay good.
#pragma once

#include <bit>
#include <cassert>
#include <cstdint>
#include <span>

#include "mir/flags.h"
#include "mir/machine.h"
#include "mir/opcode.h"
#include "mir/predicate.h"
#include "support/bits.h"
#include "support/index.h"
#include "support/linkage.h"

namespace lathe::mir {

using Value = Index<struct ValueTag>;
using InstId = Index<struct InstTag>;
using BlockId = Index<struct BlockTag>;
using SlotId = Index<struct SlotTag>;
using LiteralId = Index<struct LiteralTag>;
using SignatureId = Index<struct SignatureTag>;
using AsmId = Index<struct AsmTag>;

/// The most bytes that a stack map or a patch point may reserve.
inline constexpr uint32_t kLargestSite = 1 << 16;

enum class Ordering : uint8_t { NotAtomic, Monotonic, Acquire, Release, AcqRel, SeqCst };

/// Among whom an access is atomic, narrowest first. A single thread has its signal handlers.
enum class Scope : uint8_t { SingleThread, Wavefront, Workgroup, Agent, System };
inline constexpr std::array<std::string_view, 5> kScopeNames = {"singlethread", "wavefront",
                                                                "workgroup", "agent", ""};

/// How an instruction touches memory. The size is that of the value that it loads or stores.
struct Access {
  Align align;
  bool isVolatile = false;
  Ordering ordering = Ordering::NotAtomic;
  Scope scope = Scope::System;

  /// A plain access may be split, merged into another instruction, or dropped if unused.
  bool isPlain() const { return !isVolatile && ordering == Ordering::NotAtomic; }
  Access atOffset(uint64_t offset) const {
    return {align.atOffset(offset), isVolatile, ordering, scope};
  }
};

enum class OperandKind : uint8_t {
  None,       ///< The base or index that an address lacks
  Value,      ///< An SSA value
  Reg,        ///< A physical register
  Imm,        ///< A signed 32-bit number
  Literal,    ///< A wider number, held by the function. As a base, read-only memory that holds it
  Symbol,     ///< A function or global
  Slot,       ///< A stack slot. In selected code, outside an address, its contents
  Predicate,  ///< The condition of a generic compare
  Access,     ///< See `Access`
  Signature,  ///< What a generic call passes and returns
  Address,    ///< A displacement and scale; the next two operands are its base and index
  Keyword,    ///< One of `Machine::keywords`
  Clobbers,   ///< One of `Machine::clobberSets`; always the last operand
  Intrinsic,  ///< One of `Machine::intrinsics`
  Asm,        ///< One of the function's pieces of inline asm
  Deferred,   ///< A Value that the register allocator leaves for a later run
};

/// Where the register allocator must put a Value operand of a selected instruction. This is the
/// whole contract between a selector and the allocator.
enum class Constraint : uint8_t {
  Register,        ///< Any register of the value's bank
  RegisterOrSlot,  ///< An input that the instruction can also read from the stack
  Fixed,           ///< The register `fixedReg()`
  Part,            ///< The sub-register `firstUnit()` of a tuple; for a result, of the input
  Tied,            ///< A result in the register of the operand `tiedTo()`, and of no other input
  Hinted,          ///< A result that is cheapest in the register of the operand `tiedTo()`
  Early,           ///< A result that is written before the inputs are read
};

class Operand {
 public:
  constexpr Operand() = default;
  // Implicit, so that lists of operands read like assembly.
  constexpr Operand(Value value) : Operand(OperandKind::Value, value.index()) {}
  constexpr Operand(Reg reg) : Operand(OperandKind::Reg, numberOf(reg)) {}
  constexpr Operand(LiteralId literal) : Operand(OperandKind::Literal, literal.index()) {}
  constexpr Operand(SymbolId symbol) : Operand(OperandKind::Symbol, symbol.index()) {}
  constexpr Operand(SlotId slot) : Operand(OperandKind::Slot, slot.index()) {}
  constexpr Operand(SignatureId signature) : Operand(OperandKind::Signature, signature.index()) {}
  constexpr Operand(IntrinsicId intrinsic) : Operand(OperandKind::Intrinsic, intrinsic.index()) {}
  constexpr Operand(AsmId assembly) : Operand(OperandKind::Asm, assembly.index()) {}
  constexpr Operand(Predicate predicate)
      : Operand(OperandKind::Predicate, static_cast<uint32_t>(predicate)) {}
  constexpr Operand(Access access)
      : Operand(OperandKind::Access, std::bit_cast<uint32_t>(access)) {}

  static constexpr Operand ofImm(int32_t number) {
    return {OperandKind::Imm, static_cast<uint32_t>(number)};
  }
  static constexpr Operand ofKeyword(unsigned index) { return {OperandKind::Keyword, index}; }
  static constexpr Operand ofClobbers(unsigned index) { return {OperandKind::Clobbers, index}; }
  static constexpr Operand ofAddress(int32_t displacement, unsigned scale) {
    return {OperandKind::Address, static_cast<uint32_t>(displacement), Constraint::Register, scale};
  }
  /// `detail` is the register, unit or operand number that the constraint speaks of.
  static constexpr Operand constrained(Value value, Constraint constraint, unsigned detail = 0) {
    return {OperandKind::Value, value.index(), constraint, detail};
  }
  static constexpr Operand fixed(Value value, Reg reg) {
    return constrained(value, Constraint::Fixed, numberOf(reg));
  }

  constexpr OperandKind kind() const { return kind_; }
  constexpr bool is(OperandKind kind) const { return kind_ == kind; }
  constexpr bool isValue() const { return is(OperandKind::Value); }

  constexpr Value value() const { return Value(payload(OperandKind::Value)); }
  constexpr Reg reg() const { return static_cast<Reg>(payload(OperandKind::Reg)); }
  constexpr int32_t imm() const { return static_cast<int32_t>(payload(OperandKind::Imm)); }
  constexpr LiteralId literal() const { return LiteralId(payload(OperandKind::Literal)); }
  constexpr SymbolId symbol() const { return SymbolId(payload(OperandKind::Symbol)); }
  constexpr SlotId slot() const { return SlotId(payload(OperandKind::Slot)); }
  constexpr SignatureId signature() const { return SignatureId(payload(OperandKind::Signature)); }
  constexpr IntrinsicId intrinsic() const { return IntrinsicId(payload(OperandKind::Intrinsic)); }
  constexpr AsmId inlineAsm() const { return AsmId(payload(OperandKind::Asm)); }
  constexpr Predicate predicate() const {
    return static_cast<Predicate>(payload(OperandKind::Predicate));
  }
  constexpr Access access() const { return std::bit_cast<Access>(payload(OperandKind::Access)); }
  constexpr unsigned keyword() const { return payload(OperandKind::Keyword); }
  constexpr unsigned clobbers() const { return payload(OperandKind::Clobbers); }
  constexpr int32_t displacement() const {
    return static_cast<int32_t>(payload(OperandKind::Address));
  }
  constexpr unsigned scale() const { return detail_; }

  constexpr Constraint constraint() const { return constraint_; }
  constexpr Reg fixedReg() const { return static_cast<Reg>(detail_); }
  constexpr unsigned firstUnit() const { return detail_; }
  constexpr unsigned tiedTo() const { return detail_; }
  /// The same constraint on another value.
  constexpr Operand withValue(Value other) const {
    return constrained(other, constraint_, detail_);
  }

  /// Turns a Value into a Deferred, or back.
  constexpr Operand withKind(OperandKind kind) const {
    return {kind, payload_, constraint_, detail_};
  }

  constexpr bool operator==(const Operand&) const = default;

 private:
  constexpr Operand(OperandKind kind, uint32_t payload,
                    Constraint constraint = Constraint::Register, unsigned detail = 0)
      : kind_(kind),
        constraint_(constraint),
        detail_(static_cast<uint16_t>(detail)),
        payload_(payload) {}

  constexpr uint32_t payload([[maybe_unused]] OperandKind expected) const {
    assert(kind_ == expected);
    return payload_;
  }

  alignas(8) OperandKind kind_ = OperandKind::None;
  Constraint constraint_ = Constraint::Register;
  uint16_t detail_ = 0;
  uint32_t payload_ = 0;
};
static_assert(sizeof(Operand) == 8);

enum class CallKind : uint8_t {
  Plain,
  /// A G_RETURN of its results follows, and the callee does not touch this frame: it may be a jump.
  Tail,
  /// The same, and it is an error if it cannot be one. In a variadic function it passes on the
  /// extra arguments.
  MustTail,
  /// If it throws, control goes to the landing pad of the G_INVOKE that leads to its block.
  Invoke,
  /// A G_PATCHPOINT comes before it, and the callee is a constant or a function.
  Patchable,
};

struct Inst {
  static constexpr size_t kMaxDefs = 0xffff;
  static constexpr size_t kMaxOperands = 0xffffff;
  static constexpr unsigned kArtifact = 1;
  static constexpr unsigned kCallKindBits = 7;

  Opcode opcode = G_IMPLICIT_DEF;
  uint16_t defCount = 0;
  uint32_t operandCount : 24 = 0;
  /// Its meaning depends on the opcode. Code that does more than copy it uses an accessor.
  uint32_t variant : 8 = 0;
  Operand* first = nullptr;

  /// Of a CPU's instruction or an allocated COPY, the size of its operands.
  unsigned bytes() const { return variant; }
  /// Of a GPU's instruction: negations, absolute values or cache bits.
  uint8_t modifiers() const { return variant; }
  CallKind callKind() const {
    assert(opcode == G_CALL);
    return static_cast<CallKind>(variant & kCallKindBits);
  }
  void setCallKind(CallKind kind) {
    variant = (variant & ~kCallKindBits) | static_cast<unsigned>(kind);
  }
  /// Of a generic instruction, the bits that flags.h names.
  uint8_t flags() const { return variant; }
  /// Whether it has all of these, which must be of its opcode's kind.
  bool has(unsigned wanted) const { return (variant & wanted) == wanted; }
  void addFlags(unsigned added) { variant |= added; }
  void keepFlags(unsigned kept) { variant &= kept; }
  /// Of a generic instruction in no block: the legalizer made it to stand for an illegal value.
  bool isArtifact() const { return variant == kArtifact; }

  std::span<Operand> operands() const { return {first, operandCount}; }
  std::span<Operand> defs() const { return {first, defCount}; }
  /// Every operand after the results, whatever its kind.
  std::span<Operand> inputs() const { return {first + defCount, first + operandCount}; }

  Operand& input(size_t at) const {
    assert(defCount + at < operandCount);
    return first[defCount + at];
  }
  Value def(size_t at = 0) const {
    assert(at < defCount);
    return first[at].value();
  }
  /// The input `at`, which must be a value.
  Value use(size_t at) const { return input(at).value(); }
  /// Of a generic instruction that has one; it is always the last operand.
  Access access() const { return first[operandCount - 1].access(); }
};
static_assert(sizeof(Inst) == 16);

/// Of a G_CALL.
inline bool isTailCall(Inst inst) {
  return inst.callKind() == CallKind::Tail || inst.callKind() == CallKind::MustTail;
}

inline bool isInvokedCall(Inst inst) {
  return inst.opcode == G_CALL && inst.callKind() == CallKind::Invoke;
}

/// Of a machine instruction.
inline bool isCall(Inst inst) {
  return inst.operandCount > 0 && inst.operands().back().is(OperandKind::Clobbers);
}

}  // namespace lathe::mir
