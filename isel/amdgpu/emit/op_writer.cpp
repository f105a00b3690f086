#include "isel/amdgpu/emit/op_writer.h"

#include <algorithm>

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

}  // namespace

Op& OpWriter::add(Opcode opcode, std::initializer_list<Operand> results,
                  std::initializer_list<Operand> inputs) {
  Op& op = ops_.emplace_back(Op{opcode});
  std::ranges::copy(results, op.results.begin());
  std::ranges::copy(inputs, op.inputs.begin());
  return op;
}

void OpWriter::move(Reg to, Operand from) {
  const Opcode single = isVector(to) ? v_mov_b32 : s_mov_b32;
  const Opcode pair = isVector(to) ? v_mov_b64 : s_mov_b64;
  if (hasRow(gpu_, pair) && !ops_.empty() && ops_.back().opcode == single && !ops_.back().symbol) {
    Op& last = ops_.back();
    const Reg other = last.results[0].reg();
    const auto both = other < to ? asPair(other, last.inputs[0], to, from)
                                 : asPair(to, from, other, last.inputs[0]);
    if (both) {
      last = {pair, {std::min(to, other)}, {*both}};
      return;
    }
  }
  add(single, {to}, {from});
}

void OpWriter::accessFrame(Op op, Frame::Location location) {
  constexpr uint32_t kReach = 4096;
  if (location.offset >= kReach) {
    advance(farOffset, location.base, location.offset - location.offset % kReach);
    location = {farOffset, location.offset % kReach};
  }
  op.base = location.base == Reg::None ? Operand() : location.base;
  op.number = static_cast<int32_t>(location.offset);
  op.variant |= accessVariant(Segment::Private);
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

void OpWriter::addressOf(Reg pair, SymbolId symbol, int32_t offset) {
  add(s_getpc_b64, {pair});
  if (gpu_.has(GpuTrait::ZeroExtendsPc)) add(s_sext_i32_i16, {pair + 1}, {pair + 1});
  add(s_add_u32, {pair}, {pair, imm(offset)}).symbol = symbol;
  Op& high = add(s_addc_u32, {pair + 1}, {pair + 1, imm(offset)});
  high.symbol = symbol;
  high.reference = GpuReference::Kind::DistanceHigh;
}

void OpWriter::control(CacheControl control) {
  if (control.row != kNoRow) add(control.row).variant = accessVariant({}, control.policy);
}

void OpWriter::release(Scope scope) {
  const ScopeRules rules = generationOf(gpu_).memory.rulesFor(scope);
  // Where stores have a counter of their own, a write-back may pass the loads before it.
  if (rules.writeBack.row != kNoRow && generationOf(gpu_).counters.countsStores)
    await(Awaited::All);
  control(rules.writeBack);
  await(rules.awaited);
}

void OpWriter::acquire(Scope scope) {
  const ScopeRules rules = generationOf(gpu_).memory.rulesFor(scope);
  await(rules.awaited);
  for (const CacheControl each : rules.invalidate) control(each);
}

// If the trap is ignored, the wave asks the queue's doorbell for an abort, and halts for good.
void OpWriter::trap(Operand queue) {
  constexpr int32_t kAbortTrap = 2;
  constexpr int32_t kGetDoorbell = 128, kDoorbellMask = 0x3ff, kAbortsQueue = 0x400;
  constexpr int32_t kInterrupt = 1, kFatalHalt = 5;
  if (queue.is(OperandKind::Reg)) add(s_mov_b64, {sgpr(0)}, {queue});
  add(s_trap).number = kAbortTrap;
  if (!gpu_.has(GpuTrait::IgnoresTraps)) return;
  add(s_sendmsg_rtn_b32, {vcc}).number = kGetDoorbell;
  add(s_and_b32, {vcc}, {vcc, imm(kDoorbellMask)});
  add(s_or_b32, {m0}, {vcc, imm(kAbortsQueue)});
  add(s_sendmsg).number = kInterrupt;
  add(s_sethalt).number = kFatalHalt;
  add(s_branch).number = -2;
}

}  // namespace lathe::amdgpu
