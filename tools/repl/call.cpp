#include "tools/repl/call.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>

#include "mir/text/phrases.h"

namespace lathe::tools::repl {
namespace {

using namespace mir;
using namespace mir::text;
using Kind = Token::Kind;

std::string nameIn(const Lexer& lexer, const Token& token) {
  if (token.kind == Kind::Word) return std::string(token.text);
  return token.name().starts_with('"') ? lexer.unquote(token) : std::string(token.name());
}

DataType typeOf(const Parameter& parameter) { return {parameter.type, parameter.isFloat}; }

class CallParser {
 public:
  CallParser(std::string_view text, const Scope& scope) : lexer_(text), scope_(scope) {}

  Call parse() {
    if (!atOperand()) lexer_.failExpecting("a call such as f(1, 2), a definition, or :help");
    std::string newVariable;
    Results results;
    if (atName() && lexer_.peekSecond().text == "=") {
      results = parseAssignment(newVariable);
    } else {
      results = parseExpression(nullptr, 0);
    }
    lexer_.skipNewline();
    if (!lexer_.at(Kind::End)) lexer_.failExpecting("the end of the line");
    size_t offset = 0;
    for (size_t at = 0; at < results.types.size(); ++at) {
      body_ += concat("%to", at, " = G_PTR_ADD %results, ", offset, "\nG_STORE ",
                      typeOf(results.types[at]), ' ', results.values[at], ", %to", at, '\n');
      offset += results.types[at].type.bytes();
    }
    return {concat("define void ", spellingOf(kCallerName), "(ptr %results) {\n", body_,
                   "G_RETURN\n}\n"),
            results.types, newVariable};
  }

 private:
  static constexpr unsigned kMaxDepth = 100;

  struct Results {
    /// As MIR spells each.
    std::vector<std::string> values;
    std::vector<Parameter> types;
    /// Set for a number as it was typed, which takes the type that its place asks for.
    std::optional<Token> literal;
  };

  bool atOperand() const {
    return atName() || atNumeric(lexer_) || lexer_.at("(") || lexer_.at("-") ||
           lexer_.at(Kind::String);
  }
  bool atName() const { return lexer_.at(Kind::Word) || lexer_.at(Kind::Global); }
  bool atCall() const { return atName() && lexer_.peekSecond().text == "("; }

  std::string existingNameIn(const Token& token) const {
    std::string name = nameIn(lexer_, token);
    if (!scope_.exists(name)) lexer_.failAt(token, "'", name, "' is not defined");
    return name;
  }

  const Signature& signatureOf(const Token& callee, const std::string& name) const {
    const Name* const known = scope_.find(name);
    if (known != nullptr && !known->isFunction)
      lexer_.failAt(callee, "'", name, "' is not a function");
    if (known == nullptr || !known->signature) {
      lexer_.failAt(callee, "the signature of '", name,
                    "' is not known; give it as in 'declare i32 ", spellingOf(name), "(i32)'");
    }
    if (!known->obstacle.empty())
      lexer_.failAt(callee, "'", name, "' cannot be called: ", known->obstacle);
    return *known->signature;
  }

  Results parseCall(unsigned depth) {
    const Token callee = lexer_.take();
    const std::string name = existingNameIn(callee);
    const Signature& signature = signatureOf(callee, name);
    const size_t wanted = signature.parameters.size();
    size_t count = 0;
    std::string arguments;
    lexer_.parseParenthesized([&] {
      const Parameter* const parameter = count < wanted ? &signature.parameters[count] : nullptr;
      arguments += concat(count++ == 0 ? "" : ", ", parseArgument(parameter, depth));
    });
    if (count < wanted || (count > wanted && !signature.isVariadic())) {
      lexer_.failAt(callee, prototypeOf(name, signature), " takes ", wanted,
                    wanted == 1 ? " argument" : " arguments", ", not ", count);
    }

    Results results = {.types = signature.results};
    for (size_t at = 0; at < results.types.size(); ++at) {
      body_ += concat(results.values.emplace_back(newValue()),
                      at + 1 == results.types.size() ? " = " : ", ");
    }
    body_ += concat("G_CALL ", spellingOf(name), '(', arguments, ")\n");
    if (!results.values.empty()) latestResult_ = results.values[0];
    return results;
  }

  std::string newValue() { return concat("%value", valueCount_++); }

  Results emit(const Parameter& type, std::string_view instruction) {
    const std::string value = newValue();
    body_ += concat(value, ":_(", type.type, ") = ", instruction, '\n');
    return {{value}, {type}};
  }

  Results zero() { return emit({s64}, "G_CONSTANT 0"); }

  void requireOne(const Results& results, const Token& start) const {
    if (results.types.size() != 1) lexer_.failAt(start, start, " does not give one value");
  }

  /// One of the wanted type. A value converts only if it loses nothing, or was computed here.
  std::string convert(const Results& from, const Parameter& to, const Token& start,
                      bool mayNarrow) {
    requireOne(from, start);
    if (from.literal) {
      bitsOf(lexer_, *from.literal, {to.type.element(), to.isFloat});
      return from.values[0];
    }
    const Parameter& given = from.types[0];
    if (given.type == to.type && given.isFloat == to.isFloat) return from.values[0];
    if (!mayNarrow || !given.type.isScalar() || !to.type.isScalar() ||
        (given.isFloat && !to.isFloat))
      lexer_.failAt(start, "expected ", typeOf(to), ", found ", typeOf(given));
    const bool widens = given.type.bits() < to.type.bits();
    const bool isUnsigned = given.extension == Extension::Zero || given.type == s1;
    const char* const opcode = given.isFloat ? (widens ? "G_FPEXT" : "G_FPTRUNC")
                               : to.isFloat  ? (isUnsigned ? "G_UITOFP" : "G_SITOFP")
                               : !widens     ? "G_TRUNC"
                               : isUnsigned  ? "G_ZEXT"
                                             : "G_SEXT";
    return emit(to, concat(opcode, ' ', typeOf(given), ' ', from.values[0])).values[0];
  }

  /// As a literal, hexadecimal digits would be the bits of a float.
  Results asNumber(const Results& operand) {
    if (!operand.literal || operand.literal->text.find('x') == std::string_view::npos)
      return operand;
    return emit({s64}, concat("G_CONSTANT ", convert(operand, {s64}, *operand.literal, false)));
  }

  /// Zero less a zero would have the wrong sign.
  Results negate(const Token& symbol, const Results& operand) {
    if (operand.types.size() != 1 || !operand.types[0].isFloat)
      return compute(symbol, zero(), operand);
    const Parameter type = {s64, true};
    return emit(type, concat("G_FNEG ", typeOf(type), ' ', convert(operand, type, symbol, true)));
  }

  /// As in C, it is done in a double, or else in an i64.
  Results compute(const Token& symbol, const Results& lhs, const Results& rhs) {
    constexpr std::string_view kSymbols = "+-*/";
    constexpr std::array kOnIntegers = {"G_ADD", "G_SUB", "G_MUL", "G_SDIV"};
    constexpr std::array kOnFloats = {"G_FADD", "G_FSUB", "G_FMUL", "G_FDIV"};
    if (lhs.types.size() != 1 || rhs.types.size() != 1)
      lexer_.failAt(symbol, "each operand must be one value");
    const Parameter type = {s64, lhs.types[0].isFloat || rhs.types[0].isFloat};
    const size_t at = kSymbols.find(symbol.text[0]);
    const std::string left = convert(asNumber(lhs), type, symbol, true);
    const std::string right = convert(asNumber(rhs), type, symbol, true);
    return emit(type, concat((type.isFloat ? kOnFloats : kOnIntegers)[at], ' ', typeOf(type), ' ',
                             left, ", ", typeOf(type), ' ', right));
  }

  /// `wanted` tells whether a global's name stands for its address or its value.
  Results parseOperand(const Parameter* wanted, unsigned depth) {
    const Token start = lexer_.peek();
    if (depth == kMaxDepth) lexer_.failAt(start, "the calls are nested too deeply");
    if (atNumeric(lexer_)) {
      const bool isFloat = start.text.find('x') == std::string_view::npos &&
                           start.kind == Kind::Number &&
                           start.text.find_first_of(".eEn") != std::string_view::npos;
      const Type type = start.text == "null" ? p0 : start.kind == Kind::Word ? s1 : s64;
      return {{std::string(lexer_.take().text)}, {{type, isFloat}}, start};
    }
    if (lexer_.accept("-")) return negate(start, parseOperand(nullptr, depth + 1));
    if (lexer_.accept("(")) {
      const Results inner = parseExpression(wanted, depth + 1);
      lexer_.expect(")");
      return inner;
    }
    if (atCall()) return parseCall(depth);
    const Name* const known = atName() ? scope_.find(nameIn(lexer_, start)) : nullptr;
    const std::string address = parseAddress();
    const bool isRead = known != nullptr && known->contents && !known->isThreadLocal &&
                        (known->isVariable || wanted == nullptr || wanted->type != p0);
    return isRead ? emit(*known->contents, concat("G_LOAD ", address)) : Results{{address}, {{p0}}};
  }

  Results parseProduct(const Parameter* wanted, unsigned depth) {
    Results product = parseOperand(wanted, depth);
    while (lexer_.at("*") || lexer_.at("/")) {
      const Token symbol = lexer_.take();
      product = compute(symbol, product, parseOperand(nullptr, depth));
    }
    return product;
  }

  Results parseExpression(const Parameter* wanted, unsigned depth) {
    Results sum = parseProduct(wanted, depth);
    for (;;) {
      // In `x-1` the sign is a part of the number, which is then added.
      const bool hasOwnSign = lexer_.at(Kind::Number) && lexer_.peek().text.starts_with('-');
      if (!hasOwnSign && !lexer_.at("+") && !lexer_.at("-")) return sum;
      const Token symbol = hasOwnSign ? lexer_.peek() : lexer_.take();
      const Results term = parseProduct(nullptr, depth);
      sum = compute(symbol, sum, hasOwnSign ? compute(symbol, zero(), term) : term);
    }
  }

  /// A global of a known type is written to. For any other name, the caller makes a variable.
  Results parseAssignment(std::string& newVariable) {
    const Token target = lexer_.take();
    lexer_.take();
    const std::string name = nameIn(lexer_, target);
    const Name* const known = scope_.find(name);
    const Token start = lexer_.peek();
    Results value = parseExpression(nullptr, 0);
    requireOne(value, start);
    if (known == nullptr || (known->isVariable && *known->contents != value.types[0])) {
      if (value.types[0].type.isVector())
        lexer_.failAt(start, "a variable holds one number or pointer");
      newVariable = name;
      return value;
    }
    if (!known->contents || known->isThreadLocal)
      lexer_.failAt(target, "'", name, "' cannot be assigned to");
    const std::string stored = convert(value, *known->contents, start, true);
    body_ +=
        concat("G_STORE ", typeOf(*known->contents), ' ', stored, ", ", spellingOf(name), '\n');
    return {{stored}, {*known->contents}};
  }

  /// `parameter` is null for an argument after the "...".
  std::string parseArgument(const Parameter* parameter, unsigned depth) {
    const Token start = lexer_.peek();
    if (parameter != nullptr && parameter->type.isVector() && lexer_.at("<"))
      return parseVector(*parameter, depth);
    const Parameter address = {p0};
    const Results given = parseExpression(parameter != nullptr ? parameter : &address, depth + 1);
    requireOne(given, start);
    if (parameter == nullptr)
      return given.literal ? given.values[0] : promoted(given.values[0], given.types[0]);
    // What a function gives has a type of its own, and another is more likely a mistake.
    return convert(given, *parameter, start, given.values[0] != latestResult_);
  }

  std::string parseAddress() {
    if (lexer_.at(Kind::String) || lexer_.at(Kind::RawString)) {
      lexer_.unquote(lexer_.peek());
      return std::string(lexer_.take().text);
    }
    if (!atName()) lexer_.failExpecting("a number, a string, a name or a call");
    return spellingOf(existingNameIn(lexer_.take()));
  }

  std::string parseVector(const Parameter& vector, unsigned depth) {
    const Token start = lexer_.take();
    const Parameter lane = {vector.type.element(), vector.isFloat};
    std::string lanes;
    unsigned count = 0;
    lexer_.parseList([&] {
      lanes += concat(count++ == 0 ? "" : ", ", typeOf(lane), ' ', parseArgument(&lane, depth));
    });
    lexer_.expect(">");
    if (count != vector.type.lanes())
      lexer_.failAt(start, "expected ", vector.type.lanes(), " lanes, found ", count);
    const std::string name = newValue();
    body_ += concat(name, ":_(", vector.type, ") = G_BUILD_VECTOR ", lanes, '\n');
    return name;
  }

  /// As C passes it to a variadic function.
  std::string promoted(const std::string& value, const Parameter& given) {
    const Type wide = given.isFloat ? s64 : s32;
    if (!given.type.isScalar() || given.type.bits() >= wide.bits())
      return concat(typeOf(given), ' ', value);
    const bool isUnsigned = given.extension == Extension::Zero || given.type == s1;
    const char* const opcode = given.isFloat ? "G_FPEXT" : isUnsigned ? "G_ZEXT" : "G_SEXT";
    body_ += concat(value, ".wide:", wide, " = ", opcode, ' ', value, '\n');
    return concat(DataType{wide, given.isFloat}, ' ', value, ".wide");
  }

  Lexer lexer_;
  const Scope& scope_;
  std::string body_;
  std::string latestResult_;
  unsigned valueCount_ = 0;
};

std::string floatTextOf(const llvm::APInt& bits) {
  const unsigned width = bits.getBitWidth();
  if (width == 32 || width == 64) {
    const bool isNan =
        llvm::APFloat(width == 32 ? llvm::APFloat::IEEEsingle() : llvm::APFloat::IEEEdouble(), bits)
            .isNaN();
    return isNan ? "nan" : floatText({bits.getRawData(), 1}, width);
  }
  const llvm::fltSemantics& format = width == 16   ? llvm::APFloat::IEEEhalf()
                                     : width == 80 ? llvm::APFloat::x87DoubleExtended()
                                                   : llvm::APFloat::IEEEquad();
  llvm::SmallVector<char> digits;
  llvm::APFloat(format, bits).toString(digits);
  return {digits.begin(), digits.end()};
}

std::string laneText(const llvm::APInt& bits, const Parameter& type) {
  if (type.isFloat) return floatTextOf(bits);
  if (type.type.element().isPointer()) {
    return bits.isZero() ? "null" : hexText({bits.getRawData(), 1}, bits.getBitWidth());
  }
  if (bits.getBitWidth() == 1) return bits.isZero() ? "false" : "true";
  return llvm::toString(bits, 10, /*Signed=*/type.extension != Extension::Zero);
}

std::string valueText(const uint8_t* bytes, const Parameter& parameter) {
  const Type type = parameter.type;
  llvm::APInt bits(8 * type.bytes(), 0);
  llvm::LoadIntFromMemory(bits, bytes, type.bytes());
  std::string text;
  for (unsigned lane = 0; lane < type.lanes(); ++lane) {
    text += concat(
        lane == 0 ? "" : ", ",
        laneText(bits.extractBits(type.elementBits(), lane * type.elementBits()), parameter));
  }
  return type.isVector() ? concat('<', text, '>') : text;
}

}  // namespace

size_t Call::resultBytes() const {
  size_t bytes = 0;
  for (const Parameter& result : results) bytes += result.type.bytes();
  return bytes;
}

std::string Call::resultText(std::span<const uint8_t> bytes) const {
  std::string text;
  for (const Parameter& result : results) {
    text += concat(text.empty() ? "" : ", ", valueText(bytes.data(), result));
    bytes = bytes.subspan(result.type.bytes());
  }
  return results.size() > 1 ? concat('{', text, '}') : text;
}

Call parseCall(std::string_view text, const Scope& scope) {
  return CallParser(text, scope).parse();
}

std::string parseName(std::string_view text) {
  if (!text.starts_with('@')) return std::string(text);
  const Lexer lexer(text);
  return nameIn(lexer, lexer.peek());
}

}  // namespace lathe::tools::repl
