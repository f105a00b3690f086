// Parses the inputs of a generic instruction, and works out the types that the text leaves out:
// those of its results, and of the literals that stand for values.

#include "mir/clauses.h"
#include "mir/operand_form.h"
#include "mir/text/parse_inst.h"
#include "mir/text/phrases.h"

namespace lathe::mir::text {
namespace {

using Kind = Token::Kind;

/// An input. A number or `undef` has no operand until its type is known.
struct Input : WrittenOperand {
  DataType type;

  bool isLiteral() const { return operand.is(OperandKind::None); }
};

class GenericParser {
 public:
  GenericParser(FunctionScope& scope, WrittenInst& inst)
      : scope_(scope),
        lexer_(scope.lexer),
        function_(scope.function),
        inst_(inst),
        opcode_(inst.opcode.opcode),
        info_(infoOf(opcode_)),
        form_(formOf(info_.shape)) {}

  void parse() {
    if (!form_.results.allows(inst_.results.size())) refuseCount(form_.results, "result");
    for (const WrittenOperand& result : inst_.results) {
      if (!result.operand.isValue()) lexer_.failAt(result.token, "expected a value");
    }
    if (opcode_ == G_CALL) {
      parseCall();
    } else if (opcode_ == G_RETURN) {
      parseReturn();
    } else {
      parseInputs();
      if (form_.inputs.endsWith(Place::Access)) parseAccessSuffix();
      if (!lexer_.atLineEnd()) lexer_.failExpecting("',' or the end of the line");
      if (!form_.inputs.allows(inputs_.size())) refuseCount(form_.inputs, "input");
      inferTypes();
    }
    inst_.inputs.assign(inputs_.begin(), inputs_.end());
  }

 private:
  [[noreturn]] void refuseCount(Places places, std::string_view noun) const {
    lexer_.failAt(inst_.name, info_.name, " takes ", places.describe(noun));
  }

  void add(const Token& token, Operand operand) { inputs_.push_back({{token, operand}}); }
  void addImm(const Token& token, int64_t number) {
    add(token, Operand::ofImm(static_cast<int32_t>(number)));
  }

  // Reading.

  void parseInputs() {
    switch (info_.shape) {
      case Shape::Constant: return parseConstant();
      case Shape::GlobalAddress: {
        const Token name = lexer_.expect(Kind::Global, "a symbol such as @name");
        add(name, scope_.module.symbolNamed(name));
        return addImm(name, acceptOffset(lexer_));
      }
      case Shape::SlotAddress: {
        const Token name = lexer_.peek();
        add(name, scope_.parseSlot());
        return addImm(name, acceptOffset(lexer_));
      }
      case Shape::Phi:
        return lexer_.parseList([&] {
          inputs_.push_back(parseValue());
          lexer_.expect(",");
          inst_.blocks.push_back(scope_.parseBlock());
        });
      case Shape::Jump: return inst_.blocks.push_back(scope_.parseBlock());
      case Shape::Switch: return parseSwitch();
      case Shape::Invoke: return parseInvoke();
      case Shape::ThreadAddress: {
        const Token name = lexer_.expect(Kind::Global, "a symbol such as @name");
        return add(name, scope_.module.symbolNamed(name));
      }
      case Shape::Branch:
      case Shape::JumpTable: return parseBranch();
      default:
        if (!lexer_.atLineEnd() && !lexer_.at("::")) lexer_.parseList([&] { parseInput(); });
    }
  }

  void parseInput() {
    const Token start = lexer_.peek();
    const size_t at = inputs_.size();
    if (!form_.inputs.has(at) || form_.inputs[at] == Place::Access) {
      refuseCount(form_.inputs, "input");
    }
    if (form_.inputs[at] == Place::Predicate) return add(start, parsePredicate(lexer_));
    if (form_.inputs[at] == Place::Intrinsic) return add(start, parseIntrinsic());
    if (form_.inputs[at] == Place::Asm) return add(start, scope_.parseInlineAsm());
    if (form_.inputs[at] == Place::Slot) return add(start, scope_.parseSlot());
    if (form_.inputs[at] != Place::Imm) return inputs_.push_back(parseValue());
    if (info_.shape != Shape::Shuffle) return addImm(start, parseInt32(lexer_));
    lexer_.expect("shufflemask");
    lexer_.parseParenthesized([&] {
      const Token lane = lexer_.peek();
      addImm(lane, lexer_.accept("undef") ? -1 : parseInt32(lexer_));
    });
  }

  IntrinsicId parseIntrinsic() {
    lexer_.expect("intrinsic");
    lexer_.expect("(");
    const Token name = lexer_.expect(Kind::Global, "a name such as @llvm.amdgcn.workitem.id.x");
    const IntrinsicId intrinsic = function_.machine().intrinsicNamed(name.name());
    if (!intrinsic) lexer_.failAt(name, "the target has no intrinsic ", name);
    lexer_.expect(")");
    return intrinsic;
  }

  void parseBranch() {
    inputs_.push_back(parseValue());
    lexer_.expect(",");
    lexer_.parseList([&] {
      inst_.blocks.push_back(scope_.parseBlock());
      // An entry gets its number once the block's successors are known.
      if (opcode_ == G_BRJT) addImm(inst_.blocks.back().token, 0);
    });
    if (opcode_ == G_BRCOND && inst_.blocks.size() > 2) {
      lexer_.failAt(inst_.blocks[2].token, "G_BRCOND takes one or two blocks");
    }
  }

  /// The value and the default come first, and then each case with its block.
  void parseSwitch() {
    lexer_.parseList([&] {
      inputs_.push_back(parseValue());
      lexer_.expect(",");
      inst_.blocks.push_back(scope_.parseBlock());
      addImm(inst_.blocks.back().token, 0);
    });
  }

  void parseInvoke() {
    inst_.blocks.push_back(scope_.parseBlock());
    lexer_.expect(",");
    inst_.blocks.push_back(scope_.parseBlock());
    while (lexer_.accept(",")) parseClause();
  }

  void parseClause() {
    const Token start = lexer_.peek();
    const auto parseType = [&] { addImm(start, function_.selectorFor(scope_.parseCaughtType())); };
    if (lexer_.accept("cleanup")) return add(start, Clause::kCleanup);
    if (lexer_.accept("catch")) return parseType();
    if (!lexer_.accept("filter")) lexer_.failExpecting("'catch', 'filter' or 'cleanup'");
    const size_t head = inputs_.size();
    addImm(start, 0);
    lexer_.parseParenthesized(parseType);
    inputs_[head].operand = Clause::filterOf(inputs_.size() - head - 1);
  }

  void parseConstant() {
    const WrittenOperand& result = inst_.results[0];
    DataType type{function_.typeOf(result.operand.value()), opcode_ == G_FCONSTANT};
    if (atType(lexer_)) {
      const Token start = lexer_.peek();
      const DataType written = parseDataType(lexer_);
      if (written.isFloat != type.isFloat) lexer_.failAt(start, info_.name, " cannot be ", written);
      // LLVM writes a pointer constant with an integer type.
      if (!type.type.isPointer() || written.type != Type::scalar(type.type.bits())) type = written;
    }
    if (!atNumeric(lexer_)) lexer_.failExpecting("a number");
    Input number{{lexer_.take()}};
    settle(number, {type.type.element(), type.isFloat}, false);
    scope_.setType(result, type);
    add(number.token, function_.defOf(number.operand.value()).input(0));
  }

  /// Whatever can stand for a value, with its type in front if the text gives it.
  Input parseValue() { return parseValue(atType(lexer_) ? parseType(lexer_) : DataType()); }

  Input parseValue(DataType type) {
    Input input{{lexer_.peek()}, type};
    const Type pointer = type.type.isPointer() ? type.type : p0;
    if (atNumeric(lexer_) || lexer_.at("undef")) {
      if (lexer_.take().text == "null" && !type.type) input.type = {p0};
      return input;
    }
    if (scope_.atSlot()) {
      const SlotId slot = scope_.parseSlot();
      input.operand = function_.addressOf(slot, acceptOffset(lexer_));
    } else if (lexer_.at(Kind::Global)) {
      const SymbolId symbol = scope_.module.symbolNamed(lexer_.take());
      input.operand = function_.addressOf(symbol, acceptOffset(lexer_), pointer);
    } else if (lexer_.at(Kind::String) || lexer_.at(Kind::RawString)) {
      input.operand = function_.addressOf(scope_.module.addString(lexer_.take()));
    } else {
      input.operand = scope_.parseValue().operand;
    }
    if (type.type) scope_.setType(input, {type.type});
    input.type.type = function_.typeOf(input.operand.value());
    return input;
  }

  void parseAccessSuffix() {
    const Token start = lexer_.peek();
    WrittenAccess written = lexer_.accept("::") ? parseAccess(lexer_) : WrittenAccess();
    const bool isAlwaysAtomic = info_.shape == Shape::Fence || info_.shape == Shape::AtomicUpdate ||
                                info_.shape == Shape::CompareExchange;
    if (isAlwaysAtomic && written.access.ordering == Ordering::NotAtomic) {
      written.access.ordering = Ordering::SeqCst;
    }
    if (info_.shape != Shape::BulkMemory) types_.first = written.type;
    isAlignmentOpen_ = !written.hasAlignment && written.access.ordering != Ordering::NotAtomic;
    add(start, written.access);
  }

  // Calls and returns, whose types come from a signature.

  void parseReturn() {
    const Signature& signature = function_.ownSignature();
    if (!lexer_.atLineEnd()) lexer_.parseList([&] { inputs_.push_back(parseValue()); });
    checkCount(inputs_.size(), signature.results.size(), "result");
    for (size_t at = 0; at < inputs_.size(); ++at) settle(inputs_[at], signature.results[at]);
  }

  void checkCount(size_t count, size_t wanted, std::string_view noun) const {
    if (count == wanted) return;
    lexer_.failAt(inst_.name, "the signature has ", wanted, ' ', noun, wanted == 1 ? "" : "s",
                  ", not ", count);
  }

  void parseCall() {
    const bool isSpelledOut = atResults(lexer_);
    Signature signature = isSpelledOut ? parseResults(lexer_) : declaredSignature();
    add(inst_.name, Operand());
    const Token callee = lexer_.peek();
    if (lexer_.at(Kind::Global)) {
      add(callee, function_.addressOf(scope_.module.symbolNamed(lexer_.take())));
    } else {
      add(callee, scope_.valueNamed(lexer_.expect(Kind::Local, "a function to call")));
    }

    const size_t firstArgument = inputs_.size();
    lexer_.parseParenthesized([&] {
      if (isSpelledOut && acceptEllipsis(lexer_, signature)) return;
      parseArgument(signature, inputs_.size() - firstArgument, isSpelledOut);
    });
    checkCount(inputs_.size() - firstArgument, signature.parameters.size(), "parameter");
    inputs_[0].operand = scope_.module.module().addSignature(signature);

    if (inst_.results.empty()) {
      for (const Parameter& result : signature.results) {
        inst_.results.push_back({inst_.name, function_.addValue(result.type)});
      }
    }
    checkCount(inst_.results.size(), signature.results.size(), "result");
    for (size_t at = 0; at < inst_.results.size(); ++at) {
      scope_.setType(inst_.results[at],
                     {signature.results[at].type, signature.results[at].isFloat});
    }
  }

  Signature declaredSignature() const {
    const Token& callee = lexer_.peek();
    if (!lexer_.at(Kind::Global)) lexer_.failExpecting("a function, or a result type or 'void'");
    const SignatureId id = scope_.module.signatureOf(callee);
    if (!id) lexer_.failAt(callee, callee, " has no signature; write the result type before it");
    return function_.signatureOf(id);
  }

  void parseArgument(Signature& signature, size_t at, bool isSpelledOut) {
    if (at < signature.parameters.size()) {
      inputs_.push_back(parseValue());
      return settle(inputs_.back(), signature.parameters[at]);
    }
    if (!isSpelledOut && !signature.isVariadic()) {
      lexer_.failAt(lexer_.peek(), "too many arguments: the function takes ", at);
    }
    const std::optional<Parameter> written =
        atType(lexer_) ? std::optional(parseParameter(lexer_)) : std::nullopt;
    inputs_.push_back(parseValue(written ? DataType{written->type, written->isFloat} : DataType()));
    signature.parameters.push_back(written ? *written : parameterFor(inputs_.back()));
    settle(inputs_.back(), signature.parameters.back());
  }

  /// For an argument that neither a declaration nor its own text describes. Literals go as in C.
  Parameter parameterFor(const Input& argument) const {
    const Token& token = argument.token;
    if (!argument.isLiteral() && scope_.isFloat(argument.operand.value())) {
      lexer_.failAt(token, "say whether ", token, " is passed as a float, as in '",
                    DataType{argument.type.type, true}, ' ', token.text, '\'');
    }
    if (argument.type.type) return {argument.type.type};
    if (token.kind != Kind::Number) refuseUntyped(token);
    if (isFloatLiteral(token)) return {s64, true};
    const std::optional<Bits> bits = readInteger(token.text, 64);
    return {bits && fitsInt32(static_cast<int64_t>(bits->front())) ? s32 : s64};
  }

  // Types.

  [[noreturn]] void refuseUntyped(const Token& token) const {
    for (const Input& input : inputs_) scope_.requireType(input);
    lexer_.failAt(token, "cannot tell the type of ", token, "; write it as in '",
                  isFloatLiteral(token) ? "double " : "i32 ", token.text, '\'');
  }

  void settle(Input& input, const Parameter& parameter) {
    settle(input, {parameter.type, parameter.isFloat}, false);
  }

  /// Makes a literal into a rematerializable value. If the place takes bits of any kind, a literal
  /// that is written as a float is one.
  void settle(Input& input, DataType wanted, bool takesAnyBits) {
    if (!input.isLiteral()) return;
    DataType type = input.type.type ? input.type : wanted;
    if (!type.type) refuseUntyped(input.token);
    if (input.token.text == "undef") {
      input.operand = function_.undefined(type.type);
      return;
    }
    type.isFloat |= takesAnyBits && !input.type.type && isFloatLiteral(input.token);
    const Value number = function_.constant(type.type.element(), bitsOf(lexer_, input.token, type),
                                            type.isFloat ? G_FCONSTANT : G_CONSTANT);
    input.operand = number;
    if (!type.type.isVector()) return;
    const std::vector<Operand> lanes(type.type.lanes(), number);
    input.operand = function_.addRematerializable(G_BUILD_VECTOR, type.type, lanes);
  }

  void inferTypes() {
    if (info_.shape == Shape::Constant) return;
    bool isFirstFloat = false;
    const auto learn = [&](Place place, Operand operand, DataType type) {
      types_.learn(place, type.type);
      const bool isFloat = type.isFloat || (operand.isValue() && scope_.isFloat(operand.value()));
      isFirstFloat |= place == Place::First && isFloat;
    };
    for (size_t at = 0; at < inst_.results.size(); ++at) {
      const Operand result = inst_.results[at].operand;
      learn(form_.results[at], result, {function_.typeOf(result.value())});
    }
    // Only what this very line says may turn an integer literal into a float.
    const bool isResultFloat = isFirstFloat && form_.results.has(0);
    for (size_t at = 0; at < inputs_.size(); ++at) {
      learn(form_.inputs[at], inputs_[at].operand, inputs_[at].type);
    }
    completeTypes();

    for (size_t at = 0; at < inputs_.size(); ++at) settleInput(at, isResultFloat);
    for (size_t at = 0; at < inst_.results.size(); ++at) {
      const WrittenOperand& result = inst_.results[at];
      const Type written = function_.typeOf(result.operand.value());
      const bool movesFloat = isFirstFloat && info_.has(kAmbiguous) && opcode_ != G_UNMERGE_VALUES;
      scope_.setType(result, {written ? written : typeAt(form_.results[at]),
                              info_.has(kFloatResult) || movesFloat});
    }
    if (isAlignmentOpen_ && types_.first) {
      Access access = inputs_.back().operand.access();
      access.align = naturalAlignment(types_.first);
      inputs_.back().operand = access;
    }
    checkAccessType();
  }

  void settleInput(size_t at, bool isResultFloat) {
    const Place place = form_.inputs[at];
    const bool isData = place == Place::First || place == Place::Element ||
                        (place == Place::Second && info_.shape != Shape::Select &&
                         info_.shape != Shape::FloatAndInteger);
    const bool movesBits = isData && (info_.has(kAmbiguous) || opcode_ == G_INSERT_VECTOR_ELT);
    const bool isFloat = isData && (info_.has(kFloatInputs) || (movesBits && isResultFloat));
    settle(inputs_[at], {typeAt(place), isFloat}, movesBits);
  }

  Type typeAt(Place place) const { return place == Place::Pointer ? p0 : types_.at(place); }

  /// The verifier never sees the type in an access, so it is compared here.
  void checkAccessType() const {
    if (!form_.inputs.endsWith(Place::Access) || !types_.first) return;
    const WrittenOperand moved =
        inst_.results.empty() ? WrittenOperand(inputs_[0]) : inst_.results[0];
    if (moved.operand.isValue()) scope_.setType(moved, {types_.first});
  }

  /// What follows for T from U, or for U from T.
  void completeTypes() {
    Type& first = types_.first;
    const Type second = types_.second;
    const auto suggest = [&](Place place, Type type) { types_.learn(place, type); };
    switch (info_.shape) {
      case Shape::PointerOffset:
        return suggest(Place::Second, first.withElement(first.elementBits() == 32 ? s32 : s64));
      case Shape::SlotAddress:
        if (const Value result = inst_.results[0].operand.value(); !function_.typeOf(result)) {
          function_.values[result].type = function_.machine().stackPointer;
        }
        return;
      case Shape::LandingPad:
      case Shape::Resume:
      case Shape::SetJump: return suggest(Place::First, s32);
      case Shape::FloatAndInteger: return suggest(Place::Second, s32);
      case Shape::Select: return suggest(Place::Second, s1);
      case Shape::BulkMemory:
        return suggest(Place::Second, opcode_ == G_MEMSET || opcode_ == G_MEMSET_INLINE ? s8 : p0);
      case Shape::Reinterpret:
        if (opcode_ == G_BITCAST) return;
        suggest(Place::Second, opcode_ == G_INTTOPTR ? s64 : p0);
        return suggest(Place::First, second.withElement(opcode_ == G_INTTOPTR ? p0 : s64));
      case Shape::Shuffle:
        if (!first || inputs_.size() - 2 > Type::kMaxLanes) return;
        return suggest(Place::Second, Type::vector(inputs_.size() - 2, first.element()));
      case Shape::Merge:
        suggest(Place::First, wholeOf(second, inputs_.size()));
        return suggest(Place::Second, partOf(first, inputs_.size()));
      case Shape::Unmerge: return suggest(Place::Second, partOf(first, inst_.results.size()));
      default: return;
    }
  }

  Type wholeOf(Type part, size_t count) const {
    if (!part || part.isVector()) return {};
    if (opcode_ == G_BUILD_VECTOR) {
      return count <= Type::kMaxLanes ? Type::vector(count, part) : Type();
    }
    return count * part.bits() <= Type::kMaxScalarBits ? Type::scalar(count * part.bits()) : Type();
  }

  static Type partOf(Type whole, size_t count) {
    return whole.isVector() ? whole.element() : Type::scalar(whole.bits() / count);
  }

  FunctionScope& scope_;
  Lexer& lexer_;
  Function& function_;
  WrittenInst& inst_;
  const Opcode opcode_;
  const OpcodeInfo& info_;
  const OperandForm form_;
  std::vector<Input> inputs_;
  FormTypes types_;
  /// An atomic access names no alignment, and so has its type's.
  bool isAlignmentOpen_ = false;
};

}  // namespace

void parseGenericInputs(FunctionScope& scope, WrittenInst& inst) {
  GenericParser(scope, inst).parse();
}

}  // namespace lathe::mir::text
