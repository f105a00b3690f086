// Reads what a function's own attributes ask of its code, once for each distinct set of them.
#pragma once

#include <string>

#include "jit/llvm/translate/flat_map.h"
#include "mir/function.h"

namespace llvm {
class AttributeSet;
class Function;
}  // namespace llvm

namespace lathe::jit::translate {

struct FunctionSettings {
  mir::FunctionAttributes attributes;
  bool allowsTailCalls = true;
};

class AttributeReader {
 public:
  /// Forgets the attribute sets of the last module.
  void begin(Arch arch);

  /// Fails for a function that asks for a prologue or an ABI that Lathe does not have.
  FunctionSettings settingsOf(const llvm::Function& function);

 private:
  FunctionSettings read(llvm::AttributeSet set);
  Features featuresOf(std::string_view cpu, std::string_view list);

  Arch arch_{};
  FlatMap<const void*, FunctionSettings> settings_;
  /// Working features out takes longer than a small module does, and most modules repeat them.
  std::string lastCpu_;
  std::string lastList_;
  Features lastFeatures_;
};

}  // namespace lathe::jit::translate
