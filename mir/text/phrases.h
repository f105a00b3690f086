// Parses the phrases that need no names: numbers, types, signatures and memory accesses.
// An `accept` function takes nothing if its phrase does not come next; a `parse` function fails.
#pragma once

#include <cstdint>
#include <optional>

#include "mir/text/lexer.h"
#include "mir/text/numbers.h"
#include "mir/text/spelling.h"

namespace lathe::mir::text {

int64_t parseInteger(Lexer& lexer, int64_t least, int64_t most);
int32_t parseInt32(Lexer& lexer);
uint64_t parseSize(Lexer& lexer);
/// A finite number that is not negative.
float parseWeight(Lexer& lexer);
Align parseAlignment(Lexer& lexer);
/// The alignment of a global or a slot that names none.
Align alignmentForSize(uint64_t size);
/// "+ 8" or "- 8", which must fit `bits` bits, or 0 if neither comes next.
int64_t acceptOffset(Lexer& lexer, unsigned bits = 32);

/// Whether a number, `true`, `false` or `null` comes next.
bool atNumeric(const Lexer& lexer);
/// Whether a token that `atNumeric` saw can only be a float.
bool isFloatLiteral(const Token& literal);
Bits bitsOf(const Lexer& lexer, const Token& literal, DataType type);

bool atType(const Lexer& lexer);
/// Either spelling: s32, or i32 and float.
DataType parseType(Lexer& lexer);
/// Only the spelling that tells integers from floats.
DataType parseDataType(Lexer& lexer);

/// A type with its attributes.
Parameter parseParameter(Lexer& lexer);
/// Whether the start of a signature comes next.
bool atResults(const Lexer& lexer);
/// The start of a signature: its convention and its results.
Signature parseResults(Lexer& lexer);
/// Takes a "..." and marks its place in `signature`.
bool acceptEllipsis(Lexer& lexer, Signature& signature);
/// The rest of a signature. `parseName` is called after each parameter's type.
void parseParameters(Lexer& lexer, Signature& signature, auto parseName) {
  lexer.parseParenthesized([&] {
    if (acceptEllipsis(lexer, signature)) return;
    signature.parameters.push_back(parseParameter(lexer));
    parseName();
  });
}

struct WrittenAccess {
  Access access;
  /// Of what is loaded or stored, if the text says.
  Type type;
  bool hasAlignment = false;
};
/// As in "(volatile load (s32), align 4)".
WrittenAccess parseAccess(Lexer& lexer);
/// As in "intpred(slt)".
Predicate parsePredicate(Lexer& lexer);

}  // namespace lathe::mir::text
