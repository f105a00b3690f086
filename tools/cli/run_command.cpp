#include "tools/cli/run_command.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "runtime/loader/loader.h"
#include "runtime/loader/process_symbols.h"
#include "tools/cli/executor.h"
#include "tools/cli/replaced_operators.h"
#include "tools/common/compilation.h"
#include "tools/common/diagnostic.h"
#include "tools/common/process.h"

namespace lathe::tools {
namespace {

bool definesMain(const runtime::Object& object) {
  return std::ranges::any_of(object.symbols, [&](const runtime::Symbol& symbol) {
    return symbol.name == "main" && symbol.linkage != Linkage::Internal && symbol.section &&
           object.sections[symbol.section].kind == runtime::SectionKind::Code;
  });
}

std::vector<runtime::Object> compileAll(const Command& command) {
  Times times;
  std::vector<runtime::Object> objects;
  objects.reserve(command.inputs.size());
  for (const std::string& path : command.inputs) {
    objects.push_back(inFile(inputName(path), [&] {
      Input input(path, command.target);
      jit::CompileOptions options = optionsFor(command, input.arch());
      if (command.reportsTime) times.recordIn(options.pipeline);
      return compile(input, options).object;
    }));
  }
  if (command.reportsTime) times.report(command.showsPasses);
  return objects;
}

/// A name without a slash is a file of the current folder if there is one, and else searched for.
std::string libraryPath(const std::string& name) {
  const bool isHere = name.find('/') == std::string::npos && access(name.c_str(), F_OK) == 0;
  return isHere ? "./" + name : name;
}

void loadLibrary(const std::string& path) {
  if (dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr)
    fail("cannot load a library: ", dlerror());
}

class LocalProgram {
 public:
  LocalProgram(std::span<const runtime::Object> objects, std::vector<std::string> words)
      : image_(objects, runtime::findInProcess),
        words_(std::move(words)),
        argv_(argumentVectorOf(words_)) {}

  int run() {
    const auto entry = reinterpret_cast<int (*)(int, char**, char**)>(image_.find("main"));
    const auto argc = static_cast<int>(words_.size());
    errno = 0;  // As C promises at start-up.
    image_.runConstructors(argc, argv_.data(), environ);
    return entry(argc, argv_.data(), environ);
  }

 private:
  runtime::Image image_;
  std::vector<std::string> words_;
  std::vector<char*> argv_;
};

}  // namespace

Program loadProgram(Command command) {
  std::shared_ptr<Executor> executor;
  if (!command.executor.empty()) {
    executor = std::make_shared<Executor>(command.executor);
    if (command.target && command.target != executor->arch()) {
      fail("the executor runs code for ", nameOf(executor->arch()), ", not for ",
           nameOf(*command.target));
    }
    command.target = executor->arch();
  }
  std::ranges::transform(command.libraries, command.libraries.begin(), libraryPath);
  if (!executor) std::ranges::for_each(command.libraries, loadLibrary);
  std::vector<runtime::Object> objects = compileAll(command);
  std::string names;
  for (const std::string& path : command.inputs) {
    names += concat(names.empty() ? "" : ", ", inputName(path));
  }
  std::vector<std::string> words = command.programArguments;
  words.insert(words.begin(), command.inputs.front());
  return inFile(names, [&]() -> Program {
    if (std::ranges::none_of(objects, definesMain)) {
      fail("there is no external function 'main' to run");
    }
    addDerivedOperators(objects);
    if (executor) {
      executor->load(std::move(objects), command.libraries);
      return [executor, words] { return executor->run(words); };
    }
    // It is never freed, since its exit handlers and threads outlive `main`.
    static LocalProgram* const program = new LocalProgram(objects, std::move(words));
    return [] { return program->run(); };
  });
}

}  // namespace lathe::tools
