#include "jit/llvm/target_options.h"

#include <llvm/Target/TargetOptions.h>

#include "jit/llvm/treatments.h"
#include "jit/llvm/versions.h"
#include "support/error.h"

namespace lathe::jit {

void applyTargetOptions(const llvm::TargetOptions& source, CompileOptions& options) {
  const auto check = [](std::string_view name, bool isOn) {
    if (isOn && isRefused(Subject::TargetOption, name))
      fail("the target option ", name, " is not supported");
  };
  check("GuaranteedTailCallOpt", source.GuaranteedTailCallOpt);
  check("EmitStackSizeSection", source.EmitStackSizeSection);
  check("StackUsageOutput", !source.StackUsageOutput.empty());
  check("BBAddrMap", source.BBAddrMap);
  check("BBSections", source.BBSections != llvm::BasicBlockSection::None);
  check("Hotpatch", source.Hotpatch);
  check("JMCInstrument", source.JMCInstrument);
  check("FDPIC", source.MCOptions.FDPIC);
  checkNewerOptions(source, check);
  if (source.ExceptionModel != llvm::ExceptionHandling::None &&
      source.ExceptionModel != llvm::ExceptionHandling::DwarfCFI) {
    fail("the target option ExceptionModel is supported only for DWARF");
  }

  options.machine.fusesMultiplyAdd = source.AllowFPOpFusion != llvm::FPOpFusion::Strict;
  options.pipeline.emulatesThreadLocals = source.EmulatedTLS;
  options.pipeline.sections = {.separatesFunctions = source.FunctionSections != 0,
                               .separatesData = source.DataSections != 0,
                               .fillsZeros = source.NoZerosInBSS != 0};
}

}  // namespace lathe::jit
