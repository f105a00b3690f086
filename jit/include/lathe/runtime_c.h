// What a language runtime needs beyond <lathe/jit_c.h>: stack maps, patch points, inline machine
// code, lifetimes and debug information. <lathe/runtime.h> wraps it for C++.
#pragma once

// NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C.

#include <lathe/jit_c.h>

#ifdef __cplusplus
extern "C" {
#endif

// Building. Like any instruction, each goes to the end of the current block.

/// Records where the values are. The next `size` bytes may be overwritten. If they have room for a
/// call, they start with one idle instruction.
void latheStackMap(LatheFunction* function, uint64_t id, size_t size, const LatheValue* values,
                   size_t count);

enum {
  /// The arguments and the result are in any registers, and are recorded. All others are kept.
  LATHE_ANY_REGISTER = 1 << 0,
};

typedef struct LathePatchPoint {
  uint64_t id;
  /// The bytes that it takes. A call needs 13 on x86-64 and 16 on AArch64.
  size_t size;
  /// What it calls until it is patched; null for nothing.
  const void* target;
  const LatheSignature* signature;
  uint64_t flags;
} LathePatchPoint;

/// A call that can be rewritten, and that records `values` as a stack map does.
LatheValue lathePatchPoint(LatheFunction* function, const LathePatchPoint* point,
                           const LatheValue* arguments, size_t argumentCount,
                           const LatheValue* values, size_t valueCount);

typedef uint32_t LathePlaceKind;
enum {
  /// A flag output is in no place.
  LATHE_NOWHERE,
  LATHE_IN_REGISTER,
  /// At the register plus the number.
  LATHE_IN_MEMORY,
  /// The value is the register plus the number.
  LATHE_IS_ADDRESS,
  LATHE_IS_NUMBER,
};

typedef struct LathePlace {
  LathePlaceKind kind;
  /// For an operand of inline code, as instructions encode it. For a value of a site, DWARF's
  /// number.
  uint32_t reg;
  int64_t number;
} LathePlace;

/// Gets the place of each operand. It writes at most `capacity` bytes, and returns how many it
/// needs; if that is more, it is called again.
typedef size_t (*LatheEmitter)(void* context, const LathePlace* places, size_t count,
                               uint8_t* bytes, size_t capacity);

typedef struct LatheInlineCode {
  /// As in LLVM IR, such as "=r,0,ri,~{rdx}".
  const char* constraints;
  /// It is called while the module is compiled.
  LatheEmitter emit;
  void* context;
  const LatheType* resultTypes;
  size_t resultCount;
} LatheInlineCode;

/// Fills `results`, which has a place for each result type.
void latheInlineCode(LatheFunction* function, const LatheInlineCode* code, const LatheValue* inputs,
                     size_t inputCount, LatheValue* results);

/// Stack slots that are never alive together may share memory. One without a start lives
/// throughout.
void latheStartLifetime(LatheFunction* function, LatheValue stackSlot);
void latheEndLifetime(LatheFunction* function, LatheValue stackSlot);

/// The instructions from here on come from this place. Lines count from 1; the column may be 0.
void latheSetLocation(LatheFunction* function, const char* file, uint32_t line, uint32_t column);
/// From here on a debugger shows the value under this name. A parameter is shown as one.
void latheNameValue(LatheFunction* function, const char* name, LatheValue value);

// Sites: the stack maps and patch points of compiled code, in the order of the code.

typedef struct LatheSite {
  uint64_t id;
  const void* address;
  size_t size;
  /// The arguments of an any-register patch point, and then the recorded values.
  size_t valueCount;
} LatheSite;

size_t latheCodeSiteCount(const LatheCode* code);
/// All zero, and LATHE_NOWHERE, for an index that is out of range.
LatheSite latheCodeSite(const LatheCode* code, size_t site);
LathePlace latheCodeSiteValue(const LatheCode* code, size_t site, size_t value);
/// Where an any-register patch point wants its result.
LathePlace latheCodeSiteResult(const LatheCode* code, size_t site);

// Patching. No page is ever both writable and executable, and every core runs the new code once the
// call returns. Other threads may run the site while it gets or loses a call or a handler.

/// The rest of the site becomes nops. No thread may be within the site while it gets these bytes or
/// loses them, except in a call that ends where `latheCodePatchCall`'s would.
LatheError* latheCodePatch(const LatheCode* code, size_t site, const void* bytes, size_t size);
/// With a null target the site calls nothing.
LatheError* latheCodePatchCall(const LatheCode* code, size_t site, const void* target);

/// A frame that is stopped at a site. It lasts until the handler returns.
typedef struct LatheFrame LatheFrame;
typedef void (*LatheHandler)(LatheFrame* frame, void* context);

/// Has the site call `handler` with every register saved. The frame then goes on. A stack map is
/// disarmed at that point, unless it has been given another call or handler meanwhile.
LatheError* latheCodePatchHandler(const LatheCode* code, size_t site, LatheHandler handler,
                                  void* context);

/// Its bits, with zeros above those of a short type. 0 for an index that is out of range.
uint64_t latheFrameValue(const LatheFrame* frame, size_t value);
/// Of a patch point.
void latheFrameSetResult(LatheFrame* frame, uint64_t bits);
/// The stopped function does not go on, but returns this to its caller.
void latheFrameReturn(LatheFrame* frame, uint64_t bits);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-use-using, performance-enum-size)
