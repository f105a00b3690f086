// `lathe-gpu-bench` measures what it should, and has no figures for code that is wrong.

#include <cmath>

#include <gmock/gmock.h>
#include <llvm/Support/JSON.h>

#include "support/error.h"
#include "tools/common/files.h"
#include "tools/common/process.h"

namespace lathe::tools {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

constexpr const char* kProgram = LATHE_BINARY_DIR "/lathe-gpu-bench";
constexpr const char* kSaxpy = LATHE_SOURCE_DIR "/bench/kernels/saxpy.c";

TEST(Bench, GivesRatiosAndTheirMeansAsJson) {
  const ProcessResult result = runToSuccess({kProgram, "--rounds=1", "--json=-", kSaxpy});
  const llvm::json::Value json = llvm::cantFail(llvm::json::parse(result.output));
  const llvm::json::Array& kernels = *json.getAsObject()->getArray("kernels");
  const llvm::json::Value& means = *json.getAsObject()->getObject("geometric_mean")->get("all");
  ASSERT_EQ(kernels.size(), 3);
  for (const char* topic : {"vgprs", "instructions"}) {
    const auto figureOf = [&](const llvm::json::Value& row, const char* column) {
      return row.getAsObject()->getObject(topic)->getNumber(column).value_or(NAN);
    };
    double product = 1;
    for (const llvm::json::Value& kernel : kernels)
      product *= figureOf(kernel, "lathe") / figureOf(kernel, "llvm-O2");
    EXPECT_GT(product, 0) << topic;
    EXPECT_NEAR(figureOf(means, "lathe/llvm-O2"), std::cbrt(product), 1e-9) << topic;
  }
}

TEST(Bench, KeepsAKernelThatDiffersFromItsHostBuildOutOfTheTables) {
  const ScratchFolder folder;
  writeFile(folder.pathOf("differs.c"), R"(#include "kernel.h"
                                           RUN { out[0] = sizeof(long double); })");
  const ProcessResult result =
      runProcess({kProgram, "--rounds=1", "--target=gfx942", kSaxpy, folder.pathOf("differs.c")});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.output, ContainsRegex("Failed: differs on gfx942: .*out.0. is 0x8, not 0x10"));
  for (const char* title : {"IR to object", "Lathe's stages", "VGPRs", "Instructions executed"}) {
    EXPECT_THAT(result.output, ContainsRegex(concat(title, "[^\n]*\n[^\n]+\n  saxpy +gfx942",
                                                    "( +[0-9.]+)+\n  geometric mean")));
  }
}

TEST(Bench, RefusesWhatItCannotMeasure) {
  EXPECT_THAT(runProcess({kProgram, "--target=x86_64"}).errors, HasSubstr("is not a GPU"));
  EXPECT_THAT(runProcess({kProgram, "--rounds=0"}).errors, HasSubstr("a number from 1 up"));
}

}  // namespace
}  // namespace lathe::tools
