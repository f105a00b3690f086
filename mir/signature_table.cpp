#include "mir/signature_table.h"

namespace lathe::mir {
namespace {

uint64_t hashOf(const Signature& signature) {
  uint64_t hash = signature.fixedCount.value_or(0);
  for (const auto* list : {&signature.parameters, &signature.results}) {
    for (const Parameter& parameter : *list) {
      hash = hash * 1000003 + parameter.type.raw() + parameter.size + (parameter.isFloat ? 1 : 0);
    }
    hash *= 31;
  }
  return hash;
}

}  // namespace

SignatureId SignatureTable::add(const Signature& signature) {
  const uint64_t hash = hashOf(signature);
  for (auto [at, end] = byHash_.equal_range(hash); at != end; ++at) {
    if (signatures_[at->second] == signature) return at->second;
  }
  const SignatureId id = signatures_.add(signature);
  byHash_.emplace(hash, id);
  return id;
}

void SignatureTable::clear() {
  if (byHash_.empty()) return;
  signatures_.clear();
  byHash_.clear();
}

}  // namespace lathe::mir
