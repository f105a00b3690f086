#include "isel/amdgpu/emit/waits.h"

#include <algorithm>

#include "isel/amdgpu/generation.h"

namespace lathe::amdgpu {
namespace {

using namespace mir;

constexpr uint8_t kNoWait = 0xff;

bool isEntryWait(const Op& op) {
  return op.opcode == WaitForAll && static_cast<Awaited>(op.variant) == Awaited::AtEntry;
}

/// What is under way on one of the hardware's counters.
class Counter {
 public:
  /// The count at which the registers are ready.
  uint8_t countFor(RegisterRun run) const {
    uint8_t count = kNoWait;
    for (const Result& each : awaited_) {
      if (each.run.overlaps(run)) count = std::min(count, isInOrder_ ? each.younger : uint8_t{0});
    }
    return count;
  }
  uint8_t countForAll() const { return isBusy_ ? 0 : kNoWait; }
  bool awaitsResults() const { return !awaited_.empty(); }
  bool isInOrder() const { return isInOrder_; }

  /// `most` is the highest count that a wait can name.
  void start(RegisterRun result, bool keepsOrder, uint8_t most) {
    for (Result& each : awaited_) each.younger = std::min<uint8_t>(each.younger + 1, most);
    if (result.count > 0) awaited_.push_back({result});
    isBusy_ = true;
    isInOrder_ &= keepsOrder;
  }

  void waitFor(uint8_t count) {
    if (count == kNoWait) return;
    std::erase_if(awaited_, [&](const Result& each) { return each.younger >= count; });
    if (count == 0) *this = {};
  }

  /// Tells whether that made anything less certain.
  bool merge(const Counter& other) {
    bool changed = (other.isBusy_ && !isBusy_) || (!other.isInOrder_ && isInOrder_);
    isBusy_ |= other.isBusy_;
    isInOrder_ &= other.isInOrder_;
    for (const Result& theirs : other.awaited_) {
      const auto ours = std::ranges::find_if(awaited_, [&](const Result& each) {
        return each.run.first == theirs.run.first && each.run.count == theirs.run.count;
      });
      if (ours != awaited_.end() && ours->younger <= theirs.younger) continue;
      (ours == awaited_.end() ? awaited_.emplace_back() : *ours) = theirs;
      changed = true;
    }
    return changed;
  }

 private:
  struct Result {
    RegisterRun run;
    /// How many instructions at least have started since.
    uint8_t younger = 0;
  };

  std::vector<Result> awaited_;
  bool isBusy_ = false;
  /// Scalar loads overtake each other, and a flat access may finish on either counter first.
  bool isInOrder_ = true;
};

/// The count that a wait names for each counter.
struct Wait {
  /// `vmcnt` or `loadcnt`: vector loads, and stores if they have no counter of their own.
  uint8_t loads = kNoWait;
  /// `lgkmcnt` or `dscnt`: LDS, and scalar memory if that has none.
  uint8_t shared = kNoWait;
  uint8_t scalars = kNoWait;
  uint8_t stores = kNoWait;

  void include(Wait other) {
    for (const auto count : {&Wait::loads, &Wait::shared, &Wait::scalars, &Wait::stores})
      this->*count = std::min(this->*count, other.*count);
  }
  bool operator==(const Wait&) const = default;
};

struct PlacedWait {
  uint32_t before = 0;
  Wait wait;
};

struct Pending {
  Counter loads;
  Counter shared;
  Counter scalars;
  bool hasStores = false;
  bool hasScalarLoads = false;
  /// On either counter.
  bool hasFlatAccess = false;

  bool merge(const Pending& more) {
    bool hasGained = false;
    for (const auto flag :
         {&Pending::hasStores, &Pending::hasScalarLoads, &Pending::hasFlatAccess}) {
      if (more.*flag) hasGained |= !std::exchange(this->*flag, true);
    }
    for (const auto counter : {&Pending::loads, &Pending::shared, &Pending::scalars})
      hasGained |= (this->*counter).merge(more.*counter);
    return hasGained;
  }
};

class WaitPlacer {
 public:
  WaitPlacer(const Gpu& gpu, Pending pending)
      : gpu_(gpu), counters_(generationOf(gpu).counters), pending_(std::move(pending)) {}

  /// Lists the waits that the block needs, and gives what is under way after it.
  Pending run(const ListingBlock& block, Vector<PlacedWait>& waits) && {
    waits.clear();
    for (const Op& op : block.ops) {
      Wait wait =
          op.opcode == WaitForAll ? waitForAll(static_cast<Awaited>(op.variant)) : waitBefore(op);
      pending_.loads.waitFor(wait.loads);
      pending_.shared.waitFor(wait.shared);
      pending_.scalars.waitFor(wait.scalars);
      pending_.hasStores &= wait.stores != 0;
      pending_.hasScalarLoads &= scalarCountIn(wait) != 0;
      pending_.hasFlatAccess &= !pending_.loads.isInOrder() || !pending_.shared.isInOrder();
      start(op);
      if (wait == Wait() && op.opcode != WaitForAll) continue;
      const auto index = static_cast<uint32_t>(&op - block.ops.data());
      if (index > 0 && block.ops[index - 1].opcode == WaitForAll &&
          !isEntryWait(block.ops[index - 1]))
        wait.include(std::exchange(waits.back().wait, {}));
      waits.push_back({index, wait});
    }
    return std::move(pending_);
  }

 private:
  uint8_t& scalarCountIn(Wait& wait) const {
    return counters_.countsScalars ? wait.scalars : wait.shared;
  }

  Wait waitForAll(Awaited awaited) const {
    if (awaited == Awaited::AtEntry) return {0, 0, counters_.countsScalars ? uint8_t{0} : kNoWait};
    return {awaited == Awaited::Shared ? kNoWait : pending_.loads.countForAll(),
            pending_.shared.countForAll(), pending_.scalars.countForAll(),
            awaited == Awaited::All && pending_.hasStores ? uint8_t{0} : kNoWait};
  }

  Wait waitBefore(const Op& op) const {
    Wait wait;
    const auto await = [&](RegisterRun run) {
      wait.loads = std::min(wait.loads, pending_.loads.countFor(run));
      wait.shared = std::min(wait.shared, pending_.shared.countFor(run));
      wait.scalars = std::min(wait.scalars, pending_.scalars.countFor(run));
    };
    if (pending_.loads.awaitsResults() || pending_.shared.awaitsResults() ||
        pending_.scalars.awaitsResults()) {
      op.forEachRead(gpu_, await);
      op.forEachWritten(gpu_, await);
    }
    // As in LLVM: before gfx10, no count but zero is trusted until a flat access has left both.
    if (pending_.hasFlatAccess && !counters_.countsStores) {
      if (wait.loads != kNoWait) wait.loads = 0;
      if (wait.shared != kNoWait) wait.shared = 0;
    }
    // A store must not overtake a scalar load of the same memory.
    const bool writes = op.format() == Format::Memory && !encodingOf(op.opcode).inputs.empty();
    if (writes && !op.isIn(Segment::Private) && pending_.hasScalarLoads) scalarCountIn(wait) = 0;
    return wait;
  }

  void start(const Op& op) {
    const Format format = op.format();
    const bool sendsMessage = op.opcode >= s_sendmsg && op.opcode <= s_sendmsg_rtn_b64;
    const bool isScalar = format == Format::Smem || format == Format::Clock || sendsMessage;
    RegisterRun result;
    if (isScalar || hasAddress(format))
      op.forEachWritten(gpu_, [&](RegisterRun run) { result = run; });
    const bool isFlat = op.isIn(Segment::Flat);
    const bool stores = (format == Format::Memory && result.count == 0) || op.opcode == global_wb;
    if (stores && counters_.countsStores) {
      pending_.hasStores = true;
    } else if (format == Format::Memory || op.opcode == buffer_wbl2 || op.opcode == global_inv) {
      pending_.loads.start(result, !isFlat, counters_.mostLoads - 1);
    }
    if (isScalar && counters_.countsScalars) {
      pending_.scalars.start(result, false, 0);
    } else if (isScalar || format == Format::Ds || isFlat) {
      pending_.shared.start(result, format == Format::Ds, counters_.mostShared - 1);
    }
    pending_.hasScalarLoads |= format == Format::Smem;
    pending_.hasFlatAccess |= isFlat;
    // A function waits for all but stores when it is entered, and again before it returns.
    if (op.opcode == s_swappc_b64 || isEntryWait(op))
      pending_ = {.hasStores = counters_.countsStores};
  }

  const Gpu& gpu_;
  const WaitCounters& counters_;
  Pending pending_;
};

/// Each counter has an instruction of its own.
void writeApart(Wait wait, bool isAtEntry, Vector<Op>& out) {
  for (const auto& [opcode, count] :
       {std::pair(s_wait_loadcnt_dscnt, &wait.loads), {s_wait_storecnt_dscnt, &wait.stores}}) {
    if (*count == kNoWait || wait.shared == kNoWait) continue;
    out.push_back({.opcode = opcode, .number = *count << 8 | wait.shared});
    *count = wait.shared = kNoWait;
  }
  if (isAtEntry) {
    for (const Opcode opcode : {s_wait_expcnt, s_wait_samplecnt, s_wait_bvhcnt})
      out.push_back({opcode});
  }
  for (const auto& [opcode, count] : {std::pair(s_wait_loadcnt, wait.loads),
                                      {s_wait_dscnt, wait.shared},
                                      {s_wait_kmcnt, wait.scalars},
                                      {s_wait_storecnt, wait.stores}}) {
    if (count != kNoWait) out.push_back({.opcode = opcode, .number = count});
  }
}

void write(const WaitCounters& counters, Wait wait, bool isAtEntry, Vector<Op>& out) {
  if (counters.countsScalars) return writeApart(wait, isAtEntry, out);
  if (wait.stores != kNoWait) out.push_back({s_waitcnt_vscnt});
  if (wait.loads == kNoWait && wait.shared == kNoWait) return;
  const int loads = std::min(wait.loads, counters.mostLoads);
  const int shared = std::min(wait.shared, counters.mostShared);
  const int exports = isAtEntry ? 0 : 7;
  out.push_back({.opcode = s_waitcnt,
                 .number = loads % 16 << counters.loadsAt | loads / 16 << counters.moreLoadsAt |
                           shared << counters.sharedAt | exports << counters.exportsAt});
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
    write(generationOf(gpu).counters, wait, isEntryWait(*op), ops);
    uncopied = op->opcode == WaitForAll ? op + 1 : op;
  }
  ops.insert(ops.end(), uncopied, block.ops.end());
  block.ops.swap(ops);
}

}  // namespace

void placeWaits(const Gpu& gpu, Listing& listing) {
  Table<LabelId, Vector<PlacedWait>> waits;
  waits.resize(listing.size());
  flowForward(listing, Pending(), [&](LabelId label, const Pending& pending) {
    return WaitPlacer(gpu, pending).run(listing[label], waits[label]);
  });
  Vector<Op> scratch;
  for (const LabelId label : listing.ids()) {
    if (!waits[label].empty()) insert(gpu, waits[label], listing[label], scratch);
  }
}

}  // namespace lathe::amdgpu
