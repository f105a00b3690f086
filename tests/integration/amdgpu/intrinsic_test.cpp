// In the simulator, Lathe's code for an operation gives the bytes that llc's gives, on each GPU
// that Lathe takes it for.

#include <random>

#include <gtest/gtest.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Support/raw_ostream.h>

#include "isel/amdgpu/intrinsics.h"
#include "support/error.h"
#include "tests/integration/amdgpu/building.h"
#include "tests/integration/amdgpu/review.h"
#include "tests/integration/amdgpu/samples.h"
#include "tools/simulator/simulator.h"

namespace lathe::amdgpu {
namespace {

namespace hsa = runtime::hsa;

constexpr uint32_t kItems = 64, kBytesPerItem = 512;

/// In `text`, each `?` is a value that differs between lanes, of the type that comes before it.
/// `%buffer` describes the input, `%fat` points into it, and `%at` is an offset in or past it.
struct Operation {
  std::string type;
  std::string text;
};

const std::vector<Operation>& listedOperations() {
  static const std::vector<Operation> kListed = {
      {"i32", "call i32 @$update.dpp(i32 ?, i32 ?, i32 273, i32 14, i32 7, i1 false)"},
      {"double", "call double @$update.dpp(double ?, double ?, i32 27, i32 15, i32 15, i1 true)"},
      {"float", "call float @$update.dpp(float ?, float ?, i32 322, i32 10, i32 15, i1 false)"},
      {"i32", "call i32 @$mov.dpp(i32 ?, i32 321, i32 15, i32 15, i1 true)"},
      {"i32", "call i32 @$mov.dpp8(i32 ?, i32 342391)"},
      {"i32",
       "call i32 @$permlane16(i32 ?, i32 ?, i32 19088743, i32 -1985229329, i1 false, i1 false)"},
      {"i64", "call i64 @$permlanex16(i64 ?, i64 ?, i32 %word, i32 7, i1 true, i1 false)"},
      {"{i32, i32}", "call {i32, i32} @$permlane16.swap(i32 ?, i32 ?, i1 false, i1 false)"},
      {"{i32, i32}", "call {i32, i32} @$permlane32.swap(i32 ?, i32 ?, i1 false, i1 false)"},
      {"i32", "call i32 @$writelane(i32 %word, i32 5, i32 ?)"},
      {"float", "call float @$fdot2(<2 x half> ?, <2 x half> ?, float ?, i1 false)"},
      {"float", "call float @$fdot2.f32.bf16(<2 x bfloat> ?, <2 x bfloat> ?, float ?, i1 false)"},
      {"half", "call half @$fdot2.f16.f16(<2 x half> ?, <2 x half> ?, half ?)"},
      {"bfloat", "call bfloat @$fdot2.bf16.bf16(<2 x bfloat> ?, <2 x bfloat> ?, bfloat ?)"},
      {"i32", "call i32 @$sdot2(<2 x i16> ?, <2 x i16> ?, i32 ?, i1 true)"},
      {"i32", "call i32 @$udot2(<2 x i16> ?, <2 x i16> ?, i32 ?, i1 false)"},
      {"i32", "call i32 @$sdot4(i32 ?, i32 ?, i32 ?, i1 false)"},
      {"i32", "call i32 @$udot4(i32 ?, i32 ?, i32 7, i1 true)"},
      {"i32", "call i32 @$sudot4(i1 true, i32 ?, i1 false, i32 ?, i32 ?, i1 false)"},
      {"i32", "call i32 @$sdot8(i32 ?, i32 ?, i32 ?, i1 false)"},
      {"i32", "call i32 @$sudot8(i1 false, i32 ?, i1 true, i32 ?, i32 ?, i1 true)"},
      {"half", "call half @$rcp(half ?)"},
      {"half", "call half @$fract(half ?)"},
      {"half", "call half @$sin(half ?)"},
      {"i16", "call i16 @$frexp.exp(half ?)"},
      {"half", "call half @$fmed3(half ?, half ?, half ?)"},
      {"half", "call half @llvm.fma(half ?, half ?, half ?)"},
      {"<4 x half>", "call <4 x half> @llvm.fma(<4 x half> ?, <4 x half> ?, <4 x half> ?)"},
      {"<3 x half>", "fsub <3 x half> ?, ?"},
      {"<4 x float>", "fmul <4 x float> ?, ?"},
      {"<4 x i16>", "call <4 x i16> @llvm.smin(<4 x i16> ?, <4 x i16> ?)"},
      {"float", "frem float ?, ?"},
      {"double", "frem double ?, ?"},
      {"half", "frem half ?, ?"},
      {"<4 x i32>",
       "call <4 x i32> @$raw.ptr.buffer.load(ptr addrspace(8) %buffer, i32 %at, i32 16, i32 0)"},
      {"i16", "call i16 @$raw.ptr.buffer.load(ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)"},
      {"i32",
       "call i32 @$raw.ptr.buffer.atomic.sub(i32 ?, ptr addrspace(8) %buffer, i32 %at, i32 0, i32 "
       "0)"},
      {"i32",
       "call i32 @$raw.ptr.buffer.atomic.cmpswap(i32 ?, i32 ?, ptr addrspace(8) %buffer, i32 %at, "
       "i32 0, i32 0)"},
      {"float",
       "call float @$raw.ptr.buffer.atomic.fadd(float ?, ptr addrspace(8) %buffer, i32 %at, i32 0, "
       "i32 0)"},
      {"<2 x float>", "load <2 x float>, ptr addrspace(7) %fat"},
      {"i32", "atomicrmw add ptr addrspace(7) %fat, i32 ? monotonic"},
      {"<8 x float>",
       "call <8 x float> @$wmma.f32.16x16x16.f16(<16 x half> ?, <16 x half> ?, <8 x float> ?)"},
      {"<8 x float>",
       "call <8 x float> @$wmma.f32.16x16x16.bf16(<8 x i16> ?, <8 x i16> ?, <8 x float> "
       "zeroinitializer)"},
      {"<16 x half>",
       "call <16 x half> @$wmma.f16.16x16x16.f16.tied(<16 x half> ?, <16 x half> ?, <16 x half> ?, "
       "i1 true)"},
      {"<8 x half>",
       "call <8 x half> @$wmma.f16.16x16x16.f16(<8 x half> ?, <8 x half> ?, <8 x half> ?, i1 "
       "false)"},
      {"<8 x i32>",
       "call <8 x i32> @$wmma.i32.16x16x16.iu8(i1 true, <4 x i32> ?, i1 false, <4 x i32> ?, <8 x "
       "i32> ?, i1 true)"},
      {"<8 x i32>",
       "call <8 x i32> @$wmma.i32.16x16x32.iu4(i1 false, <2 x i32> ?, i1 true, <2 x i32> ?, <8 x "
       "i32> ?, i1 false)"},
      {"<8 x float>",
       "call <8 x float> @$wmma.f32.16x16x16.fp8.bf8(<2 x i32> ?, <2 x i32> ?, <8 x float> ?)"},
      {"<16 x float>",
       "call <16 x float> @$mfma.f32.16x16x1f32(float ?, float ?, <16 x float> ?, i32 1, i32 1, "
       "i32 3)"},
  };
  return kListed;
}

/// LLVM knows their types.
std::vector<Operation> allMfmas() {
  std::vector<Operation> operations;
  llvm::LLVMContext context;
  const auto textOf = [](llvm::Type* type) {
    std::string text;
    llvm::raw_string_ostream(text) << *type;
    return text;
  };
  for (const std::string_view name : intrinsicNames()) {
    if (!name.starts_with("llvm.amdgcn.mfma.")) continue;
    const llvm::FunctionType* type =
        llvm::Intrinsic::getType(context, llvm::Intrinsic::lookupIntrinsicID(name));
    const std::string sum = textOf(type->getReturnType());
    const std::string factor = textOf(type->getParamType(0));
    operations.push_back({sum, concat("call ", sum, " @", name, '(', factor, " ?, ", factor, " ?, ",
                                      sum, " ?, i32 0, i32 0, i32 0)")});
  }
  return operations;
}

std::string kernelFor(const Operation& operation, size_t number) {
  std::string text = filledIn(operation.text, "$", "llvm.amdgcn.");
  std::string loads;
  std::string type;
  for (size_t at = 0, count = 0; (at = text.find('?')) != std::string::npos; ++count) {
    if (text[at - 2] != ',') {
      const size_t start =
          text[at - 2] == '>' ? text.rfind('<', at) : text.find_last_of("( ", at - 2) + 1;
      type = text.substr(start, at - start);
    }
    loads += concat("%p", count, " = getelementptr i8, ptr addrspace(1) %mine, i32 ", 128 * count,
                    "\n%x", count, " = load ", type, ", ptr addrspace(1) %p", count, '\n');
    text.replace(at, 1, concat("%x", count));
  }
  return concat("define amdgpu_kernel void @k", number,
                R"((ptr addrspace(1) %data, i32 %word) "amdgpu-flat-work-group-size"="1,64" {
    %me = call i32 @llvm.amdgcn.workitem.id.x()
    %at = mul i32 %me, 512
    %mine = getelementptr i8, ptr addrspace(1) %data, i32 %at
    %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %data, i16 0, i64 20000, i32 159744)
    %start = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
    %fat = getelementptr i8, ptr addrspace(7) %start, i32 %at
    %out = getelementptr i8, ptr addrspace(1) %mine, i32 384
  )",
                loads, "%result = ", text, "\nstore ", operation.type,
                " %result, ptr addrspace(1) %out\nret void\n}\n");
}

/// Finite and moderate in every format, with both signs.
std::string input() {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random(1);
  std::string bytes(kItems * kBytesPerItem, 0);
  for (char& byte : bytes) byte = static_cast<char>((0x3a + random() % 8) | (random() & 0x80));
  return bytes;
}

/// The memory afterwards, or an error.
std::string outcomeOf(const std::string& object, size_t number) {
  std::string data = input();
  const Status status = guarded([&] {
    tools::gpu::simulate(
        hsa::readCodeObject(object), concat('k', number),
        {{kItems, 1, 1}, {kItems, 1, 1}, {hsa::inOut(data), hsa::valueOf(0x1357'9bdfU)}});
  });
  return status ? data : status.error().message();
}

void compareWithLlvm(const std::vector<Operation>& operations) {
  std::vector<std::string> refusals(operations.size(), "");
  std::vector<bool> isTaken(operations.size());
  for (const Arch gpu : kGpus) {
    SCOPED_TRACE(nameOf(gpu));
    std::string ir;
    std::vector<size_t> taken;
    for (size_t at = 0; at < operations.size(); ++at) {
      const std::string kernel = kernelFor(operations[at], at);
      if (const auto object = guarded([&] { return buildWithLathe(kernel, gpu); }); !object) {
        refusals[at] += concat(object.error().message(), '\n');
        continue;
      }
      ir += kernel;
      taken.push_back(at);
      isTaken[at] = true;
    }
    if (taken.empty()) continue;
    const std::string ours = buildWithLathe(ir, gpu);
    const std::string theirs = buildWithLlc(ir, gpu);
    for (const size_t at : taken) {
      const std::string expected = outcomeOf(theirs, at);
      const std::string actual = outcomeOf(ours, at);
      ASSERT_EQ(expected.size(), input().size()) << expected;
      EXPECT_TRUE(actual == expected)
          << operations[at].text << (actual.size() == expected.size() ? "" : actual);
    }
    EXPECT_EQ(whatLlvmAddsTo(llvmMirOf(ours, gpu), gpu), "");
  }
  for (size_t at = 0; at < operations.size(); ++at)
    EXPECT_TRUE(isTaken[at]) << operations[at].text << '\n' << refusals[at];
}

TEST(Operations, GiveWhatLlvmsCodeGives) { compareWithLlvm(listedOperations()); }
TEST(Operations, OnMatricesGiveWhatLlvmsCodeGives) { compareWithLlvm(allMfmas()); }

}  // namespace
}  // namespace lathe::amdgpu
