#include "tools/simulator/operation.h"

#include <algorithm>
#include <unordered_map>

#include "support/bits.h"
#include "support/error.h"
#include "tools/simulator/statement.h"

namespace lathe::tools::gpu {
namespace {

void expand(std::string_view pattern, std::vector<std::string>& names) {
  const size_t open = pattern.find('{');
  if (open == std::string_view::npos) {
    names.emplace_back(pattern);
    return;
  }
  const size_t close = pattern.find('}');
  for (const std::string_view choice : wordsOf(pattern.substr(open + 1, close - open - 1), ',')) {
    expand(concat(pattern.substr(0, open), choice, pattern.substr(close + 1)), names);
  }
}

std::vector<std::string> expanded(std::string_view patterns) {
  std::vector<std::string> names;
  for (const std::string_view pattern : wordsOf(patterns, ' ')) expand(pattern, names);
  return names;
}

std::unordered_map<std::string, const Row*> indexRows() {
  std::unordered_map<std::string, const Row*> index;
  for (const std::span<const Row> rows :
       {scalarRows(), integerRows(), floatRows(), compareRows()}) {
    for (const Row& row : rows) {
      for (std::string& name : expanded(row.names)) index.emplace(std::move(name), &row);
    }
  }
  return index;
}

}  // namespace

Input inputOf(uint64_t bits, Type type) {
  const unsigned spare = 64 - type.bits;
  const uint64_t u = bits << spare >> spare;
  return {u,
          type.kind == Type::Signed ? static_cast<int64_t>(bits << spare) >> spare
                                    : static_cast<int64_t>(u),
          type.kind == Type::Float ? toReal(u, type) : 0};
}

std::optional<Operation> operationNamed(std::string_view mnemonic) {
  static const std::unordered_map<std::string, const Row*> kIndex = indexRows();
  const auto found = kIndex.find(std::string(mnemonic));
  if (found == kIndex.end()) return {};
  const Row& row = *found->second;

  // The first type in a mnemonic is the result's, and the last the sources'.
  std::vector<Type> named;
  for (const std::string_view word : wordsOf(mnemonic, '_')) {
    if (const std::optional<Type> type = typeNamed(word)) named.push_back(*type);
  }
  if (named.empty()) named.push_back(kU32);
  Operation operation = {
      row.rule, row.traits, named.front(), {named.back(), named.back(), named.back()}};
  const std::vector<std::string_view> overrides = wordsOf(row.types, ' ');
  for (size_t index = 0; index < overrides.size(); ++index) {
    Type& type = index == 0 ? operation.result : operation.sources[index - 1];
    type = typeNamed(overrides[index]).value_or(type);
  }
  // A 24-bit multiplication gives 32 bits.
  if (operation.result.bits == 24) operation.result.bits = 32;
  return operation;
}

bool isOneOf(std::string_view mnemonic, std::string_view names) {
  const std::vector<std::string> all = expanded(names);
  return std::ranges::find(all, mnemonic) != all.end();
}

uint64_t reversed(uint64_t bits, unsigned width) {
  uint64_t result = 0;
  for (unsigned bit = 0; bit < width; ++bit) result = result << 1 | (bits >> bit & 1);
  return result;
}

int64_t leadingZeros(uint64_t bits, unsigned width) {
  return bits == 0 ? -1 : std::countl_zero(bits) - static_cast<int>(64 - width);
}

int64_t trailingZeros(uint64_t bits) { return bits == 0 ? -1 : std::countr_zero(bits); }

uint64_t withOverflow(int64_t exact, Lane& lane) {
  lane.flag = saturated(exact, lane.resultType) != exact;
  return exact;
}

uint64_t bitField(const Input& value, unsigned offset, unsigned width, Type type) {
  if (width == 0) return 0;
  if (type.kind == Type::Signed) return signExtend(value.i >> offset, width);
  return value.u >> offset & lowBits(width);
}

}  // namespace lathe::tools::gpu
