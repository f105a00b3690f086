// The C code of docs/embedding.md.

#include <stdio.h>

#include <lathe/jit_c.h>

int main(void) {
  const LatheType parameters[] = {LATHE_I32, LATHE_I32};
  const LatheSignature signature = {LATHE_I32, parameters, 2, 0};

  LatheJit* jit = latheJitCreate(0);
  LatheModule* module = latheModuleCreate(jit, NULL);
  LatheFunction* f = latheModuleDefine(module, "add", &signature);
  latheReturn(f, latheBinary(f, LATHE_ADD, latheParameter(f, 0), latheParameter(f, 1)));

  LatheCode* code = NULL;
  LatheFunctionPointer add = NULL;
  LatheError* error = latheModuleCompile(module, &code);
  if (!error) error = latheCodeFunction(code, "add", &signature, &add);
  if (error) {
    fprintf(stderr, "%s\n", latheErrorMessage(error));
  } else {
    printf("%d\n", ((int (*)(int, int))add)(2, 3));  // 5
  }

  latheErrorFree(error);
  latheCodeFree(code);
  latheModuleFree(module);
  latheJitFree(jit);
  return add ? 0 : 1;
}
