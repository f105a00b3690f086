#include "tests/integration/amdgpu/llvm_mir.h"

#include <map>
#include <set>

#include <llvm-c/Target.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ELFObjectFile.h>

#include "support/error.h"

namespace lathe::amdgpu {
namespace {

using llvm::StringRef;

/// Where the name of an encoding has more than a suffix to tell it from the code generator's.
constexpr std::pair<std::string_view, std::string_view> kRenamings[] = {
    {"_NC_U32", "_U32"},
    {"V_ADD_CO_CI_", "V_ADDC_"},
    {"V_SUB_CO_CI_", "V_SUBB_"},
    {"V_ADDC_CO_", "V_ADDC_"},
    {"V_SUBB_CO_", "V_SUBB_"},
    {"V_CLZ_I32_U32", "V_FFBH_U32"},
    {"V_CTZ_I32_B32", "V_FFBL_B32"},
    {"LANE_B32_e64", "LANE_B32"},
    {"S_LOAD_B32", "S_LOAD_DWORD"},
    {"S_LOAD_B64", "S_LOAD_DWORDX2"},
    {"S_LOAD_B128", "S_LOAD_DWORDX4"},
    {"_VE_", "_"},
    {"_dpp8", "_e32"},
    {"FMIN_X2", "MIN_F64"},
    {"FMAX_X2", "MAX_F64"},
    {"V_CLS_I32", "V_FFBH_I32"},
    {"_PK_RTZ_", "_PKRTZ_"},
    {"V_MAD_CO_", "V_MAD_"},
    {"_NUM_", "_"},
    {"twoaddr", "threeaddr"},
    {"_vcd", "_vgprcd_e64"},
    {"_gfx90a_vgprcd", "_vgprcd"},
    {"_gfx940_vgprcd", "_vgprcd"},
    {"_vi_gfx9", "_vi"}};

/// Drops the name of the GPU's generation from the end of an opcode's or a register's.
StringRef withoutGeneration(StringRef name) {
  const auto [stem, last] = name.rsplit('_');
  return last == "vi" || last.starts_with("gfx") ? stem : name;
}

const llvm::Target& targetFor(const llvm::Triple& triple) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) fail(error);
  return *target;
}

class Lifter {
 public:
  explicit Lifter(Arch gpu)
      : gpu_(gpu), subtarget_(target_.createMCSubtargetInfo(triple_, nameOf(gpu), "")) {}

  std::vector<std::string> linesOf(llvm::ArrayRef<uint8_t> code) const;

 private:
  struct Instruction {
    llvm::MCInst real;
    /// The code generator's opcode for it.
    unsigned opcode = 0;
    /// The offset of the next.
    uint64_t end = 0;

    uint64_t target() const { return end + 4 * static_cast<int16_t>(real.getOperand(0).getImm()); }
  };

  std::vector<Instruction> decode(llvm::ArrayRef<uint8_t> code) const;
  unsigned opcodeFor(const llvm::MCInst& real) const;
  unsigned opcodeNamed(const std::string& name) const;
  std::string textOf(const Instruction& instruction, std::string_view target) const;
  std::string textOf(const llvm::MCOperand& operand) const;
  std::string textOf(llvm::MCRegister reg) const {
    return reg ? '$' + withoutGeneration(registers_->getName(reg)).lower() : "$noreg";
  }
  const llvm::MCInstrDesc& rowOf(const Instruction& each) const { return rows_->get(each.opcode); }

  Arch gpu_;
  llvm::Triple triple_{"amdgcn-amd-amdhsa"};
  const llvm::Target& target_ = targetFor(triple_);
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget_;
  std::unique_ptr<llvm::MCInstrInfo> rows_{target_.createMCInstrInfo()};
  std::unique_ptr<llvm::MCRegisterInfo> registers_{target_.createMCRegInfo(triple_)};
  std::unique_ptr<llvm::MCAsmInfo> syntax_{target_.createMCAsmInfo(*registers_, triple_, {})};
  llvm::MCContext context_{triple_, syntax_.get(), registers_.get(), subtarget_.get()};
  std::unique_ptr<llvm::MCDisassembler> disassembler_{
      target_.createMCDisassembler(*subtarget_, context_)};
};

/// 0 if there is none.
unsigned Lifter::opcodeNamed(const std::string& name) const {
  static const llvm::StringMap<unsigned> kOpcodes = [&] {
    llvm::StringMap<unsigned> opcodes;
    for (unsigned opcode = 0; opcode < rows_->getNumOpcodes(); ++opcode) {
      if (rows_->get(opcode).isPseudo()) opcodes[rows_->getName(opcode)] = opcode;
    }
    return opcodes;
  }();
  return kOpcodes.lookup(name);
}

unsigned Lifter::opcodeFor(const llvm::MCInst& real) const {
  std::string name = rows_->getName(real.getOpcode()).str();
  // Some names begin with the mnemonic twice.
  const size_t second = name.rfind("V_");
  if (name[0] == 'V' && second > 0 && llvm::isDigit(name[second - 1])) name.erase(0, second);
  for (const auto& [from, to] : kRenamings) {
    if (const size_t at = name.find(from); at != std::string::npos)
      name.replace(at, from.size(), to);
  }
  name = withoutGeneration(name).str();
  if (gpu_ == Arch::Gfx803 && (name.starts_with("V_ADD_U32") || name.starts_with("V_SUB_U32")))
    name.insert(name.find("_U32"), "_CO");
  if (name == "S_SETPC_B64") {
    if (textOf(real.getOperand(0)) != "$sgpr30_sgpr31") fail("a jump through a register");
    name += "_return";
  }
  if (name.starts_with("V_DIV_FIXUP_F16V")) name.erase(0, name.find("16V") + 2);
  for (const char* suffix : {"", "_e64"}) {
    if (const unsigned opcode = opcodeNamed(name + suffix)) return opcode;
  }
  fail("LLVM's code generator has no opcode ", name, " for ",
       rows_->getName(real.getOpcode()).str());
}

std::vector<Lifter::Instruction> Lifter::decode(llvm::ArrayRef<uint8_t> code) const {
  std::vector<Instruction> instructions;
  for (uint64_t offset = 0, size = 0; offset < code.size(); offset += size) {
    llvm::MCInst real;
    if (disassembler_->getInstruction(real, size, code.drop_front(offset), offset, llvm::nulls()) !=
        llvm::MCDisassembler::Success) {
      fail("LLVM knows no instruction at byte ", offset);
    }
    instructions.push_back({real, opcodeFor(real), offset + size});
  }
  return instructions;
}

std::string Lifter::textOf(const llvm::MCOperand& operand) const {
  if (operand.isReg()) return textOf(operand.getReg());
  // An expression stands for a literal that could have been inline. No hazard hangs on its value.
  return concat(operand.isImm() ? operand.getImm() : 0);
}

/// `target` is the block that a branch goes to.
std::string Lifter::textOf(const Instruction& instruction, std::string_view target) const {
  const llvm::MCInstrDesc& row = rowOf(instruction);
  std::vector<std::string> results;
  std::vector<std::string> inputs;
  for (const llvm::MCOperand& operand : instruction.real)
    (results.size() < row.getNumDefs() ? results : inputs).push_back(textOf(operand));
  // It is read as a plain move, without the old value.
  if (rows_->getName(instruction.real.getOpcode()).contains("dpp8")) inputs.erase(inputs.begin());
  // The disassembler is loose about trailing flags that are clear.
  inputs.resize(row.getNumOperands() - row.getNumDefs(), "0");
  for (unsigned at = row.getNumDefs(); at < row.getNumOperands(); ++at) {
    const int tied = row.getOperandConstraint(at, llvm::MCOI::TIED_TO);
    if (tied >= 0) inputs[at - row.getNumDefs()] = results[tied];
  }
  if (rows_->getName(instruction.opcode) == "S_SETREG_B32")
    inputs[1] = concat(static_cast<int16_t>(instruction.real.getOperand(1).getImm()));
  if (row.isBranch()) inputs = {std::string(target)};
  for (const llvm::MCRegister reg : row.implicit_defs())
    inputs.push_back("implicit-def " + textOf(reg));
  for (const llvm::MCRegister reg : row.implicit_uses())
    inputs.push_back("implicit " + textOf(reg));
  return concat(llvm::join(results, ", "), results.empty() ? "" : " = ",
                rows_->getName(instruction.opcode).str(), inputs.empty() ? "" : " ",
                llvm::join(inputs, ", "));
}

std::vector<std::string> Lifter::linesOf(llvm::ArrayRef<uint8_t> code) const {
  const std::vector<Instruction> instructions = decode(code);
  // The blocks' numbers, by their offsets.
  std::map<uint64_t, unsigned> blocks = {{0, 0}};
  for (const Instruction& each : instructions) {
    if (rowOf(each).isBranch()) blocks.emplace(each.target(), 0);
    if (rowOf(each).isTerminator() && each.end < code.size()) blocks.emplace(each.end, 0);
  }
  for (unsigned number = 0; auto& block : blocks) block.second = number++;

  // LLVM's parser works the successors out from the branches.
  std::vector<std::string> lines;
  for (uint64_t offset = 0; const Instruction& each : instructions) {
    if (blocks.contains(offset)) lines.push_back(concat("bb.", blocks[offset], ':'));
    lines.push_back(
        textOf(each, rowOf(each).isBranch() ? concat("%bb.", blocks[each.target()]) : ""));
    offset = each.end;
  }
  // LLVM likes to wait early in the one block that leads into a loop, though nothing needs it
  // there. With a second way in, even one that is never taken, it does not.
  for (unsigned number = blocks.size(); const Instruction& each : instructions) {
    if (!rowOf(each).isBranch()) continue;
    lines.push_back(concat("bb.", number++, ':'));
    lines.push_back(concat("S_BRANCH %bb.", blocks[each.target()]));
  }
  return lines;
}

}  // namespace

LlvmFunction llvmMirOfKernel(std::span<const uint32_t> words, Arch gpu) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  return {"a kernel", true, Lifter(gpu).linesOf({bytes, words.size_bytes()})};
}

std::vector<LlvmFunction> llvmMirOf(std::string_view codeObject, Arch gpu) {
  using llvm::cantFail;
  const auto file = cantFail(llvm::object::ELF64LEObjectFile::create({codeObject, ""}));
  std::set<std::string> names;
  for (const llvm::object::ELFSymbolRef symbol : file.symbols())
    names.emplace(cantFail(symbol.getName()));

  const Lifter lifter(gpu);
  std::vector<LlvmFunction> functions;
  for (const llvm::object::ELFSymbolRef symbol : file.symbols()) {
    if (symbol.getELFType() != llvm::ELF::STT_FUNC) continue;
    const llvm::object::SectionRef section = *cantFail(symbol.getSection());
    const StringRef code =
        cantFail(section.getContents())
            .substr(cantFail(symbol.getValue()) - section.getAddress(), symbol.getSize());
    const std::string name = cantFail(symbol.getName()).str();
    functions.push_back(
        {name, names.contains(name + ".kd"), lifter.linesOf(llvm::arrayRefFromStringRef(code))});
  }
  return functions;
}

}  // namespace lathe::amdgpu
