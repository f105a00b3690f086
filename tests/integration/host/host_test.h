// What the tests of Lathe as a guest share. Some are also built for AArch64, where there is no
// gmock.
#pragma once

#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <sstream>
#include <stdexcept>
#include <string>

#include <gtest/gtest.h>
#include <lathe/runtime.h>

#include "tests/sanitizers.h"

namespace lathe {

/// Ends the test if there is no value.
template <typename T>
T required(Expected<T> expected) {
  if (!expected) throw std::logic_error(expected.error().message);
  return std::move(*expected);
}

inline Code compileText(const Jit& jit, std::string_view text) {
  return required(jit.parse(text).compile());
}

/// Calls the function `f`.
template <typename Result = long, typename... Arguments>
Result run(const Code& code, Arguments... arguments) {
  return required(code.function<Result(Arguments...)>("f"))(arguments...);
}

/// Its `f` gives `number`.
inline Code constantCode(const Jit& jit, long number) {
  Module module = jit.createModule();
  module.define<long()>("f").ret(number);
  return required(module.compile());
}

/// Its `f` has a stack map, and counts in a variable from `first` on.
inline Code counterCode(const Jit& jit, long first) {
  Module module = jit.createModule();
  const Function f = module.define<long()>("f");
  const Value counter = f.addressOf(module.addGlobal("counter", &first, sizeof first));
  const Value count = f.load(Type::I64, counter);
  stackMap(f, 1, 16, {count});
  f.store(count + 1, counter);
  f.ret(count);
  return required(module.compile());
}

/// Its `f` calls its argument through `depth` more functions.
inline Code relayCode(const Jit& jit, int depth) {
  Module module = jit.createModule();
  Function inner = module.define<long(void (*)())>(depth == 0 ? "f" : "innermost");
  inner.setInlining(Inlining::Never);
  inner.callPointer({Type::Void, {}}, inner.parameter(0), {});
  inner.ret(0);
  for (int level = 1; level <= depth; ++level) {
    const Function outer = module.define<long(void (*)())>(level == depth ? "f" : "");
    outer.setInlining(Inlining::Never);
    outer.store(outer.parameter(0), outer.stackSlot(8 * level));
    outer.ret(outer.call(inner, {outer.parameter(0)}) + 1);
    inner = outer;
  }
  return required(module.compile());
}

inline std::string memoryMap() {
  std::ostringstream text;
  text << std::ifstream("/proc/self/maps").rdbuf();
  return text.str();
}

inline long mappingCount() { return std::ranges::count(memoryMap(), '\n'); }

inline long residentBytes() {
  malloc_trim(0);
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize();
}

inline long heapBytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<long>(heap.uordblks + heap.hblkhd);
}

inline int statusOf(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

/// Runs `work` in a child, whose status is 0 unless an expectation fails there.
inline pid_t startChild(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child != 0) return child;
  // One that hangs must not outlive the test.
  constexpr unsigned kPatienceSeconds = 600;
  alarm(kPatienceSeconds);
  EXPECT_NO_THROW(work());
  std::fflush(stdout);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

inline void inChild(const std::function<void()>& work) { EXPECT_EQ(statusOf(startChild(work)), 0); }

}  // namespace lathe
