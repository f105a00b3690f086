#include "mir/text/debug_lines.h"

#include "mir/text/phrases.h"

namespace lathe::mir::text {
namespace {

using TypeKind = DebugType::Kind;

std::string parseString(Lexer& lexer, std::string_view what) {
  return lexer.unquote(lexer.expect(Token::Kind::String, what));
}

void parseLocation(FunctionScope& scope) {
  Lexer& lexer = scope.lexer;
  FunctionDebugInfo& debug = FunctionDebugInfo::of(scope.function, scope.module.module());
  SourceLine place = {
      scope.function.module().debug->fileNamed(parseString(lexer, "a file's name"))};
  lexer.expect(",");
  place.line = parseInteger(lexer, 1, INT32_MAX);
  if (lexer.accept(",")) place.column = parseInteger(lexer, 0, INT32_MAX);
  debug.moveToLine(place);
}

DebugTypeId parseDebugType(FunctionScope& scope) {
  const bool isUnsigned = scope.lexer.accept("unsigned");
  const auto [type, isFloat] = parseDataType(scope.lexer);
  const TypeKind kind = type.isPointer() ? TypeKind::Pointer
                        : isFloat        ? TypeKind::Float
                        : isUnsigned     ? TypeKind::Unsigned
                                         : TypeKind::Signed;
  return scope.function.module().debug->plainType(kind, type.bytes());
}

void parseDebugValue(FunctionScope& scope, BlockId block) {
  Lexer& lexer = scope.lexer;
  FunctionDebugInfo& debug = FunctionDebugInfo::of(scope.function, scope.module.module());
  DebugValue value = {.isAddress = lexer.accept("address"), .block = block};
  if (!value.isAddress && !lexer.accept("value")) lexer.failExpecting("'value' or 'address'");
  const std::string name = parseString(lexer, "a variable's name");
  const int64_t argument = lexer.accept("argument") ? parseInteger(lexer, 1, UINT16_MAX) : 0;
  lexer.expect(",");
  value.variable = debug.variableNamed(name, parseDebugType(scope), argument);
  lexer.expect(",");
  const bool isAllocated = scope.function.stage >= Stage::RegAlloc;
  if (scope.atSlot()) {
    value.place = scope.parseSlot();
    value.offset = static_cast<int32_t>(acceptOffset(lexer));
  } else if (lexer.at(Token::Kind::Number)) {
    value.place =
        scope.function.number(static_cast<int64_t>(bitsOf(lexer, lexer.take(), {s64})[0]));
  } else if (!lexer.accept("undef")) {
    value.place = isAllocated ? Operand(scope.parseRegister()) : scope.parseValue().operand.value();
  }
  debug.add(value);
}

/// Text has only numbers and pointers, so any other type is its bits.
std::string typeText(const ModuleDebugInfo& module, DebugTypeId id) {
  const auto isTransparent = [&](TypeKind kind) {
    return kind == TypeKind::Alias || kind == TypeKind::Constant;
  };
  for (size_t steps = module.types.size(); id && isTransparent(module.types[id].kind) && steps > 0;
       --steps) {
    id = module.types[id].base;
  }
  if (!id) return "i8";
  const DebugType& type = module.types[id];
  if (type.kind == TypeKind::Pointer || type.kind == TypeKind::Reference) return "ptr";
  const Type bits = Type::scalar(8 * std::clamp<uint64_t>(type.bytes, 1, Type::kMaxScalarBits / 8));
  const bool isFloat = type.kind == TypeKind::Float && (bits == s32 || bits == s64);
  return concat(type.kind == TypeKind::Unsigned ? "unsigned " : "", DataType{bits, isFloat});
}

}  // namespace

bool acceptDebugLine(FunctionScope& scope, BlockId block) {
  if (scope.lexer.accept("loc")) {
    parseLocation(scope);
  } else if (scope.lexer.accept("dbg")) {
    parseDebugValue(scope, block);
  } else {
    return false;
  }
  return true;
}

std::string DebugPrinter::lineOf(const DebugValue& value) {
  const DebugVariable& variable = function_.debug->variables[value.variable];
  const bool isGone = value.place.isValue() ? !insts_.defines(value.place.value())
                                            : value.place.is(OperandKind::None);
  std::string place = isGone ? "undef" : "";
  if (value.place.is(OperandKind::Literal)) {
    place = concat(static_cast<int64_t>(function_.literals[value.place.literal()][0]));
  } else if (!isGone) {
    place = insts_.operand(value.place) + offsetText(value.offset);
  }
  return concat("  dbg ", value.isAddress ? "address " : "value ", Quoted{variable.name},
                variable.argument != 0 ? concat(" argument ", variable.argument) : "", ", ",
                typeText(*function_.module().debug, variable.type), ", ", place, '\n');
}

std::string DebugPrinter::linesBefore(BlockId block, size_t index) {
  FunctionDebugInfo& debug = *function_.debug;
  if (index == 0) pending_ = debug.valuesIn(block);
  std::string text;
  for (; !pending_.empty() && debug.isDue(pending_[0], index); pending_ = pending_.subspan(1)) {
    text += lineOf(pending_[0]);
  }
  const PointId point = debug.pointOf(function_.blocks[block].insts[index]);
  if (!point || debug.points[point].place.line == 0 || debug.points[point].place == last_)
    return text;
  last_ = debug.points[point].place;
  return concat(text, "  loc ", Quoted{function_.module().debug->files[last_.file]}, ", ",
                last_.line, ", ", last_.column, '\n');
}

}  // namespace lathe::mir::text
