// One module on several threads.

#include "tests/integration/api/api_test.h"

namespace lathe {
namespace {

constexpr int kFunctions = 100;
constexpr int kSteps = 50;

Module moduleOf(const Jit& jit) {
  Module module = jit.createModule();
  for (int at = 0; at < kFunctions; ++at) {
    const Function f = module.define<int(int)>("f" + std::to_string(at));
    Value sum = f.parameter(0);
    for (int step = 0; step < kSteps; ++step) sum = sum + f.parameter(0);
    f.ret(sum + at);
  }
  return module;
}

TEST(CompileThreads, GiveTheSameObject) {
  const Jit alone;
  const Jit several({.threads = 4});
  EXPECT_TRUE(valueOf(moduleOf(alone).emitObject()) == valueOf(moduleOf(several).emitObject()));
}

TEST(CompileThreads, ServeOneModuleAfterAnother) {
  const Jit jit({.verify = true, .threads = 3});
  for (int round = 0; round < 3; ++round) {
    const Code code = valueOf(moduleOf(jit).compile());
    for (int at = 0; at < kFunctions; ++at)
      EXPECT_EQ(valueOf(code.function<int(int)>("f" + std::to_string(at)))(2),
                2 * (kSteps + 1) + at);
  }
}

}  // namespace
}  // namespace lathe
