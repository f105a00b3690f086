#include "tools/cli/start_up.h"

#include <map>

#include "jit/llvm/module_compiler.h"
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

/// Sorts ".init_array.00101" by its number, and ".init_array" after all that have one.
std::string rankOf(const Section& section) { return section.name + '~'; }

class StartUpWriter {
 public:
  void takeListsOf(Object& object) {
    for (const SectionId id : object.sections.ids()) {
      Section& section = object.sections[id];
      const bool isConstructors = section.kind == SectionKind::Constructors;
      if (!isConstructors && section.kind != SectionKind::Destructors) continue;
      const std::string name = concat("lathe.list", listCount_++);
      object.symbols.add(
          {.name = name, .kind = SymbolKind::Data, .section = id, .size = section.size()});
      declarations_ += concat("declare global @", name, '\n');
      for (uint64_t offset = 0; offset < section.size(); offset += mir::p0.bytes()) {
        (isConstructors ? constructors_ : destructors_)
            .emplace(rankOf(section), concat('@', name, " + ", offset));
      }
      section.name = ".data.rel.ro." + name;
      section.kind = SectionKind::ReadOnlyAfterLoad;
    }
  }

  std::string text() const {
    std::string body;
    unsigned count = 0;
    // Exit handlers run last first, which is the order of destructors too.
    for (const auto& [priority, cell] : destructors_) {
      body += concat("%f", ++count, ":p0 = G_LOAD ", cell, "\nG_CALL @__cxa_atexit(%f", count,
                     ", null, null)\n");
    }
    for (const auto& [priority, cell] : constructors_) {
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
  unsigned listCount_ = 0;
  std::string declarations_;
  std::multimap<std::string, std::string> constructors_;
  std::multimap<std::string, std::string> destructors_;
};

}  // namespace

void addStartUp(std::vector<Object>& objects) {
  StartUpWriter writer;
  for (Object& object : objects) writer.takeListsOf(object);
  const Arch arch = objects.front().arch;
  mir::Program program = mir::parse(writer.text(), jit::machineFor(arch));
  objects.push_back(jit::ModuleCompiler(arch).compile(program, {}).object);
}

}  // namespace lathe::tools
