#include "tools/common/input.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CrashRecoveryContext.h>

#include "jit/llvm/import/importer.h"
#include "jit/llvm/large_stack.h"
#include "jit/llvm/reader.h"
#include "jit/llvm/versions.h"
#include "jit/pipeline/pipeline.h"
#include "jit/pipeline/ports.h"
#include "support/error.h"
#include "tools/common/files.h"
#include "tools/common/input_format.h"

namespace lathe::tools {

Source sourceOf(std::string contents) {
  const InputFormat format = formatOf(contents);
  contents.erase(0, contents.size() - withoutByteOrderMark(contents).size());
  return {std::move(contents), format};
}

Source readSource(const std::string& path) { return sourceOf(readFile(path)); }

Input::Input(const Source& source, std::optional<Arch> target, std::optional<GpuAbi> abi) {
  const auto& [contents, format] = source;
  if (format == InputFormat::LlvmMir) {
    readLlvmMir(contents, target);
  } else if (format != InputFormat::Mir) {
    readIr(contents, format == InputFormat::Bitcode, target);
  } else {
    arch_ = jit::chooseTarget(target, mir::targetNamedIn(contents));
    mir_ = mir::parse(contents, jit::machineFor(arch_));
  }
  if (abi && ir_) ir_->setTargetTriple(jit::TripleArgument(std::string(tripleOf(*abi))));
  if (abi && mir_.module) mir_.module->gpuAbi = *abi;
}

Input::~Input() = default;

void Input::readIr(const std::string& contents, bool isBitcode, std::optional<Arch> target) {
  context_ = std::make_unique<llvm::LLVMContext>();
  std::optional<Result<jit::ReadModule>> read;
  const auto readAll = [&] {
    read.emplace(guarded([&] { return jit::readIr(contents, *context_, target); }));
  };
  if (isBitcode) {
    llvm::CrashRecoveryContext::Enable();
    llvm::CrashRecoveryContext().RunSafely(readAll);
    llvm::CrashRecoveryContext::Disable();
  } else {
    jit::onLargeStack(readAll);
  }
  if (!read) {
    // After a crash, the context is in no state to be destroyed.
    std::ignore = context_.release();
    fail("the bitcode is truncated or damaged: LLVM's reader crashed");
  }
  if (!*read) throw Error(read->error());
  ir_ = std::move((*read)->module);
  arch_ = (*read)->arch;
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
