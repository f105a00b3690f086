// A target made for testing the register allocator: any number of registers, and tuples.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "mir/machine.h"

namespace lathe::toy {

inline constexpr auto kInstructions = std::to_array<mir::OpcodeInfo>({
    {"Op", mir::Shape::Selected, 0},
    {"Commute", mir::Shape::Selected, mir::kCommutative},
    {"Number", mir::Shape::Selected, 0},
    {"Jump", mir::Shape::Selected, mir::kTerminator},
    {"Branch", mir::Shape::Selected, mir::kTerminator},
    {"Exit", mir::Shape::Selected, mir::kTerminator},
});

constexpr mir::Opcode opcodeAt(unsigned row) {
  return static_cast<mir::Opcode>(mir::kFirstMachineOpcode + row);
}
inline constexpr mir::Opcode kOp = opcodeAt(0), kCommute = opcodeAt(1), kNumber = opcodeAt(2),
                             kJump = opcodeAt(3), kBranch = opcodeAt(4), kExit = opcodeAt(5);

/// Integer registers come first, and the last third of them are callee-saved. The other bank has
/// 32-bit units, so wider values there take aligned tuples.
class ToyMachine {
 public:
  ToyMachine(unsigned gprs, unsigned fprs) {
    using mir::Reg;
    using mir::RegSet;
    for (unsigned at = 0; at < gprs + fprs; ++at) names_.push_back("r" + std::to_string(at));
    views_.assign(names_.begin(), names_.end());
    const Reg firstFpr = Reg{0} + gprs;
    const RegSet integer = RegSet::range(Reg{0}, Reg{0} + (gprs - 1));
    const RegSet other = RegSet::range(firstFpr, firstFpr + (fprs - 1));
    const RegSet saved = RegSet::range(Reg{0} + (gprs - gprs / 3), Reg{0} + (gprs - 1));
    clobbers_[0] = {"call", (integer | other) - saved};
    machine = {.registerNames = views_,
               .banks = {mir::BankInfo{}, {integer, 64}, {other, 32, 4}},
               .calleeSaved = saved,
               .clobberSets = clobbers_,
               .instructions = kInstructions,
               .jump = kJump};
  }
  ToyMachine(const ToyMachine&) = delete;

  mir::Machine machine;

 private:
  std::vector<std::string> names_;
  std::vector<std::string_view> views_;
  std::array<mir::ClobberSet, 1> clobbers_;
};

}  // namespace lathe::toy
