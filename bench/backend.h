// The three ways from an IR module to a position-independent ELF object in memory. Whatever a JIT
// would set up once is set up by `makeBackend`, outside the timing. None runs LLVM's IR verifier.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "jit/pipeline/pipeline.h"

namespace llvm {
class Module;
}

namespace lathe::bench {

enum BackendKind : uint8_t { kLathe, kLlvmO0, kLlvmO2 };
inline constexpr std::array kBackendKinds = {kLathe, kLlvmO0, kLlvmO2};
inline constexpr std::array<std::string_view, 3> kBackendNames = {"lathe", "llvm-O0", "llvm-O2"};

template <typename T>
using PerBackend = std::array<T, kBackendKinds.size()>;

struct Profile {
  jit::StageTimes stages{};
  std::vector<jit::PassTime> passes;
};

/// What the IR has been through.
enum class Maturity : uint8_t {
  /// All that it is going to, so LLVM runs only its back end.
  Final,
  /// Nothing, so LLVM at -O2 runs its optimiser first.
  Raw,
};

class Backend {
 public:
  virtual ~Backend() = default;
  /// May change the module. Only Lathe adds to `profile`, which may be null.
  virtual std::string compile(llvm::Module& module, Profile* profile) = 0;
};

/// `level` is Lathe's.
std::unique_ptr<Backend> makeBackend(BackendKind kind, Arch arch,
                                     Maturity maturity = Maturity::Final,
                                     OptLevel level = OptLevel::O2);
std::unique_ptr<Backend> makeLathe(Arch arch, OptLevel level, unsigned threads);

/// The size of the object's executable sections.
uint64_t codeBytesIn(std::string_view object);

}  // namespace lathe::bench
