// LLVM's .mir files.

#include "tests/parsers/compile.h"
#include "tests/parsers/target.h"
#include "tools/input.h"

void lathe::fuzz::parse(std::string_view bytes) {
  checkProgram([&] {
    tools::Input input({std::string(bytes), tools::InputFormat::LlvmMir}, std::nullopt);
    return std::move(input.mir());
  });
}
