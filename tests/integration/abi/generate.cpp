// Writes a C program of random signatures, for check_abi.cmake: `abi-generate SEED COUNT`. Like
// calls.c it is compiled twice. Each side calls the other's functions, which check every scalar of
// their arguments, and checks every scalar of the result.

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

constexpr std::string_view kPrelude = R"(#include <stdarg.h>
#define VECTOR(type, bytes) type __attribute__((vector_size(bytes)))
typedef VECTOR(signed char, 8) Chars8;
typedef VECTOR(int, 8) Ints2;
typedef VECTOR(float, 8) Floats2;
typedef VECTOR(short, 16) Shorts8;
typedef VECTOR(float, 16) Floats4;
typedef VECTOR(double, 16) Doubles2;
int puts(const char*);
extern int failures;
#define CHECK(scalar, value) \
  if ((scalar) != (value)) failures += puts(__func__) + puts(#scalar " is not " #value) + 3
)";

enum class Kind : uint8_t { Boolean, Integer, Wide, Real, Complex };

struct Basic {
  std::string_view name;
  Kind kind;
  unsigned lanes = 0;
  /// C's default promotions change it, so it cannot follow a "...".
  bool isPromoted = false;
};

constexpr auto kBasics = std::to_array<Basic>({
    {"_Bool", Kind::Boolean, 0, true},
    {"signed char", Kind::Integer, 0, true},
    {"unsigned short", Kind::Integer, 0, true},
    {"int", Kind::Integer},
    {"long", Kind::Integer},
    {"unsigned long", Kind::Integer},
    {"__int128", Kind::Wide},
    {"_Float16", Kind::Real, 0, true},
    {"float", Kind::Real, 0, true},
    {"double", Kind::Real},
    {"long double", Kind::Real},
    {"_Complex float", Kind::Complex},
    {"_Complex double", Kind::Complex},
    {"_Complex long double", Kind::Complex},
    {"Chars8", Kind::Integer, 8},
    {"Ints2", Kind::Integer, 2},
    {"Floats2", Kind::Real, 2},
    {"Shorts8", Kind::Integer, 8},
    {"Floats4", Kind::Real, 4},
    {"Doubles2", Kind::Real, 2},
});

/// What is before and after a variable's name in the expression for one of its scalars.
struct Scalar {
  std::string prefix;
  std::string path;
  Kind kind;
};

struct Type {
  std::string name;
  std::vector<Scalar> scalars;
  bool isPromoted = false;
};

/// The statements that give a variable its values, and those that check for them.
struct Statements {
  std::string assignments;
  std::string checks;
};

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  std::string program(unsigned count) {
    std::string calls;
    for (unsigned number = 0; number < count; ++number) {
      addFunction(number);
      calls += concat("  reference_call", number, "();\n  lathe_call", number, "();\n");
    }
    return concat(kPrelude, text_, "#ifdef REFERENCE\nint failures;\nint main(void) {\n", calls,
                  "  return failures != 0;\n}\n#endif\n");
  }

 private:
  unsigned below(size_t limit) { return random_() % limit; }

  Type basicType() {
    const Basic& basic = kBasics[below(kBasics.size())];
    Type type{std::string(basic.name), {}, basic.isPromoted};
    if (basic.kind == Kind::Complex) {
      type.scalars = {{"__real__ ", "", Kind::Real}, {"__imag__ ", "", Kind::Real}};
    } else if (basic.lanes == 0) {
      type.scalars = {{"", "", basic.kind}};
    }
    for (unsigned lane = 0; lane < basic.lanes; ++lane) {
      type.scalars.push_back({"", concat('[', lane, ']'), basic.kind});
    }
    return type;
  }

  /// A third are made of one type, as AArch64's homogeneous aggregates are.
  Type aggregateType(unsigned depth) {
    const bool isUnion = below(6) == 0;
    const bool isUniform = below(3) == 0;
    const unsigned count = 1 + below(below(2) == 0 ? 2 : 5);
    const unsigned active = below(count);
    Type member = anyType(depth + 1);
    Type type;
    std::string members;
    for (unsigned at = 0; at < count; ++at) {
      if (!isUniform && at > 0) member = anyType(depth + 1);
      const unsigned length = below(5) == 0 ? 1 + below(below(8) == 0 ? 40 : 3) : 0;
      const std::string aligned =
          below(12) == 0 ? concat(" __attribute__((aligned(", 16 << below(3), ")))") : "";
      members += concat(' ', member.name, " m", at, length == 0 ? "" : concat('[', length, ']'),
                        aligned, ';');
      if (!isUnion || at == active) addScalars(type, member, concat(".m", at), length);
    }
    type.name = concat("T", typeCount_++);
    text_ += concat("typedef ", isUnion ? "union {" : "struct {", members, " } ", type.name, ";\n");
    return type;
  }

  /// Of an array, the first and the last element stand for all.
  static void addScalars(Type& whole, const Type& member, const std::string& path,
                         unsigned length) {
    for (unsigned at = 0; at == 0 || at < length; at = std::max(at + 1, length - (length > 0))) {
      const std::string element = length == 0 ? path : concat(path, '[', at, ']');
      for (const Scalar& scalar : member.scalars) {
        whole.scalars.push_back({scalar.prefix, element + scalar.path, scalar.kind});
      }
    }
  }

  Type anyType(unsigned depth = 0) {
    return depth < 2 && below(3 + 3 * depth) == 0 ? aggregateType(depth) : basicType();
  }

  /// Every type holds its kind's numbers exactly.
  std::string valueOf(const Scalar& scalar, const std::string& expression) {
    switch (scalar.kind) {
      case Kind::Boolean: return concat(below(2));
      case Kind::Integer: return concat("(__typeof__(", expression, "))", random_(), "ul");
      case Kind::Wide: {
        const uint64_t high = random_() >> 1;
        return concat("((__int128)", high, "l << 64 | ", random_(), "ul)");
      }
      default: return concat(static_cast<int>(below(1000)) - 500, ".5");
    }
  }

  Statements statementsFor(const Type& type, const std::string& variable) {
    Statements statements;
    for (const Scalar& scalar : type.scalars) {
      const std::string expression = scalar.prefix + variable + scalar.path;
      const std::string value = valueOf(scalar, expression);
      statements.assignments += concat("  ", expression, " = ", value, ";\n");
      statements.checks += concat("  CHECK(", expression, ", ", value, ");\n");
    }
    return statements;
  }

  void addFunction(unsigned number) {
    const unsigned count = 1 + below(14);
    const unsigned named = below(4) == 0 ? 1 + below(count) : count;
    std::string parameters;
    std::string arguments;
    std::string callee;
    std::string caller;
    for (unsigned at = 0; at < count; ++at) {
      Type type = anyType();
      while (type.isPromoted && named < count && at + 1 >= named) type = anyType();
      const std::string name = concat('a', at);
      const std::string declaration = concat(type.name, ' ', name);
      const Statements statements = statementsFor(type, name);
      arguments += concat(at == 0 ? "" : ", ", name);
      caller += concat("  ", declaration, " = {0};\n", statements.assignments);
      if (at == named) {
        parameters += ", ...";
        callee += concat("  va_list list;\n  va_start(list, a", at - 1, ");\n");
      }
      if (at < named) {
        parameters += concat(at == 0 ? "" : ", ", declaration);
      } else {
        callee += concat("  ", declaration, " = va_arg(list, ", type.name, ");\n");
      }
      callee += statements.checks;
    }
    const Type result = anyType();
    const Statements returned = statementsFor(result, "result");
    text_ += concat(result.name, " OTHER(f", number, ")(", parameters, ");\n");
    text_ += concat(result.name, " OWN(f", number, ")(", parameters, ") {\n", callee, "  ",
                    result.name, " result = {0};\n", returned.assignments, "  return result;\n}\n");
    text_ += concat("void OTHER(call", number, ")(void);\nvoid OWN(call", number, ")(void) {\n",
                    caller, "  ", result.name, " result = OTHER(f", number, ")(", arguments, ");\n",
                    returned.checks, "}\n");
  }

  std::mt19937_64 random_;
  std::string text_;
  unsigned typeCount_ = 0;
};

}  // namespace
}  // namespace lathe

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: abi-generate SEED COUNT\n";
    return 1;
  }
  const auto number = [&](int at) { return std::strtoull(argv[at], nullptr, 10); };
  std::cout << lathe::Generator(number(1)).program(number(2));
  return 0;
}
