// The REPL's lines, on a host that runs nothing and has no files.

#include "tests/fuzz/parsers/target.h"
#include "tools/common/text.h"
#include "tools/repl/interpreter.h"

namespace lathe::fuzz {
namespace {

class InertHost final : public tools::repl::Host {
 public:
  bool provides(const std::string& /*name*/) const override { return false; }
  tools::Source read(const std::string& /*path*/) override { fail("there are no files"); }
  Names add(runtime::Object /*object*/, const Names& /*called*/,
            const Names& /*unrelated*/) override {
    return {};
  }
  void call(const runtime::Object& /*object*/, const std::string& /*name*/,
            void* /*argument*/) override {}
  std::optional<std::string> attempt(const std::function<void()>& work) override {
    work();
    return std::nullopt;
  }
};

}  // namespace

void parse(std::string_view bytes) {
  InertHost host;
  // Stopping before `emit` keeps the text of inline asm from LLVM's assembler.
  tools::repl::Interpreter interpreter({.action = tools::Action::Repl, .stopAfter = "regalloc"},
                                       host, "<fuzz>");
  for (const std::string_view line : tools::linesOf(bytes)) interpreter.addLine(std::string(line));
  interpreter.finishEntry();
}

}  // namespace lathe::fuzz
