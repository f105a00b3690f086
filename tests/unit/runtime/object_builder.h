// Puts Objects together from x86-64 bytes, so that the runtime is tested without the compiler.
#pragma once

#include <string>
#include <vector>

#include "runtime/object/object.h"

namespace lathe::runtime {

class ObjectBuilder {
 public:
  using Bytes = std::vector<uint8_t>;

  SymbolId declare(std::string name, Linkage linkage = Linkage::External) {
    return object.symbols.add({.name = std::move(name), .linkage = linkage});
  }

  /// The relocations' offsets count from the start of `bytes`. A symbol with no name is internal.
  SymbolId define(std::string name, SectionId id, const Bytes& bytes,
                  const std::vector<Relocation>& relocations = {}) {
    Section& section = object.sections[id];
    section.align = std::max(section.align, Align(8));
    const uint64_t offset = Align(8).roundUp(section.bytes.size());
    section.bytes.resize(offset);
    section.bytes.insert(section.bytes.end(), bytes.begin(), bytes.end());
    for (Relocation relocation : relocations) {
      relocation.offset += offset;
      section.relocations.push_back(relocation);
    }
    const Linkage linkage = name.empty() ? Linkage::Internal : Linkage::External;
    return object.symbols.add(
        {.name = std::move(name),
         .kind = section.kind == SectionKind::Code ? SymbolKind::Function : SymbolKind::Data,
         .linkage = linkage,
         .section = id,
         .offset = offset,
         .size = bytes.size()});
  }

  SectionId text() { return object.sectionNamed(".text", SectionKind::Code); }
  SectionId data() { return object.sectionNamed(".data", SectionKind::Writable); }
  SectionId constants() { return object.sectionNamed(".rodata", SectionKind::ReadOnly); }

  /// mov $number, %eax; ret
  SymbolId returning(std::string name, uint8_t number) {
    return define(std::move(name), text(), {0xb8, number, 0, 0, 0, 0xc3});
  }

  /// mov symbol@GOTPCREL(%rip), %rax; ret
  SymbolId returningAddress(std::string name, SymbolId symbol) {
    return define(std::move(name), text(), {0x48, 0x8b, 0x05, 0, 0, 0, 0, 0xc3},
                  {{3, -4, symbol, RelocationKind::X86GotLoad}});
  }

  /// push %rbx; mov $argument, %edi; xor %ebx, %ebx; call callee; pop %rbx; ret
  /// With `nops` ahead of it all, and unwind steps.
  SymbolId calling(std::string name, SymbolId callee, uint8_t argument = 0, uint32_t nops = 0) {
    Bytes bytes = {0x53, 0xbf, argument, 0, 0, 0, 0x31, 0xdb, 0xe8, 0, 0, 0, 0, 0x5b, 0xc3};
    bytes.insert(bytes.begin(), nops, 0x90);
    const SymbolId id =
        define(std::move(name), text(), bytes, {{nops + 9, -4, callee, RelocationKind::X86Call}});
    constexpr uint8_t kRbx = 3;
    constexpr uint8_t kRsp = 7;
    object.unwindEntries.push_back({.section = text(),
                                    .offset = object.symbols[id].offset,
                                    .size = static_cast<uint32_t>(bytes.size()),
                                    .firstStep = static_cast<uint32_t>(object.unwindSteps.size()),
                                    .stepCount = 3});
    object.unwindSteps.push_back({nops + 1, UnwindStep::Kind::FrameAt, kRsp, 16});
    object.unwindSteps.push_back({nops + 1, UnwindStep::Kind::SavedAt, kRbx, -16});
    object.unwindSteps.push_back({nops + 14, UnwindStep::Kind::FrameAt, kRsp, 8});
    return id;
  }

  SymbolId pointer(std::string name, SectionId section, SymbolId target, int64_t addend = 0) {
    return define(std::move(name), section, Bytes(8), {{0, addend, target}});
  }

  /// Adds a constructor or destructor that calls `callee` with `argument`.
  void initializer(std::string_view section, SymbolId callee, char argument) {
    const SectionKind kind =
        section.starts_with(".init") ? SectionKind::Constructors : SectionKind::Destructors;
    const SymbolId function = calling("", callee, argument);
    pointer("", object.sectionNamed(section, kind), function);
  }

  Object object;
};

}  // namespace lathe::runtime
