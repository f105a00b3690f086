// Writes LLVM IR of random signatures with vectors that C does not have, for check_abi.cmake:
// `abi-generate-vectors SEED COUNT SIDE FEATURES`. SIDE is "lathe" or "reference". Each side calls
// the other's functions. Every value is a run of the bits in vectors.c, which checks it on arrival.

#include <array>
#include <cstdint>
#include <iostream>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace lathe {
namespace {

struct Element {
  std::string_view name;
  unsigned bits;
};

/// Only x86-64 has the last.
constexpr auto kElements = std::to_array<Element>({
    {"i1", 1},     {"i4", 4},      {"i8", 8},      {"i12", 12},      {"i16", 16},
    {"i24", 24},   {"i32", 32},    {"i48", 48},    {"i64", 64},      {"i96", 96},
    {"i128", 128}, {"i192", 192},  {"ptr", 64},    {"half", 16},     {"bfloat", 16},
    {"float", 32}, {"double", 64}, {"fp128", 128}, {"x86_fp80", 80},
});
/// They use up registers, and show where the next argument goes.
constexpr auto kScalars =
    std::to_array<Element>({{"i8", 8}, {"i64", 64}, {"float", 32}, {"double", 64}});
constexpr std::array kLaneCounts = {1U, 1U, 2U, 2U, 3U, 3U, 4U, 5U, 7U, 8U, 9U, 16U, 17U, 32U};
/// As in vectors.c.
constexpr unsigned kMostBits = 1024;
constexpr unsigned kPatternWords = 512;

struct Leaf {
  std::string type;
  unsigned bits;
  /// Where in the pattern its value is.
  unsigned offset;
};

struct Value {
  std::string type;
  std::vector<Leaf> leaves;
  /// The indices of each leaf; none if the value is its own.
  std::vector<std::string> paths;

  bool isAggregate() const { return !paths.empty(); }
};

class Generator {
 public:
  Generator(uint64_t seed, std::string_view side, std::string_view features)
      : random_(seed),
        own_(side),
        other_(side == "lathe" ? "reference" : "lathe"),
        attributes_(concat("\"target-features\"=\"", features, '"')),
        isX86_(features != "+neon") {}

  std::string module(unsigned count) {
    std::string text = "@pattern = external global i8\ndeclare void @check(ptr, ptr, i32, i32)\n";
    std::string calls;
    for (number_ = 0; number_ < count; ++number_) {
      text += functions();
      calls += concat("  call void @", own_, "_call", number_, "()\n");
    }
    return concat(text, "define void @", own_, "_calls() {\n", calls, "  ret void\n}\n");
  }

 private:
  unsigned below(size_t limit) { return random_() % limit; }
  Leaf leafOf(std::string type, unsigned bits) {
    return {std::move(type), bits, 8 * below(kPatternWords)};
  }

  Leaf scalar() {
    const Element& element = kScalars[below(kScalars.size())];
    return leafOf(std::string(element.name), element.bits);
  }

  Leaf vector() {
    const Element& element = kElements[below(kElements.size() - (isX86_ ? 0 : 1))];
    const unsigned lanes = kLaneCounts[below(kLaneCounts.size())];
    if (lanes * element.bits > kMostBits) return vector();
    return leafOf(concat('<', lanes, " x ", element.name, '>'), lanes * element.bits);
  }

  /// The inner structure's padding, or the lack of it, moves the last member.
  Value nested(const Leaf& first) {
    const Leaf second = scalar();
    const Leaf last = scalar();
    const bool isPacked = below(2) == 0;
    const std::string inner =
        concat(isPacked ? "<{" : "{", first.type, ", ", second.type, isPacked ? "}>" : "}");
    return {concat('{', inner, ", ", last.type, '}'), {first, second, last}, {"0, 0", "0, 1", "1"}};
  }

  Value anyValue(bool mayBeScalar) {
    const Leaf first = mayBeScalar && below(2) == 0 ? scalar() : vector();
    const unsigned shape = below(10);
    // Apple's convention has no arrays of short vectors.
    const bool suitsArray = isX86_ || first.bits > 32 || !first.type.starts_with('<');
    switch ((shape == 1 || shape == 2) && !suitsArray ? 0 : shape) {
      case 0: {
        const Leaf second = vector();
        return {concat('{', first.type, ", ", second.type, '}'), {first, second}, {"0", "1"}};
      }
      case 1:
        return {
            concat("[2 x ", first.type, ']'), {first, leafOf(first.type, first.bits)}, {"0", "1"}};
      case 2: return {concat("[1 x ", first.type, ']'), {first}, {"0"}};
      case 3: return nested(first);
      default: return {first.type, {first}};
    }
  }

  static std::string addressOf(const Leaf& leaf) {
    return concat("ptr getelementptr (i8, ptr @pattern, i64 ", leaf.offset, ')');
  }

  /// Instructions that define `name`.
  static std::string make(const Value& value, const std::string& name) {
    std::string text;
    std::string partial = "poison";
    for (size_t at = 0; at < value.leaves.size(); ++at) {
      const Leaf& leaf = value.leaves[at];
      const std::string loaded = value.isAggregate() ? concat(name, ".leaf", at) : name;
      text += concat("  ", loaded, " = load ", leaf.type, ", ", addressOf(leaf), ", align 8\n");
      if (!value.isAggregate()) break;
      const std::string next = at + 1 == value.leaves.size() ? name : concat(name, '.', at);
      text += concat("  ", next, " = insertvalue ", value.type, ' ', partial, ", ", leaf.type, ' ',
                     loaded, ", ", value.paths[at], '\n');
      partial = next;
    }
    return text;
  }

  std::string check(const Value& value, const std::string& name) const {
    std::string text;
    for (size_t at = 0; at < value.leaves.size(); ++at) {
      const Leaf& leaf = value.leaves[at];
      const std::string part = value.isAggregate() ? concat(name, ".leaf", at) : name;
      if (value.isAggregate()) {
        text += concat("  ", part, " = extractvalue ", value.type, ' ', name, ", ", value.paths[at],
                       '\n');
      }
      text += concat("  store ", leaf.type, ' ', part, ", ptr %found, align 8\n",
                     "  call void @check(ptr %found, ", addressOf(leaf), ", i32 ", leaf.bits,
                     ", i32 ", number_, ")\n");
    }
    return text;
  }

  /// A callee, and the caller of its twin on the other side.
  std::string functions() {
    const std::string start =
        concat(' ', attributes_, " {\n  %found = alloca [", kMostBits / 64, " x i64]\n");
    std::string parameters;
    std::string checks;
    std::string arguments;
    for (unsigned at = 0, count = 1 + below(10); at < count; ++at) {
      const Value value = anyValue(/*mayBeScalar=*/true);
      const std::string name = concat("%a", at);
      parameters += concat(at == 0 ? "" : ", ", value.type, ' ', name);
      checks += check(value, name);
      arguments += make(value, name);
    }
    const Value result = anyValue(/*mayBeScalar=*/false);
    const std::string twin = concat(result.type, " @", other_, number_, '(', parameters, ')');
    return concat("declare ", twin, "\ndefine ", result.type, " @", own_, number_, '(', parameters,
                  ')', start, checks, make(result, "%result"), "  ret ", result.type,
                  " %result\n}\ndefine internal void @", own_, "_call", number_, "()", start,
                  arguments, "  %result = call ", twin, '\n', check(result, "%result"),
                  "  ret void\n}\n");
  }

  std::mt19937_64 random_;
  std::string_view own_;
  std::string_view other_;
  std::string attributes_;
  bool isX86_;
  unsigned number_ = 0;
};

}  // namespace
}  // namespace lathe

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: abi-generate-vectors SEED COUNT SIDE FEATURES\n";
    return 1;
  }
  const auto number = [&](int at) { return std::strtoull(argv[at], nullptr, 10); };
  std::cout << lathe::Generator(number(1), argv[3], argv[4]).module(number(2));
  return 0;
}
