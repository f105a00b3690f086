// Atomic operations on LDS and on global memory. The lanes take their turns, lowest first.

#include <algorithm>
#include <cstring>

#include "tools/simulator/action.h"
#include "tools/simulator/addressing.h"
#include "tools/simulator/operation.h"

namespace lathe::tools::gpu {
namespace {

bool isLess(const Input& a, const Input& b, Type type) {
  return type.kind == Type::Signed ? a.i < b.i : a.u < b.u;
}

uint64_t extreme(bool wantsLess, const Input& a, const Input& b, const Lane& lane) {
  if (lane.type.kind != Type::Float) return isLess(a, b, lane.type) == wantsLess ? a.u : b.u;
  return toBits(wantsLess ? minimum(a, b, lane) : maximum(a, b, lane), lane.type);
}

bool isEqual(const Input& a, const Input& b, Type type) {
  return type.kind == Type::Float ? a.f == b.f : a.u == b.u;
}

uint64_t addHalves(uint64_t a, uint64_t b) {
  return toBits(toReal(a & 0xffff, kF16) + toReal(b & 0xffff, kF16), kF16);
}
uint64_t addBfloats(uint64_t a, uint64_t b) { return toBfloat(bfloatToReal(a) + bfloatToReal(b)); }

/// `a` is what the memory holds, and `b` and `c` are the data.
constexpr Row kRows[] = {
    {"swap wrxchg storexchg", BITS(b.u)},
    {"cmpswap cmpstore", BITS(isEqual(a, c, lane.type) ? b.u : a.u)},
    {"cmpst", BITS(isEqual(a, b, lane.type) ? c.u : a.u)},
    {"add", BITS(lane.type.kind == Type::Float ? toBits(a.f + b.f, lane.type) : a.u + b.u)},
    {"sub", BITS(a.u - b.u)},
    {"rsub", BITS(b.u - a.u)},
    {"csub", BITS(a.u < b.u ? 0 : a.u - b.u)},
    {"inc", BITS(a.u >= b.u ? 0 : a.u + 1)},
    {"dec", BITS(a.u == 0 || a.u > b.u ? b.u : a.u - 1)},
    {"wrap", BITS(a.u >= b.u ? a.u - b.u : a.u + c.u)},
    {"{,s,u,f}min", BITS(extreme(true, a, b, lane))},
    {"{,s,u,f}max", BITS(extreme(false, a, b, lane))},
    {"and", BITS(a.u & b.u)},
    {"or", BITS(a.u | b.u)},
    {"xor", BITS(a.u ^ b.u)},
    {"mskor", BITS((a.u & ~b.u) | c.u)},
    {"pk_add_f16", BITS(addHalves(a.u, b.u) | addHalves(a.u >> 16, b.u >> 16) << 16)},
    {"pk_add_bf16", BITS(addBfloats(a.u, b.u) | addBfloats(a.u >> 16, b.u >> 16) << 16)},
};

struct Atomic {
  Addressing addressing;
  IntegerRule rule;
  Type type;
  Operand data[2];
  Operand result;

  void operator()(Wave& wave) const {
    const Locator locator(addressing, wave);
    const uint64_t exec = wave.exec();
    const unsigned bytes = type.bits / 8;
    Lanes values[2];
    wave.read(data[0], values[0]);
    wave.read(data[1], values[1]);
    wave.scoreboard.issue(locator.counting(), result);
    Lanes before = {};
    Lane context = {type, type};
    for (const unsigned lane : LanesIn(exec)) {
      char* place = locator.atomicAt(lane, bytes);
      if (!place) continue;
      std::memcpy(&before[lane], place, bytes);
      const uint64_t after = rule(inputOf(before[lane], type), inputOf(values[0][lane], type),
                                  inputOf(values[1][lane], type), context);
      wave.memory.store(place, &after, bytes);
    }
    for (unsigned word = 0; result.kind != Operand::Absent && word < result.count; ++word) {
      uint32_t* target = wave.loadTarget(result.index + word);
      for (const unsigned lane : LanesIn(exec)) target[lane] = before[lane] >> 32 * word;
    }
  }
};

struct Spelling {
  std::string operation;
  Type type;
  bool returns = false;
};

/// Makes one thing of the ways in which the families spell an atomic, after the address space.
Spelling spellingOf(std::span<const std::string_view> words) {
  Spelling spelling;
  for (const std::string_view word : words) {
    const std::optional<Type> type = typeNamed(word);
    if (word == "rtn") {
      spelling.returns = true;
    } else if (word == "x2") {
      spelling.type.bits = 64;
    } else if (type && type->bits >= 32) {
      spelling.type = *type;
    } else if (word != "atomic") {
      spelling.operation.append(spelling.operation.empty() ? "" : "_").append(word);
    }
  }
  if (isOneOf(spelling.operation, "smin smax")) spelling.type.kind = Type::Signed;
  if (isOneOf(spelling.operation, "fmin fmax")) spelling.type.kind = Type::Float;
  return spelling;
}

}  // namespace

Action atomicAction(Statement& statement, const Model& model) {
  const std::vector<std::string_view> words = wordsOf(statement.mnemonic, '_');
  const std::optional<Space> space = spaceNamed(words[0]);
  if (!space) return {};
  const Spelling spelling = spellingOf(std::span(words).subspan(1));
  const Row* row = std::ranges::find_if(
      kRows, [&](const Row& row) { return isOneOf(spelling.operation, row.names); });
  if (row == std::end(kRows)) return {};

  const bool returns = spelling.returns || statement.takeFlag("glc") || statement.takeFlag("sc0") ||
                       statement.take("th").value_or("").ends_with("RETURN");
  Atomic atomic = {Addressing::takeFrom(statement, *space, returns, model), row->rule.integer,
                   spelling.type};
  const uint8_t count = spelling.type.bits / 32;
  const size_t first = returns && space != Space::Buffer ? 1 : 0;
  atomic.data[0] = statement.operand(first);
  if (first + 1 < statement.operands.size()) atomic.data[1] = statement.operands.back();
  if (atomic.data[0].count > count) {
    atomic.data[0].count = count;
    atomic.data[1] = atomic.data[0];
    atomic.data[1].index += count;
  }
  if (returns) atomic.result = first == 0 ? atomic.data[0] : statement.operand(0);
  return atomic;
}

}  // namespace lathe::tools::gpu
