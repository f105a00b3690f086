#include "mir/text/phrases.h"

#include <cmath>

namespace lathe::mir::text {
namespace {

using enum Token::Kind;

constexpr int64_t kMaxSize = int64_t{1} << 47;
constexpr int64_t kMaxAlignment = int64_t{1} << 32;
constexpr Align kDefaultByValueAlignment{8};

/// The number in a word such as "s32", if it starts with one of `letters`.
std::optional<uint64_t> numberAfter(std::string_view letters, std::string_view word) {
  if (word.empty() || letters.find(word[0]) == std::string_view::npos) return std::nullopt;
  if (!isNumeral(word.substr(1))) return std::nullopt;
  return readInteger(word.substr(1), 64).value_or(Bits{UINT64_MAX})[0];
}

const FloatWord* floatNamed(std::string_view word) {
  const auto* found = std::ranges::find(kFloatWords, word, &FloatWord::word);
  return found == kFloatWords.end() ? nullptr : found;
}

DataType parseElement(Lexer& lexer, bool mustTellKind) {
  if (!atType(lexer) || lexer.at("<")) lexer.failExpecting("a type");
  const Token word = lexer.take();
  if (word.text == "ptr") return {p0};
  if (const FloatWord* named = floatNamed(word.text)) return {Type::scalar(named->bits), true};
  const uint64_t number = *numberAfter("isp", word.text);
  if (word.text[0] == 'p') {
    if (number <= Type::kMaxAddressSpace) return {Type::pointerInto(number)};
    lexer.failAt(word, "the last address space is ", Type::kMaxAddressSpace);
  }
  if (number == 0 || number > Type::kMaxScalarBits) {
    lexer.failAt(word, "a scalar has from 1 to ", Type::kMaxScalarBits, " bits");
  }
  if (mustTellKind && word.text[0] == 's') {
    lexer.failAt(word, "expected a type that says integer or float, such as i32 or double, found ",
                 word);
  }
  return {Type::scalar(number)};
}

DataType parseAnyType(Lexer& lexer, bool mustTellKind) {
  if (!lexer.accept("<")) return parseElement(lexer, mustTellKind);
  const auto lanes = static_cast<unsigned>(parseInteger(lexer, 1, Type::kMaxLanes));
  lexer.expect("x");
  const DataType element = parseElement(lexer, mustTellKind);
  lexer.expect(">");
  return {Type::vector(lanes, element.type), element.isFloat};
}

/// Wide enough that no integer of 64 bits, signed or not, is mistaken for another.
std::optional<__int128_t> wideInteger(const Token& token) {
  const std::optional<Bits> bits = readInteger(token.text, 65);
  if (!bits || token.text.starts_with('-') != ((*bits)[1] != 0)) return std::nullopt;
  return __int128_t{(*bits)[0]} - (__int128_t{(*bits)[1]} << 64);
}

Scope parseScope(Lexer& lexer) {
  lexer.expect("(");
  const Token name = lexer.expect(String, "a scope in quotes");
  const auto* found = std::ranges::find(kScopeNames, lexer.unquote(name));
  if (found == kScopeNames.end()) {
    lexer.failAt(name, "the scopes are singlethread, wavefront, workgroup and agent");
  }
  lexer.expect(")");
  return static_cast<Scope>(found - kScopeNames.begin());
}

void parseAccessWords(Lexer& lexer, WrittenAccess& written) {
  Access& access = written.access;
  while (!lexer.at(",") && !lexer.at(")")) {
    if (lexer.accept("load") || lexer.accept("store")) continue;
    if (lexer.accept("volatile")) {
      access.isVolatile = true;
    } else if (const auto ordering = lexer.acceptOneOf(kOrderings)) {
      access.ordering = *ordering;
    } else if (lexer.accept("syncscope")) {
      access.scope = parseScope(lexer);
    } else if (lexer.accept("align")) {
      access.align = parseAlignment(lexer);
      written.hasAlignment = true;
    } else if (lexer.accept("(")) {
      written.type = parseType(lexer).type;
      lexer.expect(")");
    } else {
      lexer.failExpecting("'volatile', 'load', 'store', an ordering, a type, 'align' or ')'");
    }
  }
}

}  // namespace

int64_t parseInteger(Lexer& lexer, int64_t least, int64_t most) {
  const std::optional<__int128_t> number = wideInteger(lexer.peek());
  if (!number || *number < least || *number > most) {
    lexer.failExpecting(concat("a number from ", least, " to ", most));
  }
  lexer.take();
  return static_cast<int64_t>(*number);
}

int32_t parseInt32(Lexer& lexer) {
  return static_cast<int32_t>(parseInteger(lexer, INT32_MIN, INT32_MAX));
}

uint64_t parseSize(Lexer& lexer) { return parseInteger(lexer, 0, kMaxSize); }

float parseWeight(Lexer& lexer) {
  const std::string_view text = lexer.peek().text;
  if (isIntegerText(text) && text.starts_with("0x")) return static_cast<float>(parseSize(lexer));
  const std::optional<Bits> bits = readFloat(text, 32);
  const float weight = bits ? std::bit_cast<float>(static_cast<uint32_t>(bits->front())) : -1;
  if (!std::isfinite(weight) || weight < 0) lexer.failExpecting("a number that is not negative");
  lexer.take();
  return weight;
}

Align parseAlignment(Lexer& lexer) {
  const Token token = lexer.peek();
  const uint64_t bytes = parseInteger(lexer, 1, kMaxAlignment);
  if (!std::has_single_bit(bytes)) lexer.failAt(token, "an alignment must be a power of two");
  return Align(bytes);
}

Align alignmentForSize(uint64_t size) { return Align(std::bit_ceil(std::min<uint64_t>(size, 16))); }

int64_t acceptOffset(Lexer& lexer, unsigned bits) {
  const bool isSubtracted = lexer.accept("-");
  const bool hasSign = lexer.at(Number) && lexer.peek().text.starts_with('-');
  if (!isSubtracted && !hasSign && !lexer.accept("+")) return 0;
  const std::optional<__int128_t> number = wideInteger(lexer.peek());
  const __int128_t offset = number.value_or(0) * (isSubtracted ? -1 : 1);
  const __int128_t limit = __int128_t{1} << (bits - 1);
  if (!number || offset < -limit || offset >= limit) {
    lexer.failExpecting(concat("an offset that fits ", bits, " bits"));
  }
  lexer.take();
  return static_cast<int64_t>(offset);
}

bool atNumeric(const Lexer& lexer) {
  return lexer.at(Number) || lexer.at("true") || lexer.at("false") || lexer.at("null");
}

bool isFloatLiteral(const Token& literal) {
  const std::string_view text = literal.text;
  return literal.kind == Number && !isIntegerText(text) &&
         text.find_first_not_of("0123456789+-.eEinfa") == std::string_view::npos;
}

Bits bitsOf(const Lexer& lexer, const Token& literal, DataType type) {
  const unsigned width = type.type.elementBits();
  const std::string_view text = literal.kind == Number   ? literal.text
                                : literal.text == "true" ? "1"
                                                         : "0";
  std::optional<Bits> bits = type.isFloat ? readFloat(text, width) : readInteger(text, width);
  if (bits) return std::move(*bits);
  if (type.isFloat && width != 32 && width != 64) {
    lexer.failAt(literal, "expected the bits of a float of this size in hexadecimal");
  }
  lexer.failAt(literal, literal, " is not a number of type ",
               DataType{type.type.element(), type.isFloat});
}

bool atType(const Lexer& lexer) {
  const std::string_view word = lexer.peek().text;
  return word == "<" || word == "ptr" || floatNamed(word) != nullptr || numberAfter("isp", word);
}

DataType parseType(Lexer& lexer) { return parseAnyType(lexer, false); }
DataType parseDataType(Lexer& lexer) { return parseAnyType(lexer, true); }

Parameter parseParameter(Lexer& lexer) {
  // LLVM writes the extension of a result before its type.
  const std::optional<Extension> before = lexer.acceptOneOf(kExtensions);
  const DataType type = parseDataType(lexer);
  Parameter parameter{type.type, type.isFloat};
  parameter.isOneLane = lexer.accept("onelane");
  parameter.extension = before ? *before : lexer.acceptOneOf(kExtensions).value_or(Extension::None);
  parameter.role = lexer.acceptOneOf(kRoles).value_or(Parameter::Role::Plain);
  if (parameter.role == Parameter::Role::ByValue) {
    lexer.expect("(");
    parameter.size = static_cast<uint32_t>(parseInteger(lexer, 0, INT32_MAX));
    lexer.expect(")");
    parameter.align = lexer.accept("align") ? parseAlignment(lexer) : kDefaultByValueAlignment;
  }
  if (lexer.accept("offset")) parameter.offset = parseInteger(lexer, 0, INT32_MAX);
  return parameter;
}

bool atResults(const Lexer& lexer) {
  const std::string_view word = lexer.peek().text;
  return atType(lexer) || word == "void" || word == "{" || kConventions.find(word) ||
         kExtensions.find(word);
}

Signature parseResults(Lexer& lexer) {
  if (!atResults(lexer)) lexer.failExpecting("a result type or 'void'");
  Signature signature;
  signature.convention = lexer.acceptOneOf(kConventions).value_or(CallingConvention::C);
  const auto parseResult = [&] { signature.results.push_back(parseParameter(lexer)); };
  if (lexer.accept("{")) {
    lexer.parseList(parseResult);
    lexer.expect("}");
  } else if (!lexer.accept("void")) {
    parseResult();
  }
  return signature;
}

bool acceptEllipsis(Lexer& lexer, Signature& signature) {
  if (signature.isVariadic() || !lexer.accept("...")) return false;
  signature.fixedCount = static_cast<uint32_t>(signature.parameters.size());
  return true;
}

WrittenAccess parseAccess(Lexer& lexer) {
  WrittenAccess written;
  lexer.parseParenthesized([&] { parseAccessWords(lexer, written); });
  if (written.type && !written.hasAlignment) {
    written.access.align = naturalAlignment(written.type);
    written.hasAlignment = true;
  }
  return written;
}

Predicate parsePredicate(Lexer& lexer) {
  const bool isFloat = lexer.accept("floatpred");
  if (!isFloat && !lexer.accept("intpred")) lexer.failExpecting("intpred(...) or floatpred(...)");
  lexer.expect("(");
  const std::optional<Predicate> predicate =
      isFloat ? lexer.acceptOneOf(kFloatPredicates) : lexer.acceptOneOf(kIntegerPredicates);
  if (!predicate) {
    lexer.failExpecting(isFloat ? "a condition such as oeq, olt or une"
                                : "a condition such as eq, slt or uge");
  }
  lexer.expect(")");
  return *predicate;
}

}  // namespace lathe::mir::text
