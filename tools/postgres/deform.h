// Compiles the *deforming* of a tuple: copying its first columns to its slot's arrays.
#pragma once

#include "tools/postgres/emitter.h"

namespace lathe::postgres {

struct DeformOptions {
  /// Else it is left to PostgreSQL.
  bool isCompiled = true;
  /// Else a tuple with a null among the columns is left to PostgreSQL, and the code is far shorter.
  bool expectsNulls = false;
  /// Then the columns that the slot has already may differ from its tuple's.
  bool hasGroupingSets = false;
};

/// For one of the steps that fetch columns.
void emitFetch(Emitter& e, const ExprEvalStep& step, Value slot, DeformOptions options);

/// Whether the slot holds a tuple with a null among its first `columns`.
bool holdsNulls(const TupleTableSlot* slot, int columns);

}  // namespace lathe::postgres
