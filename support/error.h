// How Lathe fails. Inside the library a stage gives up by calling `fail`, which throws; every entry
// point runs its work under `guarded`, so callers only ever see a `Result`.
#pragma once

#include <concepts>
#include <exception>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

namespace lathe {

/// A place in a text, counted from 1.
struct TextPosition {
  unsigned line = 0;
  unsigned column = 0;
};

class Error : public std::exception {
 public:
  explicit Error(std::string message, std::optional<TextPosition> position = std::nullopt)
      : message_(std::move(message)), position_(position) {}

  const char* what() const noexcept override { return message_.c_str(); }
  const std::string& message() const { return message_; }
  const std::optional<TextPosition>& position() const { return position_; }

  /// The same error with `place` in front, as in "in function 'f': ...".
  Error within(const std::string& place) const { return Error(place + ": " + message_, position_); }

 private:
  std::string message_;
  std::optional<TextPosition> position_;
};

inline void appendTo(std::string& text, std::string_view piece) { text += piece; }
inline void appendTo(std::string& text, char piece) { text += piece; }
void appendTo(std::string& text, std::integral auto number) { text += std::to_string(number); }

/// Joins strings, numbers and anything else that has an `appendTo`.
template <typename... Pieces>
std::string concat(const Pieces&... pieces) {
  std::string text;
  (appendTo(text, pieces), ...);
  return text;
}

template <typename... Pieces>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Pieces&... pieces) {
  throw Error(concat(pieces...));
}

template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

using Status = Result<std::monostate>;

/// Runs `work` and turns whatever it throws into a `Result`, or a `Status` if it returns nothing.
template <typename Work>
auto guarded(Work&& work) {
  using Value = std::invoke_result_t<Work>;
  using Outcome = Result<std::conditional_t<std::is_void_v<Value>, std::monostate, Value>>;
  try {
    if constexpr (std::is_void_v<Value>) {
      std::forward<Work>(work)();
      return Outcome(std::monostate{});
    } else {
      return Outcome(std::forward<Work>(work)());
    }
  } catch (const Error& error) {
    return Outcome(error);
  } catch (const std::bad_alloc&) {
    return Outcome(Error("out of memory"));
  } catch (const std::exception& error) {
    return Outcome(Error(concat("internal error: ", error.what())));
  }
}

}  // namespace lathe
