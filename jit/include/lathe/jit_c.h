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

/// As in "0.2.0".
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

/// A vector of 2, 4, 8, 16, 32 or 64 numbers or bools. Operators work on each lane.
#define LATHE_VECTOR(type, lanes) ((type) | (lanes) * 256U)
/// The result type of a function that gives up to four numbers, bools or pointers. The last ones
/// may be LATHE_VOID.
#define LATHE_RESULTS(first, second, third, fourth) \
  (0x80000000U | (first) | (second) * 0x40U | (third) * 0x1000U | (fourth) * 0x40000U)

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
/// The two results of an instruction that says whether it overflowed, or succeeded.
typedef struct LatheFlagged {
  LatheValue value, flag;
} LatheFlagged;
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

/// A function that all the JIT's modules share by its name. Any of them may define it, before or
/// after this one is compiled, and calls go to the latest definition. Until there is one they trap.
LatheSymbol latheModuleDeclareShared(LatheModule* module, const char* name,
                                     const LatheSignature* signature);
/// Starts a definition of such a function, which takes over once the module is compiled. Other
/// threads may be running the one before. The JIT keeps the code of both.
LatheFunction* latheModuleDefineShared(LatheModule* module, const char* name,
                                       const LatheSignature* signature);

enum { LATHE_WRITABLE = 1 << 0 };
/// Copies `bytes`, or takes zeros if that is null. The name may be null or empty.
LatheSymbol latheModuleAddData(LatheModule* module, const char* name, const void* bytes,
                               size_t size, size_t alignment, uint64_t flags);

/// The first mistake so far.
LatheError* latheModuleCheck(const LatheModule* module);
/// Ends the building of the functions so far. The text lasts until the module gives other output.
LatheError* latheModulePrint(LatheModule* module, const char** text);
/// Lets latheModulePrint and latheModuleMirAfter work after compiling too, by keeping the text.
void latheModuleKeepMir(LatheModule* module);
/// A function's MIR after a stage such as "optimize", "select" or "regalloc", as latheModuleCompile
/// makes it. Like latheModulePrint otherwise.
LatheError* latheModuleMirAfter(LatheModule* module, const char* stage, const char* function,
                                const char** text);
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
/// A function's machine code, where it is loaded.
LatheError* latheCodeBytes(const LatheCode* code, const char* name, const void** bytes,
                           size_t* size);
/// No thread may be running the code, unless it defines a shared function.
void latheCodeFree(LatheCode* code);

/// A pointer that always runs the latest definition of a shared function. It lasts as long as the
/// JIT, or any code that it made.
LatheError* latheJitSharedFunction(LatheJit* jit, const char* name, const LatheSignature* signature,
                                   LatheFunctionPointer* function);
/// Lets go of the definitions that have been replaced. No thread may be running one.
void latheJitReleaseReplaced(LatheJit* jit);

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

typedef uint32_t LatheFastMath;
enum {
  LATHE_NO_NANS = 1 << 0,
  LATHE_NO_INFINITIES = 1 << 1,
  LATHE_NO_SIGNED_ZEROS = 1 << 2,
  LATHE_RECIPROCALS = 1 << 3,
  /// A product and a sum may be rounded once.
  LATHE_CONTRACTION = 1 << 4,
  LATHE_APPROXIMATION = 1 << 5,
  LATHE_REASSOCIATION = 1 << 6,
  LATHE_FAST_MATH = (1 << 7) - 1,
};
/// What the float operators that are added from now on may assume and do. At first it is nothing.
void latheSetFastMath(LatheFunction* function, LatheFastMath flags);

// Values that can be used anywhere in their function.

LatheValue latheParameter(LatheFunction* function, size_t index);
LatheValue latheConstant(LatheFunction* function, LatheType type, LatheValue literal);
LatheValue latheAddressOf(LatheFunction* function, LatheSymbol symbol);
/// The address of memory in the function's frame.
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
  // For latheBinary: the upper half of a product of twice the width.
  LATHE_MUL_HIGH,
};

LatheValue latheBinary(LatheFunction* function, LatheOp op, LatheValue lhs, LatheValue rhs);
LatheValue latheUnary(LatheFunction* function, LatheOp op, LatheValue input);
/// LATHE_ADD, LATHE_SUB or LATHE_MUL, with whether it overflowed.
LatheFlagged latheChecked(LatheFunction* function, LatheOp op, LatheValue lhs, LatheValue rhs);
LatheValue latheSelect(LatheFunction* function, LatheValue condition, LatheValue ifTrue,
                       LatheValue ifFalse);
/// As a cast in C.
LatheValue latheConvert(LatheFunction* function, LatheType type, LatheValue input);
/// The same bits as another type of the same size.
LatheValue latheBitcast(LatheFunction* function, LatheType type, LatheValue input);
/// The offset is in bytes, and the address need not be aligned.
LatheValue latheLoad(LatheFunction* function, LatheType type, LatheValue address, int64_t offset);
void latheStore(LatheFunction* function, LatheValue value, LatheValue address, int64_t offset);
/// A hint that the memory will soon be read. Any address will do.
void lathePrefetch(LatheFunction* function, LatheValue address);
LatheValue latheCall(LatheFunction* function, LatheSymbol callee, const LatheValue* arguments,
                     size_t count);
LatheValue latheCallPointer(LatheFunction* function, const LatheSignature* signature,
                            LatheValue callee, const LatheValue* arguments, size_t count);

/// One of the results of a call that gives several.
LatheValue latheResult(LatheFunction* function, LatheValue call, size_t index);

// Vectors. A literal stands for a vector with it in every lane.

LatheValue latheSplat(LatheFunction* function, LatheType vector, LatheValue element);
/// The lane's number is any integer, and is taken modulo the number of lanes.
LatheValue latheExtractLane(LatheFunction* function, LatheValue vector, LatheValue lane);
LatheValue latheInsertLane(LatheFunction* function, LatheValue vector, LatheValue lane,
                           LatheValue element);
/// The lanes of `second` are numbered after those of `first`.
LatheValue latheShuffle(LatheFunction* function, LatheValue first, LatheValue second,
                        const uint32_t* lanes, size_t count);
/// Combines the lanes, in order, with LATHE_ADD, LATHE_MUL, LATHE_MIN, LATHE_MAX or a logical
/// operator.
LatheValue latheReduce(LatheFunction* function, LatheOp op, LatheValue vector);

// Blocks of memory, as memcpy, memmove and memset. The size is any integer.

void latheCopyBytes(LatheFunction* function, LatheValue to, LatheValue from, LatheValue size);
void latheMoveBytes(LatheFunction* function, LatheValue to, LatheValue from, LatheValue size);
void latheFillBytes(LatheFunction* function, LatheValue to, LatheValue byte, LatheValue size);

// Atomics, as in C11, on integers and pointers. The address must be aligned.

typedef uint32_t LatheOrdering;
enum { LATHE_RELAXED, LATHE_ACQUIRE, LATHE_RELEASE, LATHE_ACQ_REL, LATHE_SEQ_CST };

LatheValue latheAtomicLoad(LatheFunction* function, LatheType type, LatheValue address,
                           LatheOrdering ordering);
void latheAtomicStore(LatheFunction* function, LatheValue value, LatheValue address,
                      LatheOrdering ordering);
/// These three give the old value. The operator is LATHE_ADD, LATHE_SUB, LATHE_MIN, LATHE_MAX or a
/// logical one.
LatheValue latheAtomicUpdate(LatheFunction* function, LatheOp op, LatheValue address,
                             LatheValue value, LatheOrdering ordering);
LatheValue latheAtomicExchange(LatheFunction* function, LatheValue address, LatheValue value,
                               LatheOrdering ordering);
LatheFlagged latheCompareExchange(LatheFunction* function, LatheValue address, LatheValue expected,
                                  LatheValue desired, LatheOrdering ordering);
void latheFence(LatheFunction* function, LatheOrdering ordering);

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
void latheReturnValues(LatheFunction* function, const LatheValue* values, size_t count);
/// A jump to a function with this one's result type. This one's stack slots end before it.
/// Compiling fails if the callee takes more arguments on the stack than this function does.
void latheTailCall(LatheFunction* function, LatheSymbol callee, const LatheValue* arguments,
                   size_t count);
void latheTailCallPointer(LatheFunction* function, const LatheSignature* signature,
                          LatheValue callee, const LatheValue* arguments, size_t count);
/// Raises a signal.
void latheTrap(LatheFunction* function);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-use-using, performance-enum-size)
