// Runs of instructions that become fewer, and their near misses, against LLVM's code.

#include <algorithm>

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include "tests/integration/intrinsics/cases.h"

namespace lathe::tools {
namespace {

/// Defines %a, %b and %c.
std::string loadsOf(const std::string& type) {
  std::string text;
  for (int at = 0; at < 3; ++at) {
    text += concat("  %p", at, " = getelementptr i8, ptr %in, i64 ", 128 * at, "\n  %", "abc"[at],
                   " = load ", type, ", ptr %p", at, "\n");
  }
  return text;
}

std::string storeOf(const std::string& type) { return concat("  store ", type, " %r, ptr %out\n"); }
std::string lanesOf(int count, int bits) { return concat('<', count, " x i", bits, '>'); }

void addClamps(Cases& cases, int lanes, int from, int to) {
  const std::string wide = lanesOf(lanes, from);
  const auto bound = [&](const char* result, const char* name, const char* input, int limit) {
    return concat(result, " = call ", wide, " @llvm.", name, '(', wide, ' ', input, ", ", wide,
                  " splat (i", from, ' ', limit, "))\n");
  };
  const int half = 1 << (to - 1);
  for (const auto& [least, most] : {std::pair(-half, half - 1),
                                    {0, 2 * half - 1},
                                    {-half - 1, half - 1},
                                    {-half, half},
                                    {0, 2 * half},
                                    {-1, 2 * half - 1},
                                    {-7, 20},
                                    {3, half + 9},
                                    {20, -7}}) {
    for (const std::string& clamp :
         {bound("%x", "smax", "%a", least) + bound("%y", "smin", "%x", most),
          bound("%x", "smin", "%a", most) + bound("%y", "smax", "%x", least),
          bound("%x", "smax", "%a", least) + bound("%y", "umin", "%x", most)}) {
      cases.add(concat("clamp/", lanes, '/', from, '/', to, '/', least, '/', most),
                concat(loadsOf(wide), clamp, "%r = trunc ", wide, " %y to ", lanesOf(lanes, to),
                       "\n", storeOf(lanesOf(lanes, to))),
                0);
    }
  }
}

void addProducts(Cases& cases, int lanes, int from) {
  const std::string narrow = lanesOf(lanes, from);
  const std::string wide = lanesOf(lanes, 32);
  for (const char* const first : {"sext", "zext"}) {
    for (const char* const second : {"sext", "zext"}) {
      for (const char* const factor :
           {"%y", "%high", "%higher", "splat (i32 -32768)", "splat (i32 32768)"}) {
        cases.add(
            concat("product/", lanes, '/', from, '/', first, '/', second),
            concat(loadsOf(narrow), "%x = ", first, ' ', narrow, " %a to ", wide, "\n%y = ", second,
                   ' ', narrow, " %b to ", wide, "\n%words = load ", wide,
                   ", ptr %p2\n%high = ashr ", wide, " %words, splat (i32 16)\n%higher = ashr ",
                   wide, " %words, splat (i32 15)\n%r = mul ", wide, " %x, ", factor, "\n",
                   storeOf(wide)),
            0);
      }
    }
  }
}

void addBroadcast(Cases& cases, int lanes, int bits) {
  const std::string type = lanesOf(lanes, bits);
  const std::string lane = concat('i', bits);
  // The second overwrites what it has loaded.
  for (const std::string& between : {std::string(), concat("store ", lane, " 0, ptr %out\n")}) {
    cases.add(concat("broadcast/", lanes, '/', bits),
              concat(loadsOf(lane), "store volatile ", lane, " %a, ptr %out\n%x = load ", lane,
                     ", ptr %out\n", between, "%v = insertelement ", type, " poison, ", lane,
                     " %x, i64 0\n%r = shufflevector ", type, " %v, ", type, " poison, ",
                     lanesOf(lanes, 32), " zeroinitializer\n", storeOf(type)),
              0);
  }
}

void addShortCircuits(Cases& cases) {
  const std::string operands =
      loadsOf("i32") +
      "%x = load double, ptr %p0\n%y = load double, ptr %p1\n"
      "%low = and i32 %c, 4\n%count = and i32 %b, 31\n%bit = shl i32 1, %count\n"
      "%picked = and i32 %bit, %c\n";
  constexpr std::array kTests = {"icmp slt i32 %a, %b",     "icmp ugt i32 %c, 31",
                                 "icmp eq i32 %low, 0",     "icmp ne i32 %picked, 0",
                                 "fcmp oeq double %x, %y",  "fcmp une double %y, 0.0",
                                 "fcmp olt double %x, 0.5", "trunc i32 %b to i1"};
  for (size_t first = 0; first < kTests.size(); ++first) {
    for (size_t second = 0; second < kTests.size(); ++second) {
      for (const char* const logic :
           {"and i1 %s, %t", "or i1 %s, %t", "select i1 %s, i1 %t, i1 false",
            "select i1 %s, i1 true, i1 %t"}) {
        // Each pair has its negations in other places.
        const size_t negated = (first + 3 * second + (*logic == 'o' ? 5 : 0)) % 8;
        const auto flag = [&](int bit) { return (negated >> bit & 1) != 0 ? "true\n" : "false\n"; };
        cases.add(concat("logic/", first, '/', second),
                  concat(operands, "%one = ", kTests[first], "\n%other = ", kTests[second],
                         "\n%s = xor i1 %one, ", flag(0), "%t = xor i1 %other, ", flag(1),
                         "%u = ", logic, "\n%v = xor i1 %u, ", flag(2),
                         "br i1 %v, label %yes, label %no\nyes:\nstore volatile i8 1, ptr %out\n"
                         "br label %no\nno:\n"),
                  0);
      }
    }
  }
}

void addDivisions(Cases& cases, const std::string& type) {
  for (const char* const sign : {"s", "u"}) {
    for (const auto& steps :
         {std::array{"div", "rem", "div"}, {"rem", "div", "div"}, {"rem", "rem", "div"}}) {
      std::string body =
          concat(loadsOf(type), "%few = and ", type, " %b, 63\n%d = add ", type, " %few, 2\n");
      for (size_t at = 0; at < steps.size(); ++at) {
        body += concat("%r", at, " = ", sign, steps[at], ' ', type, " %a, %d\n%to", at,
                       " = getelementptr i64, ptr %out, i64 ", at, "\nstore ", type, " %r", at,
                       ", ptr %to", at, "\n");
      }
      cases.add(concat(sign, "division/", type), body, 0);
    }
  }
}

void addConstantDivisions(Cases& cases, const std::string& type) {
  for (const char* const sign : {"s", "u"}) {
    for (const int divisor : {7, 8, 56, 100, -24}) {
      const auto by = [&](const char* step, const char* input) {
        return concat(sign, step, ' ', type, ' ', input, ", ", divisor, "\n");
      };
      cases.add(concat(sign, "division/", type, '/', divisor),
                concat(loadsOf(type), "%rest = ", by("rem", "%a"), "%whole = sub ", type,
                       " %a, %rest\n%exact = ", by("div exact", "%whole"),
                       "%plain = ", by("div", "%a"), "%thrice = mul ", type,
                       " %exact, 3\n%r = add ", type, " %thrice, %plain\n", storeOf(type)),
                0);
    }
  }
}

/// A branch on what has just been stored, with and without an access in between.
void addUpdates(Cases& cases, const std::string& type) {
  for (const char* const step : {"add", "sub", "and", "xor"}) {
    for (const char* const predicate : {"eq", "slt", "sgt"}) {
      for (const char* const operand : {"-1", "%b"}) {
        for (const char* const between : {"", "store i8 5, ptr %out\n"}) {
          cases.add(concat("update/", type, '/', step, '/', predicate),
                    concat(loadsOf(type), "store volatile ", type, " %a, ptr %out\n%old = load ",
                           type, ", ptr %out\n%r = ", step, ' ', type, " %old, ", operand, "\n",
                           storeOf(type), between, "%v = icmp ", predicate, ' ', type,
                           " %r, 0\nbr i1 %v, label %yes, label %no\nyes:\n"
                           "%mark = getelementptr i8, ptr %out, i64 8\n"
                           "store volatile i8 1, ptr %mark\nbr label %no\nno:\n"),
                    0);
        }
      }
    }
  }
}

/// Loads of neighbours in any order. Each address is needed again, so it is computed between them.
void addNeighbours(Cases& cases, const std::string& type, int bytes) {
  std::array order = {0, 1, 2};
  do {
    std::string loads;
    std::string stores;
    for (const int at : order) {
      loads += concat("%p", at, " = getelementptr i8, ptr %in, i64 ", bytes * (at + 1), "\n%v", at,
                      " = load ", type, ", ptr %p", at, ", align 1\n");
      stores += concat("%to", at, " = getelementptr i8, ptr %out, i64 ", 16 * at, "\nstore ", type,
                       " %v", at, ", ptr %to", at, "\n%again", at, " = load atomic i8, ptr %p", at,
                       " acquire, align 1\n");
    }
    cases.add(concat("neighbours/", type), loads + stores, 0);
  } while (std::ranges::next_permutation(order).found);
}

void addAccumulations(Cases& cases, int from) {
  const std::string narrow = lanesOf(128 / from, from);
  const std::string wide = lanesOf(128 / from, 2 * from);
  for (const char* const first : {"sext", "zext"}) {
    for (const char* const second : {"sext", "zext"}) {
      const std::string three = concat("splat (i", 2 * from, " 3)");
      for (const std::string& term :
           {concat("mul ", wide, " %x, %y"), concat("mul ", wide, " %x, %sum"),
            concat("ashr ", wide, " %sum, ", three), concat("lshr ", wide, " %sum, ", three),
            concat(second, ' ', narrow, " %a to ", wide)}) {
        cases.add(concat("accumulate/", from, '/', first, '/', second),
                  concat(loadsOf(narrow), "%x = ", first, ' ', narrow, " %a to ", wide,
                         "\n%y = ", second, ' ', narrow, " %b to ", wide, "\n%sum = load ", wide,
                         ", ptr %p2\n%term = ", term, "\n%r = add ", wide, " %sum, %term\n",
                         storeOf(wide)),
                  0);
      }
    }
  }
}

void addProductsByLane(Cases& cases, int lanes, const char* lane) {
  const std::string type = concat('<', lanes, " x ", lane, '>');
  for (int index = 0; index < lanes; ++index) {
    for (const std::string& product :
         {concat("fmul ", type, " %a, %s"),
          concat("call ", type, " @llvm.fma(", type, " %s, ", type, " %a, ", type, " %c)")}) {
      cases.add(concat("lane/", lane, '/', index),
                concat(loadsOf(type), "%s = shufflevector ", type, " %b, ", type, " poison, ",
                       lanesOf(lanes, 32), " splat (i32 ", index, ")\n%r = ", product, "\n",
                       storeOf(type)),
                128 / lanes);
    }
  }
}

void addFloats(Cases& cases) {
  for (const char* const operands : {"%n, double %b, double %c", "%b, double %n, double %c",
                                     "%b, double %c, double %n", "%n, double %c, double %m"}) {
    const std::string negations = loadsOf("double") + "%n = fneg double %a\n%m = fneg double %b\n";
    cases.add(
        "fma",
        concat(negations, "%r = call double @llvm.fma(double ", operands, ")\n", storeOf("double")),
        64);
  }
  for (const char* const operands : {"%n, %b", "%b, %n"}) {
    cases.add("sum",
              concat(loadsOf("float"), "%n = fneg float %a\n%r = fadd float ", operands, "\n",
                     storeOf("float")),
              32);
  }
  // Whole numbers are no NaNs, and small ones add up exactly in any order.
  const std::string floats =
      loadsOf("<8 x i16>") +
      "%x = sitofp <8 x i16> %a to <8 x float>\n%y = sitofp <8 x i16> %b to <8 x float>\n"
      "%s = extractelement <8 x float> %x, i64 1\n%t = extractelement <8 x float> %y, i64 2\n";
  for (const char* const name : {"minnum", "maxnum", "minimum", "maximum"}) {
    cases.add(name,
              concat(floats, "%r = call nnan nsz <8 x float> @llvm.", name,
                     "(<8 x float> %x, <8 x float> %y)\n", storeOf("<8 x float>")),
              32);
    cases.add(name,
              concat(floats, "%r = call nnan nsz float @llvm.", name, "(float %s, float %t)\n",
                     storeOf("float")),
              32);
  }
  cases.add(
      "reduce",
      concat(floats, "%r = call reassoc float @llvm.vector.reduce.fadd(float %t, <8 x float> %x)\n",
             storeOf("float")),
      32);
}

class Idioms : public CasesTest {
 protected:
  void check(const std::string& attributes) const {
    Cases cases(attributes);
    for (const int lanes : {4, 16}) {
      for (const auto& [from, to] : {std::pair(32, 16), {32, 8}, {16, 8}})
        addClamps(cases, lanes, from, to);
    }
    for (const int from : {8, 16}) addProducts(cases, 8, from);
    for (const int bits : {8, 16, 32, 64}) {
      addBroadcast(cases, 128 / bits, bits);
      addBroadcast(cases, 256 / bits, bits);
      addDivisions(cases, concat('i', bits));
      addConstantDivisions(cases, concat('i', bits));
      addUpdates(cases, concat('i', bits));
      addNeighbours(cases, concat('i', bits), bits / 8);
      if (bits < 64) addAccumulations(cases, bits);
    }
    addNeighbours(cases, "<4 x i32>", 16);
    addProductsByLane(cases, 4, "float");
    addProductsByLane(cases, 2, "double");
    addShortCircuits(cases);
    addFloats(cases);
    expectAgreement(file("idioms.ll", cases.text()), 800);
  }
};

class X86Idioms : public Idioms {};

TEST_P(Idioms, AgreeWithLlvm) { check(""); }

TEST_P(X86Idioms, AgreeWithLlvmOnNewerCpus) {
  if (!llvm::sys::getHostCPUFeatures().lookup("avx2")) GTEST_SKIP() << "this machine has no AVX2";
  for (const char* const features : {"+sse4.2", "+avx", "+avx2,+fma"})
    check(concat(R"("target-features"=")", features, '"'));
}

INSTANTIATE_TEST_SUITE_P(On, Idioms, cpusThatRun(), nameOfCpu);
INSTANTIATE_TEST_SUITE_P(On, X86Idioms, testing::Values("x86_64"), nameOfCpu);

}  // namespace
}  // namespace lathe::tools
