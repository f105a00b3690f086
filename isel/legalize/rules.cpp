#include "isel/legalize/rules.h"

#include "mir/inline_asm.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// Where the instructions of a shape have their types.
struct TypePlaces {
  /// Among all operands; none if negative.
  int main = 0;
  /// Among the inputs.
  uint8_t second = 0;
};

TypePlaces typePlacesOf(Shape shape) {
  switch (shape) {
    case Shape::Compare: return {2};
    case Shape::ThreeWayCompare:
    case Shape::ClassTest: return {1};
    case Shape::FloatAndInteger:
    case Shape::Store: return {0, 1};
    case Shape::Fence:
    case Shape::Parameters:
    case Shape::Call:
    case Shape::Return:
    case Shape::Jump:
    case Shape::Invoke:
    case Shape::Nullary:
    case Shape::Intrinsic:
    case Shape::ConstantTest:
    case Shape::Barrier: return {-1};
    default: return {};
  }
}

Decision legalOrLower(bool isLegal) { return {isLegal ? Action::Legal : Action::Lower}; }

}  // namespace

bool hasConstantDivisor(const Function& function, Inst inst) {
  const Value divisor = inst.use(1);
  return function.isConstant(divisor) && function.attributes.optimize &&
         function.typeOf(divisor).bits() <= 128 && function.constantOf(divisor) != 0;
}

bool hasConstantOutcome(const Function& /*function*/, Inst inst) {
  const Predicate predicate = inst.input(0).predicate();
  return predicate == Predicate::FFalse || predicate == Predicate::FTrue;
}

bool isAtomic(const Function& /*function*/, Inst inst) {
  return inst.access().ordering != Ordering::NotAtomic;
}

LegalityRules::LegalityRules(Type word, Features features) : word_(word), features_(features) {}

unsigned LegalityRules::rareClassOf(Type type) const {
  if (type.isScalar()) {
    if (type.bits() > kMaxIntegerBits) return kOversizeScalar;
    return std::has_single_bit(type.bits()) ? kWidePowerOfTwo : kWideOddScalar;
  }
  const auto named = std::ranges::find(namedTypes_, type);
  if (named != namedTypes_.end()) return kFirstNamed + (named - namedTypes_.begin());
  return type.isVector() ? kOtherVector : kOtherPointer;
}

LegalityRules::ClassSet LegalityRules::classesNamed(Types types) {
  if (types.empty()) return ~(ClassSet{1} << kOversizeScalar);
  ClassSet classes = 0;
  for (const Type type : types) {
    if (classOf(type) == kOtherPointer || classOf(type) == kOtherVector) {
      if (kFirstNamed + namedTypes_.size() == kClassCount) fail("the rules name too many types");
      namedTypes_.push_back(type);
    }
    classes |= ClassSet{1} << classOf(type);
  }
  return classes;
}

bool LegalityRules::asmFits(const Function& function, Inst inst) const {
  const InlineAsm& assembly = function.inlineAsm(inst.input(0).inlineAsm());
  const auto fits = [&](const AsmOperand& operand, Value value) {
    const Type type = function.typeOf(value);
    return fitsRegister(type) && (type.bits() <= word_.bits() || operand.valueBank() == Bank::Fpr);
  };
  for (size_t at = 0; at < inst.defCount; ++at) {
    if (!fits(assembly.result(at), inst.def(at))) return false;
  }
  for (size_t at = 0; at < assembly.arguments.size(); ++at) {
    if (!fits(assembly.argument(at), inst.use(at + 1))) return false;
  }
  return true;
}

Decision LegalityRules::decide(const Function& function, Inst inst) const {
  const auto bySignature = [&](SignatureId id) {
    return legalOrLower(!calls.needsPlan(function.signatureOf(id)));
  };
  switch (inst.opcode) {
    case G_CALL: return bySignature(inst.input(0).signature());
    case G_PARAMETERS:
    case G_RETURN: return bySignature(function.signature);
    case G_INLINEASM: return {asmFits(function, inst) ? Action::Legal : Action::Refuse};
    case G_STACKMAP:
    case G_PATCHPOINT:
      return legalOrLower(std::ranges::all_of(inst.inputs(), [&](Operand input) {
        return !input.isValue() || (fitsRegister(function.typeOf(input.value())) &&
                                    function.typeOf(input.value()) != s1);
      }));
    case G_BARRIER:
      return legalOrLower(std::ranges::all_of(inst.inputs(), [&](Operand input) {
        return fitsRegister(function.typeOf(input.value()));
      }));
    // They are left if stack colouring has not run.
    case G_IS_CONSTANT:
    case G_LIFETIME_START:
    case G_LIFETIME_END: return {Action::Lower};
    case G_INTRINSIC:
    case G_INTRINSIC_W_SIDE_EFFECTS:
      // The selector checks the operands of those that have no vectors.
      if (inst.input(0).intrinsic().index() < vectors.firstIntrinsic) return {};
      break;
    default: break;
  }
  const auto isVector = [&](Operand operand) {
    return operand.isValue() && function.typeOf(operand.value()).isVector();
  };
  if (vectors && (infoOf(inst.opcode).shape == Shape::Intrinsic
                      ? inst.input(0).intrinsic().index() >= vectors.firstIntrinsic
                      : std::ranges::any_of(inst.operands(), isVector))) {
    return {vectors.isLegal(features_, function, inst) ? Action::Legal : Action::Pack};
  }
  return decideByClauses(function, inst);
}

Decision LegalityRules::decideByClauses(const Function& function, Inst inst) const {
  const Summary& summary = summaries_[inst.opcode];
  if (summary.typeCount == 0) return {summary.legal[0] != 0 ? Action::Legal : Action::Refuse};
  const Decision main =
      decide(function, inst, TypeIndex::Main, inst.first[summary.operand[0]].value());
  if (summary.typeCount == 1) return main;
  const Decision second = decide(function, inst, TypeIndex::Second, inst.use(summary.operand[1]));
  return second.action < main.action ? second : main;
}

Decision LegalityRules::decide(const Function& function, Inst inst, TypeIndex index,
                               Value typed) const {
  const ValueInfo& value = function.values[typed];
  const ClauseRange range = ranges_[inst.opcode];
  for (const Clause& clause : std::span(clauses_).subspan(range.first, range.end - range.first)) {
    if (clause.index != index || !contains(clause.classes, value.type)) continue;
    if (clause.bank != Bank::None && clause.bank != value.bank) continue;
    if (clause.condition != nullptr && !clause.condition(function, inst)) continue;
    if (clause.action != Action::Widen) return {.action = clause.action, .custom = clause.custom};
    const unsigned bits = std::max(clause.atLeast.bits(), std::bit_ceil(value.type.bits()));
    return {Action::Widen, index, Type::scalar(bits)};
  }
  return {Action::Refuse};
}

LegalityRules::Sentence::Sentence(LegalityRules& rules, std::initializer_list<Opcode> opcodes)
    : rules_(rules), opcodes_(opcodes) {
  const auto next = static_cast<uint16_t>(rules.clauses_.size());
  for (const Opcode opcode : opcodes) {
    assert(rules.ranges_[opcode].end == 0 && "an opcode has one sentence");
    rules.ranges_[opcode] = {next, next};
    const TypePlaces places = typePlacesOf(infoOf(opcode).shape);
    if (places.main < 0) continue;
    rules.summaries_[opcode] = {.operand = {static_cast<uint8_t>(places.main), places.second},
                                .typeCount = 1};
  }
}

LegalityRules::Sentence& LegalityRules::Sentence::append(Clause clause) {
  clause.index = index_;
  clause.bank = bank_;
  rules_.clauses_.push_back(clause);
  const bool isLegal = clause.action == Action::Legal;
  // A clause that is legal in one bank leaves the others to later clauses.
  const bool isOpen = isLegal && bank_ != Bank::None;
  for (const Opcode opcode : opcodes_) {
    ++rules_.ranges_[opcode].end;
    if (isLegal && !isOpen) {
      rules_.summaries_[opcode].legal[static_cast<size_t>(index_)] |= clause.classes & ~covered_;
    }
  }
  if (!isOpen) covered_ |= clause.classes;
  return *this;
}

LegalityRules::Sentence& LegalityRules::Sentence::widenTo(Type narrowest) {
  ClassSet classes = (ClassSet{1} << rules_.classOf(narrowest)) - 1;
  for (unsigned odd = 1; odd <= kWideOddScalar; odd += 2) classes |= ClassSet{1} << odd;
  return append({.classes = classes, .action = Action::Widen, .atLeast = narrowest});
}

LegalityRules::Sentence& LegalityRules::Sentence::splitTo(Type widest) {
  ClassSet classes = 0;
  for (unsigned wider = rules_.classOf(widest) + 2; wider <= kWidePowerOfTwo; wider += 2) {
    classes |= ClassSet{1} << wider;
  }
  return append({.classes = classes, .action = Action::Split});
}

LegalityRules::Sentence& LegalityRules::Sentence::scalarize() {
  // Types that a later sentence names are covered too; the action refuses a pointer among them.
  ClassSet classes = ClassSet{1} << kOtherVector | ~ClassSet{0} << kFirstNamed;
  for (const Type named : rules_.namedTypes_) {
    if (!named.isVector()) classes &= ~(ClassSet{1} << rules_.classOf(named));
  }
  return append({.classes = classes, .action = Action::Scalarize});
}

LegalityRules::Sentence& LegalityRules::Sentence::second() {
  index_ = TypeIndex::Second;
  covered_ = 0;
  for (const Opcode opcode : opcodes_) rules_.summaries_[opcode].typeCount = 2;
  return *this;
}

}  // namespace lathe::isel
