#include "tools/simulator/lane_pattern.h"

#include <algorithm>
#include <functional>

namespace lathe::tools::gpu {
namespace {

constexpr int kNone = -1;
constexpr int kRow = 16;

constexpr int rowOf(int lane) { return lane & -kRow; }

struct Control {
  std::string_view name;
  int (*sourceOf)(int lane, int count);
};

constexpr Control kControls[] = {
    {"row_shl",
     [](int lane, int count) { return lane % kRow + count < kRow ? lane + count : kNone; }},
    {"row_shr", [](int lane, int count) { return lane % kRow >= count ? lane - count : kNone; }},
    {"row_ror", [](int lane, int count) { return rowOf(lane) + (lane + kRow - count) % kRow; }},
    {"row_share", [](int lane, int count) { return rowOf(lane) + count; }},
    {"row_newbcast", [](int lane, int count) { return rowOf(lane) + count; }},
    {"row_xmask", [](int lane, int count) { return lane ^ count; }},
    {"row_bcast",
     [](int lane, int count) { return count == 15 ? rowOf(lane) - 1 : (lane & 32) - 1; }},
    {"wave_shl", [](int lane, int count) { return lane + count < 64 ? lane + count : kNone; }},
    {"wave_shr", [](int lane, int count) { return lane - count; }},
    {"wave_rol", [](int lane, int count) { return (lane + count) & 63; }},
    {"wave_ror", [](int lane, int count) { return (lane - count) & 63; }},
};

std::function<int(int)> takeControl(Statement& statement) {
  for (const Control& control : kControls) {
    if (const std::optional<int64_t> count = statement.takeNumber(control.name)) {
      return [=](int lane) { return control.sourceOf(lane, static_cast<int>(*count)); };
    }
  }
  if (statement.takeFlag("row_mirror")) return [](int lane) { return lane ^ 15; };
  if (statement.takeFlag("row_half_mirror")) return [](int lane) { return lane ^ 7; };
  for (const std::string_view name : {"quad_perm", "dpp8"}) {
    const std::vector<unsigned> list = statement.takeList(name);
    if (list.empty()) continue;
    return [=](int lane) { return lane - lane % list.size() + list[lane % list.size()]; };
  }
  return {};
}

}  // namespace

std::optional<LanePattern> LanePattern::takeFrom(Statement& statement) {
  const std::function<int(int)> sourceOf = takeControl(statement);
  if (!sourceOf) return {};
  // DPP8 has no masks, and always fills with zero.
  const std::optional<int64_t> rows = statement.takeNumber("row_mask");
  const int64_t banks = statement.takeNumber("bank_mask").value_or(15);
  LanePattern pattern;
  pattern.fillsWithZero_ = statement.takeFlag("bound_ctrl") || !rows;
  pattern.readsInactiveLanes_ = statement.takeFlag("fi");
  for (int lane = 0; lane < static_cast<int>(kMostLanes); ++lane) {
    pattern.sources_[lane] = static_cast<int8_t>(sourceOf(lane));
    const uint64_t isEnabled = rows.value_or(15) >> lane / kRow & banks >> lane / 4 % 4 & 1;
    pattern.enabled_ |= isEnabled << lane;
  }
  return pattern;
}

uint64_t LanePattern::apply(Lanes& values, uint64_t exec) const {
  Lanes before;
  std::ranges::copy(values, before);
  uint64_t written = exec & enabled_;
  for (const unsigned lane : LanesIn(written)) {
    const int8_t source = sources_[lane];
    const bool hasSource = source >= 0 && (readsInactiveLanes_ || exec >> source & 1);
    values[lane] = hasSource ? before[source] : 0;
    if (!hasSource && !fillsWithZero_) written ^= uint64_t{1} << lane;
  }
  return written;
}

}  // namespace lathe::tools::gpu
