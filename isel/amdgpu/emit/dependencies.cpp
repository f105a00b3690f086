#include "isel/amdgpu/emit/dependencies.h"

#include <algorithm>

namespace lathe::amdgpu {
namespace {

using namespace mir;

/// The counters of `s_waitcnt_depctr`. A wait clears the fields of those that must reach zero.
enum Dependency : uint16_t {
  kScalarsByScalarUnit = 0x0001,
  kVccByVectorUnit = 0x0002,
  kScalarsByVectorUnit = 0x0e00,
  kVectorResults = 0xf000,
};

Op waitForAll(unsigned dependencies) {
  constexpr unsigned kNoWait = 0xff9f;
  return {.opcode = s_waitcnt_depctr, .number = static_cast<int32_t>(kNoWait & ~dependencies)};
}

bool readsResultOf(const Gpu& gpu, const Op& reader, const Op& writer) {
  bool found = false;
  writer.forEachWritten(gpu, [&](RegisterRun run) { found |= reader.reads(gpu, run); });
  return found;
}

/// See `GpuTrait::StaleTranscendentals`. No result is left in doubt at the end of a block.
void awaitTranscendentals(const Gpu& gpu, ListingBlock& block) {
  constexpr size_t kSafeDistance = 6;
  if (std::ranges::count(block.ops, Format::Transcendental, &Op::format) == 0) return;
  // The latest vector instructions since the last wait.
  std::vector<Op> recent;
  Vector<Op> placed;
  const auto awaitIf = [&](auto isAffected) {
    const auto isInDoubt = [&](const Op& each) {
      return each.format() == Format::Transcendental && isAffected(each);
    };
    if (std::ranges::none_of(recent, isInDoubt)) return;
    placed.push_back(waitForAll(kVectorResults));
    recent.clear();
  };
  const auto always = [](const Op&) { return true; };
  for (const Op& op : block.ops) {
    if (op.target || op.leavesFunction()) awaitIf(always);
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

/// A matrix product cannot take the result of the vector instruction before it as a factor, if that
/// is a product too. What came before the block is not known.
void separateProducts(const Gpu& gpu, ListingBlock& block) {
  const Op* previous = nullptr;
  std::vector<size_t> gaps;
  for (const Op& op : block.ops) {
    if (op.format() == Format::Wmma) {
      Op factors = op;
      factors.variant |= kStartsAtZero;
      if (previous == nullptr ||
          (previous->format() == Format::Wmma && readsResultOf(gpu, factors, *previous)))
        gaps.push_back(&op - block.ops.data());
    }
    if (isVectorAlu(op.format())) previous = &op;
    if (op.leavesFunction()) previous = nullptr;
  }
  for (; !gaps.empty(); gaps.pop_back()) block.ops.insert(block.ops.begin() + gaps.back(), {v_nop});
}

/// See `GpuTrait::StaleScalars`.
class ScalarHazards {
 public:
  using Scalars = BitSet<Reg, 128>;

  explicit ScalarHazards(bool knowsNothing = false) {
    if (knowsNothing) watched_ = kAll;
  }

  /// What must be waited for before the instruction.
  unsigned advance(const Gpu& gpu, const Op& op) {
    const bool isOnVectors = isVectorAlu(op.format());
    if (op.format() == Format::Smem || op.isInBuffer(gpu)) byScalarUnit_ = byVectorUnit_ = {};
    if (!isOnVectors && op.format() > Format::Sopp) return 0;

    Scalars read = op.leavesFunction() ? kAll : Scalars();
    op.forEachRead(gpu, [&](RegisterRun run) { read |= scalarsIn(run); });
    unsigned dependencies = (read & byScalarUnit_).empty() ? 0 : kScalarsByScalarUnit;
    if (isOnVectors || op.leavesFunction()) {
      if (!(read & byVectorUnit_ & kVcc).empty()) dependencies |= kVccByVectorUnit;
      if (!((read & byVectorUnit_) - kVcc).empty()) dependencies |= kScalarsByVectorUnit;
    }
    if ((dependencies & kScalarsByScalarUnit) != 0) byScalarUnit_ = {};
    if ((dependencies & kVccByVectorUnit) != 0) byVectorUnit_ -= kVcc;
    if ((dependencies & kScalarsByVectorUnit) != 0) byVectorUnit_ &= kVcc;

    if (isOnVectors || op.leavesFunction()) read.forEach([&](Reg reg) { watchPairOf(reg); });
    op.forEachWritten(gpu, [&](RegisterRun run) {
      (isOnVectors ? byVectorUnit_ : byScalarUnit_) |= scalarsIn(run) & watched_;
    });
    return dependencies;
  }

  bool merge(const ScalarHazards& other) {
    const ScalarHazards before = *this;
    watched_ |= other.watched_;
    byScalarUnit_ |= other.byScalarUnit_;
    byVectorUnit_ |= other.byVectorUnit_;
    return *this != before;
  }
  bool operator==(const ScalarHazards&) const = default;

 private:
  /// Without m0 and EXEC.
  static constexpr Scalars kAll = Scalars::range(sgpr(0), sgpr(123));
  static constexpr Scalars kVcc = {vcc, vcc + 1};

  static Scalars scalarsIn(RegisterRun run) {
    // Its halves count as one.
    if (kVcc.contains(std::min(run.first, m0))) return kVcc;
    return run.first >= m0 ? Scalars() : Scalars::range(run.first, run.first + (run.count - 1));
  }
  void watchPairOf(Reg reg) { watched_ |= {sgpr(indexOf(reg) & ~1U), sgpr(indexOf(reg) | 1U)}; }

  /// The pairs that a vector instruction has read, and those of them that were written since.
  Scalars watched_;
  Scalars byScalarUnit_;
  Scalars byVectorUnit_;
};

void awaitScalars(const Gpu& gpu, bool isEntryPoint, Listing& listing) {
  Table<LabelId, Vector<Op>> placed;
  placed.resize(listing.size());
  flowForward(listing, ScalarHazards(!isEntryPoint), [&](LabelId label, ScalarHazards hazards) {
    placed[label].clear();
    for (const Op& op : listing[label].ops) {
      if (const unsigned dependencies = hazards.advance(gpu, op); dependencies != 0)
        placed[label].push_back(waitForAll(dependencies));
      placed[label].push_back(op);
    }
    return hazards;
  });
  for (const LabelId label : listing.ids()) listing[label].ops.swap(placed[label]);
}

}  // namespace

Op waitForScalarResults() { return waitForAll(kScalarsByScalarUnit); }

void awaitDependencies(const Gpu& gpu, bool isEntryPoint, Listing& listing) {
  for (ListingBlock& block : listing) {
    separateProducts(gpu, block);
    if (gpu.has(GpuTrait::StaleTranscendentals)) awaitTranscendentals(gpu, block);
  }
  if (gpu.has(GpuTrait::StaleScalars)) awaitScalars(gpu, isEntryPoint, listing);
}

}  // namespace lathe::amdgpu
