// What differs between the generations of the instruction set, besides opcodes (instructions.def)
// and traits (support/gpu.h): the reach of offsets, the memory model, the wait counters and where
// the fields of an encoding lie.
#pragma once

#include <array>

#include "isel/amdgpu/machine.h"

namespace lathe::amdgpu {

struct OffsetRange {
  int32_t least = 0;
  int32_t most = 0;

  bool contains(int64_t offset) const { return least <= offset && offset <= most; }
};
inline constexpr OffsetRange kBufferOffsets = {0, 4095};

struct CacheControl {
  mir::Opcode row = kNoRow;
  CachePolicy policy = 0;
};

/// What makes an access atomic among the waves of one scope, and orders it.
struct ScopeRules {
  CachePolicy load = 0;
  CachePolicy store = 0;
  CachePolicy update = 0;
  /// Waves that share their first cache see each other's accesses to memory in order.
  Awaited awaited = Awaited::All;
  /// Before a release, and after an acquire.
  CacheControl writeBack;
  std::array<CacheControl, 2> invalidate;
};

struct MemoryModel {
  ScopeRules workgroup;
  ScopeRules agent;
  ScopeRules system;
  CachePolicy volatileLoad = 0;
  CachePolicy volatileStore = 0;

  /// Within a wave, memory instructions keep their order by themselves.
  ScopeRules rulesFor(mir::Scope scope) const {
    if (scope < mir::Scope::Workgroup) return {};
    return scope == mir::Scope::Workgroup ? workgroup : scope == mir::Scope::Agent ? agent : system;
  }
  CachePolicy policyFor(mir::Access access, bool loads) const {
    if (access.ordering != mir::Ordering::NotAtomic)
      return loads ? rulesFor(access.scope).load : rulesFor(access.scope).store;
    return !access.isVolatile ? 0 : loads ? volatileLoad : volatileStore;
  }
};

/// The hardware counts the memory instructions that are under way. Older ones count stores with
/// loads, and scalar loads with LDS.
struct WaitCounters {
  bool countsStores = false;
  bool countsScalars = false;
  /// The highest counts that a wait can name.
  uint8_t mostLoads = 63;
  uint8_t mostShared = 63;
  /// Where they lie in `s_waitcnt`. The loads have their first four bits apart from the rest.
  uint8_t loadsAt = 0;
  uint8_t moreLoadsAt = 14;
  uint8_t sharedAt = 8;
  uint8_t exportsAt = 4;
};

/// Where the fields of a vector memory instruction start, in bits.
struct AccessFields {
  static constexpr uint8_t kNowhere = 0xff;

  uint64_t fixedBits = 0;
  uint8_t words = 2;
  uint8_t opcode = 18;
  uint8_t segment = kNowhere;
  std::array<uint8_t, 5> policy{};
  uint8_t offset = 0;
  uint8_t offsetBits = 12;
  uint8_t base = kNowhere;
  /// What stands there if there is no base, and the same in a `flat_` instruction.
  uint8_t noBase = 0;
  uint8_t noFlatBase = 0;
  uint8_t index = 32;
  /// The bit that is set if private memory or a buffer is indexed.
  uint8_t hasIndex = kNowhere;
  uint8_t data = 40;
  uint8_t result = 40;
  /// Where its register's number would start, of which the lowest two bits are zero.
  uint8_t descriptor = kNowhere;
};

struct EncodingFields {
  uint32_t longVectorBits = 0;
  uint32_t packedBits = 0;
  /// What a Vop1 opcode gains in the long form.
  uint16_t longVop1 = 0;
  /// What a compare of halves gains if it holds for a NaN.
  uint8_t unorderedHalves = 0;
  uint8_t m0 = 124;
  /// The scalar register that reads as zero, where there is one.
  uint8_t null = 0;
  uint32_t scalarLoadBits = 0;
  /// Set if a scalar load has an address.
  uint64_t scalarOffsetBits = 0;
  uint8_t scalarLoadOpcode = 18;
  uint8_t sharedOpcode = 18;
  AccessFields flat;
  AccessFields buffer;
};

struct Generation {
  OffsetRange flatOffsets;
  OffsetRange globalOffsets;
  MemoryModel memory;
  WaitCounters counters;
  EncodingFields fields;
  /// The last word of a scratch buffer's descriptor.
  uint32_t scratchFormat = 0;
  /// DPP can shift the whole wave and spread a lane to later rows; and its highest control.
  bool dppCrossesRows = false;
  uint16_t lastDppControl = 0;
  /// The hardware registers with the halves of the cycle counter, unless `s_memtime` is the way.
  uint8_t cyclesLow = 0;
  uint8_t cyclesHigh = 0;
};

const Generation& generationOf(const Gpu& gpu);

}  // namespace lathe::amdgpu
