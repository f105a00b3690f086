// Builds a function twice, legalizes one copy, and checks that the two do the same.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <gtest/gtest.h>

#include "isel/legalize/legalizer.h"
#include "isel/x86/legalize/legality.h"
#include "isel/x86/machine.h"
#include "mir/build/function_builder.h"
#include "tests/unit/interpreter/interpreter.h"

namespace lathe::test {

/// The interpreter knows generic opcodes only. tests/fuzz runs vectors in registers.
inline isel::LegalityRules withoutVectorRegisters(isel::LegalityRules rules) {
  rules.vectors = {.firstIntrinsic = rules.vectors.firstIntrinsic};
  return rules;
}

class LegalizerTest : public testing::Test {
 protected:
  using Values = std::vector<mir::Value>;
  /// Makes the results of the inputs.
  using Body = std::function<Values(mir::FunctionBuilder&, const Values&)>;
  using Parameters = std::vector<mir::Parameter>;

  /// A verified function that takes `parameters` and returns what `body` makes.
  std::unique_ptr<mir::Function> build(const Parameters& parameters, const Parameters& results,
                                       const Body& body);
  /// Also verifies the outcome.
  void legalize(mir::Function& function);
  /// The message with which the legalizer refuses `body`.
  std::string refusalOf(const Parameters& parameters, const Body& body);

  /// A function of two pointers, which loads the inputs from one and stores results to the other.
  std::unique_ptr<mir::Function> buildInMemory(const Parameters& inputs, const Body& body);
  std::vector<Lanes> runInMemory(const mir::Function& function, const Parameters& inputs,
                                 const std::vector<Lanes>& arguments);
  /// Tries edge and random inputs, or just `arguments`. Float results may be any NaN for a NaN.
  void expectSame(const Parameters& inputs, const Body& body, bool resultIsFloat = false,
                  const std::vector<std::vector<Lanes>>& arguments = {});
  /// For one unfolded instruction. `constantRhs` takes the place of its last input.
  void expectSame(mir::Opcode opcode, mir::Type result, const std::vector<mir::Type>& inputs,
                  std::optional<mir::Operand> extra = {}, std::optional<Bits> constantRhs = {});

  static mir::Value constant(mir::FunctionBuilder& b, mir::Type type, Bits bits);
  Bits randomBits() { return Bits{random_()} << 64 | random_(); }
  Bits interestingInteger(unsigned width);
  Bits interestingFloat(unsigned width);

  mir::Machine machine{.intrinsics = x86::machine().intrinsics};
  mir::Module module{machine};
  isel::LegalityRules rules = withoutVectorRegisters(x86::legalityRules({}));
  bool optimize = true;
  unsigned trials = 24;
  Interpreter interpreter;

 private:
  std::vector<Lanes> interestingArguments(const Parameters& inputs);

  mir::FunctionBuilder builder_;
  isel::Legalizer legalizer_;
  std::mt19937_64 random_{5489};  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  std::vector<mir::Type> resultTypes_;
};

}  // namespace lathe::test
