#include "jit/llvm/assembler/assembler.h"

#include <mutex>

#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCObjectWriter.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include "jit/llvm/assembler/object_reader.h"
#include "jit/llvm/assembler/template.h"
#include "jit/llvm/target.h"
#include "jit/llvm/versions.h"
#include "support/error.h"

namespace lathe::jit {
namespace {

const llvm::Target& targetFor(const std::string& triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmParsers();
  });
  std::string fault;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(TripleArgument(triple), fault);
  if (target == nullptr) fail("LLVM has no assembler for ", triple);
  return *target;
}

void keepFirstError(const llvm::SMDiagnostic& diagnostic, void* kept) {
  std::string& message = *static_cast<std::string*>(kept);
  if (diagnostic.getKind() != llvm::SourceMgr::DK_Error || !message.empty()) return;
  message = diagnostic.getMessage().str();
  const std::string_view line = diagnostic.getLineContents().trim();
  if (!line.empty()) message += concat(" in '", line, '\'');
}

template <typename T>
std::unique_ptr<T> own(T* made) {
  return std::unique_ptr<T>(made);
}

/// It takes every instruction that the architecture has, whatever the function's features.
runtime::Object assembleText(Arch arch, const std::string& text, bool isIntel) {
  const bool isX86 = arch == Arch::X86_64;
  const std::string name = tripleOf(isX86 ? Arch::X86_64 : Arch::AArch64);
  const McTripleArgument triple(name);
  const llvm::Target& target = targetFor(name);
  const llvm::MCTargetOptions options;
  const auto registers = own(target.createMCRegInfo(triple));
  const auto syntax = own(target.createMCAsmInfo(*registers, triple, options));
  const auto cpu = own(target.createMCSubtargetInfo(triple, "", isX86 ? "" : "+all"));
  const auto instructions = own(target.createMCInstrInfo());

  std::string fault;
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text + '\n'), {});
  sources.setDiagHandler(keepFirstError, &fault);
  llvm::MCContext context(llvm::Triple(name), syntax.get(), registers.get(), cpu.get(), &sources,
                          &options);
  context.setDiagnosticHandler(
      [&](const llvm::SMDiagnostic& diagnostic, auto&&...) { keepFirstError(diagnostic, &fault); });
  const auto sections = own(target.createMCObjectFileInfo(context, /*PIC=*/true));
  context.setObjectFileInfo(sections.get());

  llvm::SmallString<0> file;
  llvm::raw_svector_ostream stream(file);
  auto backend = own(target.createMCAsmBackend(*cpu, *registers, options));
  auto writer = backend->createObjectWriter(stream);
  const auto streamer = own(target.createMCObjectStreamer(
      llvm::Triple(name), context, std::move(backend), std::move(writer),
      own(target.createMCCodeEmitter(*instructions, context)), *cpu));
  const auto parser = own(llvm::createMCAsmParser(sources, context, *streamer, *syntax));
  const auto targetParser = own(target.createMCAsmParser(*cpu, *parser, *instructions, options));
  parser->setTargetParser(*targetParser);
  // It would write to the host's standard output.
  parser->addAliasForDirective(".print", ".error");
  parser->setAssemblerDialect(isIntel ? 1 : 0);
  if (parser->Run(/*NoInitialTextSection=*/false) || !fault.empty()) fail(fault);
  return readObject(arch, file.str());
}

class LlvmAssembler final : public isel::Assembler {
 public:
  runtime::Object assemble(const mir::Module& module, const mir::InlineAsm& assembly,
                           std::span<const mir::AsmPlace> places) const override {
    try {
      return assembleText(module.machine().arch, filledIn(module, assembly, places),
                          assembly.isIntel);
    } catch (const Error& error) {
      throw error.within("in inline asm");
    }
  }

  runtime::Object assemble(const mir::Module& module) const override {
    try {
      if (module.machine().isGpu()) fail("it is not supported on a GPU");
      // It would change what the module's other code binds to.
      if (module.assembly.find(".symver") != std::string::npos) fail("'.symver' is not supported");
      return assembleText(module.machine().arch, module.assembly, false);
    } catch (const Error& error) {
      throw error.within("in module-level asm");
    }
  }
};

}  // namespace

const isel::Assembler& llvmAssembler() {
  static const LlvmAssembler kAssembler;
  return kAssembler;
}

}  // namespace lathe::jit
