#include "jit/llvm/reader.h"

#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/AutoUpgrade.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include "jit/llvm/target.h"
#include "jit/llvm/verify.h"
#include "jit/llvm/versions.h"
#include "jit/pipeline/ports.h"
#include "runtime/object/architecture.h"
#include "support/error.h"

namespace lathe::jit {
namespace {

/// LLVM's parser recurses for each level. This many fit a large stack.
constexpr unsigned kMostBrackets = 20'000;

void checkNesting(std::string_view text) {
  unsigned depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto skipTo = [&](std::string_view end) {
      at = std::min(text.find(end, at + 1), text.size());
    };
    switch (text[at]) {
      case '"': skipTo("\""); break;
      case ';': at = std::min(text.find_first_of("\r\n", at), text.size()); break;
      case '/':
        skipTo("*/");
        ++at;
        break;
      case '(':
      case '[':
      case '{':
      case '<':
        if (++depth > kMostBrackets) fail("brackets are nested more than ", kMostBrackets, " deep");
        break;
      case ')':
      case ']':
      case '}':
      case '>':
        if (depth > 0) --depth;
        break;
      default: break;
    }
  }
}

// When LLVM's readers upgrade debug information they verify the module, and end the process if it
// is invalid. So neither gets that far with a module that has not been verified here.

std::unique_ptr<llvm::Module> parseText(std::string_view text, llvm::LLVMContext& context,
                                        const llvm::DataLayoutCallbackFuncTy& chooseLayout) {
  checkNesting(text);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, ""), {});
  sources.setDiagHandler([](const llvm::SMDiagnostic& /*warning*/, void* /*context*/) {});
  llvm::SMDiagnostic fault;
  auto module = std::make_unique<llvm::Module>("", context);
  if (!llvm::LLParser(text, sources, fault, module.get(), nullptr, context)
           .Run(/*UpgradeDebugInfo=*/false, chooseLayout))
    return module;
  if (fault.getLineNo() <= 0) fail(fault.getMessage().str());
  throw Error(fault.getMessage().str(),
              TextPosition{static_cast<unsigned>(fault.getLineNo()),
                           static_cast<unsigned>(fault.getColumnNo() + 1)});
}

/// The major version of the LLVM that wrote the bitcode, or 0 if that cannot be told.
unsigned producerVersionOf(llvm::MemoryBufferRef bitcode) {
  const std::string producer =
      llvm::expectedToOptional(llvm::getBitcodeProducerString(bitcode)).value_or("");
  llvm::StringRef rest = producer;
  unsigned version = 0;
  return rest.consume_front("LLVM") && !rest.consumeInteger(10, version) ? version : 0;
}

std::unique_ptr<llvm::Module> parseBitcode(std::string_view bytes, llvm::LLVMContext& context,
                                           const llvm::DataLayoutCallbackFuncTy& chooseLayout) {
  const llvm::MemoryBufferRef bitcode(bytes, "");
  const auto check = [&](llvm::Error error) {
    if (!error) return;
    const std::string fault = llvm::toString(std::move(error));
    if (const unsigned version = producerVersionOf(bitcode); version > kLlvmVersion) {
      fail("the bitcode is from LLVM ", version, ", which is newer than the LLVM ", kLlvmVersion,
           " that Lathe reads");
    }
    fail("the bitcode is truncated or damaged: ", fault);
  };
  std::unique_ptr<llvm::Module> module;
  check(llvm::getLazyBitcodeModule(bitcode, context, false, false,
                                   llvm::ParserCallbacks(chooseLayout))
            .moveInto(module));
  if (llvm::getDebugMetadataVersionFromModule(*module) == llvm::DEBUG_METADATA_VERSION) {
    for (llvm::Function& function : *module) check(function.materialize());
    verifyIr(*module);
  }
  check(module->materializeAll());
  return module;
}

}  // namespace

ReadModule readIr(std::string_view bytes, llvm::LLVMContext& context, std::optional<Arch> target) {
  // The readers need the layout early, for the alignments that the file leaves out.
  const auto chooseLayout = [&](llvm::StringRef triple,
                                llvm::StringRef layout) -> std::optional<std::string> {
    const Result<Arch> arch = guarded([&] { return chooseTarget(target, triple); });
    if (!arch) return std::nullopt;
    if (layout.empty()) return dataLayoutOf(*arch);
    return llvm::UpgradeDataLayoutString(layout, triple.empty() ? tripleOf(*arch) : triple.str());
  };
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* /*warning*/, void* /*context*/) {});
  const llvm::StringRef contents = bytes;
  const bool isBitcode =
      bytes.size() >= 4 && llvm::isBitcode(contents.bytes_begin(), contents.bytes_end());
  std::unique_ptr<llvm::Module> module =
      (isBitcode ? parseBitcode : parseText)(bytes, context, chooseLayout);
  const bool namesTarget = !llvm::Triple(module->getTargetTriple()).str().empty();
  const Arch arch = target || !namesTarget ? chooseTarget(target, "") : targetOf(*module);
  adoptTarget(*module, arch);
  verifyIr(*module);
  return {std::move(module), arch};
}

}  // namespace lathe::jit
