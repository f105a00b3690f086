// The graph that is made of an Object is the one that JITLink reads from its ELF file.

#include "jit/llvm/orc/link_graph.h"

#include <set>

#include <gtest/gtest.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include "jit/llvm/module_compiler.h"
#include "jit/llvm/target.h"
#include "support/error.h"

namespace lathe::jit {
namespace {

namespace jitlink = llvm::jitlink;

constexpr std::string_view kModule = R"(
  @byte = internal global i8 1
  @half = hidden global i16 2
  @word = global i32 0
  @long = private global i64 4
  @quad = internal global fp128 0xL1
  @far = external global i32
  @table = constant {ptr, i32} {ptr getelementptr (i8, ptr @long, i64 3),
      i32 trunc (i64 sub (i64 ptrtoint (ptr @f to i64), i64 ptrtoint (ptr @table to i64)) to i32)}
  declare extern_weak void @g(i8, i16, i32, i64, fp128, i32, ptr, double)
  declare void @last()
  define weak void @f() {
    %a = load i8, ptr @byte  %b = load i16, ptr @half  %c = load i32, ptr @word
    %d = load i64, ptr @long  %e = load fp128, ptr @quad  %f = load i32, ptr @far
    call void @g(i8 %a, i16 %b, i32 %c, i64 %d, fp128 %e, i32 %f, ptr @table, double 0.1)
    tail call void @last()
    ret void
  })";

std::string placeOf(const jitlink::Block& block, int64_t offset) {
  return concat(block.getSection().getName().str(), '+', offset);
}

/// A line for each named symbol, edge and block.
std::set<std::string> describe(jitlink::LinkGraph& graph) {
  std::set<std::string> lines;
  for (const jitlink::Symbol* symbol : graph.defined_symbols()) {
    if (!symbol->hasName()) continue;
    lines.insert(concat((*symbol->getName()).str(), " at ",
                        placeOf(symbol->getBlock(), symbol->getOffset()), ' ',
                        jitlink::getLinkageName(symbol->getLinkage()), ' ',
                        jitlink::getScopeName(symbol->getScope())));
  }
  for (const jitlink::Block* block : graph.blocks()) {
    if (block->getSection().getMemLifetime() == llvm::orc::MemLifetime::NoAlloc) continue;
    lines.insert(concat(placeOf(*block, block->getSize()), " aligned ", block->getAlignment()));
    for (const jitlink::Edge& edge : block->edges()) {
      const jitlink::Symbol& target = edge.getTarget();
      lines.insert(concat(
          placeOf(*block, edge.getOffset()), ' ', graph.getEdgeKindName(edge.getKind()), ' ',
          target.isDefined() ? placeOf(target.getBlock(), target.getOffset() + edge.getAddend())
                             : concat((*target.getName()).str(), '+', edge.getAddend(), ' ',
                                      int{target.isWeaklyReferenced()})));
    }
  }
  return lines;
}

TEST(LinkGraph, IsTheOneThatJitLinkReads) {
  for (const Arch arch : {Arch::X86_64, Arch::AArch64}) {
    llvm::LLVMContext context;
    llvm::SMDiagnostic fault;
    const auto module = llvm::parseAssemblyString(kModule, fault, context);
    ASSERT_TRUE(module) << fault.getMessage().str();
    adoptTarget(*module, arch);
    const runtime::Object object =
        ModuleCompiler(arch).compile(*module, {.pipeline = {.forJit = true}}).object;

    const auto names = std::make_shared<llvm::orc::SymbolStringPool>();
    const std::string elf = toElf(object, nullptr);
    const auto read = llvm::cantFail(jitlink::createLinkGraphFromObject({elf, ""}, names));
    const llvm::Triple triple(tripleOf(arch));
    jitlink::LinkGraph made("", names, triple, llvm::SubtargetFeatures(), edgeNamesFor(triple));
    fillLinkGraph(made, object);
    EXPECT_GT(describe(made).size(), 20);
    EXPECT_EQ(describe(made), describe(*read)) << nameOf(arch);
  }
}

}  // namespace
}  // namespace lathe::jit
