#include "tools/view/bank_report.h"

#include <utility>

#include "mir/text.h"
#include "mir/text/spelling.h"
#include "support/error.h"

namespace lathe::tools {

void BankReport::observe(const mir::Function& function) {
  if (function.stage == mir::Stage::RegBank) add(takeBankExplanation(*this, function));
}

std::string takeBankExplanation(jit::Observer& observer, const mir::Function& function) {
  const std::string reasons = std::exchange(observer.bankExplanation, {});
  // No choice was made if the text came with banks, or if the port derives them all.
  if (reasons.empty()) return mir::print(function);
  return concat(mir::text::nameOf(function.module(), function.symbol), ":\n", reasons);
}

}  // namespace lathe::tools
