// Writes a module's debug information as one unit of DWARF 4: lines, functions, the blocks and
// inlined functions in them, variables and types.
#pragma once

#include "isel/compiled_function.h"
#include "isel/emit/debug/entries.h"

namespace lathe::isel {

class ObjectBuilder;

class DwarfWriter {
 public:
  void addFunction(const CompiledFunction::Debug& debug, const runtime::UnwindEntry& code,
                   Linkage linkage);
  /// Adds the sections, once the module's globals have their places.
  void finish(ObjectBuilder& builder);

 private:
  struct Run {
    uint32_t start = 0;
    uint32_t end = 0;
  };

  /// What is in one scope.
  struct Contents {
    std::vector<Run> runs;
    std::vector<mir::ScopeId> scopes;
    std::vector<mir::DebugVariableId> variables;
  };

  void addLines(const mir::FunctionDebugInfo& debug, std::span<const PlacedInst> placed);
  void gatherContents(const mir::FunctionDebugInfo& debug, std::span<const PlacedInst> placed);
  void addScope(const CompiledFunction::Debug& debug, mir::ScopeId id, Linkage linkage);
  void addVariable(const mir::DebugVariable& variable, std::span<const VariableRange> ranges);
  void startList(DebugBytes& list) const;
  DebugBytes unitOf(ObjectBuilder& builder);
  DebugBytes lineTableOf(const mir::ModuleDebugInfo& module) const;

  Entries entries_;
  DebugBytes lines_;
  DebugBytes locations_;
  DebugBytes ranges_;
  std::vector<std::pair<runtime::Place, uint32_t>> functions_;
  /// Of the current function.
  Table<mir::ScopeId, Contents> contents_;
};

}  // namespace lathe::isel
