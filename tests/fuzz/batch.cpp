#include "tests/fuzz/batch.h"

#include "tests/fuzz/ir_expressions.h"
#include "tests/fuzz/preludes.h"

namespace lathe::fuzz {
namespace {

std::string runNumberFor(Caller caller) {
  return concat("@llvm.amdgcn.", caller == Caller::Lanes ? "workitem" : "workgroup", ".id.x");
}

std::string irKernelHead(const TestFunction& function, Caller caller, unsigned stride) {
  const std::string_view pointer = kGlobalPointer;
  return concat("define amdgpu_kernel void @", function.name, '(', pointer, " %common, ", pointer,
                " %outs) {\n  %run = call i32 ", runNumberFor(caller), "()\n",
                "  %own = getelementptr [", stride, " x i8], ", pointer, " %common, i32 %run\n",
                "  %out = getelementptr [", function.outputBytes, " x i8], ", pointer,
                " %outs, i32 %run\n");
}

std::string mirKernelHead(const TestFunction& function, Caller caller, unsigned stride) {
  return concat("define amdgpu_kernel void @", function.name,
                "(p4 %common, p1 %outs) groupsize 512 {\n  %id:s32 = G_INTRINSIC intrinsic(",
                runNumberFor(caller), ")\n  %run:s64 = G_ZEXT %id\n  %read = G_MUL %run, ", stride,
                "\n  %own = G_PTR_ADD %common, %read\n  %written = G_MUL %run, ",
                function.outputBytes, "\n  %out = G_PTR_ADD %outs, %written\n");
}

std::string cText(const std::vector<TestFunction>& functions) {
  std::string text(kCPrelude);
  for (const TestFunction& function : functions) {
    text += concat('\n', function.callees, "void ", function.name,
                   "(const void* own, const void* common, u8* out) {\n");
    for (const TestFunction::Part& part : function.body) text += part.text;
    text += "}\n";
  }
  return text;
}

}  // namespace

std::string Batch::text(Caller caller) const {
  if (language == Language::C) return caller == Caller::Cpu ? cText(functions) : "";
  std::string text(language == Language::Ir && caller == Caller::Cpu ? kIrPrelude : "");
  for (const TestFunction& function : functions) {
    if (function.needsCpu && caller != Caller::Cpu) continue;
    const auto kernelHead = language == Language::Ir ? irKernelHead : mirKernelHead;
    text += caller == Caller::Cpu
                ? concat("define void @", function.name, "(ptr %own, ptr %common, ptr %out)",
                         function.attributes, " {\n")
                : kernelHead(function, caller, inputs.stride);
    for (const TestFunction::Part& part : function.body) text += part.text;
    text += concat("}\n", function.callees, '\n');
  }
  return text;
}

}  // namespace lathe::fuzz
