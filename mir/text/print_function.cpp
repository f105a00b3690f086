// Prints a function's header, its slots and its blocks.

#include <algorithm>

#include "mir/text/debug_lines.h"
#include "mir/text/inst_printer.h"
#include "mir/text/numbers.h"
#include "mir/text/spelling.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::mir {
namespace {

using namespace text;

class FunctionPrinter {
 public:
  explicit FunctionPrinter(const Function& function) : function_(function), insts_(function) {}

  std::string print() && {
    printHeader();
    printFrame();
    for (const InstId id : insts_.rematerializable()) printLine(insts_.print(function_.insts[id]));
    for (const BlockId block : function_.blocks.ids()) printBlock(block);
    text_ += "}\n";
    return std::move(text_);
  }

 private:
  void printLine(const auto&... pieces) { text_ += concat("  ", pieces..., '\n'); }

  void printHeader() {
    std::vector<std::string> names;
    if (insts_.parameters()) {
      for (const Operand parameter : function_.insts[insts_.parameters()].operands()) {
        const Bank bank = function_.values[parameter.value()].bank;
        names.push_back(insts_.nameOf(parameter.value()));
        if (bank != Bank::None) names.back() += concat(':', banksOf(function_.machine())[bank]);
      }
    }
    const Module& module = function_.module();
    const Symbol& symbol = module.symbol(function_.symbol);
    text_ += concat(
        "define ", linkageText(module, symbol),
        InstPrinter::print(function_.ownSignature(), nameOf(module, function_.symbol), names));
    if (symbol.align != Align()) text_ += concat(" align ", symbol.align.bytes());
    if (!symbol.section.empty()) text_ += concat(" section ", Quoted{symbol.section});
    if (!symbol.prefix.empty()) text_ += concat(" prefix ", Quoted{symbol.prefix});
    printAttributes();
    text_ += " {\n";
  }

  void printAttributes() {
    for (const AttributeWord& attribute : kAttributeWords) {
      if (function_.attributes.*attribute.field != attribute.value) continue;
      text_ += concat(' ', attribute.word);
    }
    for (const std::string_view word : {kStackProtectors[function_.attributes.stackProtector],
                                        kReturnSignings[function_.attributes.returnSigning],
                                        kInlinings[function_.attributes.inlining]}) {
      if (!word.empty()) text_ += concat(' ', word);
    }
    function_.attributes.reservedRegisters.forEach(
        [&](Reg reg) { text_ += concat(" reserve ", insts_.nameOf(reg)); });
    if (function_.attributes.stackAlign != Align()) {
      text_ += concat(" alignstack ", function_.attributes.stackAlign.bytes());
    }
    if (function_.attributes.largestGroup != kLargestWorkGroup) {
      text_ += concat(" groupsize ", function_.attributes.largestGroup);
    }
    if (const auto [x, y, z] = function_.attributes.requiredGroup; x != 0)
      text_ += concat(" groupshape ", x, ' ', y, ' ', z);
    if (const std::optional<uint32_t> high = function_.attributes.palTableHigh)
      text_ += concat(" pal_table_high ", *high);
    std::string features;
    function_.attributes.features.forEach([&](Feature feature) {
      features += concat(features.empty() ? "+" : ",+", lathe::nameOf(feature));
    });
    if (!features.empty()) text_ += concat(" features ", Quoted{features});
    if (function_.stage != Stage::Translate) text_ += concat(" after ", nameOf(function_.stage));
  }

  void printFrame() {
    for (const SlotId id : function_.slots.ids()) {
      const StackSlot& slot = function_.slots[id];
      printLine("%stack.", id.index(), " = ", kSlotKinds[slot.kind], ' ', slot.size, ", align ",
                slot.align.bytes(), slot.offset == 0 ? "" : concat(", offset ", slot.offset),
                slot.exposure == Exposure::None ? "" : ", ", kExposures[slot.exposure]);
    }
    std::string saved;
    function_.savedRegisters.forEach(
        [&](Reg reg) { saved += concat(saved.empty() ? "" : ", ", insts_.nameOf(reg)); });
    if (!saved.empty()) printLine("saves ", saved);
    const Module& module = function_.module();
    if (function_.personality) printLine("personality ", nameOf(module, function_.personality));
    std::string types;
    for (const SymbolId type : function_.caughtTypes) {
      types += concat(types.empty() ? "" : ", ", caughtTypeText(module, type));
    }
    if (!types.empty()) printLine("catches ", types);
    for (const SymbolId label : function_.deadLabels) {
      printLine("unreachable label ", nameOf(module, label));
    }
  }

  void printLabel(BlockId id) {
    const Block& block = function_.blocks[id];
    std::string notes;
    if (block.label) notes += ", label " + nameOf(function_.module(), block.label);
    if (block.isCold) notes += ", cold";
    // Until then, frequencies and loops follow from the edges.
    if (function_.stage >= Stage::RegAlloc) {
      if (block.frequency != 1) notes += ", frequency " + shortestText(block.frequency);
      if (function_.loops.contains(block.loop) && function_.loops[block.loop].header == id) {
        notes += ", loop " + referenceTo(function_.loops[block.loop].last);
      }
    }
    text_ += concat("bb.", id.index(), notes.empty() ? "" : " (" + notes.substr(2) + ')', ":\n");
  }

  void printSuccessors(const List<Edge>& successors) {
    std::string list;
    for (const Edge& edge : successors) {
      list += concat(list.empty() ? "" : ", ", referenceTo(edge.block));
      if (successors.size() > 1 && edge.probability != 0) {
        list += concat('(', shortestText(edge.probability), ')');
      }
    }
    if (!list.empty()) printLine("successors: ", list);
  }

  void printBlock(BlockId id) {
    const Block& block = function_.blocks[id];
    const bool endsWell = !block.insts.empty() && function_.insts.contains(block.insts.back());
    const auto endsWith = [&](Opcode opcode, size_t successors) {
      return endsWell && function_.terminatorOf(id).opcode == opcode &&
             block.successors.size() == successors;
    };
    printLabel(id);
    if (!endsWith(G_BR, 1)) printSuccessors(block.successors);
    for (size_t index = 0; index < block.insts.size(); ++index) {
      const InstId inst = block.insts[index];
      if (function_.debug) text_ += debug_.linesBefore(id, index);
      if (inst == insts_.parameters()) continue;
      printLine(function_.insts.contains(inst) ? insts_.print(function_.insts[inst], id) : "?");
    }
    if (endsWith(G_BRCOND, 2)) printLine("G_BR ", referenceTo(block.successors[1].block));
  }

  const Function& function_;
  InstPrinter insts_;
  DebugPrinter debug_{function_, insts_};
  std::string text_;
};

BlockId blockOf(const Function& function, Inst inst) {
  if (inst.operandCount == 0) return {};
  for (const BlockId block : function.blocks.ids()) {
    for (const InstId id : function.blocks[block].insts) {
      if (!function.insts.contains(id)) continue;
      const Inst other = function.insts[id];
      if (other.first == inst.first && other.operandCount != 0) return block;
    }
  }
  return {};
}

}  // namespace

std::string print(const Function& function) { return FunctionPrinter(function).print(); }

std::string print(const Function& function, Inst inst) {
  return InstPrinter(function).print(inst, blockOf(function, inst));
}

std::string print(const Function& function, Value value) {
  return InstPrinter(function).nameOf(value);
}

}  // namespace lathe::mir
