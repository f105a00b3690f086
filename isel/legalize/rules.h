// What a target can select, and how to get there from everything else. Rules read as sentences,
//     rules.on(G_ADD, G_SUB).legal(s32, s64).widenTo(s32).splitTo(s64).scalarize();
// and are flattened as they are stated. The first clause that covers a type decides for it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "mir/limits.h"
#include "support/target.h"
#include "support/vector.h"

namespace lathe::isel {

class Rewriter;
class VectorUnit;

/// The widest vector that it treats as one integer when that saves work.
inline constexpr unsigned kMaxPackedBits = 1024;

/// Where an instruction's two types ask for different actions, the earlier one here is taken.
enum class Action : uint8_t {
  Refuse,
  Pack,       ///< Do it in vector registers if it can be, and else as the clauses say
  Scalarize,  ///< Do it for each lane
  Widen,      ///< Do it on a wider scalar
  Split,      ///< Do it on the two halves
  Libcall,    ///< Call the C library or the compiler's runtime
  Custom,     ///< Leave it to the target's own function
  Lower,      ///< Spell it out with simpler opcodes
  Legal,
};

/// An instruction has one or two types that matter. The main one is that of its result, or of what
/// it compares, tests or stores. The second is that of the input of a conversion, merge or unmerge,
/// of an exponent, or of the address of a memory access.
enum class TypeIndex : uint8_t { Main, Second };

using Condition = bool (*)(const mir::Function&, mir::Inst);
/// Returns what stands for the instruction's result, if it has one.
using CustomLowering = mir::Value (*)(Rewriter&, mir::Inst);

struct Decision {
  Action action = Action::Legal;
  /// For Action::Widen: which type, and what it becomes.
  TypeIndex index = TypeIndex::Main;
  mir::Type wide;
  CustomLowering custom = nullptr;
};

/// The function is optimised, and the divisor is a constant other than 0, of 128 bits at most.
bool hasConstantDivisor(const mir::Function& function, mir::Inst inst);
/// A float compare that is always true or always false.
bool hasConstantOutcome(const mir::Function& function, mir::Inst inst);
bool isAtomic(const mir::Function& function, mir::Inst inst);

/// How one parameter or result travels: its lanes are extended to `lane`, laid side by side, and
/// cut into the next `pieces` parameters or results of the legal signature. The last `pushedLanes`
/// of a result travel on the target's own stack of registers instead.
struct Passing {
  mir::Type lane;
  uint32_t pieces = 1;
  uint32_t pushedLanes = 0;
};

struct SignaturePlan {
  mir::Signature legal;
  std::vector<Passing> parameters;
  /// Empty if the results travel in memory.
  std::vector<Passing> results;
  /// The first legal parameter is then a pointer to them, laid out as a C structure.
  bool returnsInMemory = false;

  /// Replaces the results that were planned, before any parameter is.
  void returnInMemory() {
    results.clear();
    legal.results.clear();
    returnsInMemory = true;
    legal.parameters.push_back({.type = mir::p0, .role = mir::Parameter::Role::StructReturn});
  }
};

struct CallRules {
  /// Whether the selector accepts the signature.
  bool (*isLegal)(const mir::Signature&) = nullptr;
  /// True of all that are not legal, and of any legal one that the convention passes differently.
  bool (*needsPlan)(const mir::Signature&) = nullptr;
  /// Fills an empty plan but for the convention and the fixed count, or fails.
  void (*plan)(const mir::Signature&, Features, SignaturePlan&) = nullptr;
  /// For the lanes that travel in no pieces. The first is pushed last.
  void (*pushResult)(Rewriter&, mir::Value) = nullptr;
  mir::Value (*popResult)(Rewriter&, mir::Type) = nullptr;
};

/// A copy or fill of constant size becomes loads and stores if it takes no more than so many.
struct BulkMemoryRules {
  mir::Type widestPiece;
  unsigned maxCopyPieces = 0;
  unsigned maxFillPieces = 0;
  /// How many pieces a copy loads before it stores them.
  unsigned piecesAtOnce = 1;
};

/// How a target accesses 128 bits atomically.
struct PairAtomicRules {
  enum class Load : uint8_t {
    /// By a compare-exchange, which writes back what it finds.
    Exchange,
    /// By a plain load of a pair, with barriers around it.
    BetweenBarriers,
    /// Through a vector register.
    Vector,
  };

  /// False if libatomic must do it.
  bool isNative = false;
  Load load = Load::Exchange;
};

/// For a target with vector registers. The clauses of an opcode then speak only of the vectors that
/// its VectorUnit gives up on.
struct VectorRules {
  /// 128 or 256; 0 without such registers.
  unsigned widestBits = 0;
  /// The intrinsics from here on are the VectorUnit's.
  unsigned firstIntrinsic = 0;
  /// Whether an opcode whose vectors all have this type, that of a register, can be selected.
  bool (*hasInstruction)(Features, mir::Opcode, mir::Type) = nullptr;
  bool (*isSelectableIntrinsic)(Features, const mir::Function&, mir::Inst) = nullptr;
  std::unique_ptr<VectorUnit> (*makeUnit)(Rewriter&) = nullptr;

  explicit operator bool() const { return widestBits != 0; }
  bool isRegister(mir::Type type) const {
    const unsigned lane = type.elementBits();
    return type.isVector() && type.element().isScalar() && lane >= 8 && lane <= 64 &&
           (type.bits() == 128 || type.bits() == 256) && type.bits() <= widestBits;
  }
  /// Of an intrinsic, or an instruction with a vector among its operands.
  bool isLegal(Features features, const mir::Function& function, mir::Inst inst) const;
};

class LegalityRules {
 public:
  using Types = std::span<const mir::Type>;
  class Sentence;

  /// `word` is the widest type of the target's integer arithmetic.
  LegalityRules(mir::Type word, Features features);

  template <std::same_as<mir::Opcode>... Opcodes>
  Sentence on(Opcodes... opcodes);

  /// The quick test that settles nearly every instruction. If it says no, ask `decide`.
  [[gnu::always_inline]] bool isPlainlyLegal(const mir::Function& function, mir::Inst inst) const {
    const Summary& summary = summaries_[inst.opcode];
    if (summary.typeCount == 0) return summary.legal[0] != 0;
    const auto allows = [&](ClassSet legal, mir::Operand operand) {
      return contains(legal, function.typeOf(operand.value()));
    };
    return allows(summary.legal[0], inst.first[summary.operand[0]]) &&
           (summary.typeCount == 1 || allows(summary.legal[1], inst.input(summary.operand[1])));
  }
  Decision decide(const mir::Function& function, mir::Inst inst) const;
  /// The same, as if there were no vector registers.
  Decision decideByClauses(const mir::Function& function, mir::Inst inst) const;
  /// By the main type alone, in every bank.
  bool isLegal(mir::Opcode opcode, mir::Type type) const {
    return contains(summaries_[opcode].legal[0], type);
  }
  bool fitsRegister(mir::Type type) const {
    return isLegal(mir::G_PHI, type) || vectors.isRegister(type);
  }

  mir::Type word() const { return word_; }
  Features features() const { return features_; }

  CallRules calls;
  BulkMemoryRules bulkMemory;
  PairAtomicRules pairAtomics;
  VectorRules vectors;
  /// Gets what no clause covers, and refuses that unless it is of a type that all opcodes treat
  /// alike: an x86_fp80, say.
  CustomLowering otherwise = nullptr;
  /// A value is stored whole though it is in halves, since those can be computed side by side.
  bool storesTuples = false;
  /// Makes an s32 of two s16, if the target has a better way than shifts.
  mir::Value (*joinHalves)(Rewriter&, mir::Value low, mir::Value high) = nullptr;

 private:
  /// Types that every rule treats alike share a class. A power of two up to 128 bits is a class,
  /// as are the widths between two of them and each pointer or vector type that a rule names.
  enum TypeClass : uint8_t {
    kLastNarrowScalar = 10,
    kWideOddScalar,
    kWidePowerOfTwo,
    kOversizeScalar,
    kOtherPointer,
    kOtherVector,
    kDefaultPointer,
    kFirstNamed,
    kClassCount = 32
  };
  using ClassSet = uint32_t;

  /// The classes for which an opcode is legal whatever the bank and operands.
  struct Summary {
    std::array<ClassSet, 2> legal{};
    /// The operand that has the main type, and the input that has the second.
    std::array<uint8_t, 2> operand{};
    uint8_t typeCount = 0;
  };

  /// A clause holds for the classes that no earlier one of its opcode covers.
  struct Clause {
    ClassSet classes = 0;
    Action action = Action::Refuse;
    TypeIndex index = TypeIndex::Main;
    mir::Bank bank = mir::Bank::None;
    mir::Type atLeast;
    Condition condition = nullptr;
    CustomLowering custom = nullptr;
  };

  /// The clauses of an opcode's one sentence.
  struct ClauseRange {
    uint16_t first = 0;
    uint16_t end = 0;
  };

  static constexpr std::array<uint8_t, 129> kNarrowClasses = [] {
    std::array<uint8_t, 129> classes{};
    for (unsigned bits = 2; bits < classes.size(); ++bits) {
      const unsigned log2 = std::bit_width(std::max(bits, 8U) - 1);
      classes[bits] = 2 * log2 - (bits == 1U << log2 ? 4 : 5);
    }
    return classes;
  }();

  unsigned classOf(mir::Type type) const {
    if (type.raw() < kNarrowClasses.size()) return kNarrowClasses[type.raw()];
    return type == mir::p0 ? unsigned{kDefaultPointer} : rareClassOf(type);
  }
  unsigned rareClassOf(mir::Type type) const;
  bool contains(ClassSet classes, mir::Type type) const {
    return (classes >> classOf(type) & 1) != 0;
  }
  bool asmFits(const mir::Function& function, mir::Inst inst) const;
  ClassSet classesNamed(Types types);
  Decision decide(const mir::Function& function, mir::Inst inst, TypeIndex index,
                  mir::Value typed) const;

  mir::Type word_;
  Features features_;
  std::array<Summary, mir::kFirstMachineOpcode> summaries_;
  std::array<ClauseRange, mir::kFirstMachineOpcode> ranges_;
  Vector<Clause> clauses_;
  Vector<mir::Type> namedTypes_;
};

/// All the rules of some opcodes. A clause that is given no types covers all that are left.
class LegalityRules::Sentence {
 public:
  Sentence(LegalityRules& rules, std::initializer_list<mir::Opcode> opcodes);

  Sentence& legal(auto... types) { return add({.action = Action::Legal}, types...); }
  Sentence& lower(auto... types) { return add({.action = Action::Lower}, types...); }
  Sentence& libcall(auto... types) { return add({.action = Action::Libcall}, types...); }
  Sentence& custom(CustomLowering lowering, auto... types) {
    return add({.action = Action::Custom, .custom = lowering}, types...);
  }
  Sentence& customIf(Condition holds, CustomLowering lowering, auto... types) {
    return add({.action = Action::Custom, .condition = holds, .custom = lowering}, types...);
  }
  Sentence& legalIf(bool holds, auto... types) { return holds ? legal(types...) : *this; }
  Sentence& lowerIf(Condition holds) { return add({.action = Action::Lower, .condition = holds}); }
  Sentence& refuseIf(Condition holds) { return add({.condition = holds}); }
  /// Widens exactly one type.
  Sentence& widen(mir::Type from, mir::Type to) {
    return add({.action = Action::Widen, .atLeast = to}, from);
  }
  /// Widens scalars to the next power of two, and to `narrowest` at least.
  Sentence& widenTo(mir::Type narrowest);
  /// Halves the powers of two that are wider than `widest`.
  Sentence& splitTo(mir::Type widest);
  Sentence& scalarize();

  /// The clauses that follow are about the second type. Without any, every second type is legal.
  Sentence& second();
  /// The clauses that follow hold only for values in `bank`; Bank::None lifts that again.
  Sentence& inBank(mir::Bank bank) {
    bank_ = bank;
    return *this;
  }

 private:
  Sentence& add(Clause clause, std::same_as<mir::Type> auto... types) {
    const std::array<mir::Type, sizeof...(types)> named = {types...};
    clause.classes = rules_.classesNamed(named);
    return append(clause);
  }
  Sentence& append(Clause clause);

  LegalityRules& rules_;
  Vector<mir::Opcode> opcodes_;
  TypeIndex index_ = TypeIndex::Main;
  mir::Bank bank_ = mir::Bank::None;
  /// The classes that an earlier clause about this type covers, if only under a condition.
  ClassSet covered_ = 0;
};

template <std::same_as<mir::Opcode>... Opcodes>
LegalityRules::Sentence LegalityRules::on(Opcodes... opcodes) {
  return {*this, {opcodes...}};
}

}  // namespace lathe::isel
