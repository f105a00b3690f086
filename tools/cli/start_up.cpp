#include "tools/cli/start_up.h"

#include "jit/llvm/module_compiler.h"
#include "runtime/loader/function_lists.h"
#include "support/error.h"

namespace lathe::tools {
namespace {

using namespace runtime;

/// glibc has these functions only in a static archive.
constexpr std::string_view kRuntime = R"(
declare i32 @main(i32, ptr, ptr)
declare void @exit(i32)
declare ptr @__errno_location()
declare i32 @__cxa_atexit(ptr, ptr, ptr)
declare i32 @__cxa_at_quick_exit(ptr, ptr)
declare i32 @__register_atfork(ptr, ptr, ptr, ptr)
declare global @environ
@__dso_handle = weak global i64 0

define weak i32 @atexit(ptr %handler) {
  %status = G_CALL @__cxa_atexit(%handler, null, null)
  G_RETURN %status
}
define weak i32 @at_quick_exit(ptr %handler) {
  %status = G_CALL @__cxa_at_quick_exit(%handler, null)
  G_RETURN %status
}
define weak i32 @pthread_atfork(ptr %before, ptr %inParent, ptr %inChild) {
  %status = G_CALL @__register_atfork(%before, %inParent, %inChild, null)
  G_RETURN %status
}
)";

class StartUpWriter {
 public:
  explicit StartUpWriter(std::span<Object> objects) {
    // What no object defines is for the executor to find.
    const auto bindings = bindSymbols(objects, [this](const std::string&) { return this; });
    constructors_ = cellsOf(functionListsOf(SectionKind::Constructors, objects, bindings), objects);
    destructors_ = cellsOf(functionListsOf(SectionKind::Destructors, objects, bindings), objects);
    for (Object& object : objects) {
      for (Section& section : object.sections) {
        if (section.kind != SectionKind::Constructors && section.kind != SectionKind::Destructors)
          continue;
        section.name = concat(".data.rel.ro.lathe.list", listCount_++);
        section.kind = SectionKind::ReadOnlyAfterLoad;
      }
    }
  }

  std::string text() const {
    std::string body;
    unsigned count = 0;
    // Exit handlers run last first, which is the order of destructors too.
    for (const std::string& cell : destructors_) {
      body += concat("%f", ++count, ":p0 = G_LOAD ", cell, "\nG_CALL @__cxa_atexit(%f", count,
                     ", null, null)\n");
    }
    for (const std::string& cell : constructors_) {
      body += concat("%f", ++count, ":p0 = G_LOAD ", cell, "\nG_CALL void %f", count,
                     "(i32 %argc, ptr %argv, ptr %environment)\n");
    }
    return concat(kRuntime, declarations_, "define i32 @", kStartUpSymbol,
                  R"((i32 %argc, ptr %argv) {
      %environment:p0 = G_LOAD @environ
      %errno = G_CALL @__errno_location()
      G_STORE i32 0, %errno
      )",
                  body, R"(
      %status = G_CALL @main(%argc, %argv, %environment)
      G_CALL @exit(%status)
      G_UNREACHABLE
    })");
  }

 private:
  /// The address of each entry, as MIR spells it.
  std::vector<std::string> cellsOf(std::span<const FunctionList> lists, std::span<Object> objects) {
    std::vector<std::string> cells;
    for (const auto [object, section] : lists) {
      const std::string name = concat("lathe.list", listCount_++);
      const uint64_t size = objects[object].sections[section].size();
      objects[object].symbols.add(
          {.name = name, .kind = SymbolKind::Data, .section = section, .size = size});
      declarations_ += concat("declare global @", name, '\n');
      for (uint64_t offset = 0; offset < size; offset += mir::p0.bytes())
        cells.push_back(concat('@', name, " + ", offset));
    }
    return cells;
  }

  unsigned listCount_ = 0;
  std::string declarations_;
  std::vector<std::string> constructors_;
  std::vector<std::string> destructors_;
};

}  // namespace

void addStartUp(std::vector<Object>& objects) {
  const StartUpWriter writer(objects);
  const Arch arch = objects.front().arch;
  mir::Program program = mir::parse(writer.text(), jit::machineFor(arch));
  objects.push_back(jit::ModuleCompiler(arch).compile(program, {}).object);
}

}  // namespace lathe::tools
