#include "tests/integration/amdgpu/spelling.h"

#include <bit>
#include <map>

#include "support/error.h"

namespace lathe::amdgpu {
namespace {

using mir::Operand;
using mir::OperandKind;
using Words = std::vector<std::string>;

struct Renaming {
  GpuIsa first, last;
  std::string_view part, by;
};

/// LLVM knows most instructions by their gfx9 names on other GPUs too, but not these.
constexpr auto kRenamings = [] {
  using enum GpuIsa;
  return std::to_array<Renaming>({{Gcn3, Gcn3, "_co_", "_"},
                                  {Rdna2, Rdna2, "v_add_u32", "v_add_nc_u32"},
                                  {Rdna2, Rdna2, "v_sub_u32", "v_sub_nc_u32"},
                                  {Rdna2, Rdna2, "v_subrev_u32", "v_subrev_nc_u32"},
                                  {Rdna2, Rdna4, "v_addc_co_", "v_add_co_ci_"},
                                  {Rdna2, Rdna4, "v_subb_co_", "v_sub_co_ci_"},
                                  {Rdna2, Rdna2, "atomic_min_f32", "atomic_fmin"},
                                  {Rdna2, Rdna2, "atomic_max_f32", "atomic_fmax"},
                                  {Rdna2, Rdna2, "atomic_min_f64", "atomic_fmin_x2"},
                                  {Rdna2, Rdna2, "atomic_max_f64", "atomic_fmax_x2"},
                                  {Rdna3, Rdna4, "ds_cmpst_", "ds_cmpstore_"},
                                  {Rdna3, Rdna3, "_rdna3", ""},
                                  {Rdna2, Rdna4, "_dpp8", "_dpp"}});
}();

std::string mnemonicOf(const Op& op, const Gpu& gpu) {
  std::string name(machine(gpu.arch).info(op.opcode).name);
  for (const auto& [first, last, part, by] : kRenamings) {
    const size_t at = name.find(part);
    if (gpu.isa >= first && gpu.isa <= last && at != std::string::npos)
      name.replace(at, part.size(), by);
  }
  return name;
}

std::string spell(mir::Reg reg, unsigned units) {
  static const std::map<mir::Reg, std::string_view> kSpecial = {{vcc, "vcc"},
                                                                {exec, "exec"},
                                                                {flatScratch, "flat_scratch"},
                                                                {sharedBase, "src_shared_base"},
                                                                {privateBase, "src_private_base"}};
  if (reg == m0) return "m0";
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
  const CachePolicy policy = policyOf(op.variant);
  if (gpu.isa == GpuIsa::Rdna4) {
    constexpr std::array kScopes = {"CU", "SE", "DEV", "SYS"};
    return concat(policy & 1 ? " th:TH_ATOMIC_RETURN" : "", " scope:SCOPE_", kScopes[policy >> 3]);
  }
  const bool namesScopes = gpu.isa == GpuIsa::Cdna3 || gpu.isa == GpuIsa::Cdna4;
  return concat(!(policy & 1) ? ""
                : namesScopes ? " sc0"
                              : " glc",
                policy & 4 ? " dlc" : "", policy & 16 ? " sc1" : "");
}

/// Such as " op_sel:[0,1]".
std::string listOf(std::string_view name, unsigned bits, size_t count, unsigned width = 1) {
  std::string text = concat(' ', name, ':');
  for (size_t at = 0; at < count; ++at)
    text += concat(at == 0 ? '[' : ',', bits >> at * width & lowBits(width));
  return text + ']';
}

std::string dppOf(const Op& op) {
  if (op.opcode == v_mov_b32_dpp8) return listOf("dpp8", op.number, 8, 3);
  const unsigned control = op.number & 0x1ff;
  return concat(control < 0x100    ? listOf("quad_perm", control, 4, 2)
                : control == 0x141 ? " row_half_mirror"
                                   : concat(" row_shr:", control - 0x110),
                " row_mask:", op.number >> 20, " bank_mask:", op.number >> 16 & 15,
                op.number & 0x800 ? " bound_ctrl:1" : "");
}

std::string choicesOf(const Op& op) {
  std::string clamp = op.number & kSaturates ? " clamp" : "";
  if (op.format() != Format::Packed) return clamp;
  const size_t count = encodingOf(op.opcode).inputs.size();
  return concat(listOf("op_sel", op.number, count),
                listOf("op_sel_hi", (op.number >> 5 & 3) | (op.number >> 1 & 4), count), clamp);
}

std::string spellMemory(const Op& op, const Gpu& gpu) {
  const bool isPrivate = op.isIn(Segment::Private) || op.isIn(Segment::Buffer);
  const bool hasBase = op.base.is(OperandKind::Reg);
  const std::string index = spell(op.index, isPrivate || hasBase ? 'w' : 'q', gpu);
  const std::string base = spell(op.base, isPrivate ? 'w' : 'q', gpu);
  const std::string tail = concat(" offset:", op.number, cacheBitsOf(op, gpu));
  Words words = resultsOf(op, gpu);
  if (op.isInBuffer(gpu)) {
    if (!encodingOf(op.opcode).inputs.empty()) words.clear();
    addInputs(words, op, gpu);
    const std::string none = gpu.isa == GpuIsa::Rdna4 ? "null" : "0";
    words.insert(words.end(), {index, spell(op.descriptor, 4), hasBase ? base : none});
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
  const bool hasShortForm = op.format() <= Format::Vopc || row.results.size() == 2;
  const bool namesHalves = gpu.has(GpuTrait::NamesHalves);
  const bool isShortOnGfx12 =
      gpu.isa == GpuIsa::Rdna4 && row.format == Format::Vop3 && row.numberOn(gpu) < 0x140;
  if ((hasShortForm && letters.find_first_of(namesHalves ? "mh" : "m") != std::string::npos) ||
      isShortOnGfx12 || op.opcode == v_cvt_pkrtz_f16_f32) {
    name += "_e64";
  } else if (target.info(op.opcode).has(mir::kCommutative) && !isInVector(op.inputs[1])) {
    std::swap(op.inputs[0], op.inputs[1]);
  }
  Words words = resultsOf(op, gpu);
  addInputs(words, op, gpu);
  if (row.results == "Q" && row.format == Format::Vop1)
    words = {spell(op.results[0].reg(), 1), spell(op.results[0].reg() + 1, 1)};
  if (isMatrixProduct(row.format)) words.push_back(op.readsResult() ? words[0] : "0");
  return join(name, words) + (row.format == Format::Dpp   ? dppOf(op)
                              : row.format > Format::Vop3 ? choicesOf(op)
                                                          : "");
}

}  // namespace

std::string spell(Op op, const Gpu& gpu) {
  if (isVectorAlu(op.format())) return spellVector(op, gpu);
  const std::string name = mnemonicOf(op, gpu);
  Words words = resultsOf(op, gpu);
  switch (op.format()) {
    case Format::Memory: return spellMemory(op, gpu);
    case Format::Cache: return name + cacheBitsOf(op, gpu);
    case Format::Sopk:
      if (op.opcode == s_setreg_b32)
        return concat(name, ' ', op.number, ", ", spell(op.inputs[0], 'w', gpu));
      return concat(name, ' ', words.empty() ? "null" : words[0], ", ", op.number);
    case Format::Sopp:
      return op.opcode == s_endpgm || op.opcode == s_barrier ? name : concat(name, ' ', op.number);
    case Format::Smem:
      return concat(join(name, words), ", ", spell(op.base, 'q', gpu), ", ", op.number);
    case Format::Ds:
      words.push_back(spell(op.index, 'w', gpu));
      addInputs(words, op, gpu);
      return concat(join(name, words), " offset:", op.number);
    default:
      addInputs(words, op, gpu);
      if (op.number != 0) words.push_back(concat(op.number));
      return join(name, words);
  }
}

}  // namespace lathe::amdgpu
