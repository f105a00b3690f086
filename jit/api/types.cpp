#include "jit/api/types.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "support/error.h"

namespace lathe::api {
namespace {

using mir::Extension;

struct TypeInfo {
  std::string_view name;
  Kind kind;
  mir::Type lowered;
  /// How C widens it in a call.
  Extension extension = Extension::None;
};

/// Indexed by LatheType.
constexpr auto kTypes = std::to_array<TypeInfo>({
    {"void", Kind::Void, {}},
    {"bool", Kind::Bool, mir::s1, Extension::Zero},
    {"i8", Kind::Signed, mir::s8, Extension::Sign},
    {"i16", Kind::Signed, mir::s16, Extension::Sign},
    {"i32", Kind::Signed, mir::s32},
    {"i64", Kind::Signed, mir::s64},
    {"u8", Kind::Unsigned, mir::s8, Extension::Zero},
    {"u16", Kind::Unsigned, mir::s16, Extension::Zero},
    {"u32", Kind::Unsigned, mir::s32},
    {"u64", Kind::Unsigned, mir::s64},
    {"f32", Kind::Float, mir::s32},
    {"f64", Kind::Float, mir::s64},
    {"ptr", Kind::Pointer, mir::p0},
});

/// As LATHE_RESULTS packs them.
constexpr unsigned kResultBits = 6;
constexpr size_t kMostResults = 4;

bool fitsParameter(Type type, const mir::Parameter& actual) {
  const mir::Parameter wanted = type.asParameter();
  const bool isNarrow = actual.type.bits() < 32;
  return actual.type == wanted.type && actual.isFloat == wanted.isFloat &&
         actual.role == mir::Parameter::Role::Plain &&
         (!isNarrow || actual.extension == Extension::None || actual.extension == wanted.extension);
}

std::string nameOf(const mir::Parameter& parameter) {
  const mir::Type type = parameter.type;
  std::string name = type == mir::p0    ? "ptr"
                     : !type.isScalar() ? concat(type)
                                        : concat(parameter.isFloat ? 'f' : 'i', type.bits());
  if (parameter.extension == Extension::Zero) name += " zeroext";
  if (parameter.extension == Extension::Sign) name += " signext";
  if (parameter.role == mir::Parameter::Role::ByValue) name += " byval";
  if (parameter.role == mir::Parameter::Role::StructReturn) name += " sret";
  return name;
}

std::string nameOf(Type type) { return concat(type); }

std::string listOf(const auto& items, bool isVariadic = false) {
  std::string text;
  for (const auto& item : items) text += concat(text.empty() ? "" : ", ", nameOf(item));
  if (isVariadic) text += text.empty() ? "..." : ", ...";
  return text;
}

}  // namespace

Type Type::ofResult(LatheType number) {
  const Type type(number);
  bool isValid = type.element().number_ < kTypes.size();
  if (type.isResults()) {
    LatheType rebuilt = LATHE_RESULTS(0, 0, 0, 0);
    isValid = type.resultCount() > 1;
    for (size_t at = 0; at < type.resultCount(); ++at) {
      isValid &= type.result(at).number_ < kTypes.size();
      rebuilt |= type.result(at).number_ << kResultBits * at;
    }
    isValid &= rebuilt == number;
  } else if (type.isVector()) {
    isValid &= type.element() != kVoid && type.element() != kPtr &&
               std::has_single_bit(type.lanes()) && type.lanes() >= 2 && type.lanes() <= 64;
  }
  if (!isValid) fail("there is no type number ", number);
  return type;
}

Type Type::ofValue(LatheType number) {
  const Type type = ofResult(number);
  if (type == kVoid || type.isResults()) fail("a value cannot have the type ", type);
  return type;
}

size_t Type::resultCount() const {
  if (!isResults()) return *this == kVoid ? 0 : 1;
  size_t count = 0;
  while (count < kMostResults && result(count) != kVoid) ++count;
  return count;
}

Type Type::result(size_t index) const {
  return isResults() ? Type(number_ >> kResultBits * index & lowBits(kResultBits)) : *this;
}

Kind Type::kind() const { return kTypes[element().number_].kind; }

mir::Type Type::lowered() const {
  const mir::Type lane = kTypes[element().number_].lowered;
  return isVector() ? mir::Type::vector(lanes(), lane) : lane;
}

mir::Parameter Type::asParameter() const {
  return {lowered(), kind() == Kind::Float,
          isVector() ? Extension::None : kTypes[number_].extension};
}

Prototype Prototype::of(const LatheSignature* signature) {
  if (!signature) fail("the signature is null");
  if (!signature->parameters && signature->parameterCount != 0) fail("the parameters are null");
  if ((signature->flags & ~uint64_t{LATHE_VARIADIC}) != 0) fail("the signature has unknown flags");
  Prototype prototype = {Type::ofResult(signature->result), {}, signature->flags != 0};
  prototype.parameters.reserve(signature->parameterCount);
  for (const LatheType number : std::span(signature->parameters, signature->parameterCount)) {
    prototype.parameters.push_back(Type::ofValue(number));
  }
  return prototype;
}

mir::Signature Prototype::lowered() const {
  mir::Signature signature;
  signature.parameters.reserve(parameters.size());
  for (const Type type : parameters) signature.parameters.push_back(type.asParameter());
  for (size_t at = 0; at < result.resultCount(); ++at)
    signature.results.push_back(result.result(at).asParameter());
  if (isVariadic) signature.fixedCount = parameters.size();
  return signature;
}

bool Prototype::fits(const mir::Signature& signature) const {
  // C reads a whole byte of a bool, and MIR promises only bit 0 unless it says otherwise.
  const auto fitsResult = [&, at = size_t{0}](const mir::Parameter& actual) mutable {
    const Type wanted = result.result(at++);
    return fitsParameter(wanted, actual) &&
           (wanted != kBool || actual.extension == Extension::Zero);
  };
  return signature.convention == mir::CallingConvention::C &&
         signature.isVariadic() == isVariadic && signature.results.size() == result.resultCount() &&
         std::ranges::all_of(signature.results, fitsResult) &&
         std::ranges::equal(parameters, signature.parameters, fitsParameter);
}

void appendTo(std::string& text, Type type) {
  if (type.isResults()) {
    for (size_t at = 0; at < type.resultCount(); ++at)
      text += concat(at == 0 ? "{" : ", ", type.result(at));
    text += '}';
    return;
  }
  text += kTypes[type.element().number()].name;
  if (type.isVector()) text += concat('x', type.lanes());
}

void appendTo(std::string& text, const Prototype& prototype) {
  text += concat(prototype.result, '(', listOf(prototype.parameters, prototype.isVariadic), ')');
}

std::string describe(const mir::Signature& signature) {
  const std::string results = listOf(signature.results);
  return concat(signature.convention == mir::CallingConvention::Fast ? "fastcc " : "",
                results.empty()                 ? "void"
                : signature.results.size() == 1 ? results
                                                : concat('{', results, '}'),
                '(', listOf(signature.parameters, signature.isVariadic()), ')');
}

Align alignmentOf(size_t bytes, size_t most) {
  if (!std::has_single_bit(bytes) || bytes > most) {
    fail("an alignment must be a power of two up to ", most, ", not ", bytes);
  }
  return Align(bytes);
}

}  // namespace lathe::api
