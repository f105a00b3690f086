// What a kernel finds when it starts, and what the reader makes of code objects, sound or damaged.

#include <elf.h>

#include <cstring>

#include <gmock/gmock.h>

#include "support/error.h"
#include "tests/integration/simulator/assembly.h"
#include "tools/simulator/model.h"

namespace lathe::tools::gpu {
namespace {

namespace hsa = runtime::hsa;
using testing::ElementsAre;
using testing::HasSubstr;

/// Counts each work-item in its own word of a 16 by 16 by 16 array, for groups of 4 by 4 by 4.
constexpr std::string_view kIds = R"(
define amdgpu_kernel void @run(ptr addrspace(1) %out) {
  %lx = call i32 @llvm.amdgcn.workitem.id.x()
  %ly = call i32 @llvm.amdgcn.workitem.id.y()
  %lz = call i32 @llvm.amdgcn.workitem.id.z()
  %gx = call i32 @llvm.amdgcn.workgroup.id.x()
  %gy = call i32 @llvm.amdgcn.workgroup.id.y()
  %gz = call i32 @llvm.amdgcn.workgroup.id.z()
  %cell = getelementptr [4 x [4 x [4 x [4 x [4 x i32]]]]], ptr addrspace(1) %out,
                        i32 %gz, i32 %lz, i32 %gy, i32 %ly, i32 %gx, i32 %lx
  atomicrmw add ptr addrspace(1) %cell, i32 1 monotonic
  ret void
}
)";

TEST(Dispatch, EachWorkItemOfAGridWithPartialGroupsRunsOnce) {
  for (const Model& model : kModels) {
    const std::string bytes = codeObjectOf(kIds, model.name);
    std::vector<uint32_t> words(4096);
    std::vector<uint32_t> expected = words;
    for (uint32_t cell = 0; cell < words.size(); ++cell) {
      expected[cell] = cell % 16 < 7 && cell / 16 % 16 < 9 && cell / 256 < 6;
    }
    simulate(hsa::readCodeObject(bytes), "run",
             {.grid = {7, 9, 6}, .group = {4, 4, 4}, .arguments = {inOut(words)}});
    EXPECT_EQ(words, expected) << model.name;
  }
}

constexpr std::string_view kEnvironment = R"(
@fixed = addrspace(3) global [5 x i32] poison
define amdgpu_kernel void @run(ptr addrspace(1) %out, ptr addrspace(3) align 32 %block) {
  store volatile i32 0, ptr addrspace(3) @fixed
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  call void @llvm.memcpy.p1.p4.i32(ptr addrspace(1) %out, ptr addrspace(4) %hidden, i32 24, i1 0)
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %second = getelementptr i32, ptr addrspace(1) %out, i32 6
  call void @llvm.memcpy.p1.p4.i32(ptr addrspace(1) %second, ptr addrspace(4) %packet, i32 32, i1 0)
  %last = getelementptr i32, ptr addrspace(1) %out, i32 14
  store ptr addrspace(3) %block, ptr addrspace(1) %last
  ret void
}
)";

TEST(Dispatch, FillsTheHiddenArgumentsThePacketAndLdsPointers) {
  const std::string bytes = codeObjectOf(kEnvironment);
  std::vector<uint32_t> words(15);
  simulate(
      hsa::readCodeObject(bytes), "run",
      {.grid = {11, 6, 1}, .group = {4, 2, 1}, .arguments = {inOut(words), hsa::LdsBlock{100}}});
  EXPECT_THAT(words, ElementsAre(2, 3, 1, 0x20004, 0x30001, 0,  // Counts, sizes, remainders.
                                 0x21402, 0x20004, 1, 11, 6, 1, 0, 132,  // The packet.
                                 32));
}

TEST(Dispatch, CountsEachInstructionOnceForEachWave) {
  const std::string bytes = Assembly{"gfx1100", "s_nop 0"}.codeObject();
  const Statistics statistics =
      simulate(hsa::readCodeObject(bytes), "run",
               {.grid = {100, 1, 1}, .group = {40, 1, 1}, .arguments = {hsa::Buffer{}}});
  EXPECT_EQ(statistics.waves, 5);
  EXPECT_EQ(statistics.instructions, 5 * 4);
}

TEST(CodeObject, GivesAKernelsMetadataAndDescriptor) {
  const std::string bytes = Assembly{"gfx90a", "", {{"group_segment_fixed_size", 48}}}.codeObject();
  const hsa::CodeObject object = hsa::readCodeObject(bytes);
  const hsa::Kernel& kernel = object.kernel("run");
  EXPECT_EQ(object.gpu, "gfx90a");
  EXPECT_EQ(kernel.vgprs, 8);
  EXPECT_EQ(kernel.sgprs, 16);
  EXPECT_EQ(kernel.descriptor.ldsBytes, 48);
  EXPECT_EQ(kernel.descriptor.waveSize(), 64);
}

TEST(CodeObject, AnyTruncationIsAnError) {
  const std::string bytes = Assembly{"gfx1100"}.codeObject();
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(guarded([&] { hsa::readCodeObject(bytes.substr(0, size)); })) << size;
  }
}

TEST(CodeObject, ADamagedByteRunsOrGivesAnErrorOfLathesOwn) {
  const std::string sound = Assembly{"gfx90a"}.codeObject();
  unsigned refused = 0;
  for (size_t at = 0; at < sound.size(); ++at) {
    std::string bytes = sound;
    bytes[at] ^= 0x81;
    const Status status = guarded(
        [&] { simulate(hsa::readCodeObject(bytes), "run", {.arguments = {hsa::Buffer{}}}, 1000); });
    if (status) continue;
    ++refused;
    EXPECT_THAT(status.error().message(), testing::Not(HasSubstr("internal error"))) << at;
  }
  EXPECT_GT(refused, 200);
}

template <typename Record>
Record recordAt(const std::string& bytes, uint64_t offset) {
  Record record;
  std::memcpy(&record, &bytes[offset], sizeof record);
  return record;
}

/// The code object with more headers after its own, which `table` and `count` tell of.
template <typename Header>
std::string withHeaders(std::string bytes, Elf64_Off Elf64_Ehdr::* table,
                        Elf64_Half Elf64_Ehdr::* count, const std::vector<Header>& more) {
  auto header = recordAt<Elf64_Ehdr>(bytes, 0);
  const std::string own = bytes.substr(header.*table, header.*count * sizeof(Header));
  header.*table = bytes.size();
  header.*count += more.size();
  bytes += own;
  for (const Header& each : more) bytes += hsa::valueOf(each).bytes;
  return bytes.replace(0, sizeof header, hsa::valueOf(header).bytes);
}

std::string refusalOf(const std::string& bytes) {
  const Status status = guarded(
      [&] { checkLaunch(hsa::readCodeObject(bytes), "run", {.arguments = {hsa::Buffer{}}}); });
  return status ? "" : status.error().message();
}

TEST(CodeObject, HasFewSegmentsWhichMayLieFarOut) {
  const std::string sound = Assembly{"gfx90a"}.codeObject();
  const auto withSegments = [&](size_t count) {
    const Elf64_Phdr far = {.p_type = PT_LOAD, .p_flags = PF_X, .p_vaddr = 1 << 30};
    return withHeaders(sound, &Elf64_Ehdr::e_phoff, &Elf64_Ehdr::e_phnum, std::vector(count, far));
  };
  EXPECT_EQ(refusalOf(withSegments(1)), "");
  EXPECT_THAT(refusalOf(withSegments(64)), HasSubstr("more than 64 segments"));
}

TEST(CodeObject, CannotHaveTheSameBytesReadOverAndOver) {
  const std::string sound = Assembly{"gfx90a"}.codeObject();
  constexpr size_t kSize = 1000 * sizeof(Elf64_Sym);
  const Elf64_Shdr symbols = {.sh_type = SHT_SYMTAB, .sh_offset = sound.size(), .sh_size = kSize};
  const auto withTables = [&](size_t count) {
    return withHeaders(sound + std::string(kSize, 0), &Elf64_Ehdr::e_shoff, &Elf64_Ehdr::e_shnum,
                       std::vector(count, symbols));
  };
  EXPECT_EQ(refusalOf(withTables(1)), "");
  EXPECT_THAT(refusalOf(withTables(100)), HasSubstr("overlap"));
}

}  // namespace
}  // namespace lathe::tools::gpu
