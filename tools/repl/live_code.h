// The code that the REPL has loaded. Every use of a function goes through a stub that jumps to its
// latest body, so a function can be replaced, or be defined after its callers.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "runtime/loader/loader.h"

namespace lathe::tools::repl {

class LiveCode {
 public:
  using Names = std::set<std::string>;

  /// These two are a Host's. The functions in `unrelated` get new stubs.
  Names add(runtime::Object object, const Names& called, const Names& unrelated);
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
