#include "bench/growth/shapes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/growth/ir_text.h"
#include "bench/growth/optimizer_shapes.h"

namespace lathe::bench::growth {
namespace {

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

/// Each buffer has a scope of its own, and a rare one inside that.
std::string scopes(unsigned size) {
  const auto buffers = [](unsigned at) {
    return concat("%a", at, " = alloca [", 8 + at % 97, " x i64]\n%r", at, " = alloca i64");
  };
  const auto use = [](char kind, unsigned at) {
    return concat("call void @llvm.lifetime.start.p0(ptr %", kind, at, ")\n%c", kind, at,
                  " = call i1 @test(ptr %", kind, at, ")\n");
  };
  const auto scope = [&](unsigned at) {
    return concat(use('a', at), "br i1 %ca", at, ", label %t", at, ", label %b", at, "\nt", at,
                  ":\n", use('r', at), "unreachable\nb", at,
                  ":\ncall void @llvm.lifetime.end.p0(ptr %a", at, ')');
  };
  return moduleWith(repeated(size / 2, buffers), repeated(size / 2, scope));
}

std::string zeroedAllocas(unsigned size) {
  return allocas(size) +
         repeated(size, [](unsigned at) { return concat("store i64 0, ptr %a", at); });
}

std::string readAllocas(unsigned size) {
  return repeated(size, [](unsigned at) {
    return concat("%z", at, " = load i64, ptr %a", at, "\nstore volatile i64 %z", at, ", ptr %p");
  });
}

std::string earlyExits(unsigned size) {
  const auto step = [](unsigned at) {
    return concat(load(at), "\nstore i64 %v", at, ", ptr %a", at, "\n%c", at, " = icmp eq i64 %v",
                  at, ", 0\nbr i1 %c", at, ", label %out, label %b", at, "\nb", at, ':');
  };
  return moduleWith(zeroedAllocas(size), repeated(size, step), "br label %out\nout:\n",
                    readAllocas(size));
}

/// Every leaf of the search tree has an edge to the block with the phis.
std::string switchDefault(unsigned size) {
  const auto entry = [](unsigned at) { return concat("i64 ", at * 9973, ", label %case"); };
  const auto phi = [](unsigned at) {
    return concat("%v", at + 1, " = phi i64 [%v0, %entry], [", at, ", %case]");
  };
  return moduleWith(load(0), "\nswitch i64 %v0, label %out [\n", repeated(size, entry),
                    "]\ncase:\nbr label %out\nout:\n", repeated(size, phi),
                    repeated(size + 1, store));
}

/// Sets one of so many allocas from two others, now and then beside a call. Its result is `%v<at>`.
std::string update(unsigned at, unsigned variableCount) {
  const auto variable = [&](unsigned salt) {
    return concat(", ptr %a", scattered(at, salt, variableCount), '\n');
  };
  return concat("%x", at, " = load i64", variable(0), "%y", at, " = load i64", variable(1),
                at % 8 == 0 ? "call i1 @test(ptr %p)\n" : "", "%v", at, " = add i64 %x", at, ", %y",
                at, "\nstore i64 %v", at, variable(2));
}

constexpr unsigned kFewVariables = 8;

/// Each block goes on to the next, or to `targetOf(at)`.
std::string graph(unsigned size, auto targetOf) {
  const auto block = [&](unsigned at) {
    return concat('b', at, ":\n", update(at, kFewVariables), "%c", at, " = icmp ult i64 %v", at,
                  ", ", at + 2, "\nbr i1 %c", at, ", label %b", targetOf(at), ", label %b", at + 1);
  };
  return moduleWith(zeroedAllocas(kFewVariables), "br label %b0\n", repeated(size, block), 'b',
                    size, ":\n", readAllocas(kFewVariables));
}

std::string irreducible(unsigned size) {
  constexpr unsigned kReach = 100;
  return graph(size, [&](unsigned at) {
    return std::clamp(at + scattered(at, 3, 2 * kReach), kReach, size + kReach) - kReach;
  });
}

/// Following an edge misses the cache in every stage.
std::string randomGraph(unsigned size) {
  return graph(size, [&](unsigned at) { return scattered(at, 3, size); });
}

/// Loads `%byte<name>` from the address in `%cursor`, and advances that.
std::string nextByte(const auto& name) {
  return concat("%at", name, " = load ptr, ptr %cursor\n%byte", name, " = load i8, ptr %at", name,
                "\n%next", name, " = getelementptr i8, ptr %at", name, ", i64 1\nstore ptr %next",
                name, ", ptr %cursor\n");
}

constexpr std::string_view kCursor = "%cursor = alloca ptr\nstore ptr %p, ptr %cursor\n";

/// A block for each state of an automaton, some of which note a token. A state leads further into
/// its keyword, to a neighbouring keyword, and to the few states for names, numbers and the like.
std::string lexer(unsigned size) {
  constexpr unsigned kTransitions = 6;
  constexpr unsigned kCommonStates = 16;
  const auto targetOf = [&](unsigned at, unsigned way) {
    if (way >= kTransitions / 2) return scattered(at, way, kCommonStates) % size;
    return (at + 1 + way * scattered(at, way, 30)) % size;
  };
  const auto state = [&](unsigned at) {
    const auto transition = [&](unsigned way) {
      return concat("i8 ", 'a' + way * (1 + at % 4), ", label %s", targetOf(at, way));
    };
    return concat('s', at, ":\n", nextByte(at),
                  at % 3 == 0 ? concat("store i64 ", at, ", ptr %a0\n") : "", "switch i8 %byte", at,
                  ", label %token [\n", repeated(kTransitions, transition), ']');
  };
  return moduleWith(kCursor, zeroedAllocas(1), "br label %s0\n", repeated(size, state), "token:\n",
                    readAllocas(1),
                    "%c = call i1 @test(ptr %p)\nbr i1 %c, label %s0, label %out\nout:\n");
}

/// Handlers `%h<at>`, each of which ends with `endAt(at)`, and a last one that leaves.
std::string handlers(unsigned size, unsigned variableCount, auto endAt) {
  const auto handler = [&](unsigned at) {
    return concat('h', at, ":\n", update(at, variableCount), endAt(at));
  };
  return concat(repeated(size, handler), 'h', size, ":\n", readAllocas(variableCount));
}

std::string backToDispatch(unsigned /*at*/) { return "br label %dispatch"; }

std::string labelTable(unsigned size) {
  const auto entry = [](unsigned at) { return concat(", ptr blockaddress(@f, %h", at + 1, ')'); };
  return concat("@labels = constant [", size + 1, " x ptr] [ptr blockaddress(@f, %h0)",
                repeated(size, entry), "]\n");
}

/// Goes to any handler up to the one that leaves, but not to `%h<skipped>`.
std::string indirectJump(const auto& name, unsigned size, unsigned skipped = UINT32_MAX) {
  const auto target = [&](unsigned at) { return at == skipped ? "" : concat("label %h", at, ','); };
  return concat(nextByte(name), "%cell", name, " = getelementptr ptr, ptr @labels, i8 %byte", name,
                "\n%label", name, " = load ptr, ptr %cell", name, "\nindirectbr ptr %label", name,
                ", [", repeated(size, target), "label %h", size, "]\n");
}

/// As clang writes one, with a single `indirectbr`.
std::string computedGoto(unsigned size) {
  return labelTable(size) + moduleWith(kCursor, zeroedAllocas(kFewVariables),
                                       "br label %dispatch\ndispatch:\n", indirectJump("", size),
                                       handlers(size, kFewVariables, backToDispatch));
}

/// An `indirectbr` in each handler, so the input grows as the square of their number.
template <bool kSkipsItself>
std::string threaded(unsigned size) {
  const auto count = static_cast<unsigned>(std::lround(std::sqrt(size)));
  const auto jump = [&](unsigned at) {
    return indirectJump(at, count, kSkipsItself ? at : UINT32_MAX);
  };
  return labelTable(count) + moduleWith(kCursor, zeroedAllocas(kFewVariables), "br label %h0\n",
                                        handlers(count, kFewVariables, jump));
}

std::string interpreter(unsigned size) {
  const unsigned variableCount = size / 2;
  const auto entry = [](unsigned at) { return concat("i32 ", at, ", label %h", at); };
  return moduleWith(kCursor, zeroedAllocas(variableCount), "br label %dispatch\ndispatch:\n",
                    nextByte(""), "%opcode = load i32, ptr %at\nswitch i32 %opcode, label %h", size,
                    " [\n", repeated(size, entry), "]\n",
                    handlers(size, variableCount, backToDispatch));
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
    Shape{"scopes", "buffers in scopes of their own", kMany, scopes},
    Shape{"early-exits", "variables, and as many exits", kMany / 2, earlyExits},
    Shape{"switch-default", "cases, and phis in the default", kMany / 2, switchDefault},
    Shape{"irreducible", "blocks that branch up to 100 away", kMany / 2, irreducible},
    Shape{"random-graph", "blocks that branch anywhere", kMany / 2, randomGraph},
    Shape{"lexer", "states", kMany / 5, lexer},
    Shape{"computed-goto", "handlers", kMany / 2, computedGoto},
    Shape{"threaded", "edges from a jump in each handler", 10 * kMany, threaded<false>},
    Shape{"overlapping", "edges, the jumps' targets unequal", 10 * kMany, threaded<true>},
    Shape{"interpreter", "handlers, half as many variables", kMany / 2, interpreter},
    Shape{"call-chain", "functions that each call the next", kMany / 2, callChain},
    Shape{"call-fan", "callees of one function", kMany / 2, callFan},
    Shape{"call-graph", "functions that call four others", kMany / 5, callGraph},
    Shape{"call-cycle", "functions in one cycle of calls", kMany / 2, callCycle},
    Shape{"fields", "fields of a slot that is copied", kMany, fields},
    Shape{"members", "members of an aggregate value", kMany / 2, members},
    Shape{"accesses", "loads and stores in a block", 2 * kMany, accesses},
    Shape{"counted-nest", "nested loops with counters in slots", kMany / 10, countedNest},
    Shape{"array-loops", "loops that can be vectorised", kMany / 20, arrayLoops},
};

}  // namespace

std::span<const Shape> allShapes() { return kShapes; }

}  // namespace lathe::bench::growth
