// MIR as text, at every stage up to register allocation. What `print` writes, `parse` reads back
// to a program that prints the same. docs/mir.md gives the syntax.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "mir/function.h"

namespace lathe::mir {

/// A module together with all its function bodies.
struct Program {
  std::unique_ptr<Module> module;
  std::vector<std::unique_ptr<Function>> functions;
};

/// Everything but the function bodies: the header, declarations, globals, aliases and initializers.
std::string printModuleScope(const Module& module);
std::string print(const Function& function);
std::string print(const Program& program);
/// One instruction on one line, or one value's name, as the function's text has it. Each call walks
/// the whole function to number its values, so these are for messages.
std::string print(const Function& function, Inst inst);
std::string print(const Function& function, Value value);

/// The target that the text's header names, or an empty string.
std::string targetNamedIn(std::string_view text);
/// Reads and verifies a program. Its errors carry their position in the text.
Program parse(std::string_view text, const Machine& machine);

}  // namespace lathe::mir
