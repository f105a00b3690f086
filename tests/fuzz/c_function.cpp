// A random function in C, which clang turns into the naive IR that the optimiser feeds on: small
// callees, structures in slots, pointers that overlap by amounts that only the input knows, and
// counted loops with awkward bounds. All arithmetic but that of counters is unsigned, so nothing is
// undefined.

#include "support/error.h"
#include "tests/fuzz/c_machine_code.h"
#include "tests/fuzz/generators.h"
#include "tests/fuzz/random.h"

namespace lathe::fuzz {
namespace {

/// A counter stays from 0 to this, and an index within 4 of that.
constexpr unsigned kLargestCounter = 72;
constexpr unsigned kIntegerBytes = 832;
constexpr unsigned kFloatBytes = 1280;
constexpr unsigned kVariables = 4;
constexpr unsigned kPointers = 4;
constexpr unsigned kStateBytes = 256;

constexpr std::array<std::string_view, 8> kIntegers = {"u8",  "i8",  "u16", "i16",
                                                       "u32", "i32", "u64", "i64"};

class Writer {
 public:
  Writer(TestFunction& function, uint64_t seed) : function_(function), random_(seed) {
    // Loops are vectorised more often where the arrays have one type.
    const std::string_view common = integerType();
    for (std::string_view& type : pointees_) type = random_.oneIn(2) ? common : integerType();
    real_ = random_.among({"float", "double"});
  }

  void write() {
    for (unsigned count = random_.below(4); count > 0; --count) writeCallee();
    std::string start = concat("  const u8* in = own;\n  for (int i = 0; i < ", kIntegerBytes,
                               "; i++) out[i] = in[i & 63] * (i + 1) + i / 7;\n  ", real_,
                               "* reals = (void*)(out + ", kIntegerBytes,
                               ");\n  for (int i = 0; i < 160; i++) reals[i] = in[i & 63] + i;\n  ",
                               "u32 n = (in[0] ^ in[9] ^ in[18]) % ", kLargestCounter + 1, ";\n");
    for (unsigned at = 0; at < kPointers; ++at) {
      start += concat("  ", pointees_[at], "* p", at, " = (", pointees_[at], "*)(out + 32) + ",
                      distance(), ";\n");
    }
    start += concat("  ", real_, " *f0 = reals + 4 + ", distance(), ", *f1 = reals + 4 + ",
                    distance(), ";\n");
    start += "  u32 x = *(u32*)(in + 4);\n  struct Pair given = {in[1], in[2]};\n";
    function_.body.push_back({start + declarations()});
    for (unsigned count = 2 + random_.below(5); count > 0; --count)
      function_.body.push_back({statement(3), ""});
    std::string end = concat("  u64* state = (u64*)(out + ", kIntegerBytes + kFloatBytes, ");\n");
    for (const std::string& each : scalars()) end += concat("  *state++ = ", each, ";\n");
    function_.body.push_back({end});
    function_.outputBytes = kIntegerBytes + kFloatBytes + kStateBytes;
    function_.needsCpu = true;
  }

 private:
  std::string_view integerType() { return kIntegers[random_.below(kIntegers.size())]; }
  std::string distance() {
    return random_.oneIn(3) ? concat(random_.below(20))
                            : concat("in[", random_.below(64), "] % ", random_.among({3, 20}));
  }

  std::string declarations() {
    std::string text;
    for (unsigned at = 0; at < kVariables; ++at)
      text += concat("  ", integerType(), " v", at, " = ",
                     random_.oneIn(3) ? constant() : concat("x >> ", at), ";\n");
    return text +
           "  struct Pair a = given, b = {0};\n  struct Mixed m = {1, 2, {x, 4}, {5}};\n"
           "  union Word w = {x};\n  u32 table[4] = {3, x, 7};\n  u32* q = &a.first;\n";
  }

  static std::vector<std::string> scalars() {
    return {"v0",         "v1",         "v2",      "v3",          "a.first",      "a.second",
            "b.first",    "b.second",   "m.tag",   "m.count",     "m.pair.first", "m.pair.second",
            "m.words[0]", "m.words[1]", "w.whole", "w.halves[1]", "w.bytes[2]",   "table[0]",
            "table[1]",   "table[3]",   "*q"};
  }

  std::string constant() {
    return concat(
        random_.among<uint64_t>({0, 1, 2, 3, 7, 8, 31, 100, 255, 256, 32767, 65535, 0x7fffffff,
                                 0x80000000, 0xffffffff, random_.bits() >> 32}),
        'u');
  }

  std::string counter() {
    return concat('i', random_.oneIn(4) ? random_.below(depth_) : depth_ - 1);
  }

  std::string index() {
    if (depth_ == 0 || random_.oneIn(isSimple_ ? 12 : 4))
      return random_.oneIn(3) ? "n" : concat(random_.below(6));
    if (!isSimple_ && random_.oneIn(4)) {
      return random_.among({concat(kLargestCounter, " - ", counter()), concat(counter(), " / 2"),
                            concat(counter(), " % 8 * ", random_.among({"3", "(n & 7)"}))});
    }
    return random_.oneIn(2)
               ? counter()
               : concat("(int)", counter(), " + ", static_cast<int>(random_.below(9)) - 4);
  }

  std::string element() { return concat('p', random_.below(kPointers), '[', index(), ']'); }
  std::string variable() { return concat('v', random_.below(kVariables)); }

  std::string place() {
    if (random_.oneIn(2)) return element();
    if (random_.oneIn(8)) return concat("table[", leaf(), " & 3]");
    return random_.oneIn(2) ? variable() : random_.among(scalars());
  }

  std::string leaf() {
    if (random_.oneIn(4)) return constant();
    if (depth_ != 0 && random_.oneIn(6)) return counter();
    return isSimple_ ? random_.oneIn(4) ? "x" : element() : place();
  }

  std::string condition(unsigned depth) {
    if (depth != 0 && !isSimple_ && random_.oneIn(3))
      return concat('(', condition(depth - 1), random_.among({" && ", " || "}),
                    random_.among({"", "!"}), condition(depth - 1), ')');
    const std::string_view type = integerType();
    const std::string subject = concat('(', type, ')', expression(depth == 0 ? 0 : depth - 1));
    if (random_.oneIn(6))
      return concat('(', subject, " >= (", type, ')', constant(), " && ", subject, " <= (", type,
                    ')', constant(), ')');
    return concat('(', subject, random_.among({" < ", " <= ", " > ", " >= ", " == ", " != "}), '(',
                  type, ')', leaf(), ')');
  }

  std::string expression(unsigned depth) {
    if (depth == 0 || random_.oneIn(5)) return leaf();
    const std::string_view word = random_.oneIn(isSimple_ ? 8 : 3) ? "u64" : "u32";
    const std::string lhs = concat('(', word, ')', expression(depth - 1));
    const std::string rhs = concat('(', word, ')', expression(depth - 1));
    const unsigned count = 1 + random_.below(31);
    switch (random_.below(isSimple_ ? 12 : 15)) {
      case 0: return concat('(', lhs, random_.among({" << ", " >> "}), count, ')');
      case 1: return concat("((i32)", lhs, " >> ", count, ')');
      case 2: return concat("((", integerType(), ')', lhs, ')');
      case 3: return concat('(', condition(depth - 1), " ? ", lhs, " : ", rhs, ')');
      case 4:
        return concat('(', lhs, random_.among({" < ", " > "}), rhs, " ? ", lhs, " : ", rhs, ')');
      case 5: return concat("((u32)", lhs, " << ", count, " | (u32)", lhs, " >> ", 32 - count, ')');
      case 12: return concat('(', rhs, " ? ", lhs, random_.among({" / ", " % "}), rhs, " : 9)");
      case 13:
        return concat("((i32)", lhs, random_.among({" / ", " % "}), random_.among({2, 3, 8, 100}),
                      ')');
      case 14: return condition(depth - 1);
      default:
        return concat('(', lhs, random_.among({" + ", " + ", " - ", " * ", " & ", " | ", " ^ "}),
                      rhs, ')');
    }
  }

  std::string update(const std::string& target) {
    if (random_.oneIn(2)) return concat("  ", target, " = ", expression(2), ";\n");
    return concat("  ", target, " = (u64)", target,
                  random_.among({" + ", " + ", " - ", " ^ ", " | ", " * "}), expression(2), ";\n");
  }

  /// The floats stay finite.
  std::string realUpdate() {
    const auto real = [&] { return concat('f', random_.below(2), '[', index(), ']'); };
    const std::string lhs = real();
    const std::string rhs = random_.oneIn(4) ? concat('(', real_, ")(i16)", leaf()) : real();
    return concat("  ", real(), " = ",
                  random_.among({concat('(', lhs, " + ", rhs, ") / 2"),
                                 concat(lhs, " * 0.25f - ", rhs, " * 0.5"),
                                 concat(lhs, " < ", rhs, " ? ", lhs, " : ", rhs)}),
                  ";\n");
  }

  std::string simpleStatement() {
    switch (random_.below(6)) {
      case 0: return realUpdate();
      case 1: {
        const std::string total = variable();
        const std::string term = concat("(__typeof(", total, "))", element());
        return random_.oneIn(3)
                   ? concat("  if (", term, " < ", total, ") ", total, " = ", term, ";\n")
                   : concat("  ", total, " = (u32)", total, random_.among({" + ", " ^ ", " - "}),
                            "(u32)", expression(1), ";\n");
      }
      default: return update(element());
    }
  }

  std::string aggregateStatement() {
    const auto pair = [&] { return random_.among({"a", "b", "m.pair"}); };
    switch (random_.below(8)) {
      case 0: return concat("  ", pair(), " = ", pair(), ";\n");
      case 1:
        return concat("  ", pair(), " = (struct Pair){", expression(1), ", ", expression(1),
                      "};\n");
      case 2:
        return concat("  q = ", condition(0), " ? &", pair(), ".second : &table[", random_.below(4),
                      "];\n");
      case 3:
        return concat("  { struct Mixed t = m; t.pair = ", pair(), "; t.words[1] = ", expression(1),
                      "; m = t; }\n");
      case 4:
        return concat("  __builtin_memset((u8*)table + ", random_.below(8), ", ",
                      random_.below(256), ", ", random_.below(9), ");\n");
      case 5:
        return concat("  __builtin_memmove((u8*)m.words + ", random_.below(8), ", (u8*)&",
                      random_.among({"a", "w", "table", "m.words"}), ", ", random_.below(9),
                      ");\n");
      case 6: return concat("  __builtin_memcpy(&", pair(), ", &", element(), ", 8);\n");
      default:
        return concat("  __builtin_memcpy(&", element(), ", &", pair(), ", ", 1 + random_.below(8),
                      ");\n");
    }
  }

  std::string loop(unsigned depth) {
    const std::string name = concat('i', depth_);
    const std::string_view type =
        random_.among({"int", "int", "int", "u32", "i64", "u64", "u8", "i16"});
    const std::string bound = random_.among<std::string>(
        {"n", "n", "n", concat("(u8)", element(), " % 64"), concat(random_.below(6)),
         concat(random_.below(kLargestCounter))});
    const std::string limit = concat('(', type, ")(", bound, ')');
    const bool isFixed = bound.find('[') == std::string::npos;
    const unsigned first = random_.among({0U, 0U, 0U, 1U, 5U});
    std::string head = random_.among<std::string>({
        concat(first, "; ", name, " < ", limit, "; ", name, "++"),
        concat(first, "; ", name, " < ", limit, "; ", name, "++"),
        concat(first, "; ", name, " <= ", limit, "; ", name, " += ", 1 + random_.below(3)),
        concat(isFixed ? "0; " : "1; ", name, isFixed ? " != " : " < ", limit, "; ++", name),
        concat(limit, "; ", name, " > ", first, "; ", name, "--"),
    });
    ++depth_;
    isSimple_ = depth_ == 3 || random_.oneIn(2);
    const bool isSimple = isSimple_;
    std::string body;
    for (unsigned count = 1 + random_.below(isSimple ? 2 : 3); count > 0; --count)
      body += isSimple ? simpleStatement() : statement(depth - 1);
    isSimple_ = false;
    if (random_.oneIn(5))
      body += concat("  ", variable(), " = ", random_.oneIn(2) ? name : element(), ";\n");
    --depth_;
    return concat("  for (", type, ' ', name, " = ", head, ") {\n", body, "  }\n");
  }

  /// It moves `cursor` on by at most half the largest counter.
  std::string stride() {
    const std::string bound = random_.oneIn(2) ? concat(1 + random_.below(4))
                                               : random_.among<std::string>({"n % 34", "32"});
    const std::string total = variable();
    const std::string sum = concat(total, " = (u64)", total, " + ");
    const std::string head = concat("  end = cursor + ", bound, "; step = 0;\n  ");
    switch (random_.below(7)) {
      case 0: return concat(head, "while (++cursor < end && *cursor % 8 != 0) ", sum, "1;\n");
      case 1:
        return concat(head,
                      "while (++cursor < end) { __auto_type inner = cursor; while (++inner < end) ",
                      sum, "*inner; }\n");
      case 2: return concat(head, "do *cursor++ = ", leaf(), "; while (++step < ", bound, ");\n");
      case 3:
        return concat(head, "do { cursor[1] = x; cursor++; } while (++step < ", bound, ");\n");
      case 4:
        return concat(head, "do cursor[step] = carried = step; while (++step < ", bound, ");\n");
      case 5:
        return concat(head, "do cursor[step] = (u8)carried++; while (++step < ", bound, ");\n");
      default:
        return concat("  if ", condition(0), " { step = 0; ", sum, "*cursor; } else step = n;\n",
                      "  cursor++;\n  if (step == 0) ", sum, "*cursor; else *cursor = x;\n");
    }
  }

  /// Loops in a row, of which the second starts from what the first has left.
  std::string walk() {
    const std::string start = concat('p', random_.below(kPointers));
    std::string text = concat("  { __auto_type cursor = ", start,
                              "; __auto_type end = cursor; u64 step; u32 carried = x;\n");
    text += stride();
    text += stride();
    return concat(text, "  ", variable(), " ^= cursor - ", start, " + carried; }\n");
  }

  std::string call() {
    return concat("  ", random_.among({"a", "b"}), " = ", function_.name, '_',
                  random_.below(calleeCount_), "(p0, p1, p2, p3, f0, f1, ",
                  random_.among({"n", "n / 2", "3", "8"}), ", ", expression(1), ", ",
                  random_.among({"a", "m.pair"}), ", ",
                  random_.among({"q", "&table[2]", "&m.pair.first"}), ");\n");
  }

  std::string machineStatement() {
    const OperandSource operand = [&] { return expression(1); };
    std::string value;
    switch (random_.below(4)) {
      case 0: value = randomSimd(random_, operand); break;
      case 1:
        value = randomVariadicCall(random_, operand, concat(function_.name, "_v", variadicCount_++),
                                   function_.callees);
        break;
      default: value = randomInlineAsm(random_, operand);
    }
    return concat("  { u64 made = ", value, "; ", place(), " = made; }\n");
  }

  std::string statement(unsigned depth) {
    if (random_.oneIn(12)) return machineStatement();
    if (depth_ < 2 && random_.oneIn(10)) return walk();
    switch (random_.below(depth == 0 ? 4 : 11)) {
      case 0: return aggregateStatement();
      case 1:
        return calleeCount_ != 0 && depth_ < 2 && (!isInCallee_ || depth_ == 0)
                   ? call()
                   : aggregateStatement();
      case 2:
      case 3: return update(place());
      case 4:
        return concat("  if ", condition(2), " {\n", statement(depth - 1), "  } else {\n",
                      statement(depth - 1), "  }\n");
      case 5: return concat("  if ", condition(1), " {\n", statement(depth - 1), "  }\n");
      case 6:
        if (isInCallee_)
          return concat("  if ", condition(1), " return ", random_.among({"a", "b"}), ";\n");
        return depth_ == 0
                   ? update(place())
                   : concat("  if ", condition(1), random_.among({" break", " continue"}), ";\n");
      case 7:
        return concat("  switch (", leaf(), " & 3) {\n  case 0:\n", statement(0), "  case 1:\n",
                      statement(0), "  break;\n  case 3:\n", statement(0), "  }\n");
      default: return isInCallee_ && depth_ == 1 ? update(place()) : loop(depth);
    }
  }

  void writeCallee() {
    std::string text =
        concat("static ", random_.among({"", "inline ", "inline __attribute__((always_inline)) "}),
               "struct Pair ", function_.name, '_', calleeCount_, '(');
    for (unsigned at = 0; at < kPointers; ++at) text += concat(pointees_[at], "* p", at, ", ");
    text += concat(real_, "* f0, ", real_,
                   "* f1, u32 n, u32 x, struct Pair given, u32* result) {\n", declarations());
    isInCallee_ = true;
    for (unsigned count = 1 + random_.below(2); count > 0; --count)
      text += statement(random_.below(3));
    isInCallee_ = false;
    function_.callees += concat(text, "  *result += ", expression(1), ";\n  return a;\n}\n");
    ++calleeCount_;
  }

  TestFunction& function_;
  Random random_;
  std::array<std::string_view, kPointers> pointees_;
  std::string_view real_;
  unsigned calleeCount_ = 0;
  unsigned variadicCount_ = 0;
  bool isInCallee_ = false;
  /// Of the loops around the statement.
  unsigned depth_ = 0;
  /// The statement is to be one that can be vectorised.
  bool isSimple_ = false;
};

}  // namespace

TestFunction randomCFunction(uint64_t seed) {
  TestFunction function{.name = concat('c', seed)};
  Writer(function, seed).write();
  return function;
}

}  // namespace lathe::fuzz
