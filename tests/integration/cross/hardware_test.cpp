// What real AArch64 hardware needs. The core is built with -mbranch-protection=standard here, and
// the linker sends its calls of `syscall` through this file.

#include <linux/membarrier.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <atomic>
#include <bit>

#include "runtime/sites/stopped_frame.h"
#include "tests/integration/host/host_test.h"

namespace {

std::atomic<int> coreSyncs = 0;

}  // namespace

extern "C" {
long realSystemCall(long number, ...) __asm__("__real_syscall");
long countSystemCall(long number, long a, long b, long c, long d, long e,
                     long f) __asm__("__wrap_syscall");

long countSystemCall(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_membarrier &&
      static_cast<int>(a) == MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) {
    ++coreSyncs;
  }
  return realSystemCall(number, a, b, c, d, e, f);
}
}

namespace lathe {
namespace {

#ifdef __aarch64__
/// It must be the first to run the routine, since qemu checks for a landing pad as it translates.
TEST(Hardware, TheStopRoutineMayLieInAGuardedPage) {
  if ((getauxval(AT_HWCAP2) & HWCAP2_BTI) == 0) GTEST_SKIP() << "the CPU checks no branch targets";
  // Debian 12's start-up files have no landing pads, so the program as a whole cannot be guarded.
  inChild([] {
    const Code code = counterCode(Jit(), 4);
    const auto handler = [](Frame frame) { frame.returnFromFunction(frame.value(0) + 5); };
    ASSERT_FALSE(sitesOf(code).at(0).patchHandler(handler));
    const auto function = required(code.function<long()>("f"));
    const auto address = reinterpret_cast<uintptr_t>(runtime::stopRoutine());
    void* const page = std::bit_cast<void*>(address - address % getpagesize());
    ASSERT_EQ(mprotect(page, getpagesize(), PROT_READ | PROT_EXEC | PROT_BTI), 0);
    EXPECT_EQ(function(), 9);
  });
}

TEST(Hardware, AFrameThatIsLeftMayHaveSignedItsReturnAddress) {
  if ((getauxval(AT_HWCAP) & HWCAP_PACA) == 0) GTEST_SKIP() << "the CPU signs no addresses";
  int signedCount = 0;
  for (uint64_t address = 0x40'0000; address < 0x40'0100; address += 4) {
    runtime::SavedRegisters registers = {};
    uint64_t& link = registers.general[30];
    __asm__("mov x30, %1\n hint #25  // paciasp\n mov %0, x30" : "=r"(link) : "r"(address) : "x30");
    signedCount += link != address ? 1 : 0;
    registers.returnToCaller(0);
    EXPECT_EQ(registers.pc, address);
    EXPECT_EQ(link, address);
  }
  EXPECT_GT(signedCount, 0);
}
#endif

TEST(Hardware, EveryCoreResynchronisesAfterALoadAndAfterAPatch) {
  const Jit jit;
  coreSyncs = 0;
  const Code code = counterCode(jit, 4);
  EXPECT_GT(coreSyncs.exchange(0), 0);
  const auto handler = [](Frame) {};
  ASSERT_FALSE(sitesOf(code).at(0).patchHandler(handler));
  EXPECT_GT(coreSyncs.exchange(0), 0);
  EXPECT_EQ(run(code), 4);
  EXPECT_GT(coreSyncs, 0);
}

TEST(Hardware, AHandlerLeavesAFunctionThatSignsItsReturnAddress) {
  for (const std::string key : {"", "b_key"}) {
    const Code code = compileText(Jit(), "define i64 @f(i64 %x) branch_targets sign_always " + key +
                                             " {\n G_STACKMAP 1, 16, %x\n G_RETURN %x\n}");
    const auto handler = [](Frame frame) { frame.returnFromFunction(frame.value(0) + 1); };
    EXPECT_EQ(run(code, 4L), 4);
    ASSERT_FALSE(sitesOf(code).at(0).patchHandler(handler));
    EXPECT_EQ(run(code, 4L), 5);
  }
}

}  // namespace
}  // namespace lathe
