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
  if (number >= kTypes.size()) fail("there is no type number ", number);
  return Type(number);
}

Type Type::ofValue(LatheType number) {
  if (number == LATHE_VOID) fail("a value cannot have the type void");
  return ofResult(number);
}

Kind Type::kind() const { return kTypes[number_].kind; }

mir::Type Type::lowered() const { return kTypes[number_].lowered; }

mir::Parameter Type::asParameter() const {
  return {lowered(), kind() == Kind::Float, kTypes[number_].extension};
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
  if (result != kVoid) signature.results.push_back(result.asParameter());
  if (isVariadic) signature.fixedCount = parameters.size();
  return signature;
}

bool Prototype::fits(const mir::Signature& signature) const {
  // C reads a whole byte of a bool, and MIR promises only bit 0 unless it says otherwise.
  const auto fitsResult = [&](const mir::Parameter& actual) {
    return fitsParameter(result, actual) &&
           (result != kBool || actual.extension == Extension::Zero);
  };
  return signature.convention == mir::CallingConvention::C &&
         signature.isVariadic() == isVariadic &&
         signature.results.size() == (result == kVoid ? 0 : 1) &&
         std::ranges::all_of(signature.results, fitsResult) &&
         std::ranges::equal(parameters, signature.parameters, fitsParameter);
}

void appendTo(std::string& text, Type type) { text += kTypes[type.number()].name; }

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
