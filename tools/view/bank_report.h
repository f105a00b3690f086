// Gathers the reasons for each function's register banks while it is compiled.
#pragma once

#include <string>

#include "jit/pipeline.h"

namespace lathe::tools {

class BankReport final : public jit::Observer {
 public:
  void observe(const mir::Function& function) override;
  void add(const std::string& explanation) { text += (text.empty() ? "" : "\n") + explanation; }

  std::string text;
};

/// Takes the reasons that `observer` holds for a function that has just been through `regbank`.
std::string takeBankExplanation(jit::Observer& observer, const mir::Function& function);

}  // namespace lathe::tools
