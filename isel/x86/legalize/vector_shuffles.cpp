// Any shuffle of 128-bit registers, in few instructions. SSE2 alone needs the most cases, as it can
// move bytes and half words only in fixed ways.
#include "isel/x86/legalize/vector_unit.h"

namespace lathe::x86 {

using namespace mir;
using isel::Pattern;
using isel::registerType;

namespace {

/// The immediate that picks the four lanes of the pattern from `first` on, each among four.
int pickingFrom(const Pattern& pattern, int first) {
  const auto lane = [&](int at) { return pattern[first + at] < 0 ? at : pattern[first + at] % 4; };
  return picking(lane(0), lane(1), lane(2), lane(3));
}

/// Whether each lane stays in its place, and comes from either input.
bool isBlend(const Pattern& pattern) {
  for (int at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != Pattern::kAny && pattern[at] % pattern.size() != at) return false;
  }
  return true;
}

/// A bit for each half word that comes from the second input.
int halfWordsOfSecond(const Pattern& pattern) {
  int bits = 0;
  for (int at = 0; at < 8; ++at)
    bits |= pattern[at * pattern.size() / 8] >= pattern.size() ? 1 << at : 0;
  return bits;
}

}  // namespace

/// None if no one instruction does it with the inputs in this order.
Value VectorUnit::permuteAtOnce(Value first, Value second, const Pattern& pattern) {
  const unsigned bits = pattern.laneBits();
  if (pattern.interleavesFrom(0)) return op(forLanes(Punpcklbw, 8, bits), {first, second});
  if (pattern.interleavesFrom(pattern.size() / 2)) {
    return op(forLanes(Punpckhbw, 8, bits), {first, second});
  }
  if (bits >= 32 && pattern.matches([&](int at) { return at == 0 ? pattern.size() : at; })) {
    return op(bits == 32 ? Movss : Movsd, {first, second});
  }
  if (bits == 64 && pattern[0] < 2) {
    return op(Shufpd, {first, second, number(pattern[0] % 2 | pattern[1] % 2 << 1)});
  }
  if (bits >= 16 && isBlend(pattern) && has(Level::Sse41)) {
    return op(Pblendw, {first, second, number(halfWordsOfSecond(pattern))});
  }
  return {};
}

/// `shufps` takes its low lanes from one register and its high ones from another. A pair of lanes
/// that needs both inputs is gathered in one register first.
Value VectorUnit::permuteWords(Value first, Value second, const Pattern& pattern) {
  const auto isMixed = [&](int at) {
    return pattern[at] >= 0 && pattern[at + 1] >= 0 && pattern[at] / 4 != pattern[at + 1] / 4;
  };
  if (isMixed(0) && isMixed(2)) {
    // Each input gives two lanes, so one step gathers all four and another orders them.
    const auto placeOf = [&](int at) { return pattern[at] / 4 * 2 + at / 2; };
    Pattern gathered = pattern;
    for (int at = 0; at < 4; ++at) gathered.set(placeOf(at), pattern[at]);
    const Value lanes = op(Shufps, {first, second, number(pickingFrom(gathered, 0))});
    return op(Pshufd, {lanes, number(picking(placeOf(0), placeOf(1), placeOf(2), placeOf(3)))});
  }
  std::array<Value, 2> sources;
  Pattern last = pattern;
  for (int half = 0; half < 2; ++half) {
    const int one = pattern[2 * half];
    const int other = pattern[2 * half + 1];
    const auto sourceOf = [&](int lane) { return lane < 4 ? first : second; };
    sources[half] = sourceOf(std::max(one, other));
    if (one < 0 || other < 0 || one / 4 == other / 4) continue;
    sources[half] = op(Shufps, {sourceOf(one), sourceOf(other),
                                number(picking(one % 4, one % 4, other % 4, other % 4))});
    last.set(2 * half, 0);
    last.set(2 * half + 1, 2);
  }
  return op(Shufps, {sources[0], sources[1], number(pickingFrom(last, 0))});
}

/// Packing saturates, so each lane is first extended over the pair that it is in.
Value VectorUnit::packEveryOther(Value first, Value second, bool takesOdd) {
  const unsigned bits = laneBitsOf(first);
  const bool isSigned = bits == 16 && !has(Level::Sse41);
  const auto extend = [&](Value value) {
    value = as(2 * bits, value);
    if (isSigned) return apply(G_ASHR, takesOdd ? value : apply(G_SHL, value, 16), 16);
    return takesOdd ? apply(G_LSHR, value, bits)
                    : apply(G_AND, value, static_cast<int64_t>(lowBits(bits)));
  };
  const Value low = extend(first);
  return op(isSigned     ? Packssdw
            : bits == 16 ? Packusdw
                         : Packuswb,
            {low, second == first ? low : extend(second)});
}

Value VectorUnit::rotateBytes(Value first, Value second, const Pattern& pattern, int start) {
  const int bytes = start * static_cast<int>(pattern.laneBits() / 8);
  bool readsLow = false;
  bool readsHigh = false;
  for (int at = 0; at < pattern.size(); ++at) {
    (start + at < pattern.size() ? readsLow : readsHigh) |= pattern[at] != Pattern::kAny;
  }
  if (readsLow && readsHigh && has(Level::Ssse3))
    return op(Palignr, {second, first, number(bytes)});
  const Value low = op(Psrldq, {first, number(bytes)});
  const Value high = op(Pslldq, {second, number(16 - bytes)});
  return readsLow && readsHigh ? apply(G_OR, low, high) : readsLow ? low : high;
}

Value VectorUnit::lookUpBytes(Value value, const Pattern& pattern, bool clearsOthers) {
  const Pattern bytes = pattern.inBytes();
  return op(Pshufb, {value, constantByLane(registerType(128, 8), [&](int at) {
                       return bytes[at] != Pattern::kAny ? bytes[at] : clearsOthers ? -1 : at;
                     })});
}

/// If each half of the result reads two words at most, brings those into that half and orders their
/// parts there. Otherwise it moves the lanes one by one.
Value VectorUnit::permuteHalfWords(Value value, const Pattern& pattern) {
  Pattern words(4, [](int /*at*/) { return Pattern::kAny; });
  Pattern within = pattern;
  for (int at = 0; at < 8; ++at) {
    if (pattern[at] == Pattern::kAny) continue;
    const int word = pattern[at] / 2;
    int place = at / 4 * 2 + word % 2;
    if (words[place ^ 1] == word || (words[place] != Pattern::kAny && words[place] != word))
      place ^= 1;
    if (words[place] != Pattern::kAny && words[place] != word) {
      Value result = value;
      for (int lane = 0; lane < 8; ++lane) {
        if (pattern[lane] == Pattern::kAny || pattern[lane] == lane) continue;
        result = insert(result, lane, extract(value, pattern[lane]));
      }
      return result;
    }
    words.set(place, word);
    within.set(at, 2 * place + pattern[at] % 2);
  }
  value = shuffle(value, value, words);
  for (const int half : {0, 1}) {
    const int order = pickingFrom(within, 4 * half);
    if (order != picking(0, 1, 2, 3))
      value = op(half == 0 ? Pshuflw : Pshufhw, {value, number(order)});
  }
  return value;
}

/// By way of half words.
Value VectorUnit::permuteBytes(Value value, const Pattern& pattern) {
  if (const std::optional<int> lane = pattern.repeatedLane()) {
    const Value pairs = widen(isel::Resize::Mask, value, *lane >= 8);
    return shuffle(pairs, pairs, Pattern(8, [&](int /*at*/) { return *lane % 8; }));
  }
  const Value low = widen(isel::Resize::Unsigned, value, false);
  const Value high = widen(isel::Resize::Unsigned, value, true);
  const auto half = [&](int first) {
    return shuffle(low, high, Pattern(8, [&](int at) { return pattern[first + at]; }));
  };
  const Value lower = half(0);
  return op(Packuswb, {lower, half(8)});
}

Value VectorUnit::permute(Value first, Value second, const Pattern& pattern) {
  const unsigned bits = pattern.laneBits();
  const bool isUnary = !pattern.readsSecond();
  if (isUnary && bits >= 32) {
    const Pattern bytes = pattern.inBytes();
    const Pattern words(4, [&](int at) { return bytes[4 * at] < 0 ? at : bytes[4 * at] / 4; });
    return op(Pshufd, {first, number(pickingFrom(words, 0))});
  }
  const Pattern other = pattern.swapped();
  if (const Value done = permuteAtOnce(first, second, pattern)) return done;
  if (const Value done = isUnary ? Value() : permuteAtOnce(second, first, other)) return done;
  if (bits == 32) return permuteWords(first, second, pattern);

  if (const std::optional<int> start = pattern.startOfRun()) {
    return rotateBytes(first, second, pattern, *start);
  }
  if (const std::optional<int> start = isUnary ? std::nullopt : other.startOfRun()) {
    return rotateBytes(second, first, other, *start);
  }
  if (isUnary && has(Level::Ssse3)) return lookUpBytes(first, pattern, false);
  for (const int odd : {0, 1}) {
    if (pattern.takesEveryOtherFrom(odd)) return packEveryOther(first, second, odd != 0);
  }
  if (isUnary) return bits == 16 ? permuteHalfWords(first, pattern) : permuteBytes(first, pattern);

  if (has(Level::Ssse3)) {
    const Value ofFirst = lookUpBytes(first, pattern.partFrom(0), true);
    return apply(G_OR, ofFirst, lookUpBytes(second, pattern.partFrom(1), true));
  }
  const Value ofFirst = shuffle(first, first, pattern.partFrom(0));
  return blend(maskOfSecond(pattern), shuffle(second, second, pattern.partFrom(1)), ofFirst);
}

}  // namespace lathe::x86
