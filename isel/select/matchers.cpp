#include "isel/select/matchers.h"

#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// Each link of a chain may have a user that looks through those before it.
constexpr int kMostLinks = 32;

}  // namespace

BareFlag::BareFlag(const Selector& s, Value flag) : value(flag), isSole(s.hasOneUse(flag)) {
  for (int link = 0; link < kMostLinks; ++link) {
    const std::optional<Inst> flip = s.match(value, G_XOR);
    if (!flip || s.constantOf(flip->use(1)) != -1) return;
    value = flip->use(0);
    isInverted = !isInverted;
    isSole &= s.hasOneUse(value);
  }
}

VectorBits contentsOf(const Selector& s, Value constant) {
  if (const std::optional<VectorBits> bits = constantBitsOf(s.function(), constant)) return *bits;
  fail("cannot put '", print(s.function(), s.function().defOf(constant)), "' in a vector register");
}

std::optional<Value> asComplement(const Selector& s, Value value) {
  const std::optional<Inst> flip = s.matchSole(value, G_XOR);
  if (!flip || s.constantOf(flip->use(1)) != -1 || s.typeOf(value) == s1) return std::nullopt;
  return flip->use(0);
}

std::optional<Operand> asDirectCallee(const Selector& s, Value callee) {
  const std::optional<Inst> address = s.match(callee, G_GLOBAL_VALUE);
  if (!address || address->input(1).imm() != 0) return std::nullopt;
  return address->input(0);
}

Value shiftCountOf(const Selector& s, Value count, unsigned bytes) {
  const int64_t read = bytes == 8 ? 63 : 31;
  for (int link = 0; link < kMostLinks; ++link) {
    const Opcode opcode = s.opcodeOf(count);
    if (opcode != G_ZEXT && opcode != G_SEXT && opcode != G_AND) return count;
    const Inst def = s.function().defOf(count);
    const bool keepsCount = opcode == G_AND ? (s.constantOf(def.use(1)).value_or(0) & read) == read
                                            : s.typeOf(def.use(0)) != s1;
    if (!keepsCount || !s.isInCurrentLoop(count)) return count;
    count = def.use(0);
  }
  return count;
}

}  // namespace lathe::isel
