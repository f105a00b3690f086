// LLVM's .mir files.

#include "tests/fuzz/parsers/compile.h"
#include "tests/fuzz/parsers/target.h"
#include "tools/common/input.h"

void lathe::fuzz::parse(std::string_view bytes) {
  checkProgram([&] {
    tools::Input input({std::string(bytes), tools::InputFormat::LlvmMir}, std::nullopt);
    return std::move(input.mir());
  });
}
