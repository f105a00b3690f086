#include "tools/simulator/vector_instruction.h"

#include <cmath>

#include "support/bits.h"
#include "support/error.h"

namespace lathe::tools::gpu {
namespace {

constexpr unsigned kResultPosition = 3;

void applyModifiers(const Operand& operand, Type type, uint64_t lanes, Lanes& values) {
  if (operand.shift == 0 && operand.width == 64 && !operand.isAbsolute && !operand.isNegated)
    return;
  const uint64_t sign = uint64_t{1} << (type.bits - 1);
  for (const unsigned lane : LanesIn(lanes)) {
    uint64_t bits = values[lane] >> operand.shift & lowBits(operand.width);
    if (operand.isSignExtended) bits = signExtend(bits, operand.width);
    if (operand.isAbsolute) bits &= ~sign;
    values[lane] = operand.isNegated ? bits ^ sign : bits;
  }
}

bool alwaysFlushes(const Operation& operation, Type type) {
  return operation.has(FlushesF32) && type.bits == 32;
}

}  // namespace

Operand VectorInstruction::located(Wave& wave, Operand operand, unsigned position) const {
  if (operand.kind != Operand::Vector ||
      !((indexedOperands | wave.indexedOperands) >> position & 1)) {
    return operand;
  }
  const uint64_t index =
      operand.index + uint64_t{wave.scalar(M0) & (indexedOperands ? UINT32_MAX : 255)};
  if (index + operand.count > FirstAgpr) fail("M0 leads outside the VGPRs");
  operand.index = index;
  return operand;
}

uint64_t VectorInstruction::finish(double real, const Mode& mode) const {
  const Type format = operation.result;
  const bool flushes = mode.flushesResults(format) || alwaysFlushes(operation, format);
  // The GPU ignores the output modifier where it would have to heed IEEE 754.
  if (outputScale != 1 && flushes && !mode.isIeee())
    real = roundTo(format, real) * outputScale + 0.0;
  if (clamps && (!std::isnan(real) || mode.clampsNanToZero()))
    real = real > 0 ? std::fmin(real, 1) : 0;
  const uint64_t bits = toBits(real, format);
  return flushes ? flushed(bits, format) : bits;
}

void VectorInstruction::compute(Wave& wave, uint64_t lanes, Outcome& outcome) const {
  const Mode mode = wave.mode;
  outcome.written = lanes;
  Lanes values[3];
  for (unsigned index = 0; index < sourceCount; ++index) {
    const Type format = operation.sources[index];
    wave.read(located(wave, sources[index], index), values[index]);
    if (index == 0 && pattern) outcome.written = pattern->apply(values[0], outcome.written);
    applyModifiers(sources[index], format, outcome.written, values[index]);
    if (format.kind != Type::Float || operation.has(KeepsDenormalInputs)) continue;
    if (!mode.flushesInputs(format) && !alwaysFlushes(operation, format)) continue;
    for (const unsigned lane : LanesIn(outcome.written))
      values[index][lane] = flushed(values[index][lane], format);
  }

  const uint64_t flags = wave.read(operation.has(ReadsVcc) ? wave.mask(Vcc) : flagsIn);
  const Rounding rounding(mode.rounding(operation.result));
  const bool compares = operation.has(Compares);
  Lane lane = {type, operation.result, 0, false, mode.isIeee(), option};
  Input in[3];
  for (const unsigned index : LanesIn(outcome.written)) {
    lane.index = index;
    lane.flag = flags >> index & 1;
    for (unsigned source = 0; source < sourceCount; ++source) {
      in[source] = inputOf(values[source][index], operation.sources[source]);
    }
    uint64_t& value = outcome.values[index];
    if (operation.rule.real) {
      value = finish(operation.rule.real(in[0], in[1], in[2], lane), mode);
    } else {
      value = operation.rule.integer(in[0], in[1], in[2], lane);
      if (clamps && !compares) value = saturated(static_cast<int64_t>(value), operation.result);
    }
    outcome.flags |= (compares ? value : uint64_t{lane.flag}) << index;
  }
}

void VectorInstruction::commit(Wave& wave, Outcome& outcome) const {
  wave.write(flagsOut, outcome.flags);
  if (writesExec) wave.write(wave.mask(Exec), outcome.flags);
  if (operation.has(Compares)) return;
  const Operand target = located(wave, result, kResultPosition);
  if (target.width < 32) {
    const uint32_t* old = wave.vector(target.index);
    const uint64_t field = lowBits(target.width) << target.shift;
    for (const unsigned lane : LanesIn(outcome.written)) {
      uint64_t value = outcome.values[lane] << target.shift & field;
      if (rest == Rest::SignExtended) value = signExtend(value, target.shift + target.width);
      outcome.values[lane] = rest == Rest::Kept ? value | (old[lane] & ~field) : value;
    }
  }
  wave.write(target, outcome.values, outcome.written);
}

}  // namespace lathe::tools::gpu
