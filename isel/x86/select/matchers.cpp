#include "isel/x86/select/matchers.h"

namespace lathe::x86 {

using namespace mir;

namespace {

/// Leaves room for a frame offset or a distance from rip to be added.
constexpr unsigned kDisplacementBits = 30;
constexpr int kMostAddressSteps = 4;

/// Takes an address apart term by term.
class AddressMatcher {
 public:
  /// With `takesShared`, instructions that have other users fold too: those are mostly loads and
  /// stores that will fold them as well.
  AddressMatcher(const Selector& s, bool takesShared) : s_(s), takesShared_(takesShared) {}

  const Address& address() const { return address_; }
  bool foldedAnInstruction() const { return folded_; }

  void setBase(Value base) {
    base = s_.sameBits(base);
    for (int step = 0; step < kMostAddressSteps; ++step) {
      const Opcode opcode = s_.opcodeOf(base);
      if (opcode != G_PTR_ADD && opcode != G_ADD) break;
      const Inst sum = s_.function().defOf(base);
      if (const std::optional<int64_t> offset = s_.constantOf(sum.use(1))) {
        if (!foldsOffset(base, sum.use(0)) || !addDisplacement(*offset)) break;
      } else {
        if (address_.index || !folds(base)) break;
        setIndex(sum.use(1));
      }
      folded_ = true;
      base = s_.sameBits(sum.use(0));
    }
    if (!foldLeaf(base)) address_.base = base;
  }

  void setIndex(Value index) {
    index = s_.sameBits(index);
    if (const std::optional<Inst> shift = s_.match(index, G_SHL); shift && folds(index)) {
      const std::optional<int64_t> count = s_.constantOf(shift->use(1));
      if (count && *count >= 0 && *count <= 3) {
        address_.scale = 1U << *count;
        index = shift->use(0);
        folded_ = true;
      }
    }
    if (const std::optional<Inst> sum = s_.match(index, G_ADD);
        sum && foldsOffset(index, sum->use(0))) {
      const std::optional<int64_t> offset = s_.constantOf(sum->use(1));
      if (offset && fitsInt32(*offset) && addDisplacement(*offset * address_.scale)) {
        index = sum->use(0);
        folded_ = true;
      }
    }
    address_.index = index;
  }

  bool addDisplacement(int64_t offset) {
    if (!fitsInt32(offset) || !fitsSigned(address_.displacement + offset, kDisplacementBits))
      return false;
    address_.displacement += static_cast<int32_t>(offset);
    return true;
  }

 private:
  bool folds(Value value) const {
    return s_.isInCurrentLoop(value) &&
           (s_.hasOneUse(value) || (takesShared_ && !s_.isDemanded(value)));
  }

  /// Folding the step of an induction variable would keep its old value alive beside the new one.
  bool foldsOffset(Value sum, Value base) const {
    if (s_.hasOneUse(sum)) return takesShared_ || s_.isInCurrentLoop(sum);
    return takesShared_ && (!s_.isDemanded(sum) || s_.opcodeOf(base) != G_PHI);
  }

  /// Addresses that lie near each other get one base, and so share its register.
  bool foldHostAddress(int64_t address) {
    constexpr unsigned kWindowBits = 28;
    const auto offset = static_cast<int64_t>(address & lowBits(kWindowBits));
    if (fitsInt32(address) || !addDisplacement(offset)) return false;
    address_.base = s_.function().constant(p0, address - offset);
    return true;
  }

  bool foldLeaf(Value base) {
    const Opcode opcode = s_.opcodeOf(base);
    if (opcode == G_CONSTANT && s_.typeOf(base) == p0) return foldHostAddress(*s_.constantOf(base));
    if (opcode != G_FRAME_INDEX && opcode != G_GLOBAL_VALUE) return false;
    const Inst leaf = s_.function().defOf(base);
    if (opcode == G_GLOBAL_VALUE) {
      constexpr unsigned kGlobalOffsetBits = 25;
      const int64_t offset = int64_t{address_.displacement} + leaf.input(1).imm();
      if (address_.index || !s_.isNear(leaf.input(0).symbol()) ||
          !fitsSigned(offset, kGlobalOffsetBits)) {
        return false;
      }
    }
    if (!addDisplacement(leaf.input(1).imm())) return false;
    address_.base = leaf.input(0);
    folded_ = true;
    return true;
  }

  const Selector& s_;
  bool takesShared_;
  bool folded_ = false;
  Address address_;
};

bool isCleanBoolean(const Selector& s, Value value, int depth) {
  const Opcode opcode = s.opcodeOf(value);
  if (opcode == G_ICMP || opcode == G_FCMP || opcode == G_CONSTANT) return true;
  if (depth == 0 || (opcode != G_AND && opcode != G_OR && opcode != G_XOR)) return false;
  const Inst logic = s.function().defOf(value);
  return isCleanBoolean(s, logic.use(0), depth - 1) && isCleanBoolean(s, logic.use(1), depth - 1);
}

}  // namespace

std::optional<Operand> asImm32(const Selector& s, Value value) {
  const std::optional<int64_t> number = asNumber(s, value);
  if (!number || !fitsInt32(*number)) return std::nullopt;
  return imm(*number);
}

Address addressOf(const Selector& s, Value pointer) {
  AddressMatcher matcher(s, true);
  matcher.setBase(pointer);
  return matcher.address();
}

std::optional<Address> asFoldedSum(const Selector& s, Value lhs, Value rhs) {
  AddressMatcher matcher(s, false);
  if (const std::optional<int64_t> offset = s.constantOf(rhs)) {
    if (!matcher.addDisplacement(*offset)) return std::nullopt;
  } else {
    if (s.opcodeOf(lhs) == G_SHL) std::swap(lhs, rhs);
    matcher.setIndex(rhs);
  }
  matcher.setBase(lhs);
  if (!matcher.foldedAnInstruction()) return std::nullopt;
  return matcher.address();
}

std::optional<Address> asMemory(const Selector& s, Value value) {
  const std::optional<Inst> load = s.matchLoad(value);
  if (!load) return std::nullopt;
  return addressOf(s, load->use(0));
}

Operands registerOrMemory(const Selector& s, Value value, unsigned bytes) {
  // Reading more than the load does could cross into a page that is not there.
  if (s.opcodeOf(value) == G_LOAD && bytesOf(s, value) >= bytes) {
    if (const std::optional<Address> address = asMemory(s, value)) return *address;
  }
  return registerOrSlot(value);
}

Operands anyInteger(const Selector& s, Value value, unsigned bytes) {
  if (const std::optional<Operand> number = asImm32(s, value)) return *number;
  return registerOrMemory(s, value, bytes);
}

Operands registerOrImmediate(const Selector& s, Value value) {
  return asImm32(s, value).value_or(value);
}

Operands anyFloat(const Selector& s, Value value) {
  if (const std::optional<int64_t> bits = s.constantOf(value); bits && *bits != 0) {
    const uint64_t word = *bits & lowBits(s.typeOf(value).bits());
    return literalAddress(s, {&word, 1});
  }
  return registerOrMemory(s, value, bytesOf(s, value));
}

bool isCleanBoolean(const Selector& s, Value value) { return isCleanBoolean(s, value, 3); }

/// Loads zero-extend, and so does every 32-bit instruction. This lists only the opcodes whose every
/// selection ends in one.
bool predictsZerosAbove(const Selector& s, Value value) {
  if (s.bankOf(value) != Bank::Gpr) return false;
  switch (s.opcodeOf(value)) {
    case G_LOAD: return true;
    case G_ZEXT: return s.typeOf(value) != s1;
    case G_ADD:
    case G_SUB:
    case G_MUL:
    case G_UDIV:
    case G_SDIV:
    case G_UREM:
    case G_SREM:
    case G_AND:
    case G_OR:
    case G_XOR:
    case G_SHL:
    case G_LSHR:
    case G_ASHR:
    case G_ROTL:
    case G_ROTR:
    case G_BSWAP:
    case G_CTPOP:
    case G_CTLZ:
    case G_CTTZ:
    case G_SEXT:
    case G_FPTOSI:
    case G_SELECT: return s.typeOf(value) == s32;
    default: return false;
  }
}

}  // namespace lathe::x86
