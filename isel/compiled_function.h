// All that compiling one function gives. It has no place in an Object yet, and making it changed
// nothing else, so the functions of a module can be compiled in any order, or side by side.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "isel/emit/debug/variable_ranges.h"
#include "mir/function.h"
#include "runtime/object/object.h"

namespace lathe::isel {

/// Offsets count from the first instruction.
struct CompiledFunction {
  struct LibrarySymbol {
    std::string name;
    SymbolKind kind = SymbolKind::Function;
  };
  /// One, two or four words in read-only memory, which all functions of the module share.
  struct Constant {
    std::array<uint64_t, 4> words{};
    size_t count = 0;

    auto operator<=>(const Constant&) const = default;
  };
  /// In read-only memory.
  struct JumpTable {
    std::vector<uint32_t> entries;
  };
  /// What a symbol stands for if it is `mir::isLocal`.
  using Local = std::variant<LibrarySymbol, Constant, JumpTable>;

  struct Label {
    SymbolId symbol;
    uint32_t offset = 0;
  };

  /// The assembler's output for one statement. Its ".text" is in `code` already.
  struct AssembledAsm {
    uint32_t offset = 0;
    runtime::Object object;
  };

  /// The language-specific data area, and the fields in it that refer to a type's GOT entry.
  struct Handlers {
    SymbolId personality;
    std::vector<uint8_t> bytes;
    std::vector<Label> types;
  };

  struct Debug {
    std::shared_ptr<const mir::FunctionDebugInfo> info;
    std::vector<PlacedInst> insts;
    VariableRanges ranges;
  };

  /// Before any other local is added, so that the function's own keep their indices.
  void adoptLibrarySymbols(const mir::Function& function);
  SymbolId addLocal(Local local);
  SymbolId addConstant(std::span<const uint64_t> words);
  Local& local(SymbolId id) { return locals[id.index() - mir::kFirstLocalIndex]; }

  SymbolId symbol;
  Align align;
  /// What pads the gap before it.
  uint8_t filler = 0;
  std::vector<uint8_t> code;
  uint32_t size = 0;
  std::vector<runtime::Relocation> relocations;
  std::vector<Local> locals;
  std::vector<Label> labels;
  std::vector<AssembledAsm> asms;

  std::vector<runtime::UnwindStep> unwindSteps;
  bool signsWithBKey = false;
  bool needsExecutableStack = false;
  std::optional<Handlers> handlers;
  std::vector<runtime::StackMap> stackMaps;
  std::optional<Debug> debug;
  std::optional<runtime::GpuFunction> gpu;
  /// Those that it calls though they have GCC's `warning` attribute.
  std::vector<SymbolId> warnedCallees;
};

}  // namespace lathe::isel
