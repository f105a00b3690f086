#include "isel/amdgpu/load_scheduler.h"

#include <algorithm>
#include <ranges>

#include "isel/amdgpu/emit/frame.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

// These keep the time for each load constant.
constexpr uint32_t kFarthest = 1024;
constexpr size_t kLargestSlice = 24;
constexpr int kMostFailures = 16;

/// LDS answers soon enough that more would only take registers.
constexpr ptrdiff_t kMostSharedLoads = 4;
constexpr int kScalarBudget = 72;
/// For constants, and for the gaps between tuples.
constexpr unsigned kSlack = 6;
constexpr unsigned kLeastVectorBudget = 32;
/// Up to here, a block's own order of loads is left alone.
constexpr int kModestPressure = 90;
constexpr unsigned kLivenessSteps = 16;

Spaces spacesOf(Inst access) {
  if (encodingOf(access.opcode).format == Format::Ds) return {Space::Shared};
  switch (segmentOf(access.modifiers())) {
    case Segment::Flat: return kAllSpaces;
    case Segment::Private: return {Space::Private};
    default: return {Space::Global};
  }
}

/// Whether it only computes its results from its inputs.
bool isPure(Inst inst) {
  if (isGeneric(inst.opcode)) return inst.opcode != G_PHI;
  const auto namesState = [](Operand each) {
    return each == Operand(stackPointer) || each == Operand(m0);
  };
  if (std::ranges::any_of(inst.operands(), namesState)) return false;
  const Format format = encodingOf(inst.opcode).format;
  if (format == Format::Pseudo)
    return (inst.opcode >= ScalarAdd64 && inst.opcode <= SharedAddress) || inst.opcode == Split;
  if (format == Format::Ds) return inst.opcode >= ds_permute_b32;
  return isVectorAlu(format) || inst.opcode <= s_cmp_lg_u64;
}

}  // namespace

void LoadScheduler::run(Function& function) {
  editor_.begin(function);
  liveness_.analyze(function, kLivenessSteps);
  values_.assign(function.values.size());
  int most = 0;
  Vector<BlockId> candidates;
  for (const BlockId block : function.blocks.ids()) {
    analyze(block);
    int peak = peakPressure();
    if (peak > kModestPressure) {
      sinkLoads();
      editor_.setInsts(block, order_);
      // What is known of the values is for the old order.
      for (const Value value : liveness_.liveInto(block)) values_[value] = {};
      for (const InstId id : order_) {
        for (const Operand operand : function.insts[id].operands()) {
          if (operand.isValue()) values_[operand.value()] = {};
        }
      }
      analyze(block);
      peak = std::max(peakPressure(), kModestPressure);
    }
    most = std::max(most, peak);
    if (std::ranges::count_if(nodes_, [](const Node& node) { return node.unit != Unit::None; }) > 1)
      candidates.push_back(block);
  }
  const unsigned free =
      gpuOf(function).vectorRegistersAtOccupancyOf(std::max(most + kSlack, kLeastVectorBudget));
  budget_.of(Bank::Vector) =
      static_cast<int>(std::min(free, vectorLimitOf(function) - kWithheldVectors) - kSlack);
  budget_.of(Bank::Scalar) = kScalarBudget;
  values_.assign(function.values.size());
  for (const BlockId block : candidates) {
    analyze(block);
    schedule();
    editor_.setInsts(block, order_);
  }
}

LoadScheduler::ValueState& LoadScheduler::stateOf(Value value) {
  if (values_[value].block != block_) values_[value] = {block_};
  return values_[value];
}

void LoadScheduler::count(Registers& registers, Value value, int sign) const {
  const ValueInfo& info = function().values[value];
  if (!info.isRematerializable)
    registers.of(info.bank) += sign * static_cast<int>((info.type.bits() + 31) / 32);
}

template <typename Visit>
void LoadScheduler::forEachInput(NodeId node, Visit visit) const {
  for (const InstId id : nodes_[node].insts) {
    const Inst inst = function().insts[id];
    if (inst.opcode == G_PHI) continue;
    for (const Operand input : inst.inputs()) {
      if (input.isValue()) visit(input.value());
    }
  }
}

void LoadScheduler::analyze(BlockId block) {
  block_ = block;
  nodes_.clear();
  const std::span<const InstId> insts = function().blocks[block].insts.span();
  bool readsFlags = false;
  bool readsVcc = false;
  for (size_t end = insts.size(), at = end; at-- > 0;) {
    const Inst inst = function().insts[insts[at]];
    const OpcodeInfo& info = function().machine().info(inst.opcode);
    readsFlags = info.has(kReadsFlags) || (readsFlags && !info.has(kWritesFlags));
    if (inst.opcode == v_div_fmas_f32 || inst.opcode == v_div_fmas_f64) readsVcc = true;
    if (inst.opcode == v_div_scale_f32 || inst.opcode == v_div_scale_f64) readsVcc = false;
    // A split has no code, so it waits for nothing.
    if (at > 0 && (readsFlags || readsVcc || inst.opcode == Split)) continue;
    Node& node = nodes_[nodes_.add({insts.subspan(at, end - at)})];
    end = at;
    for (const InstId id : node.insts) describe(node, function().insts[id]);
  }
  std::ranges::reverse(nodes_);
  measure();
}

void LoadScheduler::describe(Node& node, Inst inst) const {
  if (isPure(inst)) return;
  const Format format = isGeneric(inst.opcode) ? Format::Pseudo : encodingOf(inst.opcode).format;
  if (!hasAddress(format) || (inst.modifiers() & kOrdered) != 0) {
    node.isBarrier = true;
  } else if (!encodingOf(inst.opcode).inputs.empty()) {
    node.writes |= spacesOf(inst);
  } else if (format == Format::Smem) {
    node.unit = Unit::Scalar;
  } else {
    node.unit = format == Format::Ds ? Unit::Shared : Unit::Memory;
    node.reads |= spacesOf(inst);
  }
}

/// Finds each value's definition and uses, and the pressure in the present order.
void LoadScheduler::measure() {
  for (const Edge& edge : function().blocks[block_].successors) {
    for (const Value value : liveness_.liveInto(edge.block)) stateOf(value).isLiveOut = true;
    for (const InstId phi : function().phisOf(edge.block))
      stateOf(function().insts[phi].use(edge.peer)).isLiveOut = true;
  }
  for (const NodeId id : nodes_.ids()) {
    forEachInput(id, [&](Value value) {
      ValueState& state = stateOf(value);
      ++state.usesLeft;
      state.lastUse = id;
    });
  }
  Registers live{};
  for (const Value value : liveness_.liveInto(block_)) count(live, value, 1);
  for (const NodeId id : nodes_.ids()) {
    for (const InstId inst : nodes_[id].insts) {
      for (const Operand def : function().insts[inst].defs()) {
        if (!def.isValue()) continue;
        ValueState& state = stateOf(def.value());
        state.def = id;
        if (state.usesLeft > 0 || state.isLiveOut) count(live, def.value(), 1);
      }
    }
    forEachInput(id, [&](Value value) {
      ValueState& state = values_[value];
      if (state.lastUse == id && !state.isLiveOut && !std::exchange(state.hasDied, true))
        count(live, value, -1);
    });
    nodes_[id].pressure = live;
  }
}

int LoadScheduler::peakPressure() const {
  int peak = 0;
  for (const Node& node : nodes_) peak = std::max(peak, node.pressure.of(Bank::Vector));
  return peak;
}

void LoadScheduler::markSinkable() {
  for (Node& node : nodes_) node.canSink = !node.isBarrier && node.writes.empty();
  for (const Node& node : std::views::reverse(nodes_)) {
    const NodeId id(&node - &nodes_[NodeId(0)]);
    const Inst first = function().insts[node.insts.front()];
    const auto leavesBlock = [&](Operand def) {
      return def.isValue() && values_[def.value()].isLiveOut;
    };
    if (node.unit == Unit::None && std::ranges::any_of(first.defs(), leavesBlock))
      nodes_[id].canSink = false;
    if (node.canSink) continue;
    forEachInput(id, [&](Value value) {
      const NodeId def = values_[value].def;
      if (def && nodes_[def].unit == Unit::None &&
          !isGeneric(function().insts[nodes_[def].insts.front()].opcode))
        nodes_[def].canSink = false;
    });
  }
}

/// No load passes a store or a barrier, and the terminator is one.
void LoadScheduler::sinkLoads() {
  markSinkable();
  order_.clear();
  NodeId oldest(0);
  for (const NodeId id : nodes_.ids()) {
    if (nodes_[id].canSink) continue;
    for (; (nodes_[id].isBarrier || !nodes_[id].writes.empty()) && oldest < id;
         oldest = NodeId(oldest.index() + 1)) {
      if (!nodes_[oldest].isPlaced) placeWithInputs(oldest);
    }
    placeWithInputs(id);
  }
}

void LoadScheduler::placeWithInputs(NodeId id) {
  slice_.assign(1, id);
  nodes_[id].isPlaced = true;
  for (size_t next = 0; next < slice_.size(); ++next) {
    forEachInput(slice_[next], [&](Value value) {
      const NodeId def = values_[value].def;
      if (def && !std::exchange(nodes_[def].isPlaced, true)) slice_.push_back(def);
    });
  }
  std::ranges::sort(slice_);
  for (const NodeId each : slice_)
    order_.insert(order_.end(), nodes_[each].insts.begin(), nodes_[each].insts.end());
}

void LoadScheduler::schedule() {
  order_.clear();
  underWay_.clear();
  for (const NodeId id : nodes_.ids()) {
    if (nodes_[id].isPlaced) continue;
    bool hasStarted = false;
    forEachInput(id, [&](Value value) {
      const NodeId def = values_[value].def;
      if (!def || !nodes_[def].isUnderWay) return;
      if (!std::exchange(hasStarted, true)) startLaterLoads(id);
      await(def);
    });
    place(id);
  }
}

void LoadScheduler::place(NodeId id) {
  Node& node = nodes_[id];
  order_.insert(order_.end(), node.insts.begin(), node.insts.end());
  forEachInput(id, [&](Value value) { --values_[value].usesLeft; });
  node.isPlaced = true;
  node.isUnderWay = node.unit != Unit::None;
  if (node.isUnderWay) underWay_.push_back(id);
  if (underWay_.size() > kFarthest) await(underWay_.front());
}

/// Loads of one kind end in order, but for scalar ones, which are all waited for at once.
void LoadScheduler::await(NodeId load) {
  const Unit unit = nodes_[load].unit;
  bool isLater = false;
  std::erase_if(underWay_, [&](NodeId each) {
    const bool ends = nodes_[each].unit == unit && (!isLater || unit == Unit::Scalar);
    isLater |= each == load;
    if (ends) nodes_[each].isUnderWay = false;
    return ends;
  });
}

void LoadScheduler::startLaterLoads(NodeId waiting) {
  const uint32_t end = std::min<size_t>(waiting.index() + kFarthest, nodes_.size());
  ptrdiff_t sharedLoads =
      std::ranges::count(underWay_, Unit::Shared, [&](NodeId each) { return nodes_[each].unit; });
  Spaces written;
  int failures = 0;
  for (const NodeId id : IndexRange<NodeId>(waiting.index(), end)) {
    const Node& node = nodes_[id];
    if (node.isPlaced) continue;
    if (node.isBarrier || failures == kMostFailures) return;
    written |= node.writes;
    if (node.unit == Unit::None || !(node.reads & written).empty() || !node.writes.empty())
      continue;
    if (node.unit == Unit::Shared && sharedLoads++ >= kMostSharedLoads) continue;
    if (!collectSlice(id, waiting)) {
      ++failures;
      continue;
    }
    if (!fitsBudget(waiting)) return;
    for (const NodeId each : slice_) place(each);
  }
}

/// False if the load cannot start before the node that waits.
bool LoadScheduler::collectSlice(NodeId load, NodeId waiting) {
  slice_.assign(1, load);
  bool isReady = load != waiting;
  for (size_t next = 0; isReady && next < slice_.size(); ++next) {
    forEachInput(slice_[next], [&](Value value) {
      const NodeId def = values_[value].def;
      if (!def || std::ranges::count(slice_, def) != 0) return;
      const Node& node = nodes_[def];
      if (node.isPlaced) {
        isReady &= !node.isUnderWay;
        return;
      }
      isReady &= def != waiting && node.unit == Unit::None && node.writes.empty() &&
                 slice_.size() < kLargestSlice;
      slice_.push_back(def);
    });
  }
  std::ranges::sort(slice_);
  return isReady;
}

/// If the slice can move up to the node that waits, its pressure is added too.
bool LoadScheduler::fitsBudget(NodeId waiting) {
  // What changes from the waiting node on, and changes back at each later one.
  changes_.assign(slice_.back().index() - waiting.index() + 1, {});
  const auto changeUpTo = [&](NodeId end, Value value, int sign) {
    count(changes_[0], value, sign);
    count(changes_[std::clamp(end, waiting, slice_.back()).index() - waiting.index()], value,
          -sign);
  };
  for (const NodeId id : slice_) {
    for (const InstId inst : nodes_[id].insts) {
      for (const Operand def : function().insts[inst].defs()) {
        if (def.isValue()) changeUpTo(id, def.value(), 1);
      }
    }
    forEachInput(id, [&](Value value) {
      ValueState& state = values_[value];
      if (--state.usesLeft == 0 && !state.isLiveOut) changeUpTo(state.lastUse, value, -1);
    });
  }
  for (const NodeId id : slice_) forEachInput(id, [&](Value value) { ++values_[value].usesLeft; });

  for (const bool applies : {false, true}) {
    Registers change{};
    for (size_t at = 0; at + 1 < changes_.size(); ++at) {
      Registers& pressure = nodes_[NodeId(waiting.index() + at)].pressure;
      for (const Bank bank : {Bank::Scalar, Bank::Vector}) {
        const int added = change.of(bank) += changes_[at].of(bank);
        if (applies) pressure.of(bank) += added;
        if (!applies && added > 0 && pressure.of(bank) + added > budget_.of(bank)) return false;
      }
    }
  }
  return true;
}

}  // namespace lathe::amdgpu
