#include "tests/fuzz/c_machine_code.h"

#include <array>

#include "support/error.h"

namespace lathe::fuzz {
namespace {

/// One asm statement for both CPUs. It has at most four operands and two clobbers, which a starved
/// allocator can still meet.
class AsmWriter {
 public:
  AsmWriter(Random& random, const OperandSource& operand) : random_(random), operand_(operand) {}

  std::string write() {
    const bool isTied = random_.oneIn(2);
    const std::string_view constraint = random_.among({"r", "r", "a", "d"});
    const std::string_view mode = isTied ? "+&" : "=&";
    std::string outputs = concat("[sum] ON(\"", mode, constraint, "\", \"", mode, "r\")(sum)");
    if (!isTied) add("mov $7, %[sum]", "mov %[sum], 7");
    for (unsigned count = 1 + random_.below(2); count > 0; --count) addInput(count);
    for (unsigned count = random_.below(3); count > 0; --count) addClobber(count);

    const unsigned ending = random_.below(4);
    const bool isGoto = ending == 0;
    if (ending < 2) add("test $4, %[sum]", "tst %[sum], 4");
    if (isGoto) add("jz %l[skip]", "b.eq %l[skip]");
    if (ending == 1) outputs += R"(, ON("=@ccz", "=@cceq")(flag))";
    return concat("({ __label__ skip; u64 sum = ", operand_(), ", flag = 0; ", variables_,
                  "__asm__ ", isGoto ? "goto" : random_.among({"", "volatile"}), "(ON(\"", x86_,
                  "\", \"", arm_, "\") : ", outputs, " : ", inputs_, " : ", clobbers_,
                  isGoto ? " : skip" : "", "); sum += flag + 1; skip: sum; })");
  }

 private:
  void add(std::string_view x86, std::string_view arm) {
    x86_ += concat(x86, "\\n");
    arm_ += concat(arm, "\\n");
  }

  void addInput(unsigned number) {
    const std::string name = concat("in", number);
    const std::string place = concat("%[", name, ']');
    const std::string sum = "add %[sum], %[sum], ";
    std::string value = name;
    std::string constraint;
    switch (random_.below(5)) {
      case 0:
        constraint = "\"i\"";
        value = concat(random_.below(4096));
        add(concat("add ", place, ", %[sum]"), sum + place);
        break;
      case 1:
        constraint = concat("ON(\"", random_.among({"m", "rm"}), R"(", "m"))");
        add(concat("add ", place, ", %[sum]"), concat("ldr x16, ", place, "\\n", sum, "x16"));
        break;
      case 2:
        constraint = R"(ON("x", "w"))";
        value = concat("(double)(u16)", name);
        add(concat("cvttsd2si ", place, ", %%r11\\nadd %%r11, %[sum]"),
            concat("fcvtzs x16, %d[", name, "]\\n", sum, "x16"));
        break;
      default:
        constraint =
            concat("ON(\"", random_.among({"r", "r", number == 1 ? "c" : "S"}), R"(", "r"))");
        add(concat("xor %k[", name, "], %k[sum]"), concat("eor %w[sum], %w[sum], %w[", name, ']'));
    }
    variables_ += concat("u64 ", name, " = ", operand_(), "; ");
    inputs_ += concat(inputs_.empty() ? "[" : ", [", name, "] ", constraint, '(', value, ')');
  }

  /// Destroys the register too.
  void addClobber(unsigned number) {
    const bool isVector = number == 2;
    const std::string x86 = isVector
                                ? concat("xmm", random_.below(16))
                                : random_.among<std::string>({"rbx", "rdi", "r8", "r12", "r15"});
    const std::string arm = isVector ? concat('v', random_.below(32))
                                     : concat('x', random_.among({0, 2, 9, 20, 28, 30}));
    add(isVector ? concat("pcmpeqd %%", x86, ", %%", x86) : concat("mov $-1, %%", x86),
        isVector ? concat("movi ", arm, ".16b, 255") : concat("mov ", arm, ", -1"));
    clobbers_ += concat(", ON(\"", x86, "\", \"", arm, "\")");
  }

  Random& random_;
  const OperandSource& operand_;
  std::string x86_;
  std::string arm_;
  std::string variables_;
  std::string inputs_;
  std::string clobbers_ = R"("cc", ON("r11", "x16"))";
};

/// A type for each way in which a convention passes values.
struct ArgumentKind {
  std::string_view type;
  /// Stand around an integer.
  std::string_view before;
  std::string_view after;
  /// Makes an integer of `t`.
  std::string_view digest;
};

constexpr std::array<ArgumentKind, 9> kArgumentKinds = {{
    {"u32", "", "", "t"},
    {"u64", "", "", "t"},
    {"double", "(u32)", "", "(u64)t"},
    {"double", "(u8)", "", "(u64)(t * 3)"},
    {"long double", "(u32)", "", "(u64)t"},
    {"struct Pair", "{3, ", "}", "t.first + t.second"},
    {"struct Point", "{1, 2, (u16)", "}", "(u64)(t.x + t.y * t.z)"},
    {"struct Sample", "{5, ", "}", "(u64)t.value + t.time"},
    {"struct Mixed", "{1, 2, {3, 4}, {5, ", "}}", "t.count + t.words[1]"},
}};

}  // namespace

std::string randomInlineAsm(Random& random, const OperandSource& operand) {
  return AsmWriter(random, operand).write();
}

std::string randomVariadicCall(Random& random, const OperandSource& operand,
                               const std::string& callee, std::string& definitions) {
  const unsigned namedCount = 1 + random.below(random.oneIn(4) ? 10 : 2);
  const unsigned count = namedCount + random.below(12);
  const bool readsCopy = random.oneIn(3);
  std::string parameters;
  std::string arguments;
  std::string reads;
  for (unsigned at = 0; at < count; ++at) {
    const ArgumentKind& kind = kArgumentKinds[random.below(kArgumentKinds.size())];
    arguments += concat(at == 0 ? "(" : ", (", kind.type, ')', kind.before, operand(), kind.after);
    if (at < namedCount) parameters += concat(kind.type, " p", at, ", ");
    const std::string value =
        at < namedCount
            ? concat('p', at)
            : concat("__builtin_va_arg(", readsCopy ? "copy, " : "list, ", kind.type, ')');
    reads +=
        concat("  { ", kind.type, " t = ", value, "; hash = hash * 31 + ", kind.digest, "; }\n");
  }
  definitions +=
      concat("static u64 ", callee, '(', parameters,
             "...) {\n  __builtin_va_list list, copy;\n  __builtin_va_start(list, p",
             namedCount - 1, ");\n  __builtin_va_copy(copy, list);\n  u64 hash = 0;\n", reads,
             "  __builtin_va_end(copy);\n  __builtin_va_end(list);\n  return hash;\n}\n");
  return concat(callee, '(', arguments, ')');
}

std::string randomSimd(Random& random, const OperandSource& operand) {
  const auto vector = [&] {
    const std::string low = operand();
    return concat("(Simd){", low, " * 0x9e3779b97f4a7c15, ", operand(), '}');
  };
  std::string value = vector();
  for (unsigned count = 1 + random.below(3); count > 0; --count) {
    const std::string_view name = random.among(
        {"average", "pack", "pack_unsigned", "dot", "high_product", "distance", "shift"});
    value = concat("simd_", name, '(', value, ", ", vector(), ')');
  }
  return concat("({ Simd lanes = ", value, "; lanes[0] + 3 * lanes[1]; })");
}

}  // namespace lathe::fuzz
