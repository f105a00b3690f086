// The JIT provider that PostgreSQL loads. Every expression starts in the interpreter, behind a
// counter, and is compiled once it has run often enough to pay for that.
//
// All that is made for an expression ends with the memory context that holds its steps. That is so
// after an error too, and needs no resource owner that might end sooner.

#include "tools/postgres/expression.h"

namespace lathe::postgres {
namespace {

int compileAfter = 2000;

/// It looks at so many of the last interpreted rows to see whether they have nulls.
constexpr int kSampledRows = 32;

struct Compiled {
  std::deque<InterpretedStep> interpreted;
  Code code;
};

/// An expression that is still interpreted. It is in PostgreSQL's memory.
struct Warming {
  ExprStateEvalFunc interpret;
  int callsLeft;
  bool hasMetNulls;
  MemoryContextCallback release;
};

const Jit& jit() {
  // No exception passes through the code. It is never destroyed, since `exit` may be called from
  // inside a query.
  static const Jit& kJit = *new Jit({.perfMap = jit_profiling_support,
                                     .debugger = jit_debugging_support,
                                     .unwindTables = jit_debugging_support});
  return kJit;
}

/// Only for the counters that EXPLAIN shows.
JitContext& contextOf(EState& query) {
  if (query.es_jit != nullptr) return *query.es_jit;
  auto* const context =
      static_cast<JitContext*>(MemoryContextAllocZero(query.es_query_cxt, sizeof(JitContext)));
  context->flags = query.es_jit_flags & ~(PGJIT_OPT3 | PGJIT_INLINE);
#if PG_VERSION_NUM < 170000
  // PostgreSQL insists on an owner when it releases the context. This one never does so by itself.
  static ResourceOwner owner = nullptr;
  if (owner == nullptr) owner = ResourceOwnerCreate(nullptr, "Lathe");
  auto* const callback = static_cast<MemoryContextCallback*>(
      MemoryContextAlloc(query.es_query_cxt, sizeof(MemoryContextCallback)));
  ResourceOwnerEnlargeJIT(owner);
  context->resowner = owner;
  ResourceOwnerRememberJIT(owner, PointerGetDatum(context));
  callback->arg = &query;
  callback->func = [](void* ended) {
    if (JitContext* const left = std::exchange(static_cast<EState*>(ended)->es_jit, nullptr))
      jit_release_context(left);
  };
  MemoryContextRegisterResetCallback(query.es_query_cxt, callback);
#endif
  return *(query.es_jit = context);
}

/// Null if the expression stays with the interpreter, and then `reason` may say why.
ExprStateEvalFunc compile(ExprState& state, Warming& warming, JitContext& context,
                          std::array<char, 256>& reason) noexcept try {
  instr_time mark;
  INSTR_TIME_SET_CURRENT(mark);
  const auto charge = [&](instr_time& counter) {
    const instr_time start = mark;
    INSTR_TIME_SET_CURRENT(mark);
    INSTR_TIME_ACCUM_DIFF(counter, mark, start);
  };
  auto compiled = std::make_unique<Compiled>();
  Module module = jit().createModule();
  const Plan* const plan = state.parent->plan;
  const DeformOptions deforming = {
      .isCompiled = (context.flags & PGJIT_DEFORM) != 0,
      .expectsNulls = warming.hasMetNulls,
      .hasGroupingSets = plan != nullptr && IsA(plan, Agg) &&
                         reinterpret_cast<const Agg*>(plan)->groupingSets != nullptr};
  if (!buildExpression(module, state, deforming, compiled->interpreted)) return nullptr;
  charge(context.instr.generation_counter);
  Expected<Code> code = module.compile();
  if (code) compiled->code = std::move(*code);
  const Expected<void*> entry = code ? compiled->code.address(kEntryName) : code.error();
  charge(context.instr.emission_counter);
  if (!entry) {
    strlcpy(reason.data(), entry.error().message.c_str(), reason.size());
    return nullptr;
  }
  ++context.instr.created_functions;
  warming.release = {[](void* owned) { delete static_cast<Compiled*>(owned); }, compiled.release()};
  MemoryContextRegisterResetCallback(GetMemoryChunkContext(state.steps), &warming.release);
  return reinterpret_cast<ExprStateEvalFunc>(*entry);
} catch (const std::exception& error) {
  strlcpy(reason.data(), error.what(), reason.size());
  return nullptr;
}

Datum runLastInterpreted(ExprState* state, ExprContext* context, bool* isNull) {
  Warming& warming = *static_cast<Warming*>(state->evalfunc_private);
  if (warming.callsLeft > 0) {
    --warming.callsLeft;
    const Datum result = warming.interpret(state, context, isNull);
    warming.hasMetNulls = warming.hasMetNulls || hasReadNulls(*state, *context);
    return result;
  }
  std::array<char, 256> reason = {};
  const ExprStateEvalFunc compiled =
      compile(*state, warming, contextOf(*state->parent->state), reason);
  state->evalfunc = compiled != nullptr ? compiled : warming.interpret;
  if (reason[0] != 0)
    elog(WARNING, "Lathe left an expression to the interpreter: %s", reason.data());
  return state->evalfunc(state, context, isNull);
}

Datum runInterpreted(ExprState* state, ExprContext* context, bool* isNull) {
  Warming& warming = *static_cast<Warming*>(state->evalfunc_private);
  if (warming.callsLeft <= kSampledRows) return runLastInterpreted(state, context, isNull);
  --warming.callsLeft;
  return warming.interpret(state, context, isNull);
}

Datum runFirst(ExprState* state, ExprContext* context, bool* isNull) {
  CheckExprStillValid(state, context);
  state->evalfunc = runInterpreted;
  return runInterpreted(state, context, isNull);
}

bool takeExpression(ExprState* state) {
  auto* const warming = static_cast<Warming*>(
      MemoryContextAlloc(GetMemoryChunkContext(state->steps), sizeof(Warming)));
  ExecReadyInterpretedExpr(state);
  // With too few rows to look at, it must be ready for nulls.
  *warming = {reinterpret_cast<ExprStateEvalFunc>(state->evalfunc_private), compileAfter,
              compileAfter < kSampledRows};
  state->evalfunc = runFirst;
  state->evalfunc_private = warming;
  return true;
}

}  // namespace
}  // namespace lathe::postgres

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): PostgreSQL's names.
extern "C" {

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init() {
  DefineCustomIntVariable("lathe.compile_after",
                          "How many times an expression is interpreted before it is compiled.",
                          nullptr, &lathe::postgres::compileAfter, lathe::postgres::compileAfter, 0,
                          INT_MAX, PGC_USERSET, 0, nullptr, nullptr, nullptr);
  MarkGUCPrefixReserved("lathe");
}

void _PG_jit_provider_init(JitProviderCallbacks* cb) {
  *cb = {.reset_after_error = [] {},
         .release_context = [](JitContext* /*context*/) {},
         .compile_expr = lathe::postgres::takeExpression};
}
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
