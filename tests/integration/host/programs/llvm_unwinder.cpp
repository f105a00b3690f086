// A host whose unwinder is LLVM's, and that links nothing of libgcc. With any argument, it can open
// no file.

#include <dlfcn.h>
#include <unwind.h>

#include <cstdio>
#include <string_view>
#include <vector>

#include <lathe/jit.h>

#include "tests/integration/host/sandbox.h"

namespace {

long throwNumber(long number) { throw number; }

bool passesThrough(const lathe::Code& code, long wanted) {
  try {
    (*code.function<long()>("f"))();
  } catch (const long number) {
    return number == wanted;
  }
  return false;
}

lathe::Code throwing(const lathe::Jit& jit, long number) {
  lathe::Module module = jit.createModule();
  const lathe::Function inner = module.define<long()>("");
  inner.ret(inner.call(module.bind("throwNumber", &throwNumber), {number}) + 1);
  const lathe::Function f = module.define<long()>("f");
  f.store(f.constant(lathe::Type::I64, number), f.stackSlot(8 + number % 64));
  f.ret(f.call(inner) + 1);
  return *module.compile();
}

}  // namespace

int main(int argc, char** /*argv*/) {
  Dl_info unwinder = {};
  if (dladdr(dlsym(RTLD_DEFAULT, "_Unwind_RaiseException"), &unwinder) == 0 ||
      std::string_view(unwinder.dli_fname).find("libunwind") == std::string_view::npos) {
    std::puts("the unwinder is not LLVM's");
    return 1;
  }
  if (argc > 1) lathe::refuseAllFiles();
  const lathe::Jit jit;
  std::vector<lathe::Code> live(20);
  for (long round = 0; round < 200; ++round) {
    lathe::Code& code = live[round * 7 % live.size()];
    code = throwing(jit, round);
    if (!passesThrough(code, round)) return 1;
  }
}
