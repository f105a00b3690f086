// Turns the steps of one expression into a function that takes the interpreter's place.
#pragma once

#include "tools/postgres/deform.h"
#include "tools/postgres/interpreted_step.h"

namespace lathe::postgres {

inline constexpr const char* kEntryName = "expression";

/// Defines `kEntryName` in the module. The code refers to what this adds to `interpreted`. False if
/// the expression had better stay with the interpreter.
bool buildExpression(Module& module, ExprState& state, DeformOptions deforming,
                     std::deque<InterpretedStep>& interpreted);

/// Whether any of the tuples that the expression has just read had nulls.
bool hasReadNulls(ExprState& state, const ExprContext& context);

}  // namespace lathe::postgres
