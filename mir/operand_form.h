// The operands of each generic Shape, as data. The verifier checks instructions against these
// forms, and the parser reads from them the types that a text leaves out.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "mir/opcode.h"
#include "mir/type.h"
#include "support/error.h"

namespace lathe::mir {

/// What one operand is. Forms spell it with its letter.
enum class Place : char {
  First = 'T',    ///< A value; all those marked so have one type
  Second = 'U',   ///< Likewise, of another type or the same
  Flags = 'B',    ///< An s1 for each lane of T
  Element = 'E',  ///< An element of T
  Pointer = 'P',
  Bit = '1',   ///< An s1
  Word = 'W',  ///< An s64
  AnyValue = 'V',
  Imm = 'i',
  Number = 'n',  ///< An Imm or a Literal
  Predicate = 'c',
  Access = 'a',
  Symbol = 'g',
  Slot = 's',
  Signature = 'f',
  Intrinsic = 'x',
  Asm = 'm',
};

/// A letter for each operand. A final '*' means any number of the letter before it, even none. A
/// final '+' means that all the letters come once or more.
class Places {
 public:
  constexpr Places(const char* letters)
      : letters_(letters), repeats_(letters_.ends_with('*')), cycles_(letters_.ends_with('+')) {
    if (repeats_ || cycles_) letters_.remove_suffix(1);
  }

  constexpr bool allows(size_t count) const {
    if (cycles_) return count != 0 && count % letters_.size() == 0;
    return repeats_ ? count >= least() : count == least();
  }
  constexpr bool has(size_t at) const { return repeats_ || cycles_ || at < letters_.size(); }
  constexpr bool endsWith(Place place) const {
    return letters_.ends_with(static_cast<char>(place));
  }
  constexpr Place operator[](size_t at) const {
    return static_cast<Place>(
        letters_[cycles_ ? at % letters_.size() : std::min(at, letters_.size() - 1)]);
  }
  /// How many there must be, as in "at least 2 inputs". Nobody thinks of an access as an input.
  std::string describe(std::string_view noun) const {
    const size_t count = least() - (endsWith(Place::Access) ? 1 : 0);
    return concat(repeats_  ? "at least "
                  : cycles_ ? "a multiple of "
                            : "",
                  count, ' ', noun, count == 1 ? "" : "s");
  }

 private:
  constexpr size_t least() const { return letters_.size() - (repeats_ ? 1 : 0); }

  std::string_view letters_;
  bool repeats_;
  bool cycles_;
};

struct OperandForm {
  Places results;
  Places inputs;
};

constexpr OperandForm formOf(Shape shape) {
  switch (shape) {
    case Shape::Constant: return {"T", "n"};
    case Shape::Undefined: return {"T", ""};
    case Shape::GlobalAddress: return {"P", "gi"};
    case Shape::SlotAddress: return {"P", "si"};
    case Shape::Unary: return {"T", "T"};
    case Shape::Binary: return {"T", "TT"};
    case Shape::Ternary: return {"T", "TTT"};
    case Shape::Overflow: return {"TB", "TT"};
    case Shape::Carry: return {"TB", "TTB"};
    case Shape::Compare: return {"B", "cTT"};
    case Shape::ThreeWayCompare: return {"U", "TT"};
    case Shape::PointerOffset:
    case Shape::FloatAndInteger: return {"T", "TU"};
    case Shape::ClassTest: return {"B", "Ti"};
    case Shape::ConstantTest: return {"1", "T"};
    case Shape::Widen:
    case Shape::Narrow:
    case Shape::Convert:
    case Shape::Reinterpret: return {"T", "U"};
    case Shape::Select: return {"T", "UTT"};
    case Shape::Phi: return {"T", "T*"};
    case Shape::Merge: return {"T", "UU*"};
    case Shape::Unmerge: return {"UU*", "T"};
    case Shape::ExtractElement: return {"E", "TW"};
    case Shape::InsertElement: return {"T", "TEW"};
    case Shape::Shuffle: return {"U", "TTii*"};
    case Shape::Reduce: return {"E", "T"};
    case Shape::OrderedReduce: return {"E", "ET"};
    case Shape::Load: return {"T", "Pa"};
    case Shape::Store: return {"", "TPa"};
    case Shape::BulkMemory: return {"", "PUWa"};
    case Shape::Prefetch: return {"", "Pii"};
    case Shape::Fence: return {"", "a"};
    case Shape::AtomicUpdate: return {"T", "PTa"};
    case Shape::CompareExchange: return {"T1", "PTTa"};
    case Shape::StackAllocate: return {"P", "Wi"};
    case Shape::PointerResult: return {"P", ""};
    case Shape::PointerInput: return {"", "P"};
    case Shape::PointerPair: return {"", "PP"};
    case Shape::NextArgument: return {"T", "Pi"};
    case Shape::Parameters: return {"V*", ""};
    case Shape::Call: return {"V*", "fPV*"};
    case Shape::InlineAsm: return {"V*", "mV*"};
    case Shape::StackMap: return {"", "WiV*"};
    case Shape::Lifetime: return {"", "s"};
    case Shape::Intrinsic: return {"V*", "xV*"};
    case Shape::Return:
    case Shape::Barrier: return {"", "V*"};
    case Shape::Branch: return {"", "1"};
    case Shape::JumpTable: return {"", "Wii*"};
    case Shape::Switch: return {"", "Ti+"};
    case Shape::Invoke: return {"", "i*"};
    case Shape::LandingPad: return {"PT", ""};
    case Shape::Resume: return {"", "PT"};
    case Shape::SetJump: return {"T", "P"};
    case Shape::ThreadAddress: return {"P", "g"};
    case Shape::Jump:
    case Shape::Nullary:
    case Shape::Selected: break;
  }
  return {"", ""};
}

constexpr bool isValue(Place place) { return static_cast<char>(place) < 'a'; }

/// The types that T and U stand for in one instruction.
struct FormTypes {
  Type first;
  Type second;

  /// The first operand to be seen in a place settles its type.
  constexpr void learn(Place place, Type type) {
    if (place == Place::First && !first) first = type;
    if (place == Place::Second && !second) second = type;
  }

  /// None if the place leaves the type open, or it is not known yet.
  constexpr Type at(Place place) const {
    switch (place) {
      case Place::First: return first;
      case Place::Second: return second;
      case Place::Flags: return first ? first.withElement(s1) : Type();
      case Place::Element: return first.element();
      case Place::Bit: return s1;
      case Place::Word: return s64;
      default: return {};
    }
  }
};

/// A generic leaf is always rematerializable.
constexpr bool isLeaf(Opcode opcode) { return opcode <= G_FRAME_INDEX; }

}  // namespace lathe::mir
