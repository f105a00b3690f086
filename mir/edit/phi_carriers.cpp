#include "mir/edit/phi_carriers.h"

#include <algorithm>
#include <bit>

namespace lathe::mir {
namespace {

uint64_t mixed(uint64_t key) {
  key *= 0x9e3779b97f4a7c15;
  return (key ^ key >> 32) * 0xd6e8feb86659fd93;
}

}  // namespace

Variable PhiCarriers::carry(std::span<Arrival> arrivals) {
  // A sum, because two blocks may list the same predecessors in different orders.
  uint64_t hash = 0;
  for (Arrival& arrival : arrivals) {
    arrival.value = canonical(arrival.value);
    hash += mixed(keyOf(arrival.from, arrival.value));
  }
  const auto holds = [&](Variable carrier, const Arrival& arrival) {
    const auto found = held_.find(keyOf(arrival.from, carrier));
    return found != held_.end() && found->second == arrival.value;
  };
  Variable& carrier = byHash_[hash];
  if (carrier && std::ranges::all_of(arrivals, [&](auto& each) { return holds(carrier, each); })) {
    return carrier;
  }

  carrier = likeliestCarrier(arrivals);
  if (!carrier || !fits(carrier, arrivals)) carrier = anyCarrier(arrivals);
  for (const auto [from, value] : arrivals) {
    if (!held_.try_emplace(keyOf(from, carrier), value).second) continue;
    variables_.write(carrier, from, value);
    Holders& holders = holders_[keyOf(from, value)];
    holders = {carrier, holders.count + 1};
  }
  return carrier;
}

/// Equal constants and addresses need not be the same value. This gives one for all of them.
Value PhiCarriers::canonical(Value value) {
  if (!function_.values[value].isRematerializable) return value;
  if (const auto known = canonicalValues_.find(value.index()); known != canonicalValues_.end()) {
    return known->second;
  }
  const Inst inst = function_.defOf(value);
  std::vector<uint64_t> definition = {inst.opcode, function_.typeOf(value).raw()};
  for (Operand input : inst.inputs()) {
    if (input.is(OperandKind::Literal)) {
      const std::span<const uint64_t> words = function_.literals[input.literal()];
      definition.push_back(static_cast<uint64_t>(OperandKind::Literal));
      definition.insert(definition.end(), words.begin(), words.end());
      continue;
    }
    // Only to the lanes of a vector, since rematerializable values can nest as deep as the input
    // likes.
    if (input.isValue() && function_.isConstant(input.value())) input = canonical(input.value());
    definition.push_back(std::bit_cast<uint64_t>(input));
  }
  return canonicalValues_[value.index()] =
             rematerializableByDefinition_.try_emplace(std::move(definition), value).first->second;
}

bool PhiCarriers::fits(Variable carrier, std::span<const Arrival> arrivals) const {
  return std::ranges::all_of(arrivals, [&](const Arrival& arrival) {
    const auto found = held_.find(keyOf(arrival.from, carrier));
    return found == held_.end() || found->second == arrival.value;
  });
}

/// The one that already holds the most telling of the values, which the fewest others hold.
Variable PhiCarriers::likeliestCarrier(std::span<const Arrival> arrivals) const {
  Holders best = {.count = UINT32_MAX};
  for (const Arrival& arrival : arrivals) {
    const auto found = holders_.find(keyOf(arrival.from, arrival.value));
    if (found != holders_.end() && found->second.count < best.count) best = found->second;
    if (best.count == 1) break;
  }
  return best.latest;
}

/// Each carrier is live wherever the hub can be reached, so one that is idle beats a new one.
Variable PhiCarriers::anyCarrier(std::span<const Arrival> arrivals) {
  constexpr size_t kMostReused = 32;
  const Type type = function_.typeOf(arrivals[0].value);
  std::vector<Variable>& reusable = reusableByType_[type.raw()];
  for (const Variable carrier : reusable) {
    if (fits(carrier, arrivals)) return carrier;
  }
  const Variable added = variables_.add(type);
  if (reusable.size() < kMostReused) reusable.push_back(added);
  return added;
}

}  // namespace lathe::mir
