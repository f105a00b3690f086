// Writes what the REPL has to say: results on standard output, and errors and notes on standard
// error. Each has colour only if it is a terminal.
#pragma once

#include <string>
#include <string_view>

#include "support/error.h"
#include "tools/view/listing.h"

namespace lathe::tools::repl {

/// Whether a stream is a terminal whose user has not asked for plain text.
bool takesColour(int descriptor);

void print(std::string_view text);
void print(const Listing& listing);
void printHeading(std::string_view text);
/// A line that is less important than a result.
void printRemark(std::string_view text);

void printNote(std::string_view text);
/// Quotes the line of `text` that the error's position names. `text` starts at `firstLine` of
/// `file`.
void printError(const Error& error, std::string_view file = "", std::string_view text = "",
                unsigned firstLine = 1);

}  // namespace lathe::tools::repl
