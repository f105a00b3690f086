// All that the REPL asks of the machine that it runs on. Nothing else in it runs compiled code or
// opens a file on an entry's behalf, but for the assembler of inline asm.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "runtime/object/object.h"
#include "tools/common/input.h"

namespace lathe::tools::repl {

class Host {
 public:
  using Names = std::set<std::string>;

  virtual ~Host() = default;

  /// Whether its libraries define this name.
  virtual bool provides(const std::string& name) const = 0;
  virtual Source read(const std::string& path) = 0;

  /// Loads an object that calls `called`, and runs its constructors. Earlier callers of the
  /// functions in `unrelated` keep the old bodies. Gives the functions that it needs and nobody
  /// has.
  virtual Names add(runtime::Object object, const Names& called, const Names& unrelated) = 0;
  /// Loads an object, and calls its function `name` with `argument`.
  virtual void call(const runtime::Object& object, const std::string& name, void* argument) = 0;

  /// Does the work of one entry. If that crashes, undoes it and says how, as in "crashed: Aborted".
  virtual std::optional<std::string> attempt(const std::function<void()>& work) = 0;
};

}  // namespace lathe::tools::repl
