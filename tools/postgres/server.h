// PostgreSQL's headers, and what differs between its versions 15 to 18.
//
// PostgreSQL reports an error by `longjmp`, past any destructor. So nothing that can report one is
// called while a C++ object with a destructor is alive.
#pragma once

// These come first, since PostgreSQL's macros rename functions of the C library.
#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include <lathe/jit.h>

extern "C" {
// clang-format off
#include <postgres.h>
// clang-format on
#include <access/htup_details.h>
#include <catalog/pg_collation_d.h>
#include <executor/execExpr.h>
#include <jit/jit.h>
#include <storage/bufmgr.h>
#include <utils/array.h>
#include <utils/expandeddatum.h>
#include <utils/fmgrtab.h>
#include <utils/guc.h>
#include <utils/memutils.h>
#if PG_VERSION_NUM < 170000
#include <utils/resowner_private.h>
#endif
}

// Which steps jump is known only for these.
static_assert(PG_VERSION_NUM >= 150000 && PG_VERSION_NUM < 190000, "it takes PostgreSQL 15 to 18");

/// Its arguments are left out where PostgreSQL is older.
#if PG_VERSION_NUM >= 160000
#define SINCE_16(...) __VA_ARGS__
#else
#define SINCE_16(...)
#endif
#if PG_VERSION_NUM >= 170000
#define SINCE_17(...) __VA_ARGS__
#else
#define SINCE_17(...)
#endif
#if PG_VERSION_NUM >= 180000
#define SINCE_18(...) __VA_ARGS__
#else
#define SINCE_18(...)
#endif

namespace lathe::postgres {

#if PG_VERSION_NUM >= 180000
inline constexpr ExprEvalOp kReturnStep = EEOP_DONE_RETURN;
#else
inline constexpr ExprEvalOp kReturnStep = EEOP_DONE;
#endif

#if PG_VERSION_NUM >= 160000
inline constexpr auto kKeepTransitionValue = ExecAggCopyTransValue;
#else
inline constexpr auto kKeepTransitionValue = ExecAggTransReparent;
#endif

}  // namespace lathe::postgres
