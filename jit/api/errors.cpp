#include "jit/api/errors.h"

namespace lathe::api {
namespace {

/// It is never written to or freed, and its message is short enough to need no memory.
LatheError* outOfMemory() {
  static const LatheError kError = {"out of memory"};
  return const_cast<LatheError*>(&kError);
}

}  // namespace

LatheError* currentError() noexcept {
  try {
    const Error error = guarded([] { throw; }).error();
    const TextPosition at = error.position().value_or(TextPosition());
    const std::string place = at.line == 0 ? "" : concat(at.line, ':', at.column, ": ");
    return new LatheError{place + error.message(), at};
  } catch (const std::exception&) {
    return outOfMemory();
  }
}

LatheError* copyOf(const LatheError& error) noexcept {
  try {
    return new LatheError(error);
  } catch (const std::bad_alloc&) {
    return outOfMemory();
  }
}

}  // namespace lathe::api

const char* latheErrorMessage(const LatheError* error) {
  return error ? error->message.c_str() : "";
}

unsigned latheErrorLine(const LatheError* error) { return error ? error->position.line : 0; }

unsigned latheErrorColumn(const LatheError* error) { return error ? error->position.column : 0; }

void latheErrorFree(LatheError* error) {
  if (error != lathe::api::outOfMemory()) delete error;
}
