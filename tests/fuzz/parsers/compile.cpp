#include "tests/fuzz/parsers/compile.h"

#include "jit/pipeline/pipeline.h"
#include "runtime/object_file.h"
#include "tests/fuzz/parsers/target.h"

namespace lathe::fuzz {
namespace {

/// With no assembler, since the parser of inline asm is LLVM's.
Status compile(const mir::Program& program, bool verify) {
  return attempt([&] {
    jit::Pipeline pipeline(program.module->machine().arch);
    jit::BuiltFunctions functions(program);
    pipeline.compile(*program.module, functions, {.verify = verify});
    runtime::writeElf(pipeline.finish());
  });
}

}  // namespace

void checkProgram(const std::function<mir::Program()>& read) {
  const Result<mir::Program> program = attempt(read);
  if (!program) return;
  const std::string text = mir::print(*program);
  const auto again = attempt([&] { return mir::parse(text, program->module->machine()); });
  if (!again) report(text, "does not read back: ", again.error().message());

  const Status checked = compile(*program, /*verify=*/true);
  if (!checked && compile(read(), /*verify=*/false)) {
    report("it compiles, but not under the checks: ", checked.error().message());
  }
}

}  // namespace lathe::fuzz
