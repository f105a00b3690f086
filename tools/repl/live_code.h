// The code that the REPL has loaded. Every use of a function goes through a stub that jumps to its
// latest body, so a function can be replaced, or be defined after its callers.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "runtime/loader.h"

namespace lathe::tools::repl {

class LiveCode {
 public:
  using Names = std::set<std::string>;

  /// Loads an object that calls `called`, and runs its constructors. The functions in `unrelated`
  /// get new stubs, which leaves earlier callers with the old bodies. Gives the functions that it
  /// needs and nobody has.
  Names add(runtime::Object object, const Names& called, const Names& unrelated);
  /// Loads an object, and calls its function `name` with `argument`.
  void call(const runtime::Object& object, const std::string& name, void* argument);

 private:
  struct Export {
    void* address = nullptr;
    /// Of a function: where its stub finds the body.
    void** cell = nullptr;
  };
  using Exports = std::map<std::string, Export>;

  void* find(const std::string& name) const;
  static Exports makeStubs(const Names& names, Arch arch);
  void enter(const std::function<void()>& code) const;

  Exports exports_;
};

}  // namespace lathe::tools::repl
