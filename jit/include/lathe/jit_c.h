// Lathe's JIT for C, and for languages that call C. It needs no LLVM. <lathe/jit.h> wraps it for
// C++.
//
// A module keeps the first mistake that is made in building it, and ignores every later step. So
// only the calls that return a LatheError need checking. A null handle is a mistake like any other.
#pragma once

// NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// As in "0.1.0".
const char* latheVersion(void);

// Errors. A function that returns one gives null for success. The caller frees it.

typedef struct LatheError LatheError;

/// Starts with the place of the mistake. It lives as long as the error.
const char* latheErrorMessage(const LatheError* error);
/// In MIR text, counted from 1. They are 0 for any other error.
unsigned latheErrorLine(const LatheError* error);
unsigned latheErrorColumn(const LatheError* error);
void latheErrorFree(LatheError* error);

// The JIT: settings, and working memory that is reused. Any number of threads may share one.

typedef struct LatheJit LatheJit;

enum {
  LATHE_NO_OPTIMIZE = 1 << 0,
  /// Checks Lathe's own work after every stage.
  LATHE_VERIFY = 1 << 1,
  /// Names the functions in /tmp/perf-PID.map.
  LATHE_PERF_MAP = 1 << 2,
  LATHE_NO_DEBUGGER = 1 << 3,
  /// No exception may then pass through the code.
  LATHE_NO_UNWIND_TABLES = 1 << 4,
  /// As -O1: the whole back end, without the optimiser.
  LATHE_BACK_END_ONLY = 1 << 5,
};

/// A flag that lets up to `count` threads, the caller's included, compile one module.
#define LATHE_THREADS(count) (((count) > 255 ? UINT64_C(255) : UINT64_C(0) + (count)) << 32)

LatheJit* latheJitCreate(uint64_t flags);
/// Its modules and their code may outlive it.
void latheJitFree(LatheJit* jit);

// Types.

typedef uint32_t LatheType;
enum {
  LATHE_VOID,
  LATHE_BOOL,
  LATHE_I8,
  LATHE_I16,
  LATHE_I32,
  LATHE_I64,
  LATHE_U8,
  LATHE_U16,
  LATHE_U32,
  LATHE_U64,
  LATHE_F32,
  LATHE_F64,
  LATHE_PTR,
};

enum { LATHE_VARIADIC = 1 << 0 };

/// Functions follow the platform's C calling convention.
typedef struct LatheSignature {
  LatheType result;
  const LatheType* parameters;
  size_t parameterCount;
  uint64_t flags;
} LatheSignature;

// Handles. They are copied freely and need no freeing. Their fields are Lathe's own.

typedef struct LatheSymbol {
  uint64_t owner, id;
} LatheSymbol;
typedef struct LatheValue {
  uint64_t owner, id;
} LatheValue;
typedef struct LatheVariable {
  uint64_t owner, id;
} LatheVariable;
typedef struct LatheBlock {
  uint64_t owner, id;
} LatheBlock;

// Modules: functions and data that are compiled, and freed, together. One thread at a time may use
// a module and its functions.

typedef struct LatheModule LatheModule;
/// The body of a function that is being built. Its module owns it.
typedef struct LatheFunction LatheFunction;
typedef struct LatheCode LatheCode;

/// `target` is a name such as "aarch64", a triple, or null for this machine.
LatheModule* latheModuleCreate(LatheJit* jit, const char* target);
/// Reads MIR text. A null `target` is the one that the text names, or else this machine.
LatheModule* latheModuleParse(LatheJit* jit, const char* text, size_t size, const char* target);
void latheModuleFree(LatheModule* module);

/// A list such as "+bmi2,-avx". It changes this machine's features for latheModuleCompile, and the
/// target's baseline for latheModuleEmitObject.
void latheModuleSetFeatures(LatheModule* module, const char* features);

/// A function that is defined later, bound, or found among the process's libraries.
LatheSymbol latheModuleDeclare(LatheModule* module, const char* name,
                               const LatheSignature* signature);
/// Gives a name the address of a host function or of host data, at any distance.
LatheSymbol latheModuleBind(LatheModule* module, const char* name, const void* address);
/// Starts a function in its entry block. With a null or empty name, only this module sees it.
LatheFunction* latheModuleDefine(LatheModule* module, const char* name,
                                 const LatheSignature* signature);

enum { LATHE_WRITABLE = 1 << 0 };
/// Copies `bytes`, or takes zeros if that is null. The name may be null or empty.
LatheSymbol latheModuleAddData(LatheModule* module, const char* name, const void* bytes,
                               size_t size, size_t alignment, uint64_t flags);

/// The first mistake so far.
LatheError* latheModuleCheck(const LatheModule* module);
/// Ends the building of the functions so far. The text lasts until the module gives other output.
LatheError* latheModulePrint(LatheModule* module, const char** text);
/// Loads the module into this process. A module is compiled once, by this call or the next.
LatheError* latheModuleCompile(LatheModule* module, LatheCode** code);
/// The file that `lathe compile` would write. The bytes last as long as the module.
LatheError* latheModuleEmitObject(LatheModule* module, const void** bytes, size_t* size);

// Compiled code. Any number of threads may look things up in it and run it.

/// Cast it to the function's type before calling.
typedef void (*LatheFunctionPointer)(void);

/// Fails unless the function has this signature.
LatheError* latheCodeFunction(const LatheCode* code, const char* name,
                              const LatheSignature* signature, LatheFunctionPointer* function);
/// The address of data or of a function, with no check of its type.
LatheError* latheCodeAddress(const LatheCode* code, const char* name, void** address);
/// No thread may be running the code.
void latheCodeFree(LatheCode* code);

// Literals. One takes the type that its place asks for, and must fit that type.

LatheValue latheInt(int64_t number);
LatheValue latheUnsigned(uint64_t number);
LatheValue latheFloat(double number);

// Functions.

LatheSymbol latheFunctionSymbol(const LatheFunction* function);

typedef uint32_t LatheInlining;
enum { LATHE_INLINE_DEFAULT, LATHE_INLINE_HINTED, LATHE_INLINE_ALWAYS, LATHE_INLINE_NEVER };
/// How readily this function is inlined into its callers in the module.
void latheSetInlining(LatheFunction* function, LatheInlining inlining);

// Values that can be used anywhere in their function.

LatheValue latheParameter(LatheFunction* function, size_t index);
LatheValue latheConstant(LatheFunction* function, LatheType type, LatheValue literal);
LatheValue latheAddressOf(LatheFunction* function, LatheSymbol symbol);
/// The address of memory in the function's frame. The alignment is 16 at most.
LatheValue latheStackSlot(LatheFunction* function, size_t size, size_t alignment);
/// LATHE_VOID for what is no value of this function.
LatheType latheTypeOf(const LatheFunction* function, LatheValue value);

// Variables. They become SSA values, and start as zero.

LatheVariable latheAddVariable(LatheFunction* function, LatheType type);
LatheValue latheGet(LatheFunction* function, LatheVariable variable);
void latheSet(LatheFunction* function, LatheVariable variable, LatheValue value);

// Instructions. Each goes to the end of the current block. Its result can be used wherever every
// path has passed it. The operands' types say whether it is signed, unsigned or floating-point.

typedef uint32_t LatheOp;
enum {
  // For latheBinary.
  LATHE_ADD,
  LATHE_SUB,
  LATHE_MUL,
  LATHE_DIV,
  LATHE_REM,
  LATHE_AND,
  LATHE_OR,
  LATHE_XOR,
  LATHE_SHL,
  LATHE_SHR,
  LATHE_ROTL,
  LATHE_ROTR,
  LATHE_MIN,
  LATHE_MAX,
  LATHE_EQ,
  LATHE_NE,
  LATHE_LT,
  LATHE_LE,
  LATHE_GT,
  LATHE_GE,
  LATHE_ADD_OVERFLOWS,
  LATHE_SUB_OVERFLOWS,
  LATHE_MUL_OVERFLOWS,
  // For latheUnary.
  LATHE_NEG,
  LATHE_NOT,
  LATHE_ABS,
  LATHE_SQRT,
  LATHE_FLOOR,
  LATHE_CEIL,
  LATHE_TRUNC,
  LATHE_ROUND,
  LATHE_POPCOUNT,
  LATHE_LEADING_ZEROS,
  LATHE_TRAILING_ZEROS,
  LATHE_BYTE_SWAP,
};

LatheValue latheBinary(LatheFunction* function, LatheOp op, LatheValue lhs, LatheValue rhs);
LatheValue latheUnary(LatheFunction* function, LatheOp op, LatheValue input);
LatheValue latheSelect(LatheFunction* function, LatheValue condition, LatheValue ifTrue,
                       LatheValue ifFalse);
/// As a cast in C.
LatheValue latheConvert(LatheFunction* function, LatheType type, LatheValue input);
/// The same bits as another type of the same size.
LatheValue latheBitcast(LatheFunction* function, LatheType type, LatheValue input);
/// The offset is in bytes, and the address need not be aligned.
LatheValue latheLoad(LatheFunction* function, LatheType type, LatheValue address, int64_t offset);
void latheStore(LatheFunction* function, LatheValue value, LatheValue address, int64_t offset);
LatheValue latheCall(LatheFunction* function, LatheSymbol callee, const LatheValue* arguments,
                     size_t count);
LatheValue latheCallPointer(LatheFunction* function, const LatheSignature* signature,
                            LatheValue callee, const LatheValue* arguments, size_t count);

// Blocks. Every block that is used must end in exactly one terminator.

/// The name is for messages, and may be null.
LatheBlock latheAddBlock(LatheFunction* function, const char* name);
void latheSetBlock(LatheFunction* function, LatheBlock block);
LatheBlock latheCurrentBlock(const LatheFunction* function);
/// Whether the current block has its terminator.
bool latheHasEnded(const LatheFunction* function);

// Terminators.

typedef struct LatheCase {
  int64_t value;
  LatheBlock target;
} LatheCase;

void latheJump(LatheFunction* function, LatheBlock target);
/// `probability` is that of going to `ifTrue`, above 0 and below 1. With 0, Lathe guesses.
void latheBranch(LatheFunction* function, LatheValue condition, LatheBlock ifTrue,
                 LatheBlock ifFalse, double probability);
void latheSwitch(LatheFunction* function, LatheValue value, const LatheCase* cases, size_t count,
                 LatheBlock otherwise);
void latheReturn(LatheFunction* function, LatheValue value);
void latheReturnVoid(LatheFunction* function);
/// Raises a signal.
void latheTrap(LatheFunction* function);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-use-using, performance-enum-size)
