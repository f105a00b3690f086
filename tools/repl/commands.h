// The REPL's commands, which start with a colon, and the words that the tab key offers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/repl/workspace.h"

namespace lathe::tools::repl {

enum class Sequel : uint8_t { GoOn, Quit };

Sequel runCommand(Workspace& workspace, std::string_view line);
void load(Workspace& workspace, const std::string& path);
void printReport(const Report& report);

std::vector<std::string> completionsFor(const Workspace& workspace, std::string_view before,
                                        std::string_view word);

}  // namespace lathe::tools::repl
