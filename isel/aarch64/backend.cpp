#include "isel/aarch64/backend.h"

#include "isel/aarch64/banks.h"
#include "isel/aarch64/costs.h"
#include "isel/aarch64/emit/emitter.h"
#include "isel/aarch64/legalize/legality.h"
#include "isel/aarch64/runtime_support.h"
#include "isel/aarch64/select/select.h"
#include "isel/cpu_backend.h"

namespace lathe::aarch64 {

std::unique_ptr<isel::Backend> makeBackend() {
  SelectionRules rules;
  for (const auto add :
       {addIntegerRules, addBitRules, addConditionRules, addFloatRules, addMemoryRules,
        addAtomicRules, addIntrinsicRules, addCallRules, addVectorRules, addRuntimeRules}) {
    add(rules);
  }
  return std::make_unique<CpuBackend<Emitter>>(legalityRules, kBankRules, rules, targetCosts());
}

}  // namespace lathe::aarch64
