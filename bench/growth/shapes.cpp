#include "bench/growth/shapes.h"

#include <array>

#include "support/error.h"

namespace lathe::bench::growth {
namespace {

std::string repeated(unsigned count, auto lineAt) {
  std::string text;
  for (unsigned at = 0; at < count; ++at) text += lineAt(at) + '\n';
  return text;
}

std::string moduleWith(const auto&... body) {
  return concat("define i1 @test(ptr %p) {\n%bit = load volatile i1, ptr %p\nret i1 %bit\n}\n",
                "define void @f(ptr %p) {\nentry:\n", body..., "ret void\n}\n");
}

std::string load(unsigned at) { return concat("%v", at, " = load volatile i64, ptr %p"); }
std::string store(unsigned at) { return concat("store volatile i64 %v", at, ", ptr %p"); }

/// Goes to block `%b<at>`, by way of `%t<at>` or not.
std::string triangle(unsigned at, const auto&... side) {
  return concat("%c", at, " = call i1 @test(ptr %p)\nbr i1 %c", at, ", label %t", at, ", label %b",
                at, "\nt", at, ":\n", side..., "\nbr label %b", at, "\nb", at, ':');
}

std::string chain(unsigned size) {
  constexpr std::array kOpcodes = {"add", "xor", "mul"};
  const auto step = [&](unsigned at) {
    return concat("%v", at + 1, " = ", kOpcodes[at % 3], " i64 %v", at, ", %v", at / 2);
  };
  return moduleWith(load(0), '\n', repeated(size, step), store(size), '\n');
}

std::string casts(unsigned size) {
  constexpr std::array kTypes = {"<4 x i32>", "<2 x i64>", "<8 x i16>"};
  const auto step = [&](unsigned at) {
    const char* type = kTypes[(at + 1) % 3];
    return concat("%v", at + 1, " = bitcast ", kTypes[at % 3], " %v", at, " to ", type,
                  "\nstore volatile ", type, " %v", at + 1, ", ptr %p");
  };
  return moduleWith("%v0 = load <4 x i32>, ptr %p\n", repeated(size / 2, step));
}

std::string branches(unsigned size) {
  const auto step = [](unsigned at) {
    return concat(triangle(at, "%l", at, " = load i64, ptr %p"), "\n%v", at + 1, " = phi i64 [%v",
                  at, ", ", at == 0 ? "%entry" : concat("%b", at - 1), "], [%l", at, ", %t", at,
                  ']');
  };
  return moduleWith(load(0), '\n', repeated(size / 2, step), store(size / 2), '\n');
}

std::string switchOver(unsigned size, uint64_t (*numberOf)(uint64_t)) {
  const auto entry = [&](unsigned at) { return concat("i64 ", numberOf(at), ", label %c", at); };
  const auto block = [](unsigned at) {
    return concat('c', at, ":\n", load(at + 2), "\nbr label %out");
  };
  const auto input = [](unsigned at) { return concat(", [%v", at + 2, ", %c", at, ']'); };
  return moduleWith(load(0), "\nswitch i64 %v0, label %out [\n", repeated(size, entry), "]\n",
                    repeated(size, block), "out:\n%v1 = phi i64 [0, %entry]", repeated(size, input),
                    store(1), '\n');
}

std::string denseSwitch(unsigned size) {
  return switchOver(size, [](uint64_t at) { return at; });
}

/// At any size the numbers fit in 31 bits, so a case takes the same instructions.
std::string sparseSwitch(unsigned size) {
  return switchOver(size, [](uint64_t at) { return at * 9973; });
}

/// One cycle of moves.
std::string phis(unsigned size) {
  const auto phi = [&](unsigned at) {
    return concat("%v", at, " = phi i64 [", at, ", %entry], [%v", (at + 1) % size, ", %loop]");
  };
  return moduleWith("br label %loop\nloop:\n", repeated(size, phi), store(0),
                    "\n%c = call i1 @test(ptr %p)\nbr i1 %c, label %loop, label %out\nout:\n");
}

std::string allocas(unsigned size) {
  return repeated(size, [](unsigned at) { return concat("%a", at, " = alloca i64"); });
}

std::string slots(unsigned size) {
  const auto life = [](unsigned at) {
    return concat("call void @llvm.lifetime.start.p0(ptr %a", at, ")\nstore volatile ptr %a", at,
                  ", ptr %p\ncall void @llvm.lifetime.end.p0(ptr %a", at, ')');
  };
  return moduleWith(allocas(size), repeated(size, life));
}

std::string variables(unsigned size) {
  const auto step = [](unsigned at) {
    return concat("store i64 ", at, ", ptr %a", at, '\n',
                  triangle(at, "%v", at, " = load i64, ptr %a", at / 2, '\n', store(at)));
  };
  return moduleWith(allocas(size), repeated(size, step));
}

std::string liveAcrossCall(unsigned size) {
  return moduleWith(repeated(size, load), "call i1 @test(ptr %p)\n", repeated(size, store));
}

std::string liveAcrossBlocks(unsigned size) {
  const auto step = [](unsigned at) { return triangle(at, store(at)); };
  return moduleWith(repeated(size, load), repeated(size / 2, step), repeated(size, store));
}

std::string latch(unsigned at, const std::string& exit) {
  return concat("%v", at, " = add i64 %i", at, ", ", at + 1, '\n', store(at), "\n%c", at,
                " = call i1 @test(ptr %p)\nbr i1 %c", at, ", label %h", at, ", label %", exit, '\n',
                exit, ':');
}

std::string header(unsigned at, const std::string& from, const std::string& latch) {
  return concat("br label %h", at, "\nh", at, ":\n%i", at, " = phi i64 [0, %",
                at == 0 ? "entry" : from, "], [%v", at, ", %", latch, ']');
}

std::string loops(unsigned size) {
  return moduleWith(repeated(size, [](unsigned at) {
    return concat(header(at, concat('e', at - 1), concat('h', at)), '\n',
                  latch(at, concat('e', at)));
  }));
}

std::string nest(unsigned size) {
  const auto enter = [&](unsigned at) {
    return header(at, concat('h', at - 1), at + 1 == size ? concat('h', at) : concat('e', at + 1));
  };
  const auto leave = [&](unsigned at) { return latch(size - 1 - at, concat('e', size - 1 - at)); };
  return moduleWith(repeated(size, enter), repeated(size, leave));
}

std::string functions(unsigned size) {
  const auto function = [](unsigned at) {
    return concat("define void @f", at, "(ptr %p) {\ncall void @f", at == 0 ? "" : concat(at / 2),
                  "(ptr %p)\nstore i32 ", at, ", ptr %p\nret void\n}");
  };
  return moduleWith("") + repeated(size, function);
}

constexpr unsigned kMany = 100'000;

constexpr std::array kShapes = {
    Shape{"chain", "instructions in a block", 10 * kMany, chain},
    Shape{"casts", "instructions in a block", kMany, casts},
    Shape{"branches", "blocks", kMany, branches},
    Shape{"dense-switch", "cases", kMany, denseSwitch},
    Shape{"sparse-switch", "cases", kMany, sparseSwitch},
    Shape{"phis", "phis in a block", kMany, phis},
    Shape{"slots", "allocas that escape", kMany, slots},
    Shape{"variables", "allocas that do not", kMany, variables},
    Shape{"live", "values live across a call", kMany, liveAcrossCall},
    Shape{"live-far", "values live across as many blocks", kMany, liveAcrossBlocks},
    Shape{"functions", "functions", kMany, functions},
    Shape{"loops", "loops in a row", kMany / 2, loops},
    Shape{"nest", "nested loops", 1000, nest},
};

}  // namespace

std::span<const Shape> allShapes() { return kShapes; }

}  // namespace lathe::bench::growth
