#include "isel/amdgpu/emit/op_writer.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;
using runtime::GpuReference;

namespace {

/// The source of one 64-bit move that does what these two do, if there is one.
std::optional<Operand> asPair(Reg lowResult, Operand low, Reg highResult, Operand high) {
  const auto isPair = [](Reg first, Reg second) {
    return numberOf(first) % 2 == 0 && second == first + 1;
  };
  if (!isPair(lowResult, highResult) || low.kind() != high.kind()) return std::nullopt;
  const bool fits = low.is(OperandKind::Reg)
                        ? isPair(low.reg(), high.reg())
                        : high.imm() == low.imm() >> 31 && inlineCodeOf('q', low.imm()) != 0;
  return fits ? std::optional(low) : std::nullopt;
}

uint8_t cacheBitsFor(Scope scope) {
  return kSecondCacheBit | (scope == Scope::System ? kFirstCacheBit : 0);
}

}  // namespace

Op& OpWriter::add(Opcode opcode, std::initializer_list<Operand> results,
                  std::initializer_list<Operand> inputs) {
  Op& op = ops_.emplace_back(Op{opcode});
  std::ranges::copy(results, op.results.begin());
  std::ranges::copy(inputs, op.inputs.begin());
  return op;
}

void OpWriter::move(Reg to, Operand from) {
  if (!isVector(to) && !ops_.empty() && ops_.back().opcode == s_mov_b32 && !ops_.back().symbol) {
    Op& last = ops_.back();
    const Reg other = last.results[0].reg();
    const auto both = other < to ? asPair(other, last.inputs[0], to, from)
                                 : asPair(to, from, other, last.inputs[0]);
    if (both) {
      last = {s_mov_b64, {std::min(to, other)}, {*both}};
      return;
    }
  }
  add(isVector(to) ? v_mov_b32 : s_mov_b32, {to}, {from});
}

void OpWriter::accessFrame(Op op, Frame::Location location) {
  constexpr uint32_t kReach = 4096;
  if (location.offset >= kReach) {
    advance(farOffset, location.base, location.offset - location.offset % kReach);
    location = {farOffset, location.offset % kReach};
  }
  op.base = location.base == Reg::None ? Operand() : location.base;
  op.number = static_cast<int32_t>(location.offset);
  op.variant |= static_cast<uint8_t>(Segment::Private);
  ops_.push_back(op);
}

void OpWriter::store(Reg vector, Frame::Location location) {
  accessFrame({store_dword, {}, {vector}}, location);
}

void OpWriter::load(Reg vector, Frame::Location location) {
  accessFrame({load_dword, {vector}}, location);
}

void OpWriter::advance(Reg to, Reg from, uint32_t bytes) {
  const Operand distance = imm(bytes << stackShiftOf(gpu_));
  from == Reg::None ? add(s_mov_b32, {to}, {distance}) : add(s_add_u32, {to}, {from, distance});
}

// `s_getpc` gives the address after itself, which lies 4 and 12 bytes before the two literals.
void OpWriter::addressOf(Reg pair, SymbolId symbol, int32_t offset) {
  if (!fitsInt32(int64_t{offset} + 12))
    fail("an offset of ", offset, " from a symbol is too large");
  add(s_getpc_b64, {pair});
  add(s_add_u32, {pair}, {pair, imm(int64_t{offset} + 4)}).symbol = symbol;
  Op& high = add(s_addc_u32, {pair + 1}, {pair + 1, imm(int64_t{offset} + 12)});
  high.symbol = symbol;
  high.reference = GpuReference::Kind::DistanceHigh;
}

void OpWriter::release(Scope scope) {
  if (gpu_.caches == Gpu::Caches::Gfx90a && scope == Scope::System) add(buffer_wbl2);
  if (gpu_.caches == Gpu::Caches::Gfx942 && scope >= Scope::Agent)
    add(buffer_wbl2).variant = cacheBitsFor(scope);
  add(WaitForAll);
}

void OpWriter::acquire(Scope scope) {
  add(WaitForAll);
  switch (gpu_.caches) {
    case Gpu::Caches::Gfx90a:
      if (scope == Scope::System) add(buffer_invl2);
      if (scope >= Scope::Agent) add(buffer_wbinvl1_vol);
      return;
    case Gpu::Caches::Gfx942:
      if (scope >= Scope::Agent) add(buffer_inv).variant = cacheBitsFor(scope);
      return;
    case Gpu::Caches::Gfx11:
      // A work-group may be spread over two compute units, each with a first-level cache.
      if (scope >= Scope::Agent) add(buffer_gl1_inv);
      add(buffer_gl0_inv);
      return;
  }
}

}  // namespace lathe::amdgpu
