#include "bench/growth/optimizer_shapes.h"

#include "bench/growth/ir_text.h"

namespace lathe::bench::growth {
namespace {

std::string callTo(unsigned at) { return concat("call void @g", at, "(ptr %p)"); }

/// Functions `@g<at>` that are small enough to inline, with `callsAt(at)` in them.
std::string callees(unsigned size, auto callsAt) {
  return repeated(size, [&](unsigned at) {
    return concat("define internal void @g", at, "(ptr %p) {\n", callsAt(at),
                  "\nstore volatile i32 ", at, ", ptr %p\nret void\n}");
  });
}

std::string counterSlot(unsigned at) { return concat("%counter", at, " = alloca i64"); }

/// Starts `for (i = 0; i < %n; ++i)`, as a naive front end writes it.
std::string enterLoop(unsigned at) {
  return concat("store i64 0, ptr %counter", at, "\nbr label %head", at, "\nhead", at, ":\n%i", at,
                " = load i64, ptr %counter", at, "\n%more", at, " = icmp slt i64 %i", at,
                ", %n\nbr i1 %more", at, ", label %body", at, ", label %end", at, "\nbody", at,
                ":\n");
}

std::string leaveLoop(unsigned at) {
  return concat("%next", at, " = add nsw i64 %i", at, ", 1\nstore i64 %next", at, ", ptr %counter",
                at, "\nbr label %head", at, "\nend", at, ':');
}

/// Adds an invariant to `p[i]`.
std::string updateElement(unsigned at) {
  return concat("%step", at, " = mul i64 %n, ", at + 3, "\n%element", at,
                " = getelementptr inbounds i64, ptr %p, i64 %i", at, "\n%old", at,
                " = load i64, ptr %element", at, "\n%new", at, " = add i64 %old", at, ", %step", at,
                "\nstore i64 %new", at, ", ptr %element", at, '\n');
}

}  // namespace

/// Each has one caller, so all would end up in one, and be copied once for each level on the way.
std::string callChain(unsigned size) {
  return moduleWith(callTo(0), '\n') +
         callees(size, [&](unsigned at) { return at + 1 == size ? "" : callTo(at + 1); });
}

std::string callFan(unsigned size) {
  return moduleWith(repeated(size, callTo)) + callees(size, [](unsigned /*at*/) { return ""; });
}

/// Inlined whole, it would grow exponentially.
std::string callGraph(unsigned size) {
  const auto calls = [](unsigned at) {
    return repeated(at == 0 ? 0 : 4, [&](unsigned way) {
      return callTo(way == 0 ? at - 1 : scattered(at, way, at));
    });
  };
  return moduleWith(callTo(size - 1), '\n') + callees(size, calls);
}

std::string callCycle(unsigned size) {
  return moduleWith(callTo(0), '\n') +
         callees(size, [&](unsigned at) { return callTo((at + 1) % size); });
}

std::string fields(unsigned size) {
  const std::string type = concat('[', size, " x i64]");
  const auto fill = [](unsigned at) {
    return concat("%v", at, " = load volatile i64, ptr %p\n%to", at,
                  " = getelementptr i64, ptr %first, i64 ", at, "\nstore i64 %v", at, ", ptr %to",
                  at);
  };
  const auto read = [](unsigned at) {
    return concat("%from", at, " = getelementptr i64, ptr %second, i64 ", at, "\n%w", at,
                  " = load i64, ptr %from", at, "\nstore volatile i64 %w", at, ", ptr %p");
  };
  return moduleWith("%first = alloca ", type, "\n%second = alloca ", type, '\n',
                    repeated(size, fill), "call void @llvm.memcpy(ptr %second, ptr %first, i64 ",
                    8 * size, ", i1 false)\n", repeated(size, read));
}

/// Each `insertvalue` gives a new value with all the members.
std::string members(unsigned size) {
  const std::string type = concat('[', size, " x i64]");
  const auto insert = [&](unsigned at) {
    return concat("%v", at, " = load volatile i64, ptr %p\n%all", at + 1, " = insertvalue ", type,
                  at == 0 ? " poison" : concat(" %all", at), ", i64 %v", at, ", ", at);
  };
  const auto extract = [&](unsigned at) {
    return concat("%w", at, " = extractvalue ", type, " %all", size, ", ", at,
                  "\nstore volatile i64 %w", at, ", ptr %p");
  };
  return moduleWith(repeated(size, insert), repeated(size, extract));
}

/// Some loads find what was stored, and some stores are dead. Now and then one may alias all.
std::string accesses(unsigned size) {
  const auto copy = [&](unsigned at) {
    return concat("%from", at, " = getelementptr i64, ptr %p, i64 ", scattered(at, 0, size / 4),
                  "\n%to", at, " = getelementptr i64, ptr ", at % 1000 == 0 ? "%q" : "%p", ", i64 ",
                  scattered(at, 1, size / 4), "\n%v", at, " = load i64, ptr %from", at,
                  "\nstore i64 %v", at, ", ptr %to", at);
  };
  return moduleWith("%q = load ptr, ptr %p\n", repeated(size / 2, copy));
}

/// The invariant of each level can leave all the loops around it.
std::string countedNest(unsigned size) {
  return moduleWith(repeated(size, counterSlot), "%n = load i64, ptr %p\n",
                    repeated(size, [](unsigned at) { return enterLoop(at) + updateElement(at); }),
                    repeated(size, [&](unsigned at) { return leaveLoop(size - 1 - at); }));
}

std::string arrayLoops(unsigned size) {
  const auto loop = [](unsigned at) { return enterLoop(at) + updateElement(at) + leaveLoop(at); };
  return moduleWith(repeated(size, counterSlot), "%n = load i64, ptr %p\n", repeated(size, loop));
}

}  // namespace lathe::bench::growth
