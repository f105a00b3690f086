// Turns what the library throws into the LatheError that a client gets, and never throws itself.
#pragma once

#include <memory>
#include <string>

#include <lathe/jit_c.h>

#include "support/error.h"

struct LatheError {
  std::string message;
  lathe::TextPosition position;
};

namespace lathe::api {

struct FreeError {
  void operator()(LatheError* error) const { latheErrorFree(error); }
};
using OwnedError = std::unique_ptr<LatheError, FreeError>;

/// For a handler of std::exception. If memory is too short for the error, it gives one that says
/// so.
LatheError* currentError() noexcept;
LatheError* copyOf(const LatheError& error) noexcept;

/// Null if `work` succeeds.
LatheError* attempt(const auto& work) {
  try {
    work();
    return nullptr;
  } catch (const std::exception&) {
    return currentError();
  }
}

}  // namespace lathe::api
