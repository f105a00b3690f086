// Calls latheCompileIr on several threads, in a process that uses the LLVM named by its argument.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <lathe/compile_ir.h>

#define HOST(result, name, ...) ((result (*)(__VA_ARGS__))dlsym(host, #name))

enum { kThreads = 4 };

static const char kText[] = "define i32 @twice(i32 %x) { %y = add i32 %x, %x ret i32 %y }";
static void* host;

/// The host's LLVM reads the text and writes the bitcode.
static void* compileOften(void* failures) {
  for (int round = 0; round < 20; ++round) {
    void* const context = HOST(void*, LLVMContextCreate, void)();
    void* const text = HOST(void*, LLVMCreateMemoryBufferWithMemoryRangeCopy, const char*, size_t,
                            const char*)(kText, strlen(kText), "");
    void* module = NULL;
    char* output = NULL;
    size_t size = 0;
    HOST(int, LLVMParseIRInContext, void*, void*, void**, char**)(context, text, &module, &output);
    void* const bitcode = HOST(void*, LLVMWriteBitcodeToMemoryBuffer, void*)(module);
    const int status = latheCompileIr(HOST(const char*, LLVMGetBufferStart, void*)(bitcode),
                                      HOST(size_t, LLVMGetBufferSize, void*)(bitcode),
                                      round % 2 ? "aarch64-linux-gnu" : NULL, NULL, NULL, round % 3,
                                      &output, &size);
    *(int*)failures +=
        status != 0 || memcmp(output, "\177ELF", 4) != 0 || !memmem(output, size, "twice", 5);
    free(output);
    HOST(void, LLVMDisposeMemoryBuffer, void*)(bitcode);
    HOST(void, LLVMContextDispose, void*)(context);
  }
  return NULL;
}

static void printError(const char* input, const char* cpu) {
  char* message = NULL;
  size_t size = 0;
  if (latheCompileIr(input, strlen(input), NULL, cpu, NULL, 2, &message, &size) != 0) puts(message);
  free(message);
}

int main(int argc, char** argv) {
  host = dlopen(argv[argc - 1], RTLD_NOW | RTLD_GLOBAL);
  if (!host) return 1;
  pthread_t threads[kThreads];
  int failures[kThreads] = {0};
  for (int at = 0; at < kThreads; ++at)
    pthread_create(&threads[at], NULL, compileOften, &failures[at]);
  for (int at = 0; at < kThreads; ++at) {
    pthread_join(threads[at], NULL);
    if (failures[at] != 0) return 1;
  }
  printError("define", NULL);
  printError("define i32 @f() { %x = add i32 %x, 1 ret i32 %x }", NULL);
  printError("BC\xc0\xde....", NULL);
  printError(kText, "z80");
}
