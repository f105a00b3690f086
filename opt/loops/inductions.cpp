#include "opt/loops/inductions.h"

#include "opt/integer_range.h"
#include "opt/memory/alias_analysis.h"

namespace lathe::opt {

using namespace mir;

namespace {

WithConstant asSum(const Function& function, Value value) {
  return withConstant(function, function.typeOf(value).isPointer() ? G_PTR_ADD : G_ADD, value);
}

std::optional<int64_t> constantDistance(const Function& function, Value from, Value to) {
  if (function.typeOf(from).isPointer()) return distanceBetween(function, from, to);
  const WithConstant sum = asSum(function, to);
  return sum && sum.input == from ? std::optional(sum.number) : std::nullopt;
}

}  // namespace

std::optional<Induction> inductionOf(const Function& function, const LoopNest& nest, LoopId loop,
                                     Value value) {
  const Type type = function.typeOf(value);
  if (opcodeOf(function, value) != G_PHI || nest.homeOf(value) != function.loops[loop].header ||
      type.isVector() || type.bits() > 64 || type.bits() < 8) {
    return std::nullopt;
  }
  const Inst phi = function.defOf(value);
  const Value next = nest.nextOf(loop, phi);
  const WithConstant sum = asSum(function, next);
  if (!sum || sum.input != value || sum.number == 0 || !fitsInt32(sum.number)) return std::nullopt;
  return Induction{value, nest.startOf(loop, phi), next, sum.number, sum.flags};
}

std::optional<ExitTest> exitTestOf(const Function& function, const LoopNest& nest, LoopId loop,
                                   BlockId block) {
  const Inst branch = function.terminatorOf(block);
  if (branch.opcode != G_BRCOND || opcodeOf(function, branch.use(0)) != G_ICMP) return std::nullopt;
  const List<Edge>& edges = function.blocks[block].successors;
  const bool staysIfTrue = function.loops[loop].contains(edges[0].block);
  if (staysIfTrue == function.loops[loop].contains(edges[1].block)) return std::nullopt;

  const Inst compare = function.defOf(branch.use(0));
  const Predicate staying =
      staysIfTrue ? compare.input(0).predicate() : inverted(compare.input(0).predicate());
  for (const size_t side : {1, 2}) {
    const WithConstant sum = asSum(function, compare.use(side));
    if (const auto counter = inductionOf(function, nest, loop, sum ? sum.input : compare.use(side)))
      return ExitTest{*counter, sum.number, side == 1 ? staying : swapped(staying),
                      compare.use(3 - side), staysIfTrue ? 1U : 0U};
  }
  return std::nullopt;
}

std::optional<unsigned> constantTripCount(const Function& function, const ExitTest& test,
                                          unsigned limit) {
  std::optional<int64_t> start = function.constantOf(test.counter.start);
  std::optional<int64_t> bound = function.constantOf(test.bound);
  Predicate predicate = test.predicate;
  const Type type = function.typeOf(test.bound);
  if (!start || !bound) {
    // No slot or global lies at either end of memory.
    const Location::Origin origin = locate(function, test.bound, 0).origin;
    const bool isObject =
        type == p0 && (origin == Location::Origin::Slot || origin == Location::Origin::Global);
    bound = constantDistance(function, test.counter.start, test.bound);
    if (!bound ||
        (!isEquality(predicate) && (!isObject || isSigned(predicate) || !fitsSigned(*bound, 12))))
      return std::nullopt;
    start = int64_t{1} << 40;
    bound = wrappingAdd(*bound, *start);
  }
  const std::optional<IntegerRange> staying = IntegerRange::where(predicate, *bound, type.bits());
  int64_t tested = wrappingAdd(*start, test.offset);
  for (unsigned trips = 1; trips <= limit;
       ++trips, tested = wrappingAdd(tested, test.counter.step)) {
    if (!staying || !staying->contains({tested & staying->mask, 0, staying->mask})) return trips;
  }
  return std::nullopt;
}

}  // namespace lathe::opt
