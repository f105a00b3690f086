#include "tools/view/bank_report.h"

#include "mir/text/spelling.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::tools {

void BankReport::observe(const mir::Function& function, std::string_view pass,
                         const std::string& remarks) {
  if (pass == nameOf(mir::Stage::RegBank)) add(bankExplanationOf(function, remarks));
}

std::string bankExplanationOf(const mir::Function& function, const std::string& reasons) {
  // No choice was made if the text came with banks, or if the port derives them all.
  if (reasons.empty()) return mir::print(function);
  return concat(mir::text::nameOf(function.module(), function.symbol), ":\n", reasons);
}

}  // namespace lathe::tools
