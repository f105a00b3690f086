#include "runtime/loader/code_heap.h"

#include <algorithm>
#include <bit>
#include <list>
#include <utility>

#include "runtime/loader/code_sync.h"
#include "runtime/loader/dual_mapped_zone.h"
#include "runtime/loader/process_locks.h"
#include "runtime/object/architecture.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

using Regions = std::list<std::unique_ptr<Region>>;
using enum Protection;

constexpr std::array kProtections = {Executable, ReadOnly, Writable};
constexpr size_t indexOf(Protection protection) { return static_cast<size_t>(protection); }

/// The sizes of a region's zone of code. The largest region spans about half of what a 32-bit
/// reference reaches.
constexpr uint64_t kFirstCodeBytes = 4 << 20;
constexpr uint64_t kMostCodeBytes = 256 << 20;
/// By Protection: how many times the size of the zone of code each zone is.
constexpr std::array<uint64_t, 3> kZoneShares = {1, 1, 2};

/// Never destroyed, since a static object's destructor or another thread may free code at exit.
union Heap {
  Heap() : regions() {}
  ~Heap() {}

  Regions regions;
};

/// The caller holds the lock, here and in all that follows.
Regions& regions() {
  static Heap heap;
  return heap.regions;
}

constinit size_t leaseCount = 0;

std::mutex& heapMutex() { return mutexOf(ProcessLock::CodeHeap); }

/// Moves an empty region to `unwanted`, whose destructor can run once the lock is free.
void withdraw(const Region& region, Regions& unwanted) {
  region.trim();
  unwanted.splice(unwanted.end(), regions(),
                  std::ranges::find(regions(), &region, &std::unique_ptr<Region>::get));
}

/// One empty region of each packing stays, so that a module that comes and goes at the end of a
/// full one does not call the dynamic linker each time.
void withdrawSurplus(const Region& emptied, Regions& unwanted) {
  if (emptied.plan().isExclusive) return withdraw(emptied, unwanted);
  for (const std::unique_ptr<Region>& other : regions()) {
    if (other.get() == &emptied || other->plan().packing != emptied.plan().packing) continue;
    if (!other->isEmpty()) continue;
    return withdraw(other->plan().sizes > emptied.plan().sizes ? *other : emptied, unwanted);
  }
}

/// A library that has Lathe in it leaves nothing behind when it is unloaded.
[[gnu::destructor]] void releaseEmptyRegions() {
  if (!isLatheBeingUnloaded()) return;
  Regions unwanted;
  const std::scoped_lock lock(heapMutex());
  for (auto next = regions().begin(); next != regions().end();) {
    const Region& region = **next++;
    if (region.isEmpty()) withdraw(region, unwanted);
  }
}

/// Each new region doubles the heap, so there are few, and most of what is reserved gets used.
uint64_t codeBytesOfNextRegion(Packing packing) {
  uint64_t total = 0;
  for (const std::unique_ptr<Region>& region : regions()) {
    const Region::Plan& plan = region->plan();
    if (plan.packing == packing && !plan.isExclusive) total += plan.sizes[indexOf(Executable)];
  }
  return std::clamp(std::bit_floor(total), kFirstCodeBytes, kMostCodeBytes);
}

/// The room that holds a segment wherever it starts.
uint64_t roomFor(Block::Extent extent) {
  return Zone::kChunk.roundUp(extent.size + extent.align.bytes());
}

/// Those of the smallest region that holds the block.
uint64_t leastCodeBytesFor(const Block::Request& request) {
  uint64_t bytes = Zone::kChunk.bytes();
  for (size_t at = 0; at < kZoneShares.size(); ++at) {
    bytes = std::max(bytes, std::bit_ceil(roomFor(request.segments[at]) / kZoneShares[at]));
  }
  return bytes;
}

Region::Plan commonPlan(Packing packing, uint64_t codeBytes) {
  Region::Plan plan = {packing};
  for (size_t at = 0; at < kZoneShares.size(); ++at) plan.sizes[at] = codeBytes * kZoneShares[at];
  if (packing == Packing::SharedPages) plan.sizes[indexOf(ReadOnly)] = Zone::kChunk.bytes();
  return plan;
}

Region::Plan exclusivePlan(const Block::Request& request) {
  Region::Plan plan = {.packing = request.packing, .isExclusive = true};
  std::ranges::transform(request.segments, plan.sizes.begin(), roomFor);
  if (request.packing == Packing::SharedPages) return plan;
  const uint64_t bytesEach =
      request.segments[indexOf(Executable)].size / (request.functionCount + 1);
  plan.granule = std::min(Align(std::bit_floor(bytesEach)), Mapping::pageAlign());
  return plan;
}

}  // namespace

CodeHeapLease::CodeHeapLease() {
  const std::scoped_lock lock(heapMutex());
  ++leaseCount;
}

CodeHeapLease::~CodeHeapLease() {
  const std::scoped_lock lock(heapMutex());
  if (--leaseCount == 0) std::ranges::for_each(regions(), &Region::trim);
}

bool isInCodeHeap(const void* address) {
  const std::scoped_lock lock(heapMutex());
  return std::ranges::any_of(regions(), [&](const auto& each) { return each->contains(address); });
}

Block::~Block() { release(); }

Block::Segments Block::allocate(Request request, std::vector<uint8_t>& staged) {
  auto& [code, constants, variables] = request.segments;
  std::unique_lock lock(heapMutex());
  if (request.packing == Packing::SharedPages && !DualMappedZone::isSupported()) {
    request.packing = Packing::OwnPages;
  }
  const bool isPacked = request.packing == Packing::SharedPages;
  const uint64_t constantsOffset = constants.align.roundUp(code.size);
  if (isPacked) {
    code = {constantsOffset + constants.size, std::max(code.align, constants.align)};
    constants = {};
  }
  const uint64_t filledBytes = code.size;
  // The search table needs an entry for each function, and one for what lies before the first.
  code.size = std::max<uint64_t>(code.size, (request.functionCount + 1) * Zone::kCacheLine.bytes());

  const auto takesIt = [&](const std::unique_ptr<Region>& region) {
    const Region::Plan& plan = region->plan();
    return plan.packing == request.packing && !plan.isExclusive && allocateIn(*region, request);
  };
  const uint64_t codeBytes =
      std::ranges::any_of(regions(), takesIt) ? 0 : codeBytesOfNextRegion(request.packing);
  lock.unlock();
  if (!region_) allocateInNewRegion(request, codeBytes);
  retiresAddresses_ = request.retiresAddresses;

  Segments segments;
  for (size_t at = 0; at < segments.size(); ++at) {
    // An empty section still has an address, which code must reach.
    uint8_t* const start = (ranges_[at] ? ranges_[at] : ranges_[indexOf(Executable)])->start;
    segments[at] = {start, start};
  }
  if (!isPacked) return segments;
  staged.resize(filledBytes);
  Segment& packed = segments[indexOf(Executable)];
  packed.bytes = staged.data();
  segments[indexOf(ReadOnly)] = {packed.bytes + constantsOffset, packed.address + constantsOffset};
  return segments;
}

bool Block::allocateIn(Region& region, const Request& request) {
  for (const Protection protection : kProtections) {
    const auto [size, align] = request.segments[indexOf(protection)];
    if (size != 0 && !region.zone(protection).hasRoom(size, align)) return false;
  }
  region_ = &region;
  try {
    for (const Protection protection : kProtections) {
      const auto [size, align] = request.segments[indexOf(protection)];
      if (size != 0) ranges_[indexOf(protection)] = region.zone(protection).allocate(size, align);
    }
  } catch (...) {
    freeRanges();
    throw;
  }
  return true;
}

void Block::allocateInNewRegion(const Request& request, uint64_t codeBytes) {
  constexpr uint64_t kLeastBlocks = 8;
  const uint64_t least = leastCodeBytesFor(request);
  Regions fresh(1);
  std::unique_ptr<Region>& region = fresh.front();
  // A host with a limit on its addresses gets a smaller region.
  for (codeBytes =
           std::max(codeBytes, std::min(least, kMostCodeBytes / kLeastBlocks) * kLeastBlocks);
       !region && codeBytes >= least; codeBytes /= 2) {
    region = Region::reserve(commonPlan(request.packing, codeBytes));
  }
  if (!region) region = Region::reserve(exclusivePlan(request));

  const std::scoped_lock lock(heapMutex());
  if (!region || !allocateIn(*region, request)) {
    const auto& [code, constants, variables] = request.segments;
    fail("cannot map ", code.size + constants.size + variables.size,
         " bytes for code and data: there are no free addresses");
  }
  regions().splice(regions().end(), fresh);
}

bool Block::seal(std::span<const uint8_t> staged, const FrameTable& frames) {
  const std::vector<FrameDescription> functions = frames.descriptions();
  const Zone::Range& code = *ranges_[indexOf(Executable)];
  std::unique_lock lock(heapMutex());
  for (const Protection protection : {Executable, ReadOnly}) {
    const Zone::Range* const range = ranges_[indexOf(protection)];
    if (!range || region_->zone(protection).seal(*range, staged)) continue;
    lock.unlock();
    release();
    return false;
  }
  SearchTable* const table = region_->searchTable();
  const bool isListed = table && table->add({code.start, code.size}, functions);
  lock.unlock();
  if (!isListed && !functions.empty()) {
    registration_ = std::make_unique<FrameRegistration>(frames.address, functions);
  }
  // On x86-64 a core that learns of the code through memory has nothing stale to run.
  if (hostArch() != Arch::X86_64) synchronizeCores();
  return true;
}

uint8_t* Block::loadStub(std::span<const uint8_t> code, Packing packing) {
  load({.segments = {{{code.size()}}}, .packing = packing}, [&](const Segments& segments) {
    std::ranges::copy(code, segments[indexOf(Executable)].bytes);
    return FrameTable();
  });
  return ranges_[indexOf(Executable)]->start;
}

void Block::patch(uint8_t* place, std::span<const uint8_t> bytes) {
  if (bytes.empty()) return;
  {
    const std::scoped_lock lock(heapMutex());
    region_->zone(Executable).patch(place, bytes);
  }
  synchronizeCores();
}

std::span<const uint8_t> Block::variables() const {
  const Zone::Range* const range = ranges_[indexOf(Writable)];
  return range ? std::span(range->start, range->size) : std::span<uint8_t>();
}

void Block::freeRanges() noexcept {
  for (const Protection protection : kProtections) {
    Zone::Range* const range = std::exchange(ranges_[indexOf(protection)], nullptr);
    if (!range) continue;
    Zone& zone = region_->zone(protection);
    retiresAddresses_&& protection == Executable ? zone.retire(*range) : zone.free(range);
  }
  region_ = nullptr;
}

void Block::release() noexcept {
  if (!region_) return;
  registration_.reset();
  Regions unwanted;
  const std::scoped_lock lock(heapMutex());
  Region& region = *region_;
  const Zone::Range& code = *ranges_[indexOf(Executable)];
  SearchTable* const table = region.searchTable();
  if (table) table->remove({code.start, code.size});
  freeRanges();
  if (table) table->shrinkTo(region.zone(Executable).top());
  if (leaseCount == 0) region.trim();
  if (region.isEmpty()) withdrawSurplus(region, unwanted);
}

}  // namespace lathe::runtime
