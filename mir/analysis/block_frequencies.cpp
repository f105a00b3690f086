#include "mir/analysis/block_frequencies.h"

#include <algorithm>

namespace lathe::mir {
namespace {

/// A loop that is left more seldom than this cannot be told from one that never ends.
constexpr double kMinLeaving = 1e-11;
constexpr double kEndlessTrips = 4096;
/// However long the odds against reaching a loop, its blocks still differ among themselves.
constexpr double kMinRecordedMass = 1e-9;

/// Keeps intermediate products away from infinity and denormals.
double bounded(double number) { return std::clamp(number, 1e-100, 1e100); }

/// Leaves room in a float for sums over every instruction of a function.
double asFrequency(double number) { return std::clamp(number, 1e-18, 1e18); }

}  // namespace

void BlockFrequencies::estimate(Function& function, const LoopForest& forest,
                                std::span<const BlockId> order) {
  blocks_.resize(function.blocks.size());
  loops_.assign(function.loops.size());
  for (size_t at = 0; at < order.size(); ++at) {
    const Block& block = function.blocks[order[at]];
    const LoopForest::Node& node = forest.node(order[at]);
    double mass = at == 0 ? 1 : bounded(flowAlong(node.entries, function, forest));
    if (node.isHeader()) {
      loops_[block.loop] = {.entering = mass, .outer = function.loops[block.loop].parent};
      mass = 1;
    }
    double total = 0;
    for (const Edge& edge : block.successors) total += edge.probability;
    blocks_[order[at]] = {mass, total == 0 ? 0 : mass / total};

    for (LoopId id = block.loop; id && function.loops[id].last == BlockId(at);
         id = function.loops[id].parent) {
      const BlockId header = order[function.loops[id].header.index()];
      finishLoop(id, flowAlong(forest.node(header).backArcs, function, forest));
    }
  }
  record(function, order);
}

/// The mass on a list of arcs, for each run of the header of the innermost unfinished loop.
double BlockFrequencies::flowAlong(LoopForest::ArcId first, const Function& function,
                                   const LoopForest& forest) {
  double mass = 0;
  for (LoopForest::ArcId id = first; id; id = forest.arc(id).next) {
    const BlockId source = forest.arc(id).source;
    const Block& block = function.blocks[source];
    mass += blocks_[source].outflow * block.successors[forest.successorOf(id)].probability *
            gainOfFinishedLoops(block.loop);
  }
  return mass;
}

double BlockFrequencies::gainOfFinishedLoops(LoopId innermost) {
  const auto isFinished = [&](LoopId id) { return id && loops_[id].trips != 0; };
  double gain = 1;
  for (LoopId id = innermost; isFinished(id); id = loops_[id].outer) {
    // Halving the path keeps many exits from a deep nest cheap.
    LoopFlow& loop = loops_[id];
    if (isFinished(loop.outer)) {
      loop.gain = bounded(loop.gain * loops_[loop.outer].gain);
      loop.outer = loops_[loop.outer].outer;
    }
    gain = bounded(gain * loop.gain);
  }
  return gain;
}

void BlockFrequencies::finishLoop(LoopId id, double returning) {
  LoopFlow& loop = loops_[id];
  loop.trips = 1 - returning < kMinLeaving ? kEndlessTrips : 1 / (1 - returning);
  loop.gain = loop.entering * loop.trips;
}

void BlockFrequencies::record(Function& function, std::span<const BlockId> order) {
  const auto frequencyIn = [&](LoopId loop, double mass) {
    return std::max(mass, kMinRecordedMass) * (loop ? loops_[loop].frequency : 1);
  };
  for (const LoopId id : function.loops.ids()) {
    LoopFlow& loop = loops_[id];
    loop.frequency =
        asFrequency(frequencyIn(function.loops[id].parent, loop.entering) * loop.trips);
  }
  for (const BlockId id : order) {
    Block& block = function.blocks[id];
    block.frequency = asFrequency(frequencyIn(block.loop, blocks_[id].mass));
  }
}

}  // namespace lathe::mir
