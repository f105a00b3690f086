#include "tests/integration/amdgpu/spelling.h"

#include <bit>
#include <map>

#include "support/error.h"

namespace lathe::amdgpu {
namespace {

using mir::Operand;
using mir::OperandKind;
using Words = std::vector<std::string>;

/// LLVM knows most instructions by their gfx9 names on gfx11 too, but not these.
constexpr std::pair<std::string_view, std::string_view> kGfx11Names[] = {
    {"v_addc_co_u32", "v_add_co_ci_u32"},
    {"v_subb_co_u32", "v_sub_co_ci_u32"},
    {"ds_cmpst_rtn_b32", "ds_cmpstore_rtn_b32"},
    {"ds_cmpst_rtn_b64", "ds_cmpstore_rtn_b64"}};

std::string mnemonicOf(const Op& op, const Gpu& gpu) {
  const std::string_view name = machine(gpu.arch).info(op.opcode).name;
  for (const auto& [old, renamed] : kGfx11Names) {
    if (gpu.isGfx11() && name == old) return std::string(renamed);
  }
  return std::string(name);
}

std::string spell(mir::Reg reg, unsigned units) {
  static const std::map<mir::Reg, std::string_view> kSpecial = {{vcc, "vcc"},
                                                                {exec, "exec"},
                                                                {flatScratch, "flat_scratch"},
                                                                {sharedBase, "src_shared_base"},
                                                                {privateBase, "src_private_base"}};
  if (kSpecial.contains(reg)) return concat(kSpecial.at(reg), units == 1 ? "_lo" : "");
  const char file = isVector(reg) ? 'v' : 's';
  if (units == 1) return concat(file, indexOf(reg));
  return concat(file, '[', indexOf(reg), ':', indexOf(reg) + units - 1, ']');
}

std::string spell(Operand operand, char letter, const Gpu& gpu) {
  if (operand.is(OperandKind::None)) return "off";
  if (operand.is(OperandKind::Reg)) return spell(operand.reg(), unitsOf(letter, gpu));
  if (letter != 'd') return concat(operand.imm());
  // The assembler takes an integer for a double's upper half, but then never makes it inline.
  const auto number = std::bit_cast<double>(int64_t{operand.imm()} << 32);
  return number == static_cast<int>(2 * number) / 2.0 ? std::to_string(number)
                                                      : concat(operand.imm());
}

Words resultsOf(const Op& op, const Gpu& gpu) {
  Words words;
  for (size_t at = 0; const char letter : encodingOf(op.opcode).results) {
    const Operand result = op.results[at++];
    if (result.is(OperandKind::Reg)) words.push_back(spell(result, letter, gpu));
  }
  return words;
}

void addInputs(Words& words, const Op& op, const Gpu& gpu) {
  const unsigned modifiers = isVectorAlu(op.format()) ? op.variant : 0;
  for (size_t at = 0; const char letter : encodingOf(op.opcode).inputs) {
    std::string word = spell(op.inputs[at], letter, gpu);
    if (modifiers & kAbsolute << at) word = concat('|', word, '|');
    words.push_back(concat(modifiers & kNegated << at ? "-" : "", word));
    ++at;
  }
}

std::string join(std::string text, const Words& operands) {
  for (const std::string& operand : operands)
    text += concat(&operand == operands.data() ? " " : ", ", operand);
  return text;
}

std::string cacheBitsOf(const Op& op, const Gpu& gpu) {
  const bool namesScopes = gpu.caches == Gpu::Caches::Gfx942;
  std::string text;
  if (op.variant & kFirstCacheBit) text += namesScopes ? " sc0" : " glc";
  if (op.variant & kSecondCacheBit) text += namesScopes ? " sc1" : " dlc";
  return text;
}

std::string spellMemory(const Op& op, const Gpu& gpu) {
  const bool isPrivate = op.isIn(Segment::Private);
  const bool hasBase = op.base.is(OperandKind::Reg);
  const std::string index = spell(op.index, isPrivate || hasBase ? 'w' : 'q', gpu);
  const std::string base = spell(op.base, isPrivate ? 'w' : 'q', gpu);
  const std::string tail = concat(" offset:", op.number, cacheBitsOf(op, gpu));
  Words words = resultsOf(op, gpu);
  if (isPrivate && gpu.hasScratchBuffer) {
    addInputs(words, op, gpu);
    words.insert(words.end(), {index, "s[0:3]", hasBase ? base : "0"});
    return concat(join("buffer_" + mnemonicOf(op, gpu), words),
                  op.index.is(OperandKind::Reg) ? " offen" : "", tail);
  }
  words.push_back(index);
  addInputs(words, op, gpu);
  if (!op.isIn(Segment::Flat)) words.push_back(base);
  const char* segment = isPrivate ? "scratch_" : op.isIn(Segment::Flat) ? "flat_" : "global_";
  return join(segment + mnemonicOf(op, gpu), words) + tail;
}

/// Left to itself, the assembler picks the shortest form for the operands in their order.
std::string spellVector(Op op, const Gpu& gpu) {
  const mir::Machine& target = machine(gpu.arch);
  const Encoding& row = encodingOf(op.opcode);
  std::string name = mnemonicOf(op, gpu);
  if (op.format() == Format::Vopc && op.number != 0) {
    const std::string_view condition = target.keywords[op.number];
    const bool isInteger = row.inputs[0] == 'w' || row.inputs[0] == 'q';
    name.insert(name.rfind('_'), concat('_', isInteger && condition == "lg" ? "ne" : condition));
  }
  // Lathe does not use the short forms that imply VCC, nor gfx11's for halves.
  const std::string letters = concat(row.results, row.inputs);
  const auto isInVector = [](Operand input) {
    return input.is(OperandKind::Reg) && isVector(input.reg());
  };
  if (letters.find_first_of(gpu.isGfx11() ? "mh" : "m") != std::string::npos) {
    name += "_e64";
  } else if (target.info(op.opcode).has(mir::kCommutative) && !isInVector(op.inputs[1])) {
    std::swap(op.inputs[0], op.inputs[1]);
  }
  Words words = resultsOf(op, gpu);
  addInputs(words, op, gpu);
  return join(name, words);
}

}  // namespace

std::string spell(Op op, const Gpu& gpu) {
  if (isVectorAlu(op.format())) return spellVector(op, gpu);
  const std::string name = mnemonicOf(op, gpu);
  Words words = resultsOf(op, gpu);
  switch (op.format()) {
    case Format::Memory: return spellMemory(op, gpu);
    case Format::Cache: return name + cacheBitsOf(op, gpu);
    case Format::Sopk: return concat(name, " null, ", op.number);
    case Format::Sopp:
      return op.opcode == s_endpgm || op.opcode == s_barrier ? name : concat(name, ' ', op.number);
    case Format::Smem:
      return concat(join(name, words), ", ", spell(op.base, 'q', gpu), ", ", op.number);
    case Format::Ds:
      words.push_back(spell(op.index, 'w', gpu));
      addInputs(words, op, gpu);
      return concat(join(name, words), " offset:", op.number);
    default: addInputs(words, op, gpu); return join(name, words);
  }
}

}  // namespace lathe::amdgpu
