// libFuzzer's way into a target. Without libFuzzer, a `main` that tries each file that it is given.

#include <cstdint>

#include "tests/fuzz/parsers/target.h"
#include "tools/common/diagnostic.h"
#include "tools/common/files.h"

#ifdef LATHE_HAS_LIBFUZZER

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  lathe::fuzz::parse({reinterpret_cast<const char*>(data), size});
  return 0;
}

#else

int main(int argc, char** argv) {
  return lathe::tools::runTool(argv[0], [&] {
    for (int at = 1; at < argc; ++at) lathe::fuzz::parse(lathe::tools::readFile(argv[at]));
    return 0;
  });
}

#endif
