// Reads what a function's own attributes ask of its code, once for each distinct set of them.
#pragma once

#include <optional>
#include <string>

#include "jit/llvm/subtarget.h"
#include "jit/llvm/translate/flat_map.h"
#include "mir/function.h"

namespace llvm {
class Attribute;
class AttributeSet;
class Function;
class Module;
}  // namespace llvm

namespace lathe::jit::translate {

struct FunctionSettings {
  mir::FunctionAttributes attributes;
  bool allowsTailCalls = true;
  bool allowsBuiltins = true;
  /// No other source of features may bring these back.
  Features turnedOff;
};

mir::Inlining inliningOf(llvm::AttributeSet set);

class AttributeReader {
 public:
  /// Forgets the attribute sets of the last module. `machine` serves where a function names no CPU
  /// or no features, and must outlive the module.
  void begin(const llvm::Module& source, Arch arch, CpuSpec machine = {});

  /// Fails for a function that asks for something that Lathe refuses.
  FunctionSettings settingsOf(const llvm::Function& function);

 private:
  FunctionSettings read(llvm::AttributeSet set);
  void readKind(llvm::Attribute attribute, mir::FunctionAttributes& attributes) const;
  void readString(llvm::Attribute attribute, FunctionSettings& settings) const;
  const Subtarget& subtargetFor(CpuSpec spec);

  Arch arch_{};
  CpuSpec machine_;
  /// What the module's flags ask of every function.
  mir::FunctionAttributes defaults_;
  FlatMap<const void*, FunctionSettings> settings_;
  /// Working features out takes longer than a small module does, and most modules repeat them.
  std::string lastCpu_;
  std::string lastFeatures_;
  std::optional<Subtarget> lastSubtarget_;
};

}  // namespace lathe::jit::translate
