// Gathers the reasons for each function's register banks while it is compiled.
#pragma once

#include <string>

#include "jit/pipeline/pipeline.h"

namespace lathe::tools {

class BankReport final : public jit::Observer {
 public:
  void observe(const mir::Function& function, std::string_view pass,
               const std::string& remarks) override;
  void add(const std::string& explanation) { text += (text.empty() ? "" : "\n") + explanation; }

  std::string text;
};

/// For a function that has just been through `regbank`, with that pass's remarks.
std::string bankExplanationOf(const mir::Function& function, const std::string& reasons);

}  // namespace lathe::tools
