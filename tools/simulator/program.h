// A code object in the simulator's memory, loaded as the runtime would load it. LLVM's disassembler
// decodes each instruction once, when a wave first gets there.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/gpu/hsa/code_object.h"
#include "tools/simulator/action.h"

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
  /// An executable segment.
  struct Code {
    uint64_t address = 0;
    std::string_view bytes;
    /// By offset in words.
    std::vector<std::unique_ptr<Instruction>> instructions;
  };
  struct Listing {
    /// Zero if the bytes are no instruction.
    unsigned size = 0;
    uint32_t firstWord = 0;
    std::string text;
  };

  const Instruction& fetch(uint64_t pc);
  /// Null unless an instruction can start there.
  Code* codeAt(uint64_t pc);
  Listing list(const Code& code, uint64_t pc);
  Action actionFor(const Listing& listing) const;

  const Model& model_;
  unsigned lanes_;
  uint64_t address_;
  /// Made when it is first needed.
  std::unique_ptr<void, void (*)(void*)> disassembler_{nullptr, nullptr};
  std::vector<Code> code_;
};

}  // namespace lathe::tools::gpu
