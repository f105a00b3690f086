#include "isel/amdgpu/emit/waits.h"

#include <algorithm>
#include <optional>

namespace lathe::amdgpu {
namespace {

using namespace mir;

constexpr uint8_t kNoWait = 0xff;
constexpr uint8_t kMostVector = 63;
uint8_t mostOther(const Gpu& gpu) { return gpu.isGfx11() ? 63 : 15; }

/// What is under way on one of the hardware's counters.
class Counter {
 public:
  /// The count at which the registers are ready.
  uint8_t countFor(RegisterRun run) const {
    uint8_t count = kNoWait;
    for (const Awaited& each : awaited_) {
      if (each.run.overlaps(run)) count = std::min(count, isInOrder_ ? each.younger : uint8_t{0});
    }
    return count;
  }
  uint8_t countForAll() const { return isBusy_ ? 0 : kNoWait; }
  bool awaitsResults() const { return !awaited_.empty(); }
  bool isInOrder() const { return isInOrder_; }

  /// `most` is the highest count that a wait can name.
  void start(RegisterRun result, bool keepsOrder, uint8_t most) {
    for (Awaited& each : awaited_) each.younger = std::min<uint8_t>(each.younger + 1, most);
    if (result.count > 0) awaited_.push_back({result});
    isBusy_ = true;
    isInOrder_ &= keepsOrder;
  }

  void waitFor(uint8_t count) {
    if (count == kNoWait) return;
    std::erase_if(awaited_, [&](const Awaited& each) { return each.younger >= count; });
    if (count == 0) *this = {};
  }

  /// Tells whether that made anything less certain.
  bool merge(const Counter& other) {
    bool changed = (other.isBusy_ && !isBusy_) || (!other.isInOrder_ && isInOrder_);
    isBusy_ |= other.isBusy_;
    isInOrder_ &= other.isInOrder_;
    for (const Awaited& theirs : other.awaited_) {
      const auto ours = std::ranges::find_if(awaited_, [&](const Awaited& each) {
        return each.run.first == theirs.run.first && each.run.count == theirs.run.count;
      });
      if (ours != awaited_.end() && ours->younger <= theirs.younger) continue;
      (ours == awaited_.end() ? awaited_.emplace_back() : *ours) = theirs;
      changed = true;
    }
    return changed;
  }

 private:
  struct Awaited {
    RegisterRun run;
    /// How many instructions at least have started since.
    uint8_t younger = 0;
  };

  std::vector<Awaited> awaited_;
  bool isBusy_ = false;
  /// Scalar loads overtake each other, and a flat access may finish on either counter first.
  bool isInOrder_ = true;
};

struct Wait {
  uint8_t vector = kNoWait;
  uint8_t other = kNoWait;
  bool forStores = false;
};

struct PlacedWait {
  uint32_t before = 0;
  Wait wait;
};

struct Pending {
  /// `vmcnt`: vector loads, and before gfx10 stores too.
  Counter vector;
  /// `lgkmcnt`: LDS and scalar memory.
  Counter other;
  /// `vscnt`.
  bool hasStores = false;
  bool hasScalarLoads = false;
  /// On either counter.
  bool hasFlatAccess = false;

  bool merge(const Pending& more) {
    bool gainsFlag = false;
    for (const auto flag :
         {&Pending::hasStores, &Pending::hasScalarLoads, &Pending::hasFlatAccess}) {
      if (more.*flag) gainsFlag |= !std::exchange(this->*flag, true);
    }
    const bool gainsVector = vector.merge(more.vector);
    return other.merge(more.other) || gainsVector || gainsFlag;
  }
};

class WaitPlacer {
 public:
  WaitPlacer(const Gpu& gpu, Pending pending) : gpu_(gpu), pending_(std::move(pending)) {}

  /// Lists the waits that the block needs, and gives what is under way after it.
  Pending run(const ListingBlock& block, Vector<PlacedWait>& waits) && {
    waits.clear();
    for (const Op& op : block.ops) {
      const Wait wait = waitBefore(op);
      pending_.vector.waitFor(wait.vector);
      pending_.other.waitFor(wait.other);
      pending_.hasStores &= !wait.forStores;
      pending_.hasScalarLoads &= wait.other != 0;
      pending_.hasFlatAccess &= !pending_.vector.isInOrder() || !pending_.other.isInOrder();
      start(op);
      if (wait.vector != kNoWait || wait.other != kNoWait || op.opcode == WaitForAll) {
        waits.push_back({static_cast<uint32_t>(&op - block.ops.data()), wait});
      }
    }
    return std::move(pending_);
  }

 private:
  Wait waitBefore(const Op& op) const {
    if (op.opcode == WaitForAll) {
      if (op.variant == kAtEntry) return {0, 0};
      return {pending_.vector.countForAll(), pending_.other.countForAll(),
              pending_.hasStores && op.variant != kAtReturn};
    }
    Wait wait;
    const auto await = [&](RegisterRun run) {
      wait.vector = std::min(wait.vector, pending_.vector.countFor(run));
      wait.other = std::min(wait.other, pending_.other.countFor(run));
    };
    if (pending_.vector.awaitsResults() || pending_.other.awaitsResults()) {
      op.forEachRead(gpu_, await);
      op.forEachWritten(gpu_, await);
    }
    // As in LLVM: before gfx10, no count but zero is trusted until a flat access has left both.
    if (pending_.hasFlatAccess && !gpu_.isGfx11()) {
      if (wait.vector != kNoWait) wait.vector = 0;
      if (wait.other != kNoWait) wait.other = 0;
    }
    // A store must not overtake a scalar load of the same memory.
    const bool writes = op.format() == Format::Memory && !encodingOf(op.opcode).inputs.empty();
    if (writes && !op.isIn(Segment::Private) && pending_.hasScalarLoads) wait.other = 0;
    return wait;
  }

  void start(const Op& op) {
    const Format format = op.format();
    RegisterRun result;
    if (format == Format::Memory || format == Format::Smem || format == Format::Ds) {
      op.forEachWritten(gpu_, [&](RegisterRun run) { result = run; });
    }
    const bool isFlat = op.isIn(Segment::Flat);
    if (format == Format::Memory && gpu_.isGfx11() && result.count == 0) {
      pending_.hasStores = true;
    } else if (format == Format::Memory || op.opcode == buffer_wbl2) {
      pending_.vector.start(result, !isFlat, kMostVector - 1);
    }
    if (format == Format::Smem || format == Format::Ds || isFlat) {
      pending_.other.start(result, format == Format::Ds, mostOther(gpu_) - 1);
    }
    pending_.hasScalarLoads |= format == Format::Smem;
    pending_.hasFlatAccess |= isFlat;
    // A function waits for all but stores when it is entered, and again before it returns.
    if (op.opcode == s_swappc_b64 || (op.opcode == WaitForAll && op.variant == kAtEntry)) {
      pending_ = {.hasStores = gpu_.isGfx11()};
    }
  }

  const Gpu& gpu_;
  Pending pending_;
};

void write(const Gpu& gpu, Wait wait, bool waitsForExports, Vector<Op>& out) {
  if (wait.forStores) out.push_back({s_waitcnt_vscnt});
  if (wait.vector == kNoWait && wait.other == kNoWait) return;
  const int vector = std::min<int>(wait.vector, kMostVector);
  const int other = std::min<int>(wait.other, mostOther(gpu));
  const int exports = waitsForExports ? 0 : 7;
  const int fields = gpu.isGfx11() ? vector << 10 | other << 4 | exports
                                   : vector / 16 << 14 | other << 8 | exports << 4 | vector % 16;
  out.push_back({.opcode = s_waitcnt, .number = fields});
}

/// A `WaitForAll` gives way to the wait that it stands for.
void insert(const Gpu& gpu, std::span<const PlacedWait> waits, ListingBlock& block,
            Vector<Op>& ops) {
  ops.clear();
  ops.reserve(block.ops.size() + 2 * waits.size());
  auto uncopied = block.ops.begin();
  for (const auto& [before, wait] : waits) {
    const auto op = block.ops.begin() + before;
    ops.insert(ops.end(), uncopied, op);
    write(gpu, wait, op->opcode == WaitForAll && op->variant == kAtEntry, ops);
    uncopied = op->opcode == WaitForAll ? op + 1 : op;
  }
  ops.insert(ops.end(), uncopied, block.ops.end());
  block.ops.swap(ops);
}

}  // namespace

// What a block may start with only ever grows, so this ends; and waits are placed only for the
// last.
void placeWaits(const Gpu& gpu, Listing& listing) {
  struct State {
    Pending entry;
    std::optional<Pending> exit;
    Vector<PlacedWait> waits;
  };
  Table<LabelId, State> states;
  states.resize(listing.size());
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    for (const LabelId label : listing.ids()) {
      State& state = states[label];
      bool isStale = !state.exit;
      for (const LabelId before : listing[label].predecessors) {
        if (states[before].exit) isStale |= state.entry.merge(*states[before].exit);
      }
      if (isStale) state.exit = WaitPlacer(gpu, state.entry).run(listing[label], state.waits);
      hasChanged |= isStale;
    }
  }
  Vector<Op> scratch;
  for (const LabelId label : listing.ids()) {
    if (!states[label].waits.empty()) insert(gpu, states[label].waits, listing[label], scratch);
  }
}

}  // namespace lathe::amdgpu
