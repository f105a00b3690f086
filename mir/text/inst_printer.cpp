#include "mir/text/inst_printer.h"

#include <algorithm>
#include <numeric>

#include "mir/clauses.h"
#include "mir/inline_asm.h"
#include "mir/operand_form.h"
#include "mir/text/numbers.h"
#include "mir/text/spelling.h"
#include "support/error.h"

namespace lathe::mir::text {
namespace {

void appendItem(std::string& list, std::string_view item, std::string_view separator = ", ") {
  if (item.empty()) return;
  if (!list.empty()) list += separator;
  list += item;
}

std::string_view wordAt(std::span<const std::string_view> words, size_t index) {
  return index < words.size() ? words[index] : "?";
}

std::string parameterText(const Parameter& parameter) {
  std::string text = concat(DataType{parameter.type, parameter.isFloat});
  if (parameter.isOneLane) text += " onelane";
  appendItem(text, kExtensions[parameter.extension], " ");
  appendItem(text, kRoles[parameter.role], " ");
  if (parameter.role == Parameter::Role::ByValue) {
    text += concat('(', parameter.size, ") align ", parameter.align.bytes());
  }
  if (parameter.offset) text += concat(" offset ", *parameter.offset);
  return text;
}

/// `verbs` says whether it loads or stores, and `type` what; either may be missing.
std::string accessText(Access access, std::string_view verbs = {}, Type type = {}) {
  std::string text = access.isVolatile ? "volatile" : "";
  appendItem(text, verbs, " ");
  if (access.scope != Scope::System) {
    const Quoted scope{kScopeNames[static_cast<size_t>(access.scope)]};
    appendItem(text, concat("syncscope(", scope, ')'), " ");
  }
  appendItem(text, kOrderings[access.ordering], " ");
  if (type) appendItem(text, concat('(', type, ')'), " ");
  if (access.align != (type ? naturalAlignment(type) : Align())) {
    appendItem(text, concat("align ", access.align.bytes()));
  }
  return concat('(', text, ')');
}

std::string shuffleMask(std::span<const Operand> lanes) {
  std::string text;
  for (const Operand lane : lanes)
    appendItem(text, lane.imm() == -1 ? "undef" : concat(lane.imm()));
  return concat("shufflemask(", text, ')');
}

bool areImms(std::span<const Operand> operands) {
  return std::ranges::all_of(operands, [](Operand each) { return each.is(OperandKind::Imm); });
}

/// No text can hold a callback, so the parser refuses that word.
std::string asmText(const InlineAsm& assembly) {
  return concat("asm(", assembly.isIntel ? "intel " : "",
                assembly.emit ? "callback" : concat(Quoted{assembly.text}), ", ",
                Quoted{assembly.constraints}, ')');
}

/// Each clause follows a comma.
std::string clausesText(const Function& function, std::span<const Operand> operands) {
  std::string text;
  forEachClause(operands, [&](Clause clause) {
    std::string types;
    for (const Operand selector : clause.selectors) {
      const auto at = static_cast<size_t>(selector.imm()) - 1;
      appendItem(types, at < function.caughtTypes.size()
                            ? caughtTypeText(function.module(), function.caughtTypes[at])
                            : "?");
    }
    text += clause.kind == Clause::Kind::Catch    ? concat(", catch ", types)
            : clause.kind == Clause::Kind::Filter ? concat(", filter(", types, ')')
                                                  : ", cleanup";
  });
  return text;
}

}  // namespace

std::string referenceTo(BlockId block) { return concat("%bb.", block.index()); }

InstPrinter::InstPrinter(const Function& function) : function_(function) {
  numbers_.assign(function.values.size());
  findParameters();
  const auto forEachInst = [&](auto visit) {
    for (const BlockId block : function.blocks.ids()) {
      for (const InstId id : function.blocks[block].insts) {
        if (function.insts.contains(id)) visit(function.insts[id], block);
      }
    }
  };
  const auto numberResults = [&](Inst inst, BlockId = {}) {
    for (const Operand def : inst.defs()) {
      if (def.isValue()) nameOf(def.value());
    }
  };
  if (parameters_) numberResults(function.insts[parameters_]);
  forEachInst([&](Inst inst, BlockId block) {
    if (!isWholePhi(inst, block)) {
      return findRematerializable(inst.inputs().subspan(directCallee(inst) ? 2 : 0));
    }
    for (const uint32_t at : phiOrder(block)) findRematerializable(inst.inputs().subspan(at, 1));
  });
  forEachInst(numberResults);
}

bool InstPrinter::isWholePhi(Inst inst, BlockId block) const {
  return inst.opcode == G_PHI && block &&
         function_.blocks[block].predecessors.size() == inst.inputs().size();
}

/// The order of a block's predecessors means nothing, so phis print their inputs sorted by block.
std::vector<uint32_t> InstPrinter::phiOrder(BlockId block) const {
  const List<Edge>& predecessors = function_.blocks[block].predecessors;
  std::vector<uint32_t> order(predecessors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t at) { return predecessors[at].block; });
  return order;
}

void InstPrinter::findParameters() {
  if (function_.blocks.empty() || function_.blocks[Function::kEntry].insts.empty()) return;
  const InstId first = function_.blocks[Function::kEntry].insts[0];
  if (!function_.insts.contains(first) || function_.insts[first].opcode != G_PARAMETERS) return;
  const Signature& signature = function_.ownSignature();
  const auto typeOfResult = [&](Operand def) { return typeOf(def); };
  if (std::ranges::equal(function_.insts[first].operands(), signature.parameters, {}, typeOfResult,
                         &Parameter::type)) {
    parameters_ = first;
  }
}

/// Numbers and lists the rematerializable values that `inputs` need, deepest first.
void InstPrinter::findRematerializable(std::span<const Operand> inputs) {
  constexpr uint32_t kOnStack = UINT32_MAX;
  struct Visit {
    Value value;
    std::span<const Operand> rest;
  };
  std::vector<Visit> stack;
  std::span<const Operand> rest = inputs;
  while (!rest.empty() || !stack.empty()) {
    if (rest.empty()) {
      const Visit done = stack.back();
      stack.pop_back();
      numbers_[done.value] = ++numbered_;
      rematerializable_.push_back(function_.values[done.value].def);
      rest = done.rest;
      continue;
    }
    const Operand input = rest.front();
    rest = rest.subspan(1);
    if (!isRematerializable(input) || numbers_[input.value()] != 0) continue;
    numbers_[input.value()] = kOnStack;
    stack.push_back({input.value(), rest});
    rest = function_.defOf(input.value()).inputs();
  }
}

bool InstPrinter::isRematerializable(Operand operand) const {
  if (!operand.isValue() || !function_.values.contains(operand.value())) return false;
  const ValueInfo& info = function_.values[operand.value()];
  return info.isRematerializable && function_.insts.contains(info.def);
}

bool InstPrinter::hasSignature(Inst call) const {
  if (call.opcode != G_CALL || call.inputs().size() < 2) return false;
  if (!call.input(0).is(OperandKind::Signature)) return false;
  const SignatureId id = call.input(0).signature();
  return function_.hasSignature(id) &&
         function_.signatureOf(id).parameters.size() == call.inputs().size() - 2;
}

/// A call names such a callee in place, and not through a rematerializable value.
SymbolId InstPrinter::directCallee(Inst inst) const {
  if (!hasSignature(inst) || !isRematerializable(inst.input(1)) || typeOf(inst.input(1)) != p0)
    return {};
  const Inst callee = function_.defOf(inst.use(1));
  const bool isDirect = callee.opcode == G_GLOBAL_VALUE && callee.inputs().size() == 2 &&
                        callee.input(0).is(OperandKind::Symbol) &&
                        callee.input(1) == Operand::ofImm(0);
  return isDirect ? callee.input(0).symbol() : SymbolId();
}

Type InstPrinter::typeOf(Operand operand) const {
  const bool isKnown = operand.isValue() && function_.values.contains(operand.value());
  return isKnown ? function_.typeOf(operand.value()) : Type();
}

std::string InstPrinter::nameOf(Value value) {
  if (!numbers_.contains(value)) return "%?";
  if (numbers_[value] == 0) numbers_[value] = ++numbered_;
  return concat('%', numbers_[value] - 1);
}

std::string InstPrinter::nameOf(Reg reg) const {
  return concat('$', wordAt(function_.machine().registerNames, numberOf(reg)));
}

std::string InstPrinter::print(const Signature& signature, std::string_view name,
                               std::span<const std::string> arguments) {
  std::string results;
  for (const Parameter& result : signature.results) appendItem(results, parameterText(result));
  if (signature.results.size() != 1) results = results.empty() ? "void" : '{' + results + '}';

  std::string parameters;
  for (size_t at = 0; at <= signature.parameters.size(); ++at) {
    if (signature.fixedCount == at) appendItem(parameters, "...");
    if (at == signature.parameters.size()) break;
    appendItem(parameters, parameterText(signature.parameters[at]));
    if (!arguments.empty()) appendItem(parameters, arguments[at], " ");
  }
  std::string text(kConventions[signature.convention]);
  appendItem(text, concat(results, ' ', name, '(', parameters, ')'), " ");
  return text;
}

std::string InstPrinter::print(Inst inst, BlockId block) {
  const Machine& machine = function_.machine();
  if (inst.opcode >= kFirstMachineOpcode + machine.instructions.size()) return "?";
  std::string text;
  for (const Operand def : inst.defs()) appendItem(text, result(def));
  if (!text.empty()) text += " =";
  appendItem(text, flagOf(inst), " ");
  for (const FlagWord& flag : kFlagWords) {
    if (flag.bit != 0 && flag.kind == flagKindOf(inst.opcode) && inst.has(flag.bit))
      appendItem(text, flag.word, " ");
  }
  const OpcodeInfo& info = machine.info(inst.opcode);
  appendItem(text, info.name, " ");
  if (inst.variant != 0 && (info.shape == Shape::Selected || inst.opcode == COPY))
    text += concat('.', inst.bytes());
  appendItem(text, inputs(inst, block), " ");
  return text;
}

std::string InstPrinter::result(Operand def) {
  if (!def.isValue() || !function_.values.contains(def.value())) return operand(def);
  const ValueInfo& info = function_.values[def.value()];
  return concat(nameOf(def.value()), ':', banksOf(function_.machine())[info.bank], '(', info.type,
                ')', constraintOf(def));
}

std::string InstPrinter::flagOf(Inst inst) const {
  if (inst.opcode == G_CALL) return std::string(kCallKinds[inst.callKind()]);
  const bool floats = inst.defCount == 1 && isRematerializable(inst.defs()[0]);
  const bool wouldFloat =
      isLeaf(inst.opcode) ||
      (inst.opcode == G_BUILD_VECTOR &&
       std::ranges::all_of(inst.inputs(), [&](Operand part) { return isRematerializable(part); }));
  if (floats == wouldFloat) return {};
  return floats ? "floating" : "anchored";
}

std::string InstPrinter::inputs(Inst inst, BlockId block) {
  const std::span<const Operand> all = inst.inputs();
  const std::span<const Edge> successors =
      block ? function_.blocks[block].successors.span() : std::span<Edge>();
  switch (function_.machine().info(inst.opcode).shape) {
    case Shape::Constant:
      if (std::string text = constant(inst); !text.empty()) return text;
      break;
    case Shape::GlobalAddress:
    case Shape::SlotAddress:
      if (all.size() != 2 || !areImms(all.last(1))) break;
      return operand(all[0]) + offsetText(all[1].imm());
    case Shape::Phi:
      if (!isWholePhi(inst, block)) break;
      return phi(inst, block);
    case Shape::Shuffle:
      if (all.size() < 2 || !areImms(all.subspan(2))) break;
      return concat(list(all.first(2)), ", ", shuffleMask(all.subspan(2)));
    case Shape::Call:
      if (!hasSignature(inst)) break;
      return call(inst);
    case Shape::Jump:
      if (successors.size() != 1 || !all.empty()) break;
      return referenceTo(successors[0].block);
    case Shape::Branch:
      if (successors.size() != 2) break;
      return concat(list(all), ", ", referenceTo(successors[0].block));
    case Shape::Invoke:
      if (successors.size() != 2 || !areImms(all)) break;
      return concat(referenceTo(successors[0].block), ", ", referenceTo(successors[1].block),
                    clausesText(function_, all));
    case Shape::JumpTable:
      if (!block || all.empty() || !areImms(all.subspan(1))) break;
      return withSuccessors(inst, block);
    case Shape::Switch:
      if (!block) break;
      return withSuccessors(inst, block);
    default: break;
  }
  if (all.empty() || !all.back().is(OperandKind::Access)) return list(all);
  std::string text = list(all.first(all.size() - 1));
  appendItem(text, ":: " + access(inst), " ");
  return text;
}

std::string InstPrinter::list(std::span<const Operand> operands) {
  std::string text;
  for (size_t at = 0; at < operands.size(); ++at) {
    if (operands[at].is(OperandKind::Address) && at + 2 < operands.size()) {
      appendItem(text, address(operands[at], operands[at + 1], operands[at + 2]));
      at += 2;
    } else {
      appendItem(text, operand(operands[at]));
    }
  }
  return text;
}

std::string InstPrinter::operand(Operand operand) {
  const Machine& machine = function_.machine();
  switch (operand.kind()) {
    case OperandKind::None: return "_";
    case OperandKind::Value: return nameOf(operand.value()) + constraintOf(operand);
    case OperandKind::Reg: return nameOf(operand.reg());
    case OperandKind::Imm: return concat(operand.imm());
    case OperandKind::Literal: return literal(operand.literal());
    case OperandKind::Symbol: return text::nameOf(function_, operand.symbol());
    case OperandKind::Slot: return concat("%stack.", operand.slot().index());
    case OperandKind::Predicate:
      return isFloat(operand.predicate())
                 ? concat("floatpred(", kFloatPredicates[operand.predicate()], ')')
                 : concat("intpred(", kIntegerPredicates[operand.predicate()], ')');
    case OperandKind::Access: return accessText(operand.access());
    case OperandKind::Signature:
      if (!function_.hasSignature(operand.signature())) break;
      return "signature " + print(function_.signatureOf(operand.signature()), "");
    case OperandKind::Address:
    case OperandKind::Deferred: break;
    case OperandKind::Intrinsic:
      return concat("intrinsic(@", wordAt(machine.intrinsics, operand.intrinsic().index()), ')');
    case OperandKind::Asm:
      if (!function_.hasInlineAsm(operand.inlineAsm())) break;
      return asmText(function_.inlineAsm(operand.inlineAsm()));
    case OperandKind::Keyword: return std::string(wordAt(machine.keywords, operand.keyword()));
    case OperandKind::Clobbers:
      if (operand.clobbers() >= machine.clobberSets.size()) break;
      return concat("clobbers(", machine.clobberSets[operand.clobbers()].name, ')');
  }
  return "?";
}

std::string InstPrinter::constraintOf(Operand operand) const {
  const Constraint constraint = operand.constraint();
  if (constraint == Constraint::Register) return {};
  if (constraint == Constraint::Fixed) return concat('{', nameOf(operand.fixedReg()), '}');
  if (!takesNumber(constraint)) return concat('{', kConstraints[constraint], '}');
  return concat('{', kConstraints[constraint], ' ', operand.tiedTo(), '}');
}

std::string InstPrinter::literal(LiteralId id) const {
  if (!function_.literals.contains(id)) return "?";
  std::string words;
  for (const uint64_t& word : function_.literals[id]) appendItem(words, hexText({&word, 1}, 64));
  return concat("literal(", words, ')');
}

std::string InstPrinter::address(Operand head, Operand base, Operand index) {
  std::string text = base.is(OperandKind::None) ? "" : operand(base);
  if (!index.is(OperandKind::None)) {
    const bool needsScale = text.empty() || head.scale() != 1;
    appendItem(text, operand(index), " + ");
    if (needsScale) text += concat(" * ", head.scale());
  }
  if (text.empty()) return concat('[', head.displacement(), ']');
  return concat('[', text, offsetText(head.displacement()), ']');
}

/// Empty if the instruction is malformed.
std::string InstPrinter::constant(Inst inst) const {
  if (inst.defCount != 1 || inst.operandCount != 2 || !typeOf(inst.defs()[0])) return {};
  const Operand number = inst.input(0);
  const bool isLiteral = number.is(OperandKind::Literal) &&
                         function_.literals.contains(number.literal()) &&
                         !function_.literals[number.literal()].empty();
  if (!isLiteral && !number.is(OperandKind::Imm)) return {};

  const unsigned width = function_.typeOf(inst.def()).elementBits();
  const auto small = static_cast<uint64_t>(isLiteral ? 0 : number.imm());
  const auto written = isLiteral ? function_.literals[number.literal()] : std::span(&small, 1);
  Bits words(written.begin(), written.end());
  words.resize((width + 63) / 64, signExtend(written.back() >> 63, 1));

  const DataType type{Type::scalar(width), inst.opcode == G_FCONSTANT};
  if (type.isFloat) return concat(type, ' ', floatText(words, width));
  if (width == 1) return concat(type, words[0] != 0 ? " true" : " false");
  if (written.size() == 1) return concat(type, ' ', static_cast<int64_t>(words[0]));
  return concat(type, ' ', hexText(words, width));
}

std::string InstPrinter::access(Inst inst) const {
  const Type first = typeOf(inst.operands()[0]);
  switch (function_.machine().info(inst.opcode).shape) {
    case Shape::Load: return accessText(inst.access(), "load", first);
    case Shape::Store: return accessText(inst.access(), "store", first);
    case Shape::AtomicUpdate:
    case Shape::CompareExchange: return accessText(inst.access(), "load store", first);
    case Shape::BulkMemory:
      return accessText(inst.access(), inst.opcode == G_MEMSET || inst.opcode == G_MEMSET_INLINE
                                           ? "store"
                                           : "load store");
    default: return accessText(inst.access());
  }
}

std::string InstPrinter::phi(Inst inst, BlockId block) {
  const List<Edge>& predecessors = function_.blocks[block].predecessors;
  std::string text;
  for (const uint32_t at : phiOrder(block)) {
    appendItem(text, operand(inst.input(at)));
    if (const Type type = typeOf(inst.input(at))) text += concat('(', type, ')');
    appendItem(text, referenceTo(predecessors[at].block));
  }
  return text;
}

std::string InstPrinter::call(Inst inst) {
  const SymbolId direct = directCallee(inst);
  const std::string callee = direct ? text::nameOf(function_, direct) : operand(inst.input(1));
  std::vector<std::string> arguments;
  for (const Operand argument : inst.inputs().subspan(2)) arguments.push_back(operand(argument));
  return print(function_.signatureOf(inst.input(0).signature()), callee, arguments);
}

std::string InstPrinter::withSuccessors(Inst inst, BlockId block) {
  const List<Edge>& successors = function_.blocks[block].successors;
  std::string text;
  for (const Operand input : inst.inputs()) {
    if (!input.is(OperandKind::Imm)) {
      appendItem(text, operand(input));
      continue;
    }
    const auto at = static_cast<uint32_t>(input.imm());
    appendItem(text, at < successors.size() ? referenceTo(successors[at].block) : "?");
  }
  return text;
}

}  // namespace lathe::mir::text
