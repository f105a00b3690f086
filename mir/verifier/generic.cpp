// Checks a generic instruction: first against its OperandForm, then for what a form cannot say.

#include <bit>

#include "mir/inline_asm.h"
#include "mir/limits.h"
#include "mir/operand_form.h"
#include "mir/switch_case.h"
#include "mir/verifier/checks.h"

namespace lathe::mir::verifier {
namespace {

bool fitsPlace(Operand operand, Place place) {
  switch (place) {
    case Place::Imm: return operand.is(OperandKind::Imm);
    case Place::Number: return operand.is(OperandKind::Imm) || operand.is(OperandKind::Literal);
    case Place::Predicate: return operand.is(OperandKind::Predicate);
    case Place::Access: return operand.is(OperandKind::Access);
    case Place::Symbol: return operand.is(OperandKind::Symbol);
    case Place::Slot: return operand.is(OperandKind::Slot);
    case Place::Signature: return operand.is(OperandKind::Signature);
    case Place::Intrinsic: return operand.is(OperandKind::Intrinsic);
    case Place::Asm: return operand.is(OperandKind::Asm);
    default: return operand.isValue() && operand.constraint() == Constraint::Register;
  }
}

std::string_view describe(Place place) {
  switch (place) {
    case Place::Imm: return "a 32-bit number";
    case Place::Number: return "a number";
    case Place::Predicate: return "a predicate";
    case Place::Access: return "a memory access";
    case Place::Symbol: return "a symbol";
    case Place::Slot: return "a stack slot";
    case Place::Signature: return "a signature";
    case Place::Intrinsic: return "an intrinsic";
    case Place::Asm: return "inline asm";
    default: return "a value with no constraint";
  }
}

bool holdsPointers(Type type) { return type.element().isPointer(); }

bool isFloatSize(Type type) {
  const unsigned bits = type.elementBits();
  if (holdsPointers(type)) return false;
  return bits == 80 || (std::has_single_bit(bits) && bits >= 16 && bits <= 128);
}

class GenericCheck {
 public:
  explicit GenericCheck(const Site& site)
      : site_(site), inst_(site.inst()), info_(site.info()), form_(formOf(info_.shape)) {}

  void run() {
    site_.require(info_.shape != Shape::Selected, info_.name, " is for selected code only");
    checkCount(form_.results, inst_.defCount, "result");
    checkCount(form_.inputs, inst_.inputs().size(), "input");
    checkKinds();
    checkTypes();
    checkArithmetic();
    checkConversion();
    checkParts();
    checkMemory();
    checkControl();
  }

 private:
  Place placeOf(size_t at) const {
    return at < inst_.defCount ? form_.results[at] : form_.inputs[at - inst_.defCount];
  }
  Type typeAt(size_t at) const { return site_.valueAt(at).type; }
  size_t last() const { return inst_.operandCount - 1; }

  void checkCount(Places places, size_t count, std::string_view noun) const {
    if (places.allows(count)) return;
    site_.reject(std::nullopt, info_.name, " takes ", places.describe(noun));
  }

  void checkKinds() {
    for (size_t at = 0; at < inst_.operandCount; ++at) {
      const Place place = placeOf(at);
      if (!fitsPlace(inst_.first[at], place)) site_.reject(at, "expected ", describe(place));
      if (isValue(place)) types_.learn(place, typeAt(at));
    }
  }

  void expectType(size_t at, Type type) const {
    site_.requireAt(at, typeAt(at) == type, "expected type ", type, ", found ", typeAt(at));
  }
  void expect(size_t at, bool holds, std::string_view kind) const {
    site_.requireAt(at, holds, "expected ", kind, ", found ", typeAt(at));
  }
  void expectNumber(size_t at, bool isFloat) const {
    if (isFloat) return expect(at, isFloatSize(typeAt(at)), "a float");
    expect(at, !holdsPointers(typeAt(at)), "an integer");
  }
  void expectLanes(size_t at, Type like) const {
    site_.requireAt(at, typeAt(at).lanes() == like.lanes(), "expected as many lanes as ", like,
                    " has, found ", typeAt(at));
  }
  void expectRange(size_t at, int64_t least, int64_t most) const {
    const int32_t number = inst_.first[at].imm();
    site_.requireAt(at, least <= number && number <= most, "expected a number from ", least, " to ",
                    most, ", found ", number);
  }

  void checkTypes() const {
    for (size_t at = 0; at < inst_.operandCount; ++at) {
      const Place place = placeOf(at);
      if (place == Place::Pointer) expect(at, typeAt(at).isPointer(), "a pointer");
      if (const Type type = types_.at(place)) expectType(at, type);
    }
  }

  void checkArithmetic() const {
    const bool isFloat = info_.has(kFloatInputs);
    switch (info_.shape) {
      case Shape::Constant: return checkConstant();
      case Shape::Unary:
      case Shape::Binary:
      case Shape::Ternary:
      case Shape::Overflow:
      case Shape::Carry:
        if (!info_.has(kAmbiguous)) expectNumber(0, isFloat);
        if (inst_.opcode == G_BSWAP) expect(0, typeAt(0).elementBits() % 8 == 0, "whole bytes");
        if (isHuge(types_.first)) checkHugeProduct();
        return;
      case Shape::Compare:
        site_.requireAt(1, mir::isFloat(inst_.input(0).predicate()) == isFloat, "expected ",
                        isFloat ? "a floatpred" : "an intpred");
        if (isFloat) expectNumber(2, true);
        return;
      case Shape::ThreeWayCompare:
        expectNumber(0, false);
        expect(0, typeAt(0).elementBits() >= 2, "at least 2 bits");
        return expectLanes(0, types_.first);
      case Shape::PointerOffset:
        expect(1, holdsPointers(types_.first), "a pointer");
        return expectType(2, types_.first.withElement(Type::scalar(types_.first.elementBits())));
      case Shape::FloatAndInteger:
        expectNumber(1, true);
        expectNumber(2, false);
        if (types_.second.isVector()) expectLanes(2, types_.first);
        return;
      case Shape::ClassTest: expectNumber(1, true); return expectRange(2, 0, kAllFloatClasses);
      case Shape::Select:
        if (types_.second != s1) expectType(1, types_.at(Place::Flags));
        return;
      case Shape::Reduce:
      case Shape::OrderedReduce: return expectNumber(last(), isFloat);
      default: return;
    }
  }

  void checkHugeProduct() const {
    const Opcode opcode = inst_.opcode;
    // Plain products and quotients become loops, but these are spelled out.
    if (opcode != G_SMULH && opcode != G_UMULH && opcode != G_SMULO && opcode != G_UMULO) return;
    site_.require(types_.first.bits() <= kMaxHugeProductBits, "such a product of more than ",
                  kMaxHugeProductBits, " bits is not supported");
  }

  void checkConstant() const {
    const Type type = types_.first;
    expect(0, !type.isVector(), "a scalar or a pointer");
    const Operand number = inst_.input(0);
    const auto small = static_cast<uint64_t>(number.is(OperandKind::Imm) ? number.imm() : 0);
    const auto words = number.is(OperandKind::Imm) ? std::span(&small, 1)
                                                   : site_.function.literals[number.literal()];
    const unsigned below = 64 * (words.size() - 1);
    const auto top = static_cast<int64_t>(words.back());
    const bool isShortest = words.size() == 1 || top != signExtend(words.end()[-2] >> 63, 1);
    site_.require(below < type.bits() && fitsSigned(top, type.bits() - below) && isShortest,
                  "a constant must be sign-extended from its type, in the fewest words");
  }

  void checkConversion() const {
    const Type to = types_.first;
    const Type from = types_.second;
    switch (info_.shape) {
      case Shape::Widen:
        expect(0, to.elementBits() > from.elementBits(), "a type wider than the input's");
        break;
      case Shape::Narrow:
        expect(0, to.elementBits() < from.elementBits(), "a type narrower than the input's");
        break;
      case Shape::Reinterpret:
        expect(0, to.bits() == from.bits(), "a type of the input's size");
        if (inst_.opcode == G_BITCAST) return;
        break;
      case Shape::Convert: break;
      default: return;
    }
    expectLanes(0, from);
    const auto checkSide = [&](size_t at, Opcode pointerCast, Traits floatTrait) {
      if (inst_.opcode != pointerCast && inst_.opcode != G_ADDRSPACE_CAST) {
        return expectNumber(at, info_.has(floatTrait));
      }
      expect(at, holdsPointers(typeAt(at)), "a pointer");
    };
    checkSide(0, G_INTTOPTR, kFloatResult);
    checkSide(1, G_PTRTOINT, kFloatInputs);
  }

  void checkParts() const {
    switch (info_.shape) {
      case Shape::Merge:
        expect(0, types_.first.isVector() == (inst_.opcode == G_BUILD_VECTOR),
               inst_.opcode == G_BUILD_VECTOR ? "a vector" : "a scalar");
        break;
      case Shape::Unmerge: break;
      case Shape::Shuffle: return checkShuffle();
      default: return;
    }
    const size_t firstPart = info_.shape == Shape::Merge ? 1 : 0;
    const Type whole = types_.first;
    const Type part = types_.second;
    if (whole.isVector()) {
      expectType(firstPart, whole.element());
    } else {
      expect(firstPart, part.isScalar(), "a scalar");
    }
    site_.require(last() * part.bits() == whole.bits(), last(), " parts of type ", part,
                  " do not make up ", whole);
  }

  void checkShuffle() const {
    constexpr size_t kFirstLane = 3;
    const size_t lanes = inst_.operandCount - kFirstLane;
    site_.require(lanes <= Type::kMaxLanes, "the mask has too many lanes");
    expectType(0, Type::vector(lanes, types_.first.element()));
    for (size_t at = kFirstLane; at <= last(); ++at) {
      expectRange(at, -1, 2 * types_.first.lanes() - 1);
    }
  }

  void checkOrdering(std::initializer_list<Ordering> forbidden) const {
    site_.requireAt(last(), std::ranges::count(forbidden, inst_.access().ordering) == 0, info_.name,
                    " cannot have this memory ordering");
    const bool isAtomic = types_.first && inst_.access().ordering != Ordering::NotAtomic;
    site_.requireAt(last(), !isAtomic || inst_.access().align.bytes() >= types_.first.bytes(),
                    "an atomic access must be aligned to its size");
  }

  void checkMemory() const {
    using enum Ordering;
    switch (info_.shape) {
      case Shape::Load: return checkOrdering({Release, AcqRel});
      case Shape::Store: return checkOrdering({Acquire, AcqRel});
      case Shape::Fence: return checkOrdering({NotAtomic, Monotonic});
      case Shape::AtomicUpdate:
        if (inst_.opcode > G_ATOMICRMW_UMAX) expectNumber(0, info_.has(kFloat));
        [[fallthrough]];
      case Shape::CompareExchange: return checkOrdering({NotAtomic});
      case Shape::BulkMemory:
        checkOrdering({Monotonic, Acquire, Release, AcqRel, SeqCst});
        if (inst_.opcode == G_MEMSET || inst_.opcode == G_MEMSET_INLINE) return expectType(1, s8);
        return expect(1, types_.second.isPointer(), "a pointer");
      case Shape::Prefetch: expectRange(1, 0, 1); return expectRange(2, 0, 3);
      case Shape::StackAllocate:
        return site_.requireAt(
            2, inst_.input(1).imm() > 0 && std::has_single_bit(unsigned(inst_.input(1).imm())),
            "an alignment must be a power of two");
      case Shape::NextArgument: return expectRange(2, 0, 1);
      default: return;
    }
  }

  /// The operands from `first` up to `end` are the values that `parameters` describes.
  void checkList(size_t first, size_t end, std::span<const Parameter> parameters,
                 std::string_view noun) const {
    site_.require(end - first == parameters.size(), "the signature has ", parameters.size(), noun,
                  parameters.size() == 1 ? "" : "s", ", not ", end - first);
    for (size_t at = first; at < end; ++at) expectType(at, parameters[at - first].type);
  }

  void checkInlineAsm(const InlineAsm& assembly) const {
    site_.require(assembly.results.size() == inst_.defCount &&
                      assembly.arguments.size() + 1 == inst_.inputs().size(),
                  "the constraints have ", assembly.results.size(), " results and ",
                  assembly.arguments.size(), " inputs");
    for (size_t at = 0; at < assembly.arguments.size(); ++at) {
      if (assembly.argument(at).isIndirect) expectType(inst_.defCount + 1 + at, p0);
    }
  }

  void checkSwitch() const {
    const Function& function = site_.function;
    expect(0, types_.first.isScalar(), "an integer");
    std::vector<Value> matches;
    for (size_t at = 0; at < inst_.operandCount; at += 2) {
      expectRange(at + 1, 0, int64_t{function.blocks[site_.block].successors.size()} - 1);
      if (at == 0) continue;
      site_.requireAt(at, function.isConstant(inst_.use(at)), "a case must be a constant");
      matches.push_back(inst_.use(at));
    }
    const auto order = [&](Value lhs, Value rhs) { return compareConstants(function, lhs, rhs); };
    std::ranges::sort(matches, [&](Value lhs, Value rhs) { return std::is_lt(order(lhs, rhs)); });
    const auto isSame = [&](Value lhs, Value rhs) { return std::is_eq(order(lhs, rhs)); };
    site_.require(std::ranges::adjacent_find(matches, isSame) == matches.end(),
                  "two cases of a switch match the same number");
  }

  void checkControl() const {
    const Function& function = site_.function;
    const auto own = [&]() -> const Signature& { return function.ownSignature(); };
    switch (inst_.opcode) {
      case G_PARAMETERS: return checkList(0, inst_.defCount, own().parameters, " parameter");
      case G_RETURN: return checkList(0, inst_.operandCount, own().results, " result");
      case G_CALL: {
        const Signature& signature = function.signatureOf(inst_.input(0).signature());
        checkSignature(site_, signature);
        site_.require(!isEntryPoint(signature.convention), "a kernel cannot be called");
        site_.require(signature.convention != CallingConvention::AnyRegister ||
                          inst_.callKind() == CallKind::Patchable,
                      "only a patchable call can be anyregcc");
        checkList(0, inst_.defCount, signature.results, " result");
        return checkList(inst_.defCount + 2, inst_.operandCount, signature.parameters,
                         " parameter");
      }
      case G_INLINEASM: return checkInlineAsm(function.inlineAsm(inst_.input(0).inlineAsm()));
      case G_STACKMAP:
      case G_PATCHPOINT: return expectRange(1, 0, kLargestSite);
      case G_RESUME:
      case G_LANDINGPAD: return expectType(1, s32);
      case G_SETJMP:
        site_.require(site_.function.attributes.callsReturnsTwice,
                      "G_SETJMP needs a function that is marked 'calls_setjmp'");
        return expectType(0, s32);
      case G_GLOBAL_VALUE:
        return site_.require(!function.symbolOf(inst_.input(0).symbol()).isThreadLocal(),
                             "only G_THREAD_LOCAL gives the address of a thread-local variable");
      case G_THREAD_LOCAL:
        return site_.requireAt(1, function.symbolOf(inst_.input(0).symbol()).isThreadLocal(),
                               "expected a thread-local variable");
      case G_VASTART:
        return site_.require(own().isVariadic(), "G_VASTART needs a function that takes '...'");
      case G_SWITCH: return checkSwitch();
      case G_BRJT:
        for (size_t at = 1; at <= last(); ++at) {
          expectRange(at, 0, int64_t{site_.function.blocks[site_.block].successors.size()} - 1);
        }
        return;
      default: return;
    }
  }

  static constexpr int kAllFloatClasses = 0x3ff;

  const Site& site_;
  const Inst inst_;
  const OpcodeInfo& info_;
  const OperandForm form_;
  FormTypes types_;
};

void checkParameter(const Site& site, const Parameter& parameter) {
  const Type type = parameter.type;
  const bool isInteger = type.isScalar() && !parameter.isFloat;
  site.require(bool(type), "a parameter has no type");
  site.require(!parameter.isFloat || isFloatSize(type), "a float has 16, 32, 64, 80 or 128 bits");
  site.require(parameter.extension == Extension::None || isInteger,
               "only an integer can be zeroext or signext");
  if (parameter.role == Parameter::Role::PairStart) {
    site.require(isInteger, "only an integer can start a pair");
  } else if (parameter.role == Parameter::Role::ByValue ||
             parameter.role == Parameter::Role::StructReturn) {
    site.require(type.isPointer(), "only a pointer can be byval or sret");
  } else if (parameter.role == Parameter::Role::Nest ||
             parameter.role == Parameter::Role::Stacked) {
    site.require(!site.function.machine().isGpu(), "a GPU has no nest or stacked parameters");
    site.require(parameter.role != Parameter::Role::Nest || type == p0,
                 "only a pointer can be nest");
  } else if (parameter.role >= Parameter::Role::SwiftSelf) {
    site.require(type == p0 && !site.function.machine().isGpu(),
                 "only a CPU's pointer can be swiftself or swifterror");
  }
}

}  // namespace

void checkGeneric(const Site& site) { GenericCheck(site).run(); }

void checkSignature(const Site& site, const Signature& signature) {
  site.require(signature.fixedCount.value_or(0) <= signature.parameters.size(),
               "a signature has more fixed parameters than parameters");
  const bool isForShaders = signature.convention == CallingConvention::Shader ||
                            signature.convention == CallingConvention::ShaderCallee;
  site.require(!isForShaders || site.function.machine().isGpu(), "only a GPU has shaders");
  if (isOnlyForCpus(signature.convention)) {
    site.require(!site.function.machine().isGpu() && !signature.isVariadic(),
                 "this convention is only for a CPU, and has no '...'");
  }
  site.require(std::ranges::count(signature.results, Parameter::Role::SwiftError,
                                  &Parameter::role) == (signature.returnsSwiftError() ? 1 : 0),
               "only the last result can be swifterror");
  site.require(isForShaders || std::ranges::count(signature.parameters, Parameter::Role::Uniform,
                                                  &Parameter::role) == 0,
               "only shaders and their callees have inreg parameters");
  if (isEntryPoint(signature.convention)) {
    site.require(site.function.machine().isGpu(), "only a GPU has kernels");
    site.require(signature.results.empty() && !signature.isVariadic(),
                 "a kernel has no result and no '...'");
  }
  for (const auto* list : {&signature.parameters, &signature.results}) {
    for (const Parameter& parameter : *list) checkParameter(site, parameter);
    site.require(list->empty() || list->back().role != Parameter::Role::PairStart,
                 "a pair lacks its high half");
  }
  for (const Parameter& result : signature.results) {
    site.require(result.role == Parameter::Role::Plain ||
                     result.role == Parameter::Role::PairStart ||
                     result.role == Parameter::Role::SwiftError,
                 "a result can only be marked pair or swifterror");
  }
}

}  // namespace lathe::mir::verifier
