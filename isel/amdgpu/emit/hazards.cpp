#include "isel/amdgpu/emit/hazards.h"

#include <algorithm>
#include <tuple>

namespace lathe::amdgpu {
namespace {

using namespace mir;

bool reads(const Gpu& gpu, const Op& op, RegisterRun run) {
  // It keeps the other lanes.
  bool found = op.opcode == v_writelane_b32 && run.overlaps({op.results[0].reg(), 1});
  op.forEachRead(gpu, [&](RegisterRun read) { found |= read.overlaps(run); });
  return found;
}

bool readsResultOf(const Gpu& gpu, const Op& reader, const Op& writer) {
  bool found = false;
  writer.forEachWritten(gpu, [&](RegisterRun run) { found |= reads(gpu, reader, run); });
  return found;
}

/// A run of memory instructions of one kind. After a page fault it is repeated from its start, so
/// none may overwrite what any of them reads, and no store may follow a load.
class Clause {
 public:
  bool admits(const Gpu& gpu, const Op& op) const {
    if (op.format() != format_ || written_.empty()) return true;
    Clause longer = *this;
    longer.append(gpu, op);
    return encodingOf(op.opcode).inputs.empty() && (longer.read_ & longer.written_).empty();
  }

  /// Any other kind of instruction starts anew.
  void append(const Gpu& gpu, const Op& op) {
    if (op.format() != format_) *this = {};
    if (op.format() != Format::Smem && op.format() != Format::Memory) return;
    format_ = op.format();
    op.forEachRead(gpu, [&](RegisterRun run) { insert(read_, run); });
    op.forEachWritten(gpu, [&](RegisterRun run) { insert(written_, run); });
  }

 private:
  static void insert(RegSet& set, RegisterRun run) {
    for (unsigned at = 0; at < run.count; ++at) set.insert(run.first + at);
  }

  Format format_ = Format::Pseudo;
  RegSet read_;
  RegSet written_;
};

/// The "manually inserted wait states" of AMD's CDNA 2 and CDNA 3 manuals.
class NopPlacer {
 public:
  NopPlacer(const Gpu& gpu, Listing& listing) : gpu_(gpu), listing_(listing) {}

  void run() {
    for (const LabelId label : listing_.ids()) {
      placed_.clear();
      for (const Op& op : listing_[label].ops) {
        int missing = clause_.admits(gpu_, op) ? 0 : 1;
        if (isVectorAlu(op.format()) || op.format() == Format::Memory) {
          missing = std::max(missing, statesMissing(op, label));
        }
        if (missing > 0) append({.opcode = s_nop, .number = missing - 1});
        append(op);
      }
      listing_[label].ops.swap(placed_);
    }
  }

 private:
  static constexpr int kLongestHazard = 5;

  int statesAfterScalarResult(const Op& op, RegisterRun result) const {
    if (op.format() == Format::Memory) return 5;
    const bool picksLane = (op.opcode == v_readlane_b32 || op.opcode == v_writelane_b32) &&
                           op.inputs[1].is(OperandKind::Reg) &&
                           result.overlaps({op.inputs[1].reg(), 1});
    const bool finishesDivision =
        (op.opcode == v_div_fmas_f32 || op.opcode == v_div_fmas_f64) && result.first == vcc;
    if (picksLane || finishesDivision) return 4;
    return gpu_.overlapsVectorWork ? 2 : 0;
  }

  int statesAfterVectorResult(const Op& op, const Op& earlier) const {
    if (!gpu_.overlapsVectorWork || !isVectorAlu(op.format())) return 0;
    const bool leavesTranscendentals =
        earlier.format() == Format::Transcendental && op.format() != Format::Transcendental;
    return leavesTranscendentals || op.opcode == v_readlane_b32 || op.opcode == v_readfirstlane_b32
               ? 1
               : 0;
  }

  int statesBetween(const Op& earlier, const Op& op) const {
    int states = 0;
    // A wide store goes on reading its data after it has started.
    if (earlier.format() == Format::Memory && encodingOf(earlier.opcode).inputs == "x" &&
        isVectorAlu(op.format())) {
      op.forEachWritten(gpu_, [&](RegisterRun run) {
        if (run.overlaps({earlier.inputs[0].reg(), 4})) states = gpu_.overlapsVectorWork ? 2 : 1;
      });
    }
    if (!isVectorAlu(earlier.format())) return states;
    earlier.forEachWritten(gpu_, [&](RegisterRun run) {
      if (!reads(gpu_, op, run)) return;
      states = std::max(states, isVector(run.first) ? statesAfterVectorResult(op, earlier)
                                                    : statesAfterScalarResult(op, run));
    });
    return states;
  }

  /// Looks back through `before`, which ends `distance` states before `op`, and adds to that.
  int statesMissing(const Op& op, std::span<const Op> before, int& distance) const {
    int missing = 0;
    for (size_t at = before.size(); at-- > 0 && distance < kLongestHazard;) {
      const Op& earlier = before[at];
      missing = std::max(missing, statesBetween(earlier, op) - distance);
      // The wave may have left by the branch before this one.
      const bool mayBeSkipped = at > 0 && before[at - 1].target;
      if (!mayBeSkipped) distance += earlier.opcode == s_nop ? earlier.number + 1 : 1;
    }
    return missing;
  }

  /// On every path to `op`, which comes next in the block `label`.
  int statesMissing(const Op& op, LabelId label) {
    int distance = 0;
    int missing = statesMissing(op, placed_, distance);
    while (true) {
      if (distance < kLongestHazard) {
        for (const LabelId source : listing_[label].predecessors)
          paths_.emplace_back(source, distance);
      }
      if (paths_.empty()) return missing;
      std::tie(label, distance) = paths_.back();
      paths_.pop_back();
      missing = std::max(missing, statesMissing(op, listing_[label].ops, distance));
    }
  }

  void append(const Op& op) {
    placed_.push_back(op);
    if (gpu_.replaysFaults) clause_.append(gpu_, op);
  }

  const Gpu& gpu_;
  Listing& listing_;
  std::vector<Op> placed_;
  /// The blocks that are yet to be looked at, and how far before the instruction each ends.
  std::vector<std::pair<LabelId, int>> paths_;
  /// The memory instructions right before the next one.
  Clause clause_;
};

/// On gfx11, a vector instruction may get a stale result from a recent transcendental one. None is
/// left in doubt at the end of a block.
void awaitTranscendentals(const Gpu& gpu, ListingBlock& block) {
  constexpr size_t kSafeDistance = 6;
  constexpr int32_t kAllVectorResults = 0x0f9f;
  if (std::ranges::count(block.ops, Format::Transcendental, &Op::format) == 0) return;
  // The latest vector instructions since the last wait.
  std::vector<Op> recent;
  std::vector<Op> placed;
  const auto awaitIf = [&](auto isAffected) {
    const auto isInDoubt = [&](const Op& each) {
      return each.format() == Format::Transcendental && isAffected(each);
    };
    if (std::ranges::none_of(recent, isInDoubt)) return;
    placed.push_back({.opcode = s_waitcnt_depctr, .number = kAllVectorResults});
    recent.clear();
  };
  const auto always = [](const Op&) { return true; };
  for (const Op& op : block.ops) {
    if (op.target || op.opcode == s_setpc_b64 || op.opcode == s_swappc_b64) awaitIf(always);
    if (isVectorAlu(op.format())) {
      awaitIf([&](const Op& earlier) { return readsResultOf(gpu, op, earlier); });
      if (recent.size() == kSafeDistance) recent.erase(recent.begin());
      recent.push_back(op);
    }
    // These wait for all vector results by themselves.
    if (op.format() == Format::Memory || op.format() == Format::Ds || op.opcode == s_endpgm)
      recent.clear();
    placed.push_back(op);
  }
  awaitIf(always);
  block.ops.swap(placed);
}

}  // namespace

void avoidHazards(const Gpu& gpu, Listing& listing) {
  if (!gpu.isGfx11()) return NopPlacer(gpu, listing).run();
  for (ListingBlock& block : listing) awaitTranscendentals(gpu, block);
}

}  // namespace lathe::amdgpu
