// The builder's casts, merges and unmerges. Each looks through the one that made its input, which
// is how the legalizer's artifacts cancel without a pass to combine them.
#include <algorithm>

#include "mir/build/builder.h"

namespace lathe::mir {
namespace {

/// Only chains of conversions that were emitted unfolded are any longer than this.
constexpr unsigned kMaxLookThrough = 8;

using WordBuffer = std::array<uint64_t, (Type::kMaxScalarBits + 63) / 64>;

size_t wordsIn(Type type) { return (type.bits() + 63) / 64; }

/// The 64 bits of a constant from bit `first` on.
uint64_t wordAt(const Function& function, Value constant, size_t first) {
  const uint64_t low = function.constantWord(constant, first / 64) >> first % 64;
  if (first % 64 == 0) return low;
  return low | function.constantWord(constant, first / 64 + 1) << (64 - first % 64);
}

/// The constant of `type` that holds `count` bits of `source` from bit `first` on, and then zeros.
Value sliceOf(Function& function, Value source, size_t first, size_t count, Type type) {
  if (count < 64 || type.bits() <= 64) {
    return function.constant(type, wordAt(function, source, first) & lowBits(count));
  }
  WordBuffer words;
  const size_t used = (count + 63) / 64;
  for (size_t at = 0; at < used; ++at) {
    words[at] = wordAt(function, source, first + 64 * at) & lowBits(count - 64 * at);
  }
  return function.constant(type, std::span(words).first(used));
}

bool isExtension(Opcode opcode) {
  return opcode == G_ZEXT || opcode == G_SEXT || opcode == G_ANYEXT;
}

/// The one extension that does what `inner` and then `outer` do, where their result is the wider.
std::optional<Opcode> combined(Opcode outer, Opcode inner) {
  const bool ignoresUpperBits = outer == G_TRUNC || outer == G_ANYEXT;
  if (inner == G_TRUNC && ignoresUpperBits) return G_ANYEXT;
  if (isExtension(inner) && (ignoresUpperBits || inner == outer || inner == G_ZEXT)) return inner;
  return std::nullopt;
}

Opcode extendOrTruncate(Opcode extension, Type to, Type from) {
  return to.elementBits() < from.elementBits() ? G_TRUNC : extension;
}

}  // namespace

Value Builder::cast(Opcode opcode, Type type, Value input) {
  if (opcode == G_TRUNC || isExtension(opcode)) return changeWidth(opcode, type, input);
  if (infoOf(opcode).shape == Shape::Reinterpret) return reinterpret(opcode, type, input);
  if ((opcode == G_FPEXT || opcode == G_FPTRUNC) && typeOf(input) == type) return input;
  return emitFixed(opcode, type, input);
}

Value Builder::recastBits(Type type, Value input) {
  const auto asIntegers = [](Type each) {
    return each.withElement(Type::scalar(each.elementBits()));
  };
  if (typeOf(input).element().isPointer())
    input = cast(G_PTRTOINT, asIntegers(typeOf(input)), input);
  input = cast(G_BITCAST, asIntegers(type), input);
  return type.element().isPointer() ? cast(G_INTTOPTR, type, input) : input;
}

Value Builder::resize(Opcode extension, Type type, Value input) {
  return changeWidth(extendOrTruncate(extension, type, typeOf(input)), type, input);
}

Value Builder::changeWidth(Opcode opcode, Type type, Value input) {
  for (unsigned step = 0; typeOf(input) != type; ++step) {
    if (function_->values[input].isRematerializable) {
      if (const Value folded = foldResizedConstant(opcode, type, input)) return folded;
    }
    const Opcode producer = opcodeOf(input);
    if (producer == G_MERGE_VALUES && opcode == G_TRUNC) {
      if (const Value folded = foldTruncatedMerge(type, input)) return folded;
    }
    const std::optional<Opcode> extension = combined(opcode, producer);
    if (!extension || step == kMaxLookThrough) return emitFixed(opcode, type, input);
    input = function_->defOf(input).use(0);
    opcode = extendOrTruncate(*extension, type, typeOf(input));
  }
  return input;
}

Value Builder::foldResizedConstant(Opcode opcode, Type type, Value input) {
  if (isUndefined(input)) {
    return opcode == G_ZEXT || opcode == G_SEXT ? constant(type, 0) : undefined(type);
  }
  if (!function_->isConstant(input)) return {};
  // Constants are kept sign-extended, so all but a zero extension just read on.
  const std::optional<int64_t> number = function_->constantOf(input);
  if (number && (opcode != G_ZEXT || *number >= 0)) return constant(type, *number);
  return sliceOf(*function_, input, 0, (opcode == G_ZEXT ? typeOf(input) : type).bits(), type);
}

Value Builder::foldTruncatedMerge(Type type, Value merged) {
  const std::span<const Operand> parts = function_->defOf(merged).inputs();
  const unsigned partBits = typeOf(parts[0].value()).bits();
  const size_t needed = (type.bits() + partBits - 1) / partBits;
  if (needed == parts.size()) return {};
  // Each step at least halves the width, so this does not recurse far.
  if (needed == 1) return changeWidth(G_TRUNC, type, parts[0].value());

  Value* low = function_->arena().allocate<Value>(needed);
  std::ranges::transform(parts.first(needed), low, &Operand::value);
  return changeWidth(G_TRUNC, type, merge(Type::scalar(needed * partBits), {low, needed}));
}

Value Builder::reinterpret(Opcode opcode, Type type, Value input) {
  if (typeOf(input) == type) return input;
  if (isUndefined(input)) return undefined(type);
  if (function_->isConstant(input) && !type.isVector()) {
    return sliceOf(*function_, input, 0, typeOf(input).bits(), type);
  }
  if (infoOf(opcodeOf(input)).shape == Shape::Reinterpret) {
    const Value source = function_->defOf(input).use(0);
    if (typeOf(source) == type) return source;
  }
  return emitFixed(opcode, type, input);
}

Value Builder::foldMergedConstants(Type type, std::span<const Value> parts) {
  const auto undefinedPart = [&](Value part) { return isUndefined(part); };
  const auto knownPart = [&](Value part) {
    return function_->isConstant(part) || isUndefined(part);
  };
  if (std::ranges::all_of(parts, undefinedPart)) return undefined(type);
  if (type.isVector() || !std::ranges::all_of(parts, knownPart)) return {};

  WordBuffer buffer;
  const std::span<uint64_t> words = std::span(buffer).first(wordsIn(type));
  std::ranges::fill(words, 0);
  const size_t partBits = type.bits() / parts.size();
  for (size_t at = 0; at < parts.size(); ++at) {
    if (isUndefined(parts[at])) continue;
    for (size_t done = 0; done < partBits; done += 64) {
      const uint64_t word = wordAt(*function_, parts[at], done) & lowBits(partBits - done);
      const size_t first = at * partBits + done;
      words[first / 64] |= word << first % 64;
      if (first % 64 != 0 && first / 64 + 1 < words.size()) {
        words[first / 64 + 1] |= word >> (64 - first % 64);
      }
    }
  }
  return function_->constant(type, words);
}

Value Builder::merge(Type type, std::span<const Value> parts) {
  if (parts.size() == 1) return parts[0];
  const bool floats = std::ranges::all_of(
      parts, [&](Value part) { return function_->values[part].isRematerializable; });
  if (floats) {
    if (const Value folded = foldMergedConstants(type, parts)) return folded;
  }
  const Opcode opcode = type.isVector() ? G_BUILD_VECTOR : G_MERGE_VALUES;
  const InstId id = floats ? function_->allocateInst(opcode, 1, parts.size() + 1)
                           : append(opcode, 1, parts.size() + 1);
  const Value whole = function_->values.add({.type = type, .isRematerializable = floats});
  const Inst inst = function_->insts[id];
  inst.defs()[0] = whole;
  std::ranges::copy(parts, inst.inputs().begin());
  function_->link(id);
  return whole;
}

Value Builder::splat(Type type, Value element) {
  if (!type.isVector()) return element;
  Value* lanes = function_->arena().allocate<Value>(type.lanes());
  std::uninitialized_fill_n(lanes, type.lanes(), element);
  return merge(type, {lanes, type.lanes()});
}

void Builder::unmerge(Value whole, std::span<Value> parts) {
  const Type type = typeOf(whole);
  const Type partType = type.isVector() ? Type::vector(type.lanes() / parts.size(), type.element())
                                        : Type::scalar(type.bits() / parts.size());
  if (parts.size() == 1) {
    parts[0] = whole;
  } else if (isUndefined(whole)) {
    std::ranges::fill(parts, undefined(partType));
  } else if (function_->isConstant(whole)) {
    for (size_t at = 0; at < parts.size(); ++at) {
      parts[at] = sliceOf(*function_, whole, at * partType.bits(), partType.bits(), partType);
    }
  } else if (infoOf(opcodeOf(whole)).shape == Shape::Merge &&
             typeOf(function_->defOf(whole).use(0)) == partType) {
    std::ranges::transform(function_->defOf(whole).inputs(), parts.begin(), &Operand::value);
  } else {
    const InstId id = append(G_UNMERGE_VALUES, parts.size(), parts.size() + 1);
    const Inst inst = function_->insts[id];
    for (size_t at = 0; at < parts.size(); ++at) {
      inst.defs()[at] = parts[at] = function_->addValue(partType);
    }
    inst.input(0) = whole;
    function_->link(id);
  }
}

}  // namespace lathe::mir
