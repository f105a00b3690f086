// Runs the rows of the scalar unit.

#include <algorithm>

#include "support/bits.h"
#include "support/error.h"
#include "tools/simulator/action.h"
#include "tools/simulator/operation.h"

namespace lathe::tools::gpu {
namespace {

struct ScalarInstruction {
  Operation operation;
  Operand result;
  Operand sources[2];

  uint64_t compute(Wave& wave) const {
    Lane lane = {operation.sources[0], operation.result, 0, wave.scc};
    const Input a = inputOf(wave.read(sources[0]), operation.sources[0]);
    const Input b = inputOf(wave.read(sources[1]), operation.sources[1]);
    const uint64_t value = operation.rule.integer(a, b, {}, lane) & lowBits(operation.result.bits);
    wave.scc = operation.traits & (Compares | TestsResult) ? value != 0 : lane.flag;
    return value;
  }

  void operator()(Wave& wave) const { wave.write(result, compute(wave)); }
};

/// `s_and_saveexec_b64` and its kin are a plain operation whose second source and result are EXEC.
Action execAction(const Statement& statement) {
  for (const std::string_view form : {"_saveexec", "_wrexec"}) {
    std::string name = statement.mnemonic;
    const size_t place = name.find(form);
    if (place == std::string::npos) continue;
    const std::optional<Operation> operation = operationNamed(name.erase(place, form.size()));
    if (!operation) return {};
    const Operand exec = Operand::scalar(Exec, operation->result.bits / 32);
    const ScalarInstruction instruction = {
        *operation, statement.operand(0), {statement.operand(1).as(operation->result), exec}};
    return [=, savesOld = form == "_saveexec"](Wave& wave) {
      const uint64_t old = wave.read(exec);
      const uint64_t value = instruction.compute(wave);
      wave.write(exec, value);
      wave.write(instruction.result, savesOld ? old : value);
    };
  }
  return {};
}

Action relativeMoveAction(const Statement& statement) {
  const Operand result = statement.operand(0);
  const Operand source = statement.operand(1).as(result.count == 2 ? kU64 : kU32);
  return [=, movesResult = statement.mnemonic.starts_with("s_movreld")](Wave& wave) {
    Operand to = result;
    Operand from = source;
    Operand& moved = movesResult ? to : from;
    if (uint64_t{moved.index} + wave.scalar(M0) + moved.count > Vcc)
      fail("M0 leads outside the SGPRs");
    moved.index += wave.scalar(M0);
    wave.write(to, wave.read(from));
  };
}

}  // namespace

Action scalarAction(Statement& statement, const Model& /*model*/) {
  const std::string& name = statement.mnemonic;
  if (!name.starts_with("s_")) return {};
  const std::optional<Operation> operation = operationNamed(name);
  if (!operation) {
    return isOneOf(name, "s_movrel{s,d}_b{32,64}") ? relativeMoveAction(statement)
                                                   : execAction(statement);
  }
  if (isOneOf(wordsOf(name, '_')[1], "{mov,cmov,add,mul,cmp}k")) {
    statement.operands.back().value =
        inputOf(statement.immediate(), {operation->result.kind, 16}).i;
  }
  ScalarInstruction instruction = {*operation};
  std::vector<Operand> sources = statement.operands;
  if (!operation->has(Compares)) {
    instruction.result = statement.operand(0);
    sources.erase(sources.begin());
  }
  if (operation->has(Accumulates)) sources.push_back(instruction.result);
  sources.resize(2);
  for (size_t index = 0; index < 2; ++index) {
    instruction.sources[index] = sources[index].as(operation->sources[index]);
  }
  return instruction;
}

}  // namespace lathe::tools::gpu
