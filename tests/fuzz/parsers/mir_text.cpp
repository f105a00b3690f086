// Lathe's MIR text, at any stage, for the target that it names.

#include "jit/pipeline/pipeline.h"
#include "tests/fuzz/parsers/compile.h"
#include "tests/fuzz/parsers/target.h"

void lathe::fuzz::parse(std::string_view bytes) {
  checkProgram([&] {
    const std::string target = mir::targetNamedIn(bytes);
    return mir::parse(bytes, jit::machineFor(target.empty() ? Arch::X86_64 : parseTarget(target)));
  });
}
