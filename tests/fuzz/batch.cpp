#include "tests/fuzz/batch.h"

#include "tests/fuzz/ir_expressions.h"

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
  std::string text =
      R"(typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long u64;
typedef signed char i8; typedef short i16; typedef int i32; typedef long i64;
struct Pair { u32 first, second; };
struct Mixed { u8 tag; u16 count; struct Pair pair; u64 words[2]; };
union Word { u64 whole; u32 halves[2]; u8 bytes[8]; };
)";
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
  std::string text;
  for (const TestFunction& function : functions) {
    if (function.needsCpu && caller != Caller::Cpu) continue;
    const auto kernelHead = language == Language::Ir ? irKernelHead : mirKernelHead;
    text += caller == Caller::Cpu
                ? concat("define void @", function.name, "(ptr %own, ptr %common, ptr %out) {\n")
                : kernelHead(function, caller, inputs.stride);
    for (const TestFunction::Part& part : function.body) text += part.text;
    text += concat("}\n", function.callees, '\n');
  }
  return text;
}

}  // namespace lathe::fuzz
