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
    if (!atCall()) lexer_.failExpecting("a call such as f(1, 2), a definition, or :help");
    const Results results = parseCall(0);
    lexer_.skipNewline();
    if (!lexer_.at(Kind::End)) lexer_.failExpecting("the end of the line");
    size_t offset = 0;
    for (size_t at = 0; at < results.types.size(); ++at) {
      body_ += concat("%to", at, " = G_PTR_ADD %results, ", offset, "\nG_STORE ", results.name, '.',
                      at, ", %to", at, '\n');
      offset += results.types[at].type.bytes();
    }
    return {concat("define void ", spellingOf(kCallerName), "(ptr %results) {\n", body_,
                   "G_RETURN\n}\n"),
            results.types};
  }

 private:
  static constexpr unsigned kMaxDepth = 100;

  /// The values are called `name` + ".0" and so on.
  struct Results {
    std::string name;
    std::vector<Parameter> types;
  };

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
    if (depth == kMaxDepth) lexer_.failAt(callee, "the calls are nested too deeply");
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

    const Results results = {concat("%call", callCount_++), signature.results};
    for (size_t at = 0; at < results.types.size(); ++at) {
      body_ += concat(results.name, '.', at, at + 1 == results.types.size() ? " = " : ", ");
    }
    body_ += concat("G_CALL ", spellingOf(name), '(', arguments, ")\n");
    return results;
  }

  /// `parameter` is null for an argument after the "...".
  std::string parseArgument(const Parameter* parameter, unsigned depth) {
    const Token start = lexer_.peek();
    if (atNumeric(lexer_)) {
      if (parameter != nullptr)
        bitsOf(lexer_, start, {parameter->type.element(), parameter->isFloat});
      return std::string(lexer_.take().text);
    }
    if (parameter != nullptr && parameter->type.isVector() && lexer_.at("<"))
      return parseVector(*parameter, depth);
    Parameter given = {p0};
    std::string value;
    if (atCall()) {
      const Results results = parseCall(depth + 1);
      if (results.types.size() != 1) lexer_.failAt(start, start, " does not give one value");
      given = results.types[0];
      value = results.name + ".0";
    } else {
      value = parseAddress();
    }
    if (parameter == nullptr) return promoted(value, given);
    if (given.type != parameter->type || given.isFloat != parameter->isFloat) {
      lexer_.failAt(start, "expected ", typeOf(*parameter), ", found ", typeOf(given));
    }
    return value;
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
    const std::string name = concat("%vector", callCount_++);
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
  unsigned callCount_ = 0;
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
