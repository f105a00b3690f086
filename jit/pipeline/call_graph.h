// Which of a module's functions refer to which, as far as that matters for inlining or dropping
// them. Where nothing can be inlined or dropped it has no edges, and costs one look at each
// definition.
#pragma once

#include <functional>

#include "jit/pipeline/function_source.h"
#include "opt/module_facts.h"

namespace lathe::jit {

/// Keeps its memory from one module to the next.
class CallGraph {
 public:
  struct Options {
    /// False leaves all but `alwaysinline` functions alone.
    bool optimizes = true;
    bool drops = true;
    bool keepsLinkOnce = false;
  };

  struct Node {
    /// The functions that it refers to, of those that may be inlined or dropped. Some may repeat.
    std::vector<uint32_t> references;
    uint32_t useCount = 0;
    bool mayBeInlined = false;
    /// It is compiled only if something that is compiled refers to it.
    bool mayBeDropped = false;
    /// It refers to itself, through any functions. Known only where the optimiser may inline.
    bool isRecursive = false;
  };

  void build(mir::Module& module, FunctionSource& source, const opt::ModuleFacts& facts,
             Options options);

  const Node& operator[](size_t index) const { return nodes_[index]; }
  /// The index of the function of this symbol, if it may be dropped.
  std::optional<uint32_t> droppable(SymbolId symbol) const {
    return droppable_.contains(symbol) ? droppable_[symbol] : std::nullopt;
  }
  bool hasDroppable() const { return !droppable_.empty(); }
  /// Calls `visit` with the symbol of each word in asm that is one's name.
  static void forEachSymbolIn(mir::Module& module, std::string_view assembly,
                              const std::function<void(SymbolId)>& visit);

 private:
  void pinWhatDataNeeds(mir::Module& module);

  std::vector<Node> nodes_;
  Table<SymbolId, std::optional<uint32_t>> droppable_;
  /// Of one function after another.
  std::vector<uint32_t> users_;
  std::vector<uint32_t> firstUsers_;
};

}  // namespace lathe::jit
