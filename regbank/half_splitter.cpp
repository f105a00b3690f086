#include "regbank/half_splitter.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace lathe::regbank {

using namespace mir;

void HalfSplitter::run(Function& function, const Demands& demands) {
  demands_ = &demands;
  rewrites_.assign(function.values.size());
  phis_.clear();
  editor_.begin(function);

  for (const BlockId block : function.blocks.ids()) {
    for (const InstId id : editor_.takeInsts(block)) {
      const Inst inst = function.insts[id];
      if (inst.opcode == G_PHI) {
        phis_.push_back(inst);
      } else {
        followAliases(inst);
      }
      if (std::ranges::any_of(inst.operands(), [&](Operand each) { return isSplit(each); }) ||
          demands.accessesInHalves(inst)) {
        split(inst);
        editor_.release(inst);
      } else {
        editor_.keep(id);
      }
    }
  }
  for (const Inst phi : phis_) {
    if (isSplit(phi.def())) {
      finishPhis(phi);
    } else {
      followAliases(phi);
    }
  }
}

HalfSplitter::Halves HalfSplitter::halvesOf(Value whole) {
  if (!function().values[whole].isRematerializable) return rewrites_[whole].halves;
  Halves halves;
  editor_.unmerge(whole, halves);
  return halves;
}

void HalfSplitter::define(Value whole, Halves halves) {
  rewrites_[whole].halves = halves;
  for (const Value half : halves) {
    ValueInfo& info = function().values[half];
    if (!info.isRematerializable) info.bank = function().values[whole].bank;
  }
}

void HalfSplitter::followAliases(Inst inst) {
  for (Operand& input : inst.inputs()) {
    if (!input.isValue() || !rewrites_[input.value()].alias) continue;
    editor_.setInput(input, rewrites_[input.value()].alias);
  }
}

void HalfSplitter::split(Inst inst) {
  switch (inst.opcode) {
    case G_LOAD:
    case G_STORE: return splitAccess(inst);
    case G_PHI: return startPhis(inst);
    case G_BITCAST:
    case COPY: return splitCopy(inst);
    case G_UNMERGE_VALUES: return splitUnmerge(inst);
    case G_MERGE_VALUES: return define(inst.def(), {inst.use(0), inst.use(1)});
    case G_FREEZE: {
      const auto [low, high] = halvesOf(inst.use(0));
      return define(inst.def(), {editor_.unary(G_FREEZE, low), editor_.unary(G_FREEZE, high)});
    }
    case G_SELECT: {
      const Halves ifTrue = halvesOf(inst.use(1));
      const Halves ifFalse = halvesOf(inst.use(2));
      return define(inst.def(), {editor_.select(inst.use(0), ifTrue[0], ifFalse[0]),
                                 editor_.select(inst.use(0), ifTrue[1], ifFalse[1])});
    }
    default: fail(infoOf(inst.opcode).name, " is not legal on a value of two registers");
  }
}

void HalfSplitter::splitAccess(Inst inst) {
  const bool isLoad = inst.opcode == G_LOAD;
  const Value whole = inst.first->value();
  const Type type = halfType(whole);
  const Halves addresses = {inst.first[1].value(),
                            editor_.pointerAdd(inst.first[1].value(), type.bytes())};
  ValueInfo& upper = function().values[addresses[1]];
  if (!upper.isRematerializable) upper.bank = Bank::Gpr;

  Halves halves = isLoad ? Halves() : halvesOf(whole);
  for (size_t at = 0; at < halves.size(); ++at) {
    const Access access = inst.access().atOffset(at * type.bytes());
    if (isLoad) {
      halves[at] = editor_.load(type, addresses[at], access);
    } else {
      editor_.store(halves[at], addresses[at], access);
    }
  }
  if (isLoad) define(whole, halves);
}

void HalfSplitter::splitCopy(Inst inst) {
  const Value result = inst.def();
  const Value source = inst.use(0);
  if (!isSplit(result)) {
    const auto [low, high] = halvesOf(source);
    editor_.emitInst(G_MERGE_VALUES, 1, std::array<Operand, 3>{result, low, high});
  } else if (isSplit(source) || function().values[source].isRematerializable) {
    define(result, halvesOf(source));
  } else {
    // Not folded, since the parts of a merge may be in the other bank.
    const Type type = halfType(result);
    const Halves halves = {function().addValue(type), function().addValue(type)};
    editor_.emitInst(G_UNMERGE_VALUES, 2, std::array<Operand, 3>{halves[0], halves[1], source});
    define(result, halves);
  }
}

void HalfSplitter::splitUnmerge(Inst inst) {
  const Halves halves = halvesOf(inst.use(0));
  for (size_t at = 0; at < halves.size(); ++at) {
    const Value result = inst.def(at);
    const ValueInfo& half = function().values[halves[at]];
    if (half.isRematerializable || half.bank == function().values[result].bank) {
      rewrites_[result].alias = halves[at];
    } else {
      editor_.emitInst(COPY, 1, std::array<Operand, 2>{result, halves[at]});
    }
  }
}

void HalfSplitter::startPhis(Inst phi) {
  Halves halves;
  for (Value& half : halves) {
    const InstId id = function().allocateInst(G_PHI, 1, phi.operandCount);
    std::ranges::uninitialized_fill(function().insts[id].operands(), Operand());
    function().insts[id].defs()[0] = half = function().addValue(halfType(phi.def()));
    function().link(id);
    function().append(editor_.block(), id);
  }
  define(phi.def(), halves);
}

void HalfSplitter::finishPhis(Inst phi) {
  const Halves results = halvesOf(phi.def());
  for (size_t at = 0; at < phi.inputs().size(); ++at) {
    const Halves inputs = halvesOf(phi.use(at));
    for (size_t half = 0; half < results.size(); ++half) {
      function().defOf(results[half]).input(at) = inputs[half];
    }
  }
  for (const Value result : results) function().link(function().values[result].def);
}

}  // namespace lathe::regbank
