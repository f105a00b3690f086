// The public faces of the ORC compiler. They share one file because LLJIT.h is slow to compile.

#include <lathe/orc.h>
#include <lathe/orc_c.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include "jit/api/flags.h"
#include "jit/llvm/orc/link_graph.h"
#include "jit/llvm/orc/orc_compiler.h"
#include "jit/llvm/orc/pooled_memory.h"
#include "jit/llvm/versions.h"

namespace lathe {
namespace {

namespace orc = llvm::orc;
using jit::OrcCompiler;
using Compiler = std::unique_ptr<orc::IRCompileLayer::IRCompiler>;
using Graph = std::unique_ptr<llvm::jitlink::LinkGraph>;

llvm::Error toLlvm(const Error& error) {
  return llvm::createStringError(error.within("lathe").message());
}

/// Runs `work`, and names the module if it fails.
template <typename Work>
llvm::Expected<std::invoke_result_t<Work>> within(const llvm::Module& module, const Work& work) {
  auto result = guarded(work);
  if (!result) return toLlvm(result.error().within(module.getModuleIdentifier()));
  return std::move(*result);
}

Graph graphOf(const runtime::Object& object, const llvm::Module& module, llvm::Triple triple,
              orc::ExecutionSession& session) {
  const auto edgeNames = jit::edgeNamesFor(triple);
  auto graph = jit::makeLinkGraph<llvm::jitlink::LinkGraph, llvm::SubtargetFeatures>(
      module.getModuleIdentifier(), session, std::move(triple), edgeNames);
  jit::fillLinkGraph(*graph, object);
  return graph;
}

/// What LLJIT makes for the two CPUs by default, but for the memory.
std::unique_ptr<orc::ObjectLayer> makeLinkingLayer(orc::ExecutionSession& session) {
  auto pooled = jit::makePooledMemory(session.getExecutorProcessControl().getMemMgr());
  return pooled ? std::make_unique<orc::ObjectLinkingLayer>(session, std::move(pooled))
                : std::make_unique<orc::ObjectLinkingLayer>(session);
}

}  // namespace

class IRCompiler::State : public OrcCompiler {
  using OrcCompiler::OrcCompiler;
};

IRCompiler::IRCompiler(const orc::JITTargetMachineBuilder& machine, Options options)
    : orc::IRCompileLayer::IRCompiler(
          orc::irManglingOptionsFromTargetOptions(machine.getOptions())),
      state_(std::make_unique<State>(machine, std::move(options))) {}

IRCompiler::~IRCompiler() = default;

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> IRCompiler::operator()(llvm::Module& module) {
  return within(module, [&] { return OrcCompiler::fileOf(state_->compile(module), module); });
}

class LinkGraphLayer::State : public OrcCompiler {
 public:
  State(orc::ObjectLayer& linker, const orc::JITTargetMachineBuilder& machine, Options options)
      : OrcCompiler(machine, std::move(options)),
        linker(linker),
        jitLinker(machine.getTargetTriple().isOSBinFormatELF()
                      ? llvm::dyn_cast<orc::ObjectLinkingLayer>(&linker)
                      : nullptr),
        mangling(orc::irManglingOptionsFromTargetOptions(machine.getOptions())) {}

  std::variant<Graph, ObjectFile> compileForLinker(llvm::Module& module, bool hasInitializers) {
    if (hasInitializers) {
      fail("only LLJIT::addIRModule can run static constructors and destructors");
    }
    Output output = compile(module);
    const auto* const object = std::get_if<runtime::Object>(&output);
    // JITLink sets native thread-local storage up as it reads a file.
    if (!object || !jitLinker ||
        std::ranges::any_of(object->symbols, &runtime::Symbol::isThreadLocal))
      return fileOf(std::move(output), module);
    return graphOf(*object, module, machine().getTargetTriple(), linker.getExecutionSession());
  }

  orc::ObjectLayer& linker;
  /// Null unless it can take graphs, which follow the conventions of ELF.
  orc::ObjectLinkingLayer* const jitLinker;
  const orc::IRSymbolMapper::ManglingOptions mangling;
};

LinkGraphLayer::LinkGraphLayer(orc::ObjectLayer& linker,
                               const orc::JITTargetMachineBuilder& machine, Options options)
    : IRLayer(linker.getExecutionSession(), mangling_),
      state_(std::make_unique<State>(linker, machine, std::move(options))),
      mangling_(&state_->mangling) {}

LinkGraphLayer::~LinkGraphLayer() = default;

void LinkGraphLayer::emit(std::unique_ptr<orc::MaterializationResponsibility> responsibility,
                          orc::ThreadSafeModule source) {
  const bool hasInitializers = bool(responsibility->getInitializerSymbol());
  auto output = source.withModuleDo([&](llvm::Module& module) {
    return within(module, [&] { return state_->compileForLinker(module, hasInitializers); });
  });
  if (!output) {
    getExecutionSession().reportError(output.takeError());
    return responsibility->failMaterialization();
  }
  if (Graph* const graph = std::get_if<Graph>(&*output)) {
    return state_->jitLinker->emit(std::move(responsibility), std::move(*graph));
  }
  state_->linker.emit(std::move(responsibility),
                      std::get<OrcCompiler::ObjectFile>(std::move(*output)));
}

void configure(orc::LLJITBuilderState& builder, Options options) {
  // Before 22, LLJIT's own layer does more. A fallback may meet targets that need another linker,
  // and LLJIT chooses the code model for LLVM's code generator together with its layer.
  if (jit::kLlvmVersion >= 22 && !builder.CreateObjectLinkingLayer && !options.fallback) {
    builder.CreateObjectLinkingLayer = [](orc::ExecutionSession& session, const auto&...) {
      return llvm::Expected<std::unique_ptr<orc::ObjectLayer>>(makeLinkingLayer(session));
    };
  }
  builder.CreateCompileFunction =
      [options = std::move(options)](
          const orc::JITTargetMachineBuilder& machine) -> llvm::Expected<Compiler> {
    const Status status = guarded([&] { OrcCompiler(machine, options).requireUsable(); });
    if (!status) return toLlvm(status.error());
    return std::make_unique<IRCompiler>(machine, options);
  };
}

}  // namespace lathe

void latheOrcConfigure(LLVMOrcLLJITBuilderRef builder, uint64_t flags) {
  latheOrcConfigureWithFallback(builder, flags, nullptr, nullptr);
}

void latheOrcConfigureWithFallback(LLVMOrcLLJITBuilderRef builder, uint64_t flags,
                                   LatheFallbackHandler handler, void* context) {
  using namespace lathe;
  // LLVM's C API wraps its objects by casting their addresses.
  auto& unwrapped = *reinterpret_cast<orc::LLJITBuilder*>(builder);
  const unsigned threads = jit::takeThreadCount(flags);
  if ((flags & ~uint64_t{LATHE_NO_OPTIMIZE | LATHE_BACK_END_ONLY | LATHE_VERIFY}) != 0) {
    unwrapped.CreateCompileFunction = [](const auto&) -> llvm::Expected<Compiler> {
      return toLlvm(
          Error("ORC takes no flags but LATHE_NO_OPTIMIZE, LATHE_BACK_END_ONLY, LATHE_VERIFY and "
                "LATHE_THREADS"));
    };
    return;
  }
  Options options = {
      .optLevel = jit::levelIn(flags), .verify = (flags & LATHE_VERIFY) != 0, .threads = threads};
  if (handler) {
    options.fallback = [=](std::string_view module, std::string_view reason) {
      handler(context, std::string(module).c_str(), std::string(reason).c_str());
    };
  }
  configure(unwrapped, std::move(options));
}
