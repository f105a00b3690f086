// A code object in the simulator's memory, loaded as the runtime would load it. LLVM's disassembler
// decodes each instruction once, when a wave first gets there.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/hsa/code_object.h"
#include "tools/gpu/action.h"

namespace lathe::tools::gpu {

class Program {
 public:
  Program(const runtime::hsa::CodeObject& object, const Model& model, unsigned lanes,
          Memory& memory);

  /// Where the image starts.
  uint64_t address() const { return address_; }

  /// Runs up to `count` instructions, or until the wave stops. An error names the instruction.
  void run(Wave& wave, unsigned count);
  /// The address in the code object, as a disassembler shows it, and the instruction there.
  std::string describe(uint64_t pc);

 private:
  struct Instruction {
    unsigned size = 0;
    Action action;
  };
  struct Listing {
    /// Zero if the bytes are no instruction.
    unsigned size = 0;
    uint32_t firstWord = 0;
    std::string text;
  };

  const Instruction& fetch(uint64_t pc);
  /// The bytes from `pc` to the end of its segment, or none if it is not in code.
  std::string_view codeAt(uint64_t pc) const;
  Listing list(std::string_view code) const;
  Action actionFor(const Listing& listing) const;

  const runtime::hsa::CodeObject& object_;
  const Model& model_;
  uint64_t address_ = 0;
  std::unique_ptr<void, void (*)(void*)> disassembler_;
  /// By offset in words.
  std::vector<std::unique_ptr<Instruction>> instructions_;
};

}  // namespace lathe::tools::gpu
