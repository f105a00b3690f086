#include "tools/common/input.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/AutoUpgrade.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/TargetParser/Triple.h>

#include "jit/llvm/import/importer.h"
#include "jit/llvm/target.h"
#include "jit/llvm/verify.h"
#include "jit/pipeline/pipeline.h"
#include "runtime/object/architecture.h"
#include "support/error.h"
#include "tools/common/files.h"
#include "tools/common/input_format.h"

namespace lathe::tools {
namespace {

Arch chooseTarget(std::optional<Arch> requested, std::string_view named) {
  if (requested) return *requested;
  if (!named.empty()) return parseTarget(named);
  if (!runtime::hostArch()) fail("Lathe has no port for this machine; choose one with '--target'");
  return *runtime::hostArch();
}

/// LLVM's readers verify a module that has debug information, and end the process if it is invalid.
void leaveVerifyingToUs() {
  llvm::cl::Option* option =
      llvm::cl::getRegisteredOptions().lookup("disable-auto-upgrade-debug-info");
  if (option && option->getNumOccurrences() == 0) option->addOccurrence(0, option->ArgStr, "true");
}

std::unique_ptr<llvm::Module> parseText(std::string_view text, llvm::LLVMContext& context,
                                        const llvm::DataLayoutCallbackFuncTy& chooseLayout) {
  llvm::SMDiagnostic fault;
  std::unique_ptr<llvm::Module> module =
      llvm::parseAssembly({text, ""}, fault, context, nullptr, chooseLayout);
  if (module) return module;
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

std::unique_ptr<llvm::Module> parseBitcode(std::string_view bytes,
                                           std::unique_ptr<llvm::LLVMContext>& context,
                                           const llvm::DataLayoutCallbackFuncTy& chooseLayout) {
  const llvm::MemoryBufferRef bitcode(bytes, "");
  std::unique_ptr<llvm::Module> module;
  std::string fault = "LLVM's reader crashed";
  unsigned version = 0;
  // The reader is not hardened against damaged files.
  llvm::CrashRecoveryContext::Enable();
  const bool survived = llvm::CrashRecoveryContext().RunSafely([&] {
    version = producerVersionOf(bitcode);
    llvm::Error error =
        llvm::parseBitcodeFile(bitcode, *context, llvm::ParserCallbacks(chooseLayout))
            .moveInto(module);
    fault = llvm::toString(std::move(error));
  });
  llvm::CrashRecoveryContext::Disable();
  if (module) return module;
  // After a crash, the context is in no state to be destroyed.
  if (!survived) std::ignore = context.release();
  if (version > LLVM_VERSION_MAJOR) {
    fail("the bitcode is from LLVM ", version, ", which is newer than the LLVM ",
         LLVM_VERSION_MAJOR, " that Lathe reads");
  }
  fail("the bitcode is truncated or damaged: ", fault);
}

}  // namespace

Source readSource(const std::string& path) {
  std::string contents = readFile(path);
  const InputFormat format = formatOf(contents);
  contents.erase(0, contents.size() - withoutByteOrderMark(contents).size());
  return {std::move(contents), format};
}

Input::Input(const Source& source, std::optional<Arch> target, std::optional<GpuAbi> abi) {
  const auto& [contents, format] = source;
  if (format == InputFormat::LlvmMir) {
    readLlvmMir(contents, target);
  } else if (format != InputFormat::Mir) {
    readIr(contents, format == InputFormat::Bitcode, target);
  } else {
    arch_ = chooseTarget(target, mir::targetNamedIn(contents));
    mir_ = mir::parse(contents, jit::machineFor(arch_));
  }
  if (abi && ir_) ir_->setTargetTriple(jit::TripleArgument(std::string(tripleOf(*abi))));
  if (abi && mir_.module) mir_.module->gpuAbi = *abi;
}

Input::~Input() = default;

void Input::readIr(const std::string& contents, bool isBitcode, std::optional<Arch> target) {
  // The readers need the layout early, for the alignments that the file leaves out.
  const auto chooseLayout = [&](llvm::StringRef triple,
                                llvm::StringRef layout) -> std::optional<std::string> {
    const Result<Arch> arch = guarded([&] { return chooseTarget(target, triple); });
    if (!arch) return std::nullopt;
    if (layout.empty()) return jit::dataLayoutOf(*arch);
    return llvm::UpgradeDataLayoutString(layout,
                                         triple.empty() ? jit::tripleOf(*arch) : triple.str());
  };
  leaveVerifyingToUs();
  context_ = std::make_unique<llvm::LLVMContext>();
  ir_ = isBitcode ? parseBitcode(contents, context_, chooseLayout)
                  : parseText(contents, *context_, chooseLayout);
  const bool namesTarget = !llvm::Triple(ir_->getTargetTriple()).str().empty();
  arch_ = target || !namesTarget ? chooseTarget(target, "") : jit::targetOf(*ir_);
  jit::adoptTarget(*ir_, arch_);
  jit::verifyIr(*ir_);
}

void Input::readLlvmMir(const std::string& contents, std::optional<Arch> target) {
  const jit::llvm_mir::Documents documents = jit::llvm_mir::readDocuments(contents);
  try {
    readIr(documents.ir.text, /*isBitcode=*/false, target);
  } catch (const Error& error) {
    if (!error.position()) throw;
    const TextPosition start = documents.ir.start;
    throw Error(error.message(), TextPosition{start.line + error.position()->line - 1,
                                              start.column + error.position()->column - 1});
  }
  mir_ = jit::llvm_mir::importProgram(*ir_, documents.functions, jit::machineFor(arch_));
}

}  // namespace lathe::tools
