#include "tools/common/disassembler.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <set>

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include "jit/llvm/target.h"
#include "runtime/debug/printable.h"
#include "runtime/object/architecture.h"
#include "support/error.h"

namespace lathe::tools {
namespace {

using runtime::Object;
using runtime::Relocation;
using runtime::RelocationInfo;
using runtime::SectionId;
using runtime::SectionKind;
using Field = RelocationInfo::Field;

/// Stands for a relocated operand while LLVM prints it, since LLVM would quote "name@GOTPCREL".
constexpr const char* kPlaceholder = "relocated_operand";
/// As text, without any label that it names.
constexpr size_t kLongestInstruction = 512;

std::string nameOf(const Object& object, SymbolId id) {
  const std::string& name = object.symbols[id].name;
  return name.empty() ? concat(".Lprivate", id.index()) : runtime::printable(name);
}

std::string threadReference(runtime::RelocationKind kind, const std::string& name) {
  // In the order of the kinds, from X86ThreadIndex on.
  constexpr auto kMarks = std::to_array<std::string_view>(
      {"@TLSGD", "@GOTTPOFF", "@TPOFF", ":tlsdesc:", ":tlsdesc_lo12:", ":tlsdesc_lo12:", "",
       ":gottprel:", ":gottprel_lo12:", ":tprel_hi12:", ":tprel_lo12_nc:"});
  const std::string_view mark =
      kMarks[static_cast<size_t>(kind) -
             static_cast<size_t>(runtime::RelocationKind::X86ThreadIndex)];
  return mark.starts_with('@') ? concat(name, mark) : concat(mark, name);
}

std::string referenceTo(const Object& object, const Relocation& relocation, int64_t addend) {
  const RelocationInfo& info = infoOf(relocation.kind);
  const bool viaGotEntry = info.via == RelocationInfo::Via::GotEntry;
  std::string name = nameOf(object, relocation.symbol);
  if (info.via == RelocationInfo::Via::Thread) return threadReference(relocation.kind, name);
  if (info.field == Field::PageOffset) name.insert(0, viaGotEntry ? ":got_lo12:" : ":lo12:");
  if (info.field == Field::Page && viaGotEntry) name.insert(0, ":got:");
  if (info.field == Field::Whole && viaGotEntry) name += "@GOTPCREL";
  return concat(name, addend > 0 ? "+" : "", addend == 0 ? "" : concat(addend));
}

/// An AArch64 instruction has its relocated operand last, and an address leaves a zero out.
void replaceLastOperand(std::string& instruction, const std::string& operand) {
  instruction.erase(std::min(instruction.size(), instruction.find_first_of("/;")));
  instruction.erase(instruction.find_last_not_of(" \t") + 1);
  if (constexpr std::string_view kShift = ", lsl #12"; instruction.ends_with(kShift)) {
    instruction.resize(instruction.size() - kShift.size());
  }
  if (instruction.ends_with(']')) {
    instruction.insert(instruction.size() - 1, ", " + operand);
  } else {
    instruction.replace(instruction.find_last_of(" \t") + 1, std::string::npos, operand);
  }
}

class SectionLister {
 public:
  SectionLister(const Object& object, SectionId id, const std::vector<SymbolId>& symbols)
      : object_(object), section_(object.sections[id]) {
    for (const SymbolId symbol : symbols) {
      const runtime::Symbol& entry = object.symbols[symbol];
      const std::string& label = labels_.emplace(entry.offset, nameOf(object, symbol))->second;
      // LLVM may escape each of its bytes.
      line_.resize(std::max(line_.size(), kLongestInstruction + 2 * label.size()));
      if (entry.size != 0) ends_.insert(entry.offset + entry.size);
    }
    for (const Relocation& relocation : section_.relocations) {
      relocations_.emplace(relocation.offset, &relocation);
    }
    for (const runtime::GpuFunction& function : object.gpuFunctions) {
      const runtime::Symbol& owner = object.symbols[function.symbol];
      if (owner.section != id) continue;
      for (const runtime::GpuReference& reference : function.references) {
        gpuReferences_.emplace(owner.offset + reference.offset, reference.symbol);
      }
    }
  }

  std::string list() {
    if (section_.kind == SectionKind::Code) {
      decoder_.reset(makeDecoder());
      if (!decoder_) fail("LLVM has no disassembler for ", lathe::nameOf(object_.arch));
      // The first listing finds the targets of backward branches, too late to label them.
      listContents();
    }
    return concat("\t.section ", runtime::printable(section_.name), "\n\t.balign ",
                  section_.align.bytes(), '\n', listContents());
  }

 private:
  LLVMDisasmContextRef makeDecoder() {
    const Arch arch = object_.arch;
    const std::string triple = jit::tripleOf(arch);
    // LLVM's decoder for GPUs takes no callbacks, and would misread their context.
    if (isGpu(arch)) {
      return LLVMCreateDisasmCPU(triple.c_str(), std::string(lathe::nameOf(arch)).c_str(), nullptr,
                                 0, nullptr, nullptr);
    }
    return LLVMCreateDisasmCPUFeatures(triple.c_str(), "", isArm(arch) ? "+all" : "", this,
                                       /*TagType=*/1, describeRelocatedOperand, nameBranchTarget);
  }

  std::string listContents() {
    text_.clear();
    bool isCode = decoder_ != nullptr;
    for (uint64_t at = 0;; at += isCode ? listInstruction(at) : listData(at)) {
      const auto [first, last] = labels_.equal_range(at);
      // Between functions there is padding.
      if (ends_.contains(at)) isCode = false;
      if (first != last) isCode = decoder_ != nullptr;
      for (auto label = first; label != last; ++label) {
        text_ += concat(label->second.starts_with(".L") ? "" : "\n", label->second, ":\n");
      }
      if (at >= section_.size()) return text_;
    }
  }

  /// The listers return how many bytes they took.
  uint64_t listInstruction(uint64_t at) {
    operands_.clear();
    const size_t size =
        LLVMDisasmInstruction(decoder_.get(), const_cast<uint8_t*>(&section_.bytes[at]),
                              section_.size() - at, at, line_.data(), line_.size());
    if (size == 0) return listBytes(at, 1);
    std::string text = line_.data();
    for (const std::string& operand : operands_) {
      const size_t place = text.find(kPlaceholder);
      if (place != std::string::npos) text.replace(place, std::strlen(kPlaceholder), operand);
    }
    if (const Relocation* relocation = relocationWithin(at)) {
      replaceLastOperand(text, referenceTo(object_, *relocation, relocation->addend));
    }
    if (const auto found = gpuReferences_.lower_bound(at);
        found != gpuReferences_.end() && found->first < at + size) {
      text += concat(" ; + ", nameOf(object_, found->second));
    }
    text_ += text + '\n';
    return size;
  }

  /// The relocation that sets some bits of the instruction here, or null.
  const Relocation* relocationWithin(uint64_t at) const {
    const auto found = relocations_.find(at);
    if (found == relocations_.end() ||
        found->second->kind == runtime::RelocationKind::A64ThreadCall)
      return nullptr;
    return infoOf(found->second->kind).field == Field::Whole ? nullptr : found->second;
  }

  uint64_t listData(uint64_t at) {
    const auto relocation = relocations_.lower_bound(at);
    if (relocation != relocations_.end() && relocation->first == at) {
      const Relocation& field = *relocation->second;
      const RelocationInfo& info = infoOf(field.kind);
      text_ += concat(info.fieldBytes == 8 ? "\t.quad\t" : "\t.long\t",
                      referenceTo(object_, field, field.addend), info.isRelative ? "-.\n" : "\n");
      return info.fieldBytes;
    }
    uint64_t end = relocation == relocations_.end() ? section_.size() : relocation->first;
    if (const auto label = labels_.upper_bound(at); label != labels_.end()) {
      end = std::min(end, label->first);
    }
    constexpr uint64_t kBytesPerLine = 16;
    const uint64_t zeros = countZeros(at, end);
    if (at + zeros < end && zeros < kBytesPerLine) {
      return listBytes(at, std::min(end - at, kBytesPerLine));
    }
    text_ += concat("\t.zero\t", zeros, '\n');
    return zeros;
  }

  uint64_t countZeros(uint64_t at, uint64_t end) const {
    if (section_.isZeroed()) return end - at;
    const auto first = section_.bytes.begin() + at;
    return std::find_if(first, first + (end - at), [](uint8_t byte) { return byte != 0; }) - first;
  }

  uint64_t listBytes(uint64_t at, uint64_t count) {
    for (uint64_t index = 0; index < count; ++index) {
      text_ += concat(index == 0 ? "\t.byte\t" : ", ", unsigned{section_.bytes[at + index]});
    }
    text_ += '\n';
    return count;
  }

  static int describeRelocatedOperand(void* context, uint64_t instruction, uint64_t offset,
                                      uint64_t fieldBytes, uint64_t instructionBytes,
                                      int /*tagType*/, void* description) {
    auto& self = *static_cast<SectionLister*>(context);
    const auto found = self.relocations_.find(instruction + offset);
    if (fieldBytes == 0 || found == self.relocations_.end() || self.relocationWithin(instruction)) {
      return 0;
    }
    const Relocation& relocation = *found->second;
    // The addend counts from the field, and the CPU from the end of the instruction.
    const int64_t bias = infoOf(relocation.kind).isRelative ? instructionBytes - offset : 0;
    self.operands_.push_back(referenceTo(self.object_, relocation, relocation.addend + bias));
    *static_cast<LLVMOpInfo1*>(description) = {.AddSymbol = {.Present = 1, .Name = kPlaceholder}};
    return 1;
  }

  static const char* nameBranchTarget(void* context, uint64_t target, uint64_t* referenceType,
                                      uint64_t instruction, const char** /*referenceName*/) {
    auto& self = *static_cast<SectionLister*>(context);
    const bool isBranch = *referenceType == LLVMDisassembler_ReferenceType_In_Branch;
    *referenceType = LLVMDisassembler_ReferenceType_InOut_None;
    if (!isBranch || self.relocationWithin(instruction)) return nullptr;
    auto label = self.labels_.lower_bound(target);
    if (label == self.labels_.end() || label->first != target) {
      label = self.labels_.emplace(target, concat(".L", target));
    }
    return label->second.c_str();
  }

  const Object& object_;
  const runtime::Section& section_;
  std::multimap<uint64_t, std::string> labels_;
  std::set<uint64_t> ends_;
  std::map<uint64_t, SymbolId> gpuReferences_;
  std::map<uint64_t, const Relocation*> relocations_;
  std::unique_ptr<void, decltype(&LLVMDisasmDispose)> decoder_{nullptr, LLVMDisasmDispose};
  std::vector<char> line_ = std::vector<char>(kLongestInstruction);
  /// What the placeholders in the current instruction stand for.
  std::vector<std::string> operands_;
  std::string text_;
};

}  // namespace

std::string disassemble(const Object& object) {
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargetMCs();
  LLVMInitializeAllDisassemblers();

  Table<SectionId, std::vector<SymbolId>> symbols;
  symbols.resize(object.sections.size());
  for (const SymbolId id : object.symbols.ids()) {
    if (const SectionId section = object.symbols[id].section) symbols[section].push_back(id);
  }
  std::string text;
  for (const SectionId id : object.sections.ids()) {
    text += concat(text.empty() ? "" : "\n", SectionLister(object, id, symbols[id]).list());
  }
  return text;
}

}  // namespace lathe::tools
