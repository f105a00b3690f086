// A module that has been loaded into this process, with the signatures of its functions.
#pragma once

#include <map>
#include <string>
#include <variant>

#include "jit/api/shared_functions.h"

namespace lathe::api {

/// That of a function that was built, or of one that was parsed.
using KnownSignature = std::variant<Prototype, mir::Signature>;

/// Fails unless the function may be called as `wanted`.
void requireSignature(std::string_view name, const KnownSignature& actual, const Prototype& wanted);

struct Code {
  void* address(const std::string& name) const;
  void* function(const std::string& name, const Prototype& wanted) const;

  std::string_view bytes(const std::string& name) const;

  struct Function {
    KnownSignature signature;
    size_t size = 0;
  };

  /// It comes first, since the image's exit handlers may call what it holds.
  std::shared_ptr<SharedFunctions> shared;
  SharedFunctions::Image image;
  std::map<std::string, Function> functions;
};

}  // namespace lathe::api

struct LatheCode : lathe::api::Code {};
