// A host with Lathe linked in, that also loads liblathe-c.so. The two are used at once, and the
// library leaves nothing behind when it is unloaded.

#include <dlfcn.h>

#include <cstdio>
#include <filesystem>
#include <string_view>
#include <thread>

#include <lathe/jit.h>

namespace {

using Relay = long(long (*)());

constexpr std::string_view kViaSecond = R"(
  @depth = thread_local global i64 1
  define i64 @viaSecond(ptr %callee) {
    %place = G_THREAD_LOCAL @depth
    %step:s64 = G_LOAD %place
    %result = G_CALL i64 %callee()
    %sum = G_ADD %result, %step
    G_RETURN %sum
  })";

/// Has the library's code call `callee`, and gives one more than that does.
long callThrough(void* library, long (*callee)()) {
  const auto find = [&]<typename F>(F* /*like*/, const char* name) {
    return reinterpret_cast<F*>(dlsym(library, name));
  };
  LatheJit* const jit = find(latheJitCreate, "latheJitCreate")(0);
  LatheModule* const module =
      find(latheModuleParse, "latheModuleParse")(jit, kViaSecond.data(), kViaSecond.size(), "");
  LatheCode* code = nullptr;
  void* address = nullptr;
  find(latheModuleCompile, "latheModuleCompile")(module, &code);
  find(latheCodeAddress, "latheCodeAddress")(code, "viaSecond", &address);
  const long result = address ? reinterpret_cast<Relay*>(address)(callee) : -1;
  find(latheCodeFree, "latheCodeFree")(code);
  find(latheModuleFree, "latheModuleFree")(module);
  find(latheJitFree, "latheJitFree")(jit);
  return result;
}

lathe::Code constant(const lathe::Jit& jit, const char* name) {
  lathe::Module module = jit.createModule();
  module.define<long()>(name).ret(41);
  return *module.compile();
}

long descriptorCount() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const lathe::Jit jit;
  const lathe::Code own = constant(jit, "viaFirst");
  const auto viaFirst = *own.function<long()>("viaFirst");
  const long descriptors = descriptorCount();
  for (int round = 0; round < 3; ++round) {
    void* const library = dlopen(argv[1], RTLD_NOW);
    if (!library || callThrough(library, viaFirst) != 42) return 1;
    {
      const std::jthread busy([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) constant(jit, "other");
      });
      for (int call = 0; call < 1000; ++call) {
        if (callThrough(library, viaFirst) != 42) return 1;
      }
    }
    dlclose(library);
  }
  if (descriptorCount() == descriptors) return 0;
  std::puts("the library left descriptors open");
  return 1;
}
