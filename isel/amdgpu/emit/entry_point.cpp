#include "isel/amdgpu/emit/entry_point.h"

#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

constexpr Reg kBase = scratchDescriptor;

void addWaveOffset(OpWriter& out, Reg pair, const EntryState& entry) {
  out.add(s_add_u32, {pair}, {pair, entry.waveOffset()});
  out.add(s_addc_u32, {pair + 1}, {pair + 1, imm(0)});
}

/// PAL's descriptor is for waves of 64, and one bit of its stride makes it one for 32.
void loadPalDescriptor(OpWriter& out, const Function& function, const EntryState& entry) {
  constexpr int32_t kComputeEntry = 16;
  constexpr int kStrideBit = 21;
  if (const std::optional<uint32_t> high = function.attributes.palTableHigh) {
    out.move(kBase + 1, imm(*high));
  } else {
    out.add(s_getpc_b64, {kBase});
    out.move(kBase, entry.settled(kBase));
  }
  Op& load = out.add(s_load_dwordx4, {kBase});
  load.base = kBase;
  load.number = isKernel(function) ? 0 : kComputeEntry;
  if (out.gpu().waveSize == 32) out.add(s_bitset0_b32, {kBase + 3}, {imm(kStrideBit)});
}

void relocateBase(OpWriter& out, Function& function) {
  for (const unsigned word : {0, 1}) {
    Op& move = out.add(s_mov_b32, {kBase + word}, {imm(0)});
    move.symbol = function.librarySymbol(word == 0 ? "SCRATCH_RSRC_DWORD0" : "SCRATCH_RSRC_DWORD1",
                                         SymbolKind::Data);
    move.reference = runtime::GpuReference::Kind::AddressLow;
  }
}

void makeDescriptor(OpWriter& out, Function& function, const EntryState& entry) {
  if (abiOf(function) == GpuAbi::Pal) return loadPalDescriptor(out, function, entry);
  if (abiOf(function) == GpuAbi::Bare) relocateBase(out, function);
  out.move(kBase + 2, imm(-1));
  out.move(kBase + 3, imm(generationOf(out.gpu()).scratchFormat));
}

void setFlatScratch(OpWriter& out, Reg low, Reg high) {
  constexpr int32_t kWholeRegister = 31 << 11;
  constexpr int32_t kFlatScratchLow = 20, kFlatScratchHigh = 21;
  if (out.gpu().flatScratch == FlatScratch::Registers) {
    out.move(flatScratch, low);
    return out.move(flatScratch + 1, high);
  }
  out.add(s_setreg_b32, {}, {low}).number = kWholeRegister | kFlatScratchLow;
  out.add(s_setreg_b32, {}, {high}).number = kWholeRegister | kFlatScratchHigh;
}

/// Once the descriptor is the wave's own.
void setUpFlatScratch(OpWriter& out, const EntryState& entry) {
  constexpr int kAddressBits = 0xffff;
  constexpr int kOffsetShift = 8;
  const Reg given = entry.flatScratchBase();
  if (!entry.bringsDescriptor()) {
    out.add(s_and_b32, {vcc}, {kBase + 1, imm(kAddressBits)});
    setFlatScratch(out, kBase, vcc);
  } else if (out.gpu().flatScratch == FlatScratch::SizeAndOffset) {
    out.move(flatScratch, given + 1);
    out.add(s_add_u32, {given}, {given, entry.waveOffset()});
    out.add(s_lshr_b32, {flatScratch + 1}, {given, imm(kOffsetShift)});
  } else {
    addWaveOffset(out, given, entry);
    setFlatScratch(out, given, given + 1);
  }
}

}  // namespace

EntryState entryStateOf(const Function& function) {
  for (const InstId id : function.blocks[Function::kEntry].insts) {
    const Inst inst = function.insts[id];
    if (inst.opcode == Parameters && inst.inputs().size() == 1)
      return EntryState::unpacked(function, inst.input(0).imm());
  }
  fail("a kernel must start with Parameters");
}

void writeEntry(OpWriter& out, Function& function, const Frame& frame) {
  const EntryState entry = entryStateOf(function);
  const bool needsBuffer = out.gpu().hasScratchBuffer() && usesScratch(frame);
  for (unsigned at = entry.firstScalar(); at < entry.scalarCount() - (needsBuffer ? 0 : 1); ++at) {
    if (entry.settled(sgpr(at)) != sgpr(at)) out.move(entry.settled(sgpr(at)), sgpr(at));
  }
  if (needsBuffer) {
    if (!entry.bringsDescriptor()) makeDescriptor(out, function, entry);
    addWaveOffset(out, kBase, entry);
    if (entry.setsUpFlatScratch()) setUpFlatScratch(out, entry);
  }
  if (frame.movesStackPointer()) out.advance(stackPointer, Reg::None, frame.size());
}

}  // namespace lathe::amdgpu
