#include "tools/cli/replaced_operators.h"

#include <set>

#include "support/error.h"
#include "tools/common/compilation.h"

namespace lathe::tools {
namespace {

/// One form, in the parts of its mangled name.
struct Operator {
  bool allocates = false;
  bool isForArray = false;
  bool isSized = false;
  bool isAligned = false;
  bool isNothrow = false;

  std::string name() const {
    const char* const stem =
        allocates ? (isForArray ? "nam" : "nwm") : (isForArray ? "daPv" : "dlPv");
    return concat("_Z", stem, isSized ? "m" : "", isAligned ? "St11align_val_t" : "",
                  isNothrow ? "RKSt9nothrow_t" : "");
  }

  /// As IR spells it.
  std::string prototype() const {
    return concat(allocates ? "ptr @" : "void @", name(), allocates ? "(i64 %size" : "(ptr %memory",
                  isSized ? ", i64 %size" : "", isAligned ? ", i64 %align" : "",
                  isNothrow ? ", ptr %tag" : "", ')');
  }

  Operator simpler() const {
    return {.allocates = allocates,
            .isForArray = isForArray && (isSized || isNothrow),
            .isAligned = isAligned};
  }
};

constexpr std::string_view kCatching = R"(
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
)";

std::string definitionOf(const Operator& form) {
  const std::string head = concat("define ", form.prototype());
  const std::string callee = form.simpler().prototype();
  if (!form.allocates) return concat(head, " {\ncall ", callee, "\nret void\n}\n");
  if (!form.isNothrow) return concat(head, " {\n%memory = call ", callee, "\nret ptr %memory\n}\n");
  return concat(head, " personality ptr @__gxx_personality_v0 {\n%memory = invoke ", callee, R"(
        to label %done unwind label %failed
  done:
    ret ptr %memory
  failed:
    %thrown = landingpad { ptr, i32 } catch ptr null
    %exception = extractvalue { ptr, i32 } %thrown, 0
    call ptr @__cxa_begin_catch(ptr %exception)
    call void @__cxa_end_catch()
    ret ptr null
  }
  )");
}

/// Each comes after the one that it calls.
std::vector<Operator> allForms() {
  std::vector<Operator> forms;
  for (const bool isAligned : {false, true}) {
    for (const bool isForArray : {false, true}) {
      for (const bool allocates : {false, true}) {
        forms.push_back({.allocates = allocates, .isForArray = isForArray, .isAligned = isAligned});
        forms.emplace_back(Operator(forms.back())).isNothrow = true;
      }
      forms.push_back({.isForArray = isForArray, .isSized = true, .isAligned = isAligned});
    }
  }
  return forms;
}

}  // namespace

void addDerivedOperators(std::vector<runtime::Object>& objects) {
  std::set<std::string> defined;
  for (const runtime::Object& object : objects) {
    for (const runtime::Symbol& symbol : object.symbols) {
      if (symbol.section && symbol.linkage != Linkage::Internal) defined.insert(symbol.name);
    }
  }
  std::string declarations(kCatching);
  std::string definitions;
  for (const Operator& form : allForms()) {
    if (defined.contains(form.name())) {
      declarations += concat("declare ", form.prototype(), '\n');
    } else if (defined.contains(form.simpler().name())) {
      definitions += definitionOf(form);
      defined.insert(form.name());
    }
  }
  if (definitions.empty()) return;
  Input input({declarations + definitions, InputFormat::IrText}, objects.front().arch);
  objects.push_back(compile(input, {.pipeline = {.forJit = true}}).object);
}

}  // namespace lathe::tools
