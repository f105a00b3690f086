// The `lathe` command.

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <llvm/Support/ErrorHandling.h>

#include "support/version.h"
#include "tools/cli/compile_command.h"
#include "tools/cli/launch.h"
#include "tools/cli/run_command.h"
#include "tools/common/command_line.h"
#include "tools/common/diagnostic.h"
#include "tools/common/files.h"
#include "tools/repl/repl.h"

namespace lathe::tools {
namespace {

/// LLVM would abort, as if it had crashed.
[[noreturn]] void reportExhaustion(void* /*context*/, const char* /*reason*/, bool /*isCrash*/) {
  std::fputs("lathe: error: out of memory\n", stderr);
  std::_Exit(1);
}

/// Going over the limit on file sizes is then an error like a full disk. The user's own code would
/// inherit this, so it is not for the commands that run any.
void surviveLargeFiles() { std::signal(SIGXFSZ, SIG_IGN); }

/// Gives the program that is left to run, if any.
Program perform(Arguments arguments) {
  if (arguments.takeIf("launch")) {
    surviveLargeFiles();
    gpu::launch(arguments);
    return nullptr;
  }
  const Command command = parseCommandLine(arguments);
  if (command.action != Action::Run && command.action != Action::Repl) surviveLargeFiles();
  switch (command.action) {
    case Action::Help: writeFile("-", helpText()); break;
    case Action::Version: writeFile("-", concat(kProducer, '\n')); break;
    case Action::ListPasses: listPasses(command); break;
    case Action::Compile: compileToFile(command); break;
    case Action::Repl: repl::run(command); break;
    case Action::Run: return loadProgram(command);
  }
  return nullptr;
}

}  // namespace
}  // namespace lathe::tools

int main(int argc, char** argv) {
  using namespace lathe::tools;
  llvm::install_bad_alloc_error_handler(reportExhaustion);
  Program program;
  const int status = runTool("lathe", [&] {
    program = perform(Arguments(argc, argv));
    return 0;
  });
  return program ? program() : status;
}
