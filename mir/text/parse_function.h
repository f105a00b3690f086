// Parses a function's body: its slots, its blocks and their edges. What comes out has been through
// control-flow analysis and the verifier.
#pragma once

#include <memory>
#include <vector>

#include "mir/analysis/control_flow.h"
#include "mir/function.h"
#include "mir/text/module_scope.h"

namespace lathe::mir::text {

/// What the first pass over a text learns of a function.
struct FunctionOutline {
  Token name;
  FunctionAttributes attributes;
  Stage stage = Stage::Translate;
  /// For each parameter, the place where its name would be.
  std::vector<Lexer> parameters;
  /// Just after the opening brace.
  Lexer body;
  std::vector<Token> blockLabels;
};

/// Moves `lexer` past the closing brace. Notes where the body is and what blocks it has, and
/// declares the symbols that stand for their addresses.
void skipBody(Lexer& lexer, FunctionOutline& outline, ModuleScope& scope);

std::unique_ptr<Function> parseFunction(const FunctionOutline& outline, ModuleScope& scope,
                                        ControlFlowAnalysis& analysis);

}  // namespace lathe::mir::text
