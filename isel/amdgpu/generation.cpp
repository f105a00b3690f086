// The memory models are those of LLVM's "User Guide for AMDGPU Backend", and the fields those of
// the "Microcode Formats" chapters of AMD's manuals. Each generation is stated by how it differs
// from an earlier one.

#include "isel/amdgpu/generation.h"

namespace lathe::amdgpu {
namespace {

constexpr uint8_t kNowhere = AccessFields::kNowhere;

// The names of the policy's bits, up to gfx11 and on gfx942; and gfx12's scopes.
constexpr CachePolicy kGlc = 1, kDlc = 4;
constexpr CachePolicy kSc0 = 1, kSc1 = 16;
constexpr CachePolicy kEngine = 8, kDevice = 16, kSystem = 24;

constexpr Generation gcn3() {
  constexpr ScopeRules kBeyondGroup = {.load = kGlc, .invalidate = {{{buffer_wbinvl1_vol}}}};
  return {.memory = {.workgroup = {.awaited = Awaited::Shared},
                     .agent = kBeyondGroup,
                     .system = kBeyondGroup,
                     .volatileLoad = kGlc},
          .counters = {.mostLoads = 15, .mostShared = 15},
          .fields = {.longVectorBits = 0xd000'0000,
                     .packedBits = 0xd380'0000,
                     .longVop1 = 0x140,
                     .scalarLoadBits = 0xc000'0000,
                     .scalarOffsetBits = 0x2'0000,
                     .sharedOpcode = 17,
                     .flat = {.fixedBits = 0xdc00'0000,
                              .policy = {16, 17, kNowhere, kNowhere, kNowhere},
                              .result = 56},
                     .buffer = {.fixedBits = 0xe000'0000,
                                .policy = {14, 17, kNowhere, kNowhere, kNowhere},
                                .base = 56,
                                .noBase = 0x80,
                                .hasIndex = 12,
                                .descriptor = 46}},
          .scratchFormat = 0xe8'0000,
          .dppCrossesRows = true,
          .lastDppControl = 0x143};
}

constexpr Generation cdna2() {
  Generation g = gcn3();
  g.flatOffsets = {0, 4095};
  g.globalOffsets = {-4096, 4095};
  g.memory.system.writeBack = {buffer_wbl2};
  g.memory.system.invalidate = {{{buffer_invl2}, {buffer_wbinvl1_vol}}};
  g.counters.mostLoads = 63;
  AccessFields& flat = g.fields.flat;
  flat.segment = 14;
  flat.offsetBits = 13;
  flat.base = 48;
  flat.noBase = 0x7f;
  g.scratchFormat = 0xe0'0000;
  g.lastDppControl = 0x15f;
  return g;
}

constexpr Generation cdna3() {
  const auto beyondGroup = [](CachePolicy scope, CachePolicy update) {
    return ScopeRules{
        scope, scope, update, Awaited::All, {buffer_wbl2, scope}, {{{buffer_inv, scope}}}};
  };
  Generation g = cdna2();
  g.memory = {.workgroup = {.load = kSc0, .store = kSc0, .awaited = Awaited::Shared},
              .agent = beyondGroup(kSc1, 0),
              .system = beyondGroup(kSc0 | kSc1, kSc1),
              .volatileLoad = kSc0 | kSc1,
              .volatileStore = kSc0 | kSc1};
  g.fields.flat.policy[4] = 25;
  g.fields.flat.hasIndex = 13;
  g.fields.buffer.policy[4] = 15;
  return g;
}

constexpr Generation rdna2() {
  constexpr ScopeRules kBeyondGroup = {.load = kGlc | kDlc,
                                       .invalidate = {{{buffer_gl1_inv}, {buffer_gl0_inv}}}};
  Generation g = cdna2();
  g.flatOffsets = {0, 2047};
  g.globalOffsets = {-2048, 2047};
  // A work-group may be spread over two compute units, each with a first-level cache.
  g.memory = {.workgroup = {.load = kGlc, .invalidate = {{{buffer_gl0_inv}}}},
              .agent = kBeyondGroup,
              .system = kBeyondGroup,
              .volatileLoad = kGlc | kDlc};
  g.counters = {.countsStores = true};
  EncodingFields& fields = g.fields;
  fields.longVectorBits = 0xd400'0000;
  fields.packedBits = 0xcc00'0000;
  fields.longVop1 = 0x180;
  fields.unorderedHalves = 24;
  fields.null = fields.flat.noBase = fields.flat.noFlatBase = 125;
  fields.scalarLoadBits = 0xf400'0000;
  fields.scalarOffsetBits = uint64_t{fields.null} << 57;
  fields.sharedOpcode = 18;
  fields.flat.policy[2] = 12;
  fields.flat.offsetBits = 12;
  fields.buffer.policy = {14, 54, 15, kNowhere, kNowhere};
  g.scratchFormat = 0x31c1'6000;
  g.dppCrossesRows = false;
  g.lastDppControl = 0x16f;
  g.cyclesLow = 29;
  return g;
}

constexpr Generation rdna3() {
  Generation g = rdna2();
  g.flatOffsets = {0, 4095};
  g.globalOffsets = {-4096, 4095};
  g.memory.agent.load = g.memory.system.load = kGlc;
  g.memory.volatileStore = kDlc;
  g.counters = {.countsStores = true, .loadsAt = 10, .sharedAt = 4, .exportsAt = 0};
  EncodingFields& fields = g.fields;
  fields.unorderedHalves = 0;
  fields.m0 = 125;
  fields.null = fields.flat.noBase = fields.flat.noFlatBase = 124;
  fields.scalarOffsetBits = uint64_t{fields.null} << 57;
  fields.flat.segment = 16;
  fields.flat.policy = {14, 15, 13, kNowhere, kNowhere};
  fields.flat.offsetBits = 13;
  fields.flat.hasIndex = 55;
  fields.buffer.policy = {14, 12, 13, kNowhere, kNowhere};
  fields.buffer.hasIndex = 54;
  return g;
}

constexpr Generation rdna4() {
  const auto within = [](CachePolicy scope) {
    return ScopeRules{
        .load = scope, .store = scope, .update = scope, .invalidate = {{{global_inv, scope}}}};
  };
  Generation g = rdna3();
  g.flatOffsets = {0, (1 << 23) - 1};
  g.globalOffsets = {-(1 << 23), (1 << 23) - 1};
  g.memory = {within(kEngine), within(kDevice), within(kSystem), kSystem, kSystem};
  g.memory.system.writeBack = {global_wb, kSystem};
  g.counters.countsScalars = true;
  EncodingFields& fields = g.fields;
  fields.scalarLoadOpcode = 13;
  fields.flat = {.fixedBits = 0xec00'0000,
                 .words = 3,
                 .opcode = 14,
                 .segment = 24,
                 .policy = {52, 53, 54, 50, 51},
                 .offset = 72,
                 .offsetBits = 24,
                 .base = 0,
                 .noBase = fields.null,
                 .noFlatBase = fields.null,
                 .index = 64,
                 .hasIndex = 49,
                 .data = 55,
                 .result = 32};
  fields.buffer = fields.flat;
  fields.buffer.fixedBits = 0x0080'0000'c400'0000;
  fields.buffer.segment = kNowhere;
  fields.buffer.hasIndex = 62;
  fields.buffer.data = 32;
  fields.buffer.descriptor = 41;
  g.cyclesHigh = 30;
  return g;
}

/// Indexed by GpuIsa.
constexpr std::array<Generation, kGpuIsaCount> kGenerations = {gcn3(),  cdna2(), cdna3(), cdna3(),
                                                               rdna2(), rdna3(), rdna4()};

}  // namespace

const Generation& generationOf(const Gpu& gpu) {
  return kGenerations[static_cast<size_t>(gpu.isa)];
}

}  // namespace lathe::amdgpu
