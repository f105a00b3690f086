// The C code of docs/orc.md.

#include <stdio.h>
#include <stdlib.h>

#include <lathe/orc_c.h>
#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>

static void orExit(LLVMErrorRef error) {
  if (!error) return;
  fprintf(stderr, "%s\n", LLVMGetErrorMessage(error));
  exit(1);
}

static LLVMOrcThreadSafeModuleRef makeModule(void) {
  LLVMContextRef context = LLVMContextCreate();
#if LLVM_VERSION_MAJOR >= 21
  LLVMOrcThreadSafeContextRef owner = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
#else
  LLVMContextDispose(context);
  LLVMOrcThreadSafeContextRef owner = LLVMOrcCreateNewThreadSafeContext();
  context = LLVMOrcThreadSafeContextGetContext(owner);
#endif
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("example", context);
  LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
  LLVMValueRef answer = LLVMAddFunction(module, "answer", LLVMFunctionType(i32, NULL, 0, 0));
  LLVMBuilderRef code = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(code, LLVMAppendBasicBlockInContext(context, answer, ""));
  LLVMBuildRet(code, LLVMConstInt(i32, 42, 0));
  LLVMDisposeBuilder(code);
  LLVMOrcThreadSafeModuleRef result = LLVMOrcCreateNewThreadSafeModule(module, owner);
  LLVMOrcDisposeThreadSafeContext(owner);
  return result;
}

int main(void) {
  LLVMInitializeNativeTarget();

  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  latheOrcConfigure(builder, 0);
  LLVMOrcLLJITRef jit = NULL;
  orExit(LLVMOrcCreateLLJIT(&jit, builder));

  LLVMOrcExecutorAddress answer = 0;
  orExit(LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit), makeModule()));
  orExit(LLVMOrcLLJITLookup(jit, &answer, "answer"));
  printf("%d\n", ((int (*)(void))answer)());
  orExit(LLVMOrcDisposeLLJIT(jit));
}
