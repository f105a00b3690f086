// Selection predicts which registers will be zero above their values. The verifier holds it to
// that.

#include <gmock/gmock.h>

#include "jit/pipeline/ports.h"
#include "mir/function.h"
#include "mir/verifier/verifier.h"

namespace lathe::isel {
namespace {

using namespace mir;

/// What the verifier says if the s32 result of `row` at this size was taken to be zero-extended.
std::string verdictOn(Arch arch, std::string_view row, unsigned bytes) {
  const Machine& machine = jit::machineFor(arch);
  const auto opcodeNamed = [&](std::string_view name) {
    const auto found = std::ranges::find(machine.instructions, name, &OpcodeInfo::name);
    return static_cast<Opcode>(kFirstMachineOpcode + (found - machine.instructions.begin()));
  };
  Module module(machine);
  Function function;
  function.reset(module, module.addSymbol({.name = "f", .isDefined = true}),
                 module.addSignature({}));
  function.stage = Stage::Select;
  const BlockId block = function.addBlock();
  const Value input = function.addValue(s32, Bank::Gpr);
  const Value result = function.addValue(s32, Bank::Gpr);
  function.append(block,
                  function.addInst(opcodeNamed("Undefined"), 1, std::array<Operand, 1>{input}, 4));
  function.append(block, function.addInst(opcodeNamed(row), 1,
                                          std::array<Operand, 3>{result, input, input}, bytes));
  function.append(block, function.addInst(opcodeNamed("Ret"), 0, {}));
  function.assumedZeroExtended = {result};
  const Status status = guarded([&] { verify(function); });
  return status ? "" : status.error().message();
}

TEST(ZeroExtension, TheRowMustPromiseWhatSelectionAssumed) {
  for (const Arch arch : {Arch::X86_64, Arch::AArch64}) {
    EXPECT_EQ(verdictOn(arch, "Add", 4), "");
    EXPECT_THAT(verdictOn(arch, "Add", 8), testing::HasSubstr("its row does not promise"));
  }
}

}  // namespace
}  // namespace lathe::isel
