#include "mir/text/function_scope.h"

#include "mir/inline_asm.h"
#include "mir/text/phrases.h"

namespace lathe::mir::text {
namespace {

/// "bb.loop" is "loop", "bb.3.body" is "3" as in LLVM, and "entry" is "0".
std::string_view blockKey(std::string_view name) {
  if (name.starts_with("bb.")) name.remove_prefix(3);
  const std::string_view number = name.substr(0, name.find('.'));
  if (isNumeral(number)) return number;
  return name == "entry" ? "0" : name;
}

}  // namespace

FunctionScope::ValueFacts& FunctionScope::factsOf(Value value) {
  facts_.resize(function.values.size());
  return facts_[value];
}

Value FunctionScope::valueNamed(const Token& name) {
  Value& value = values_[name.text];
  if (!value) {
    value = function.addValue(Type());
    factsOf(value).name = name;
  }
  return value;
}

WrittenOperand FunctionScope::parseValue() {
  if (atSlot()) lexer.failExpecting("a value");
  const Token name = lexer.expect(Token::Kind::Local, "a value");
  const Value value = valueNamed(name);
  if (lexer.accept(":")) {
    const auto& banks = banksOf(function.machine());
    if (const std::optional<Bank> bank = lexer.acceptOneOf(banks)) {
      Bank& known = function.values[value].bank;
      if (known != Bank::None && known != *bank) {
        lexer.failAt(name, name, " is of bank ", banks[known], ", not ", banks[*bank]);
      }
      known = *bank;
    } else {
      if (!atType(lexer)) lexer.failExpecting("a type, a bank or '_'");
      setType({name, value}, parseType(lexer));
    }
  }
  if (lexer.accept("(")) {
    setType({name, value}, parseType(lexer));
    lexer.expect(")");
  }
  return {name, lexer.accept("{") ? parseConstraint(value) : value};
}

Operand FunctionScope::parseConstraint(Value value) {
  Operand operand;
  if (lexer.at(Token::Kind::Register)) {
    operand = Operand::fixed(value, parseRegister());
  } else if (const std::optional<Constraint> constraint = lexer.acceptOneOf(kConstraints)) {
    const int64_t detail = takesNumber(*constraint) ? parseInteger(lexer, 0, UINT16_MAX) : 0;
    operand = Operand::constrained(value, *constraint, detail);
  } else {
    lexer.failExpecting("a register, 'or_slot', 'part', 'tied', 'hinted' or 'early'");
  }
  lexer.expect("}");
  return operand;
}

void FunctionScope::setType(const WrittenOperand& value, DataType type) {
  Type& known = function.values[value.operand.value()].type;
  if (known && known != type.type) {
    lexer.failAt(value.token, value.token, " has type ", known, ", not ", type.type);
  }
  known = type.type;
  factsOf(value.operand.value()).isFloat |= type.isFloat;
}

void FunctionScope::requireType(const WrittenOperand& input) const {
  if (!input.operand.isValue() || function.typeOf(input.operand.value())) return;
  lexer.failAt(input.token, input.token, " is not defined above; if it is below, write it as in '",
               input.token.text, "(s32)'");
}

void FunctionScope::checkAllDefined() const {
  for (const Value value : facts_.ids()) {
    const Token& name = facts_[value].name;
    if (!function.values[value].def) lexer.failAt(name, name, " is not defined");
  }
}

void FunctionScope::addBlock(const Token& label) {
  const std::string_view key = function.blocks.empty() ? "0" : blockKey(label.text);
  if (key == "0" && !function.blocks.empty()) return;
  if (!blocks_.emplace(key, function.addBlock()).second) {
    lexer.failAt(label, "the block ", label, " is already defined");
  }
  labels_.add(label);
}

BlockId FunctionScope::blockNamed(const Token& token, std::string_view name) const {
  const auto found = blocks_.find(blockKey(name));
  if (found == blocks_.end()) lexer.failAt(token, "there is no block ", token);
  return found->second;
}

WrittenBlock FunctionScope::parseBlock() {
  const Token token = lexer.expect(Token::Kind::Local, "a block such as %bb.1");
  return {token, blockNamed(token, token.name())};
}

void FunctionScope::addSlot(const Token& name, StackSlot slot) {
  if (slots_.emplace(name.text, function.slots.add(slot)).second) return;
  lexer.failAt(name, name, " is already defined");
}

SlotId FunctionScope::parseSlot() {
  if (!atSlot()) lexer.failExpecting("a slot such as %stack.0");
  const Token name = lexer.take();
  const auto found = slots_.find(name.text);
  if (found == slots_.end()) lexer.failAt(name, name, " is not defined above this line");
  return found->second;
}

Reg FunctionScope::parseRegister() {
  const Token name = lexer.expect(Token::Kind::Register, "a register");
  const std::span<const std::string_view> names = function.machine().registerNames;
  const auto found = std::ranges::find(names, name.name());
  if (found == names.end()) lexer.failAt(name, "the target has no register ", name);
  return static_cast<Reg>(found - names.begin());
}

SymbolId FunctionScope::parseCaughtType() {
  if (lexer.accept("null")) return {};
  return module.symbolNamed(lexer.expect(Token::Kind::Global, "a symbol such as @name, or 'null'"));
}

InstId FunctionScope::addInst(const Token& start, SizedOpcode opcode,
                              std::span<const WrittenOperand> results,
                              std::span<const WrittenOperand> inputs) {
  const size_t count = results.size() + inputs.size();
  if (results.size() > Inst::kMaxDefs || count > Inst::kMaxOperands) {
    lexer.failAt(start, "the instruction has too many operands");
  }
  for (const auto& [token, operand] : results) {
    if (!operand.isValue()) continue;
    const ValueInfo& info = function.values[operand.value()];
    if (info.def) lexer.failAt(token, token, " is already defined");
    if (info.type) continue;
    for (const WrittenOperand& input : inputs) requireType(input);
    lexer.failAt(token, "cannot tell the type of ", token, "; write it as in '", token.text,
                 ":s32'");
  }

  const InstId id = function.allocateInst(opcode.opcode, results.size(), count, opcode.variant);
  sources_.resize(function.insts.size());
  sources_[id] = {start, operands_.size(), count};
  Operand* next = function.insts[id].first;
  for (const std::span<const WrittenOperand> list : {results, inputs}) {
    for (const WrittenOperand& written : list) std::construct_at(next++, written.operand);
    operands_.insert(operands_.end(), list.begin(), list.end());
  }
  function.link(id);
  return id;
}

const Token& FunctionScope::tokenAt(const Location& location) const {
  if (!sources_.contains(location.inst) || sources_[location.inst].start.text.empty()) {
    return labels_[location.block ? location.block : Function::kEntry];
  }
  const InstSource& source = sources_[location.inst];
  if (!location.operand) return source.start;
  const auto written = std::span(operands_).subspan(source.firstOperand, source.operandCount);
  const Operand meant = function.insts[location.inst].first[*location.operand];
  if (written[*location.operand].operand == meant) return written[*location.operand].token;
  // A phi's inputs have changed places since.
  const auto found = std::ranges::find(written, meant, &WrittenOperand::operand);
  return found == written.end() ? source.start : found->token;
}

AsmId FunctionScope::parseInlineAsm() {
  lexer.expect("asm");
  lexer.expect("(");
  const bool isIntel = lexer.accept("intel");
  std::string text = lexer.unquote(lexer.expect(Token::Kind::String, "the text in quotes"));
  lexer.expect(",");
  const Token constraints = lexer.expect(Token::Kind::String, "the constraints in quotes");
  lexer.expect(")");
  Result<InlineAsm> assembly = guarded(
      [&] { return InlineAsm(function.machine(), std::move(text), lexer.unquote(constraints)); });
  if (!assembly) lexer.failAt(constraints, assembly.error().message());
  assembly->isIntel = isIntel;
  return function.addInlineAsm(*assembly);
}

}  // namespace lathe::mir::text
