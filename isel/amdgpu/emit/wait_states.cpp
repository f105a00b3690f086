// The rules are the "manually inserted wait states" of AMD's GCN 3 and CDNA manuals.

#include "isel/amdgpu/emit/wait_states.h"

#include <algorithm>
#include <tuple>

namespace lathe::amdgpu {
namespace {

using namespace mir;

constexpr int kLongestUsualHazard = 5;
constexpr int kLongestMatrixHazard = 20;

/// A run of memory instructions of one kind. After a page fault it is repeated from its start, so
/// none may overwrite what any of them reads, and no store may follow a load.
class Clause {
 public:
  bool admits(const Gpu& gpu, const Op& op) const {
    if (kindOf(op) != kind_ || written_.empty()) return true;
    Clause longer = *this;
    longer.append(gpu, op);
    const bool stores = !encodingOf(op.opcode).inputs.empty() || op.format() == Format::Clock;
    return !stores && (longer.read_ & longer.written_).empty();
  }

  /// Any other kind of instruction starts anew.
  void append(const Gpu& gpu, const Op& op) {
    if (kindOf(op) != kind_) *this = {};
    if (kindOf(op) != Format::Smem && kindOf(op) != Format::Memory) return;
    kind_ = kindOf(op);
    op.forEachRead(gpu, [&](RegisterRun run) { insert(read_, run); });
    op.forEachWritten(gpu, [&](RegisterRun run) { insert(written_, run); });
  }

 private:
  static Format kindOf(const Op& op) {
    return op.format() == Format::Clock ? Format::Smem : op.format();
  }
  static void insert(RegSet& set, RegisterRun run) {
    for (unsigned at = 0; at < run.count; ++at) set.insert(run.first + at);
  }

  Format kind_ = Format::Pseudo;
  RegSet read_;
  RegSet written_;
};

bool isDoubleProduct(Opcode opcode) {
  return opcode == v_mfma_f64_16x16x4f64 || opcode == v_mfma_f64_4x4x4f64;
}

/// How long a matrix product takes at most, in steps of four cycles. Its name has its size.
int passesOf(const Gpu& gpu, Opcode opcode) {
  if (isDoubleProduct(opcode)) return opcode == v_mfma_f64_4x4x4f64 ? 6 : 16;
  const std::string_view name = machine(gpu.arch).info(opcode).name;
  return name.find("32x32") != std::string_view::npos   ? 16
         : name.find("16x16") != std::string_view::npos ? 8
                                                        : 2;
}

/// How many states must lie between two instructions.
class Hazards {
 public:
  Hazards(const Gpu& gpu, bool hasDoubleProducts)
      : gpu_(gpu),
        overlaps_(gpu.has(GpuTrait::OverlapsVectorWork)),
        hasDoubleProducts_(hasDoubleProducts) {}

  int between(const Op& earlier, const Op& op) const {
    if (earlier.format() == Format::Mfma) return afterMatrixProduct(earlier, op);
    if (op.format() == Format::Dpp && hasAddress(earlier.format()) &&
        earlier.results[0].is(OperandKind::Reg)) {
      const RegisterRun loaded = {earlier.results[0].reg(),
                                  unitsOf(encodingOf(earlier.opcode).results[0], gpu_)};
      if (op.reads(gpu_, loaded)) return 2;
    }
    if (earlier.format() == Format::Memory) return afterAccess(earlier, op);
    if (!isVectorAlu(earlier.format()))
      return op.opcode == s_sendmsg && earlier.writes(gpu_, {m0, 1}) ? 1 : 0;
    int states = 0;
    earlier.forEachWritten(gpu_, [&](RegisterRun run) {
      states = std::max(states, isVector(run.first) ? afterVectorResult(earlier, run, op)
                                                    : afterScalarResult(run, op));
    });
    return states;
  }

 private:
  /// A wide store goes on reading its data after it has started.
  int afterAccess(const Op& access, const Op& op) const {
    const bool destroysData = encodingOf(access.opcode).inputs == "x" && isVectorAlu(op.format()) &&
                              op.writes(gpu_, {access.inputs[0].reg(), 4});
    return !destroysData ? 0 : overlaps_ ? 2 : 1;
  }

  int afterScalarResult(RegisterRun result, const Op& op) const {
    if (!op.reads(gpu_, result)) return 0;
    if (op.format() == Format::Memory) return 5;
    if (!isVectorAlu(op.format())) return 0;
    const bool picksLane = (op.opcode == v_readlane_b32 || op.opcode == v_writelane_b32) &&
                           op.inputs[1].is(OperandKind::Reg) &&
                           result.overlaps({op.inputs[1].reg(), 1});
    if (picksLane || (op.finishesDivision() && result.first == vcc)) return 4;
    return overlaps_ ? 2 : 0;
  }

  int afterVectorResult(const Op& earlier, RegisterRun result, const Op& op) const {
    const bool reads = op.reads(gpu_, result);
    if (!reads && !op.writes(gpu_, result)) return 0;
    if (earlier.format() == Format::Dot) {
      // Only the sum goes straight on to the next of the same kind.
      const auto isFactor = [&](Operand input) { return input == Operand(result.first); };
      if (op.opcode != earlier.opcode || isFactor(op.inputs[0]) || isFactor(op.inputs[1])) return 3;
    }
    if (!isVectorAlu(op.format())) {
      // On gfx90a, a product of doubles that lies between the two would delay the result.
      return reads && op.format() == Format::Memory && hasDoubleProducts_ && !overlaps_ ? 3 : 0;
    }
    const bool swapsLanes =
        op.opcode == v_permlane16_swap_b32 || op.opcode == v_permlane32_swap_b32;
    if (reads && (op.format() == Format::Dpp || op.format() == Format::Mfma || swapsLanes))
      return 2;
    if (!overlaps_) return 0;
    // A result that is written in parts is forwarded late.
    if (earlier.format() == Format::Packed || earlier.format() == Format::Dot) return 1;
    const bool leavesTranscendentals =
        earlier.format() == Format::Transcendental && op.format() != Format::Transcendental;
    const bool readsLane = op.opcode == v_readlane_b32 || op.opcode == v_readfirstlane_b32;
    return reads && (leavesTranscendentals || readsLane) ? 1 : 0;
  }

  int afterMatrixProduct(const Op& product, const Op& op) const {
    const RegisterRun sums = {product.results[0].reg(),
                              unitsOf(encodingOf(product.opcode).results[0], gpu_)};
    if (!op.reads(gpu_, sums) && !op.writes(gpu_, sums)) {
      const bool sharesUnit = op.format() != Format::Mfma && encodingOf(op.opcode).inputs == "ddd";
      return isDoubleProduct(product.opcode) && sharesUnit ? 2 : 0;
    }
    const int passes = passesOf(gpu_, product.opcode);
    const auto isApart = [&](size_t at) {
      return !sums.overlaps({op.inputs[at].reg(), unitsOf(encodingOf(op.opcode).inputs[at], gpu_)});
    };
    const bool goesOn = op.opcode == product.opcode && op.results[0] == product.results[0] &&
                        op.readsResult() && isApart(0) && isApart(1);
    if (!goesOn) return passes + 4;
    return passes < 8 ? 4 : 0;
  }

  const Gpu& gpu_;
  bool overlaps_;
  bool hasDoubleProducts_;
};

bool hasAny(const Listing& listing, bool (*isWanted)(Opcode)) {
  return std::ranges::any_of(listing, [&](const ListingBlock& block) {
    return std::ranges::any_of(block.ops, isWanted, &Op::opcode);
  });
}

class NopPlacer {
 public:
  NopPlacer(const Gpu& gpu, Listing& listing)
      : gpu_(gpu), listing_(listing), hazards_(gpu, hasAny(listing, isDoubleProduct)) {
    if (hasAny(listing, [](Opcode each) { return encodingOf(each).format == Format::Mfma; }))
      reach_ = kLongestMatrixHazard;
  }

  void run() {
    for (const LabelId label : listing_.ids()) {
      placed_.clear();
      for (const Op& op : listing_[label].ops) {
        int missing = clause_.admits(gpu_, op) ? 0 : 1;
        if (op.format() > Format::Sopp || op.opcode == s_sendmsg || op.leavesFunction())
          missing = std::max(missing, statesMissing(op, label));
        constexpr int kLongestNop = 8;
        for (; missing > 0; missing -= kLongestNop)
          append({.opcode = s_nop, .number = std::min(missing, kLongestNop) - 1});
        append(op);
      }
      listing_[label].ops.swap(placed_);
    }
  }

 private:
  /// Another function knows nothing of a matrix product that is under way.
  int statesBetween(const Op& earlier, const Op& op) const {
    if (!op.leavesFunction()) return hazards_.between(earlier, op);
    return earlier.format() == Format::Mfma ? kLongestMatrixHazard : 0;
  }

  /// Looks back through `before`, which ends `distance` states before `op`, and adds to that.
  int statesMissing(const Op& op, std::span<const Op> before, int& distance) const {
    int missing = 0;
    for (size_t at = before.size(); at-- > 0 && distance < reach_;) {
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
    paths_.clear();
    for (size_t next = 0;; ++next) {
      for (const LabelId source : listing_[label].predecessors) {
        const auto isNearer = [&](const Path& path) {
          return path.first == source && path.second <= distance;
        };
        if (distance < reach_ && std::ranges::none_of(paths_, isNearer))
          paths_.emplace_back(source, distance);
      }
      if (next == paths_.size()) return missing;
      std::tie(label, distance) = paths_[next];
      missing = std::max(missing, statesMissing(op, listing_[label].ops, distance));
    }
  }

  void append(const Op& op) {
    placed_.push_back(op);
    if (gpu_.has(GpuTrait::ReplaysFaults)) clause_.append(gpu_, op);
  }

  /// A block, and how far before the instruction it ends.
  using Path = std::pair<LabelId, int>;

  const Gpu& gpu_;
  Listing& listing_;
  Hazards hazards_;
  int reach_ = kLongestUsualHazard;
  Vector<Op> placed_;
  std::vector<Path> paths_;
  /// The memory instructions right before the next one.
  Clause clause_;
};

}  // namespace

void placeWaitStates(const Gpu& gpu, Listing& listing) {
  if (gpu.has(GpuTrait::WaitStates)) NopPlacer(gpu, listing).run();
}

}  // namespace lathe::amdgpu
