// A fixture for tests that make one function after another with a FunctionBuilder.
#pragma once

#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "mir/build/function_builder.h"
#include "mir/verifier/verifier.h"
#include "opt/lower_switches.h"
#include "tests/unit/mir/interpreter.h"

namespace lathe::mir::test {

class BuilderFixture : public ::testing::Test {
 protected:
  void begin(const Signature& signature) {
    function.reset(module, symbol, module.addSignature(signature));
    build.begin(function);
  }
  void begin(std::initializer_list<Type> parameters, Type result = {}) {
    Signature signature;
    for (const Type type : parameters) signature.parameters.push_back({type});
    if (result) signature.results.push_back({result});
    begin(signature);
  }
  void returnValue(Value value) { build.returnValues({&value, 1}); }
  void finish() {
    build.finish();
    verify(function);
    opt::SwitchLowering().run(function);
    verify(function);
  }
  /// The message with which `work` fails.
  static std::string errorOf(auto work) {
    const Status status = guarded(work);
    return status ? "no error" : status.error().message();
  }

  std::vector<BlockId> addBlocks(size_t count) {
    std::vector<BlockId> blocks(count);
    for (BlockId& block : blocks) block = build.addBlock();
    return blocks;
  }
  size_t countOf(Opcode opcode) const {
    size_t count = 0;
    for (const Block& block : function.blocks) {
      for (const InstId id : block.insts) count += function.insts[id].opcode == opcode ? 1 : 0;
    }
    return count;
  }

  size_t phiInputCount() const {
    size_t count = 0;
    for (const BlockId id : function.blocks.ids()) {
      count += function.phisOf(id).size() * function.blocks[id].predecessors.size();
    }
    return count;
  }

  size_t below(size_t bound) { return random() % bound; }
  template <typename Items>
  auto oneOf(const Items& items) {
    return items[below(items.size())];
  }
  /// Often near 0 or a power of two, where mistakes are.
  Word tellingNumber(unsigned bits) {
    const Word base = oneOf(std::array<Word, 4>{0, Word{1} << below(bits), Word{1} << (bits - 1),
                                                Word{random()} << 64 | random()});
    return cut(base + below(5) - 2, bits);
  }

  Machine machine;
  Module module{machine};
  SymbolId symbol = module.addSymbol({.name = "f", .isDefined = true});
  Function function;
  FunctionBuilder build;
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): runs must be repeatable.
};

}  // namespace lathe::mir::test
