// The System V side of legalization: how illegal types are passed and returned, which is as LLVM
// does it, and how a va_list is read.
#pragma once

#include "isel/legalize/rules.h"

namespace lathe::x86 {

isel::CallRules systemVCallRules();

mir::Value lowerVaArg(isel::Rewriter& r, mir::Inst inst);
mir::Value lowerVaCopy(isel::Rewriter& r, mir::Inst inst);

}  // namespace lathe::x86
