// Turns an Object into the graph that JITLink would have read from its ELF file.
#pragma once

#include <memory>

#include <llvm/ExecutionEngine/JITLink/JITLink.h>

#include "runtime/object/object.h"

namespace lathe::jit {

/// Fills an empty graph. The graph keeps no reference to the object.
void fillLinkGraph(llvm::jitlink::LinkGraph& graph, const runtime::Object& object);

llvm::jitlink::LinkGraph::GetEdgeKindNameFunction edgeNamesFor(const llvm::Triple& triple);

}  // namespace lathe::jit
