// Gives equal signatures the same index.
#pragma once

#include <unordered_map>

#include "mir/instruction.h"
#include "mir/signature.h"
#include "support/stable_table.h"

namespace lathe::mir {

class SignatureTable {
 public:
  SignatureId add(const Signature& signature);
  void clear();

  /// The reference stays good when more are added.
  const Signature& operator[](SignatureId id) const { return signatures_[id]; }
  bool contains(SignatureId id) const { return signatures_.contains(id); }

 private:
  StableTable<SignatureId, Signature> signatures_;
  std::unordered_multimap<uint64_t, SignatureId> byHash_;
};

}  // namespace lathe::mir
