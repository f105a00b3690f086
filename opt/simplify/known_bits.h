// For each integer of up to 64 bits, the bits that may be set in it. They are worked out once, in
// the order of the instructions, so a phi of a loop may have any.
#pragma once

#include "mir/function.h"

namespace lathe::opt {

class KnownBits {
 public:
  void begin(const mir::Function& function) {
    function_ = &function;
    zeros_.assign(function.values.size());
  }
  /// An instruction with one result, once its inputs are final.
  void learn(mir::Inst inst);
  /// What a target knows of an instruction of its own.
  void assume(mir::Value value, uint64_t possible);

  uint64_t possibleIn(mir::Value value) const {
    const uint64_t mask = lowBits(function_->typeOf(value).bits());
    if (const std::optional<int64_t> number = function_->constantOf(value)) return *number & mask;
    return zeros_.contains(value) ? mask & ~zeros_[value] : mask;
  }
  bool isNonNegative(mir::Value value) const {
    const mir::Type type = function_->typeOf(value);
    return type.isScalar() && type.bits() <= 64 && possibleIn(value) >> (type.bits() - 1) == 0;
  }

 private:
  uint64_t possibleInResult(mir::Inst inst, unsigned bits) const;

  const mir::Function* function_ = nullptr;
  Table<mir::Value, uint64_t> zeros_;
};

}  // namespace lathe::opt
