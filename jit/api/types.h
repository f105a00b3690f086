// The types and signatures of the public API. Unlike MIR's, they tell signed from unsigned and
// integers from floats, so that a mix-up is an error and one operator serves them all.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <lathe/jit_c.h>

#include "mir/signature.h"

namespace lathe::api {

enum class Kind : uint8_t { Void, Bool, Signed, Unsigned, Float, Pointer };

/// A LatheType that is known to be valid.
class Type {
 public:
  constexpr Type() = default;
  constexpr explicit Type(LatheType number) : number_(number) {}
  /// Fails for a number that is no type.
  static Type ofResult(LatheType number);
  /// Fails for void and for several results too.
  static Type ofValue(LatheType number);

  LatheType number() const { return number_; }
  bool isResults() const { return (number_ & LATHE_RESULTS(0, 0, 0, 0)) != 0; }
  /// Of a result type: none for void, and else one or several.
  size_t resultCount() const;
  Type result(size_t index) const;

  bool isVector() const { return number_ >= LATHE_VECTOR(0, 1); }
  unsigned lanes() const { return isVector() ? number_ / LATHE_VECTOR(0, 1) : 1; }
  Type element() const { return Type(number_ % LATHE_VECTOR(0, 1)); }
  Type withElement(Type other) const { return Type(number_ - element().number_ + other.number_); }
  /// Of the elements, in a vector.
  Kind kind() const;
  bool isInteger() const {
    return !isVector() && (kind() == Kind::Signed || kind() == Kind::Unsigned);
  }
  mir::Type lowered() const;
  mir::Parameter asParameter() const;
  bool operator==(const Type&) const = default;

 private:
  LatheType number_ = LATHE_VOID;
};

inline constexpr Type kVoid(LATHE_VOID);
inline constexpr Type kBool(LATHE_BOOL);
inline constexpr Type kI32(LATHE_I32);
inline constexpr Type kI64(LATHE_I64);
inline constexpr Type kU8(LATHE_U8);
inline constexpr Type kU64(LATHE_U64);
inline constexpr Type kF64(LATHE_F64);
inline constexpr Type kPtr(LATHE_PTR);

struct Prototype {
  /// Fails unless the signature is well formed.
  static Prototype of(const LatheSignature* signature);

  mir::Signature lowered() const;
  /// Whether calling with this prototype is right for a function of MIR text.
  bool fits(const mir::Signature& signature) const;
  bool operator==(const Prototype&) const = default;

  Type result;
  std::vector<Type> parameters;
  bool isVariadic = false;
};

void appendTo(std::string& text, Type type);
/// As in "i32(ptr, ...)".
void appendTo(std::string& text, const Prototype& prototype);
std::string describe(const mir::Signature& signature);

/// Fails unless `bytes` is a power of two, and `most` or less.
Align alignmentOf(size_t bytes, size_t most);

}  // namespace lathe::api
