#include "isel/x86/backend.h"

#include "isel/cpu_backend.h"
#include "isel/x86/banks.h"
#include "isel/x86/costs.h"
#include "isel/x86/emit/emitter.h"
#include "isel/x86/legalize/legality.h"
#include "isel/x86/runtime_support.h"
#include "isel/x86/select/select.h"

namespace lathe::x86 {
namespace {

isel::SelectionRules selectionRules() {
  isel::SelectionRules rules;
  addIntegerRules(rules);
  addConditionRules(rules);
  addFloatRules(rules);
  addMemoryRules(rules);
  addAtomicRules(rules);
  addIntrinsicRules(rules);
  addCallRules(rules);
  addVectorRules(rules);
  addRuntimeRules(rules);
  return rules;
}

}  // namespace

std::unique_ptr<isel::Backend> makeBackend() {
  return std::make_unique<CpuBackend<Emitter>>(legalityRules, kBankRules, selectionRules(),
                                               targetCosts());
}

}  // namespace lathe::x86
