// The `lathe` command.

#include "support/version.h"
#include "tools/command_line.h"
#include "tools/compile_command.h"
#include "tools/diagnostic.h"
#include "tools/files.h"
#include "tools/gpu/launch.h"
#include "tools/repl/repl.h"
#include "tools/run_command.h"

namespace lathe::tools {
namespace {

/// Gives the program that is left to run, if any.
Program perform(Arguments arguments) {
  if (arguments.takeIf("launch")) {
    gpu::launch(arguments);
    return nullptr;
  }
  const Command command = parseCommandLine(arguments);
  switch (command.action) {
    case Action::Help: writeFile("-", helpText()); break;
    case Action::Version: writeFile("-", concat(kProducer, '\n')); break;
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
  Program program;
  const int status = runTool("lathe", [&] {
    program = perform(Arguments(argc, argv));
    return 0;
  });
  return program ? program() : status;
}
