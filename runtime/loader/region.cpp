#include "runtime/loader/region.h"

#include <sys/mman.h>

#include <algorithm>
#include <vector>

#include "runtime/loader/dual_mapped_zone.h"

namespace lathe::runtime {

std::unique_ptr<Region> Region::reserve(const Plan& plan) {
  auto region = std::make_unique<Region>(plan);
  return region->reserveAll() ? std::move(region) : nullptr;
}

bool Region::reserveAll() {
  const auto [codeBytes, constantBytes, variableBytes] = plan_.sizes;
  const uint64_t tableBytes =
      Mapping::pageAlign().roundUp(SearchTable::sizeFor(codeBytes, plan_.granule));
  const uint64_t size = codeBytes + tableBytes + constantBytes + variableBytes;

  if (SearchTable::reaches(codeBytes)) {
    const std::vector<uint8_t> emptyTable = SearchTable::initialBytes(codeBytes);
    const std::array<DynamicObject::Segment, 3> segments = {{
        {.size = codeBytes},
        {Protection::ReadOnly, tableBytes, emptyTable, "", SearchTable::kHeaderOffset},
        {.size = constantBytes + variableBytes},
    }};
    object_ = DynamicObject::load(segments);
  }
  uint8_t* const start = object_ ? object_->start() : reserveAddresses(nullptr, size);
  if (!start) return false;
  addresses_ = {start, size};
  const std::span<uint8_t> code = addresses_.first(codeBytes);
  const std::span<uint8_t> table = addresses_.subspan(codeBytes, tableBytes);
  const std::span<uint8_t> data = addresses_.last(constantBytes + variableBytes);

  if (object_) {
    // The dynamic linker's own reservation is not one whose pieces join again.
    if (!reserveAddresses(code.data(), code.size()) ||
        !reserveAddresses(data.data(), data.size())) {
      return false;
    }
    searchTable_.emplace(code, table, plan_.granule);
  }
  if (plan_.packing == Packing::SharedPages) {
    zones_[0] = std::make_unique<DualMappedZone>(code);
  } else {
    zones_[0] = std::make_unique<PrivateZone>(code, Protection::Executable);
  }
  zones_[1] = std::make_unique<PrivateZone>(data.first(constantBytes), Protection::ReadOnly);
  zones_[2] = std::make_unique<PrivateZone>(data.last(variableBytes), Protection::Writable);
  return true;
}

Region::~Region() {
  if (!object_ && !addresses_.empty()) munmap(addresses_.data(), addresses_.size());
}

bool Region::contains(const void* address) const {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(addresses_.data()) <
         addresses_.size();
}

bool Region::isEmpty() const { return std::ranges::all_of(zones_, &Zone::isEmpty); }

void Region::trim() const {
  for (const std::unique_ptr<Zone>& zone : zones_) zone->trim();
}

}  // namespace lathe::runtime
