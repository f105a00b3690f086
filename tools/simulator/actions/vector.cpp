// Reads the vector unit's encodings: plain, SDWA, DPP, packed, mixed-precision and dual-issue.

#include <set>

#include "support/error.h"
#include "tools/simulator/action.h"
#include "tools/simulator/vector_instruction.h"

namespace lathe::tools::gpu {
namespace {

using Rest = VectorInstruction::Rest;

Action alone(const VectorInstruction& instruction) {
  return [=](Wave& wave) {
    VectorInstruction::Outcome outcome;
    instruction.compute(wave, outcome);
    instruction.commit(wave, outcome);
  };
}

Action together(const VectorInstruction& first, const VectorInstruction& second) {
  return [=](Wave& wave) {
    VectorInstruction::Outcome outcomes[2];
    first.compute(wave, outcomes[0]);
    second.compute(wave, outcomes[1]);
    first.commit(wave, outcomes[0]);
    second.commit(wave, outcomes[1]);
  };
}

/// The lanes get scalar registers and literals over a narrow bus. An encoding can name more than
/// fit, and the disassembler does not mind.
void checkScalarBus(std::span<const Operand> inputs, const Operation& operation,
                    const Model& model) {
  std::set<unsigned> values;
  if (operation.has(ReadsVcc)) values.insert(Vcc);
  for (const Operand& input : inputs) {
    if (input.kind == Operand::Scalar) values.insert(input.index);
    if (input.kind == Operand::Literal) values.insert(RegisterCount);
  }
  const bool isWideShift = operation.sources[0].bits == 32 && operation.sources[1].bits == 64;
  const size_t limit = model.isRdna() && !isWideShift ? 2 : 1;
  if (values.size() > limit)
    fail("it reads ", values.size(), " scalar values, and the GPU allows ", limit);
}

/// Gives each of the statement's operands its role.
VectorInstruction assign(const Statement& statement, const Operation& operation, const Model& model,
                         bool hasResult = true, bool checksBus = true) {
  VectorInstruction instruction = {operation, operation.sources[0]};
  size_t next = 0;
  size_t end = statement.operands.size();
  if (hasResult && !operation.has(Compares)) instruction.result = statement.operand(next++);
  if (hasResult && operation.traits & (Compares | WritesFlag))
    instruction.flagsOut = statement.operand(next++);
  if (checksBus) checkScalarBus(std::span(statement.operands).subspan(next), operation, model);
  if (operation.has(ReadsFlag)) instruction.flagsIn = statement.operand(--end);
  const auto add = [&](const Operand& source) {
    const unsigned index = instruction.sourceCount++;
    if (index == 3) fail("the instruction has too many operands");
    instruction.sources[index] = source.as(operation.sources[index]);
  };
  for (; next < end; ++next) add(statement.operands[next]);
  if (operation.has(Accumulates)) add(instruction.result);
  if (operation.result.bits == 16) instruction.result.width = 16;
  return instruction;
}

/// Reads an SDWA selector, such as `BYTE_2`.
void takePart(Statement& statement, std::string_view modifier, Operand& operand) {
  const std::optional<std::string> part = statement.take(modifier);
  if (!part || *part == "DWORD") return;
  operand.width = part->starts_with("BYTE") ? 8 : 16;
  operand.shift = operand.width * (part->back() - '0');
}

void takeParts(Statement& statement, VectorInstruction& instruction) {
  takePart(statement, "dst_sel", instruction.result);
  takePart(statement, "src0_sel", instruction.sources[0]);
  takePart(statement, "src1_sel", instruction.sources[1]);
  if (const std::optional<std::string> rest = statement.take("dst_unused")) {
    instruction.rest = *rest == "UNUSED_PRESERVE" ? Rest::Kept
                       : *rest == "UNUSED_SEXT"   ? Rest::SignExtended
                                                  : Rest::Cleared;
  }
  const std::vector<unsigned> halves = statement.takeList("op_sel");
  const bool accumulates = instruction.operation.has(Accumulates);
  for (size_t index = 0; index < halves.size() && index < instruction.sourceCount - accumulates;
       ++index) {
    if (halves[index]) instruction.sources[index].shift = 16;
  }
  if (!halves.empty() && halves.back() && instruction.result.width == 16) {
    instruction.result.shift = 16;
    instruction.rest = Rest::Kept;
    if (accumulates) instruction.sources[2].shift = 16;
  }
}

std::optional<VectorInstruction> readPlain(Statement& statement, const Model& model) {
  std::string name = statement.mnemonic;
  const bool writesExec = name.starts_with("v_cmpx_");
  if (writesExec) name.erase(name.find('x'), 1);
  const std::optional<Operation> operation = operationNamed(name);
  if (!operation) return {};
  const bool isRdna = model.isRdna();
  VectorInstruction instruction = assign(statement, *operation, model, !(writesExec && isRdna));
  instruction.writesExec = writesExec;
  if (isRdna || operation->has(KeepsOtherHalf)) instruction.rest = Rest::Kept;
  takeParts(statement, instruction);
  instruction.pattern = LanePattern::takeFrom(statement);
  instruction.clamps = statement.takeFlag("clamp");
  instruction.outputScale = static_cast<double>(statement.takeNumber("mul").value_or(1)) /
                            static_cast<double>(statement.takeNumber("div").value_or(1));
  if (name.find("_iu") != std::string::npos)
    instruction.option = statement.takeBits("neg_lo").value_or(0);
  if (name.starts_with("v_bitop3")) instruction.option = statement.takeNumber("bitop3").value_or(0);
  return instruction;
}

/// A packed instruction is the plain one twice, on the elements that its modifiers pick.
Action packedAction(Statement& statement, const Model& model) {
  const std::optional<Operation> operation = operationNamed("v" + statement.mnemonic.substr(4));
  if (!operation) return {};
  const unsigned bits = operation->result.bits;
  const unsigned picks[] = {statement.takeBits("op_sel").value_or(0),
                            statement.takeBits("op_sel_hi").value_or(7)};
  const unsigned negations[] = {statement.takeBits("neg_lo").value_or(0),
                                statement.takeBits("neg_hi").value_or(0)};
  VectorInstruction whole = assign(statement, *operation, model);
  whole.clamps = statement.takeFlag("clamp");
  whole.rest = Rest::Kept;
  whole.result.count = 1;
  VectorInstruction halves[] = {whole, whole};
  for (unsigned half = 0; half < 2; ++half) {
    for (unsigned index = 0; index < whole.sourceCount; ++index) {
      halves[half].sources[index].shift = bits * (picks[half] >> index & 1);
      halves[half].sources[index].isNegated = negations[half] >> index & 1;
    }
  }
  if (statement.mnemonic == "v_pk_mov_b32") halves[1].sources[0] = halves[0].sources[1];
  if (bits == 16) {
    halves[1].result.shift = 16;
  } else {
    ++halves[1].result.index;
  }
  return together(halves[0], halves[1]);
}

/// `v_fma_mix` computes in f32, from sources that are each f32 or f16.
Action mixedAction(Statement& statement, const Model& model) {
  Operation operation = *operationNamed("v_fma_f32");
  if (statement.mnemonic.ends_with("f16")) operation.result = kF16;
  const unsigned areHalves = statement.takeBits("op_sel_hi").value_or(0);
  const unsigned areHigh = statement.takeBits("op_sel").value_or(0) & areHalves;
  for (unsigned index = 0; index < 3; ++index) {
    if (areHalves >> index & 1) operation.sources[index] = kF16;
  }
  VectorInstruction instruction = assign(statement, operation, model);
  for (unsigned index = 0; index < 3; ++index)
    instruction.sources[index].shift = 16 * (areHigh >> index & 1);
  if (statement.mnemonic == "v_fma_mixhi_f16") instruction.result.shift = 16;
  instruction.type = kF32;
  instruction.rest = Rest::Kept;
  instruction.clamps = statement.takeFlag("clamp");
  instruction.pattern = LanePattern::takeFrom(statement);
  return alone(instruction);
}

/// Reads the statement as a move of the type that its mnemonic ends in.
VectorInstruction readMove(Statement& statement, const Model& model) {
  statement.mnemonic = "v_mov" + statement.mnemonic.substr(statement.mnemonic.rfind('_'));
  return *readPlain(statement, model);
}

VectorInstruction readDualHalf(Statement& statement, const Model& model) {
  statement.mnemonic.erase(1, std::string_view("_dual").size());
  if (statement.mnemonic == "v_cndmask_b32") statement.operands.push_back(Operand::scalar(Vcc));
  const std::optional<VectorInstruction> instruction = readPlain(statement, model);
  if (!instruction) fail("the simulator does not know this instruction");
  return *instruction;
}

}  // namespace

Action vectorAction(Statement& statement, const Model& model) {
  const std::string name = statement.mnemonic;
  if (!name.starts_with("v_")) return {};
  if (const std::optional<VectorInstruction> plain = readPlain(statement, model))
    return alone(*plain);
  if (name.starts_with("v_pk_")) return packedAction(statement, model);
  if (name.starts_with("v_fma_mix")) return mixedAction(statement, model);
  if (isOneOf(name, "v_swap_b{16,32}")) {
    const VectorInstruction forth = readMove(statement, model);
    std::swap(statement.operands.front(), statement.operands.back());
    return together(forth, readMove(statement, model));
  }
  if (!isOneOf(name, "v_movrel{s,d,sd}_b32")) return {};
  VectorInstruction move = readMove(statement, model);
  move.indexedOperands = (name != "v_movreld_b32" ? 1 : 0) | (name != "v_movrels_b32" ? 8 : 0);
  return alone(move);
}

Action scalarFloatAction(Statement& statement, const Model& model) {
  std::string& name = statement.mnemonic;
  const bool isFloat =
      name.ends_with("_f32") || name.ends_with("_f16") || name.starts_with("s_cvt_");
  if (!isFloat || !(name.starts_with("s_") || name.starts_with("v_s_"))) return {};
  const bool readsHighHalf = name == "s_cvt_hi_f32_f16";
  name = readsHighHalf ? "v_cvt_f32_f16" : "v_" + name.substr(name.find("s_") + 2);
  if (name.starts_with("v_cmp_")) statement.operands.insert(statement.operands.begin(), Operand{});
  const std::optional<Operation> operation = operationNamed(name);
  if (!operation) return {};
  VectorInstruction instruction = assign(statement, *operation, model, true, /*checksBus=*/false);
  if (readsHighHalf) instruction.sources[0].shift = 16;
  return [=](Wave& wave) {
    VectorInstruction::Outcome outcome;
    instruction.compute(wave, /*lanes=*/1, outcome);
    if (instruction.operation.has(Compares)) wave.scc = outcome.flags;
    wave.write(instruction.result, outcome.values[0]);
  };
}

Action dualAction(Statement& first, Statement& second, const Model& model) {
  return together(readDualHalf(first, model), readDualHalf(second, model));
}

}  // namespace lathe::tools::gpu
