#include "isel/legalize/vector/constants.h"

namespace lathe::isel {

using namespace mir;

namespace {

bool addBits(const Function& function, Value value, unsigned first, VectorBits& bits) {
  const unsigned width = function.typeOf(value).bits();
  if (function.isConstant(value)) {
    for (unsigned done = 0; done < width; done += 64) {
      const uint64_t word = function.constantWord(value, done / 64) & lowBits(width - done);
      bits.words[(first + done) / 64] |= word << first % 64;
    }
    return true;
  }
  const Inst def = function.defOf(value);
  if (def.opcode != G_BUILD_VECTOR && def.opcode != G_MERGE_VALUES) {
    return def.opcode == G_IMPLICIT_DEF;
  }
  for (const Operand part : def.inputs()) {
    if (!addBits(function, part.value(), first, bits)) return false;
    first += function.typeOf(part.value()).bits();
  }
  return true;
}

}  // namespace

std::optional<VectorBits> constantBitsOf(const Function& function, Value value) {
  VectorBits bits;
  const ValueInfo& info = function.values[value];
  if (!info.isRematerializable || info.bank != Bank::None || !addBits(function, value, 0, bits)) {
    return std::nullopt;
  }
  return bits;
}

Value splatOf(const Function& function, Value vector) {
  if (function.values[vector].opcode != G_BUILD_VECTOR) return {};
  Value found;
  for (const Operand operand : function.defOf(vector).inputs()) {
    const Value lane = operand.value();
    if (function.values[lane].opcode == G_IMPLICIT_DEF) continue;
    if (!found) found = lane;
    const std::optional<int64_t> number = function.constantOf(lane);
    if (lane != found && (!number || number != function.constantOf(found))) return {};
  }
  return found;
}

}  // namespace lathe::isel
