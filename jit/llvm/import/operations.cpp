// Constants, arithmetic, conversions and vectors. Most have an opcode of the same name in Lathe,
// but LLVM allows more types: a shift's count and a bit count may differ from the number they
// belong to.

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/Support/SourceMgr.h>

#include "jit/llvm/import/scope.h"
#include "jit/llvm/translate/limits.h"
#include "mir/text/spelling.h"

namespace lathe::jit::llvm_mir {
namespace {

using mir::Shape;
using translate::integersOf;

/// Their last input may have a type of its own.
constexpr std::array kShifts = {G_SHL,  G_LSHR, G_ASHR,    G_ROTL,   G_ROTR,
                                G_FSHL, G_FSHR, G_SSHLSAT, G_USHLSAT};
constexpr std::array kBitCounts = {G_CTPOP, G_CTLZ, G_CTTZ, G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF};

mir::Predicate parsePredicate(Text text, bool isFloat) {
  const std::string_view word = argumentOf(text, isFloat ? "floatpred" : "intpred");
  const auto predicate =
      isFloat ? mir::text::kFloatPredicates.find(word) : mir::text::kIntegerPredicates.find(word);
  if (!predicate) failExpecting("a predicate", text);
  return *predicate;
}

/// Whether `text` is a type for so many bits and then a literal. LLVM's parser must see nothing
/// else: it would take any constant, however large or deep, and add what it names to the module.
bool isLiteral(Text text, unsigned bits) {
  constexpr auto kFloats =
      std::to_array<std::string_view>({"half", "bfloat", "float", "double", "x86_fp80", "fp128"});
  const auto [type, number] = text.split(' ');
  if (type != concat('i', bits) && std::ranges::count(kFloats, std::string_view(type)) == 0)
    return false;
  return number == "true" || number == "false" ||
         (number.size() <= translate::kLongestNumber &&
          number.find_first_not_of("0123456789abcdefABCDEFxKLHR.+-") == Text::npos);
}

class Operation {
 public:
  Operation(Scope& scope, const Instruction& inst)
      : scope_(scope), context_(scope.context), builder_(scope.builder), inst_(inst) {}

  /// False if the opcode has a shape of another family.
  bool importAs(mir::Opcode opcode) {
    switch (mir::infoOf(opcode).shape) {
      case Shape::Overflow: withOverflow(opcode, 2); return true;
      case Shape::Carry: withOverflow(opcode, 3); return true;
      case Shape::Unmerge: unmerge(); return true;
      default: return define(compute(opcode));
    }
  }

  /// For an opcode that Lathe lacks. False if it is unknown.
  bool expand() {
    const Text name = inst_.opcode;
    if (name == "G_ASSERT_ZEXT" || name == "G_ASSERT_SEXT" || name == "G_ASSERT_ALIGN") {
      return define(alike<1>(1)[0]);
    }
    if (name == "G_CONSTANT_FOLD_BARRIER") return define(alike<1>()[0]);
    if (name == "G_SEXT_INREG") return define(signExtendWithin());
    if (name == "G_BLOCK_ADDR") return define(blockAddress());
    if (name == "G_CONCAT_VECTORS" || name == "G_BUILD_VECTOR_TRUNC") return define(merge());
    if (name == "G_EXTRACT_SUBVECTOR") return define(extractLanes());
    if (name == "G_INSERT_SUBVECTOR") return define(insertLanes());
    if (name == "G_VECREDUCE_FADD") return define(reduce(G_FADD));
    if (name == "G_VECREDUCE_FMUL") return define(reduce(G_FMUL));
    return name.starts_with("G_STRICT_") && define(keptAlive());
  }

 private:
  Type type() const { return Scope::typeOf(inst_.result()); }
  Value input(size_t at) const { return scope_.use(inst_.input(at)); }
  Value input(size_t at, Type expected) const { return scope_.use(inst_.input(at), expected); }
  void takes(size_t inputCount) const { inst_.expectCounts(1, inputCount); }
  void require(bool holds) const {
    if (!holds) fail("the operands do not suit ", inst_.opcode.str());
  }
  bool define(Value value) {
    if (value) scope_.define(inst_.result(), value);
    return static_cast<bool>(value);
  }

  /// The first inputs, which have the result's type. `further` others follow.
  template <size_t kCount>
  std::array<Value, kCount> alike(size_t further = 0) const {
    takes(kCount + further);
    std::array<Value, kCount> values;
    for (size_t at = 0; at < kCount; ++at) values[at] = input(at, type());
    return values;
  }

  Value resized(mir::Opcode extension, Type to, Value value) const {
    const Type from = builder_.typeOf(value);
    require(from.lanes() == to.lanes() && from == integersOf(from) && to == integersOf(to));
    return builder_.resize(extension, to, value);
  }

  Value compute(mir::Opcode opcode) {
    switch (mir::infoOf(opcode).shape) {
      case Shape::Constant: return constant(opcode);
      case Shape::Undefined: takes(0); return builder_.undefined(type());
      case Shape::GlobalAddress: takes(1); return scope_.addressOf(inst_.input(0));
      case Shape::SlotAddress: takes(1); return scope_.frameAddressOf(inst_.input(0));
      case Shape::Unary:
      case Shape::Binary:
      case Shape::Ternary: return arithmetic(opcode);
      case Shape::Compare: return compare(opcode);
      case Shape::PointerOffset: return offsetPointer(opcode);
      case Shape::Widen:
      case Shape::Narrow:
      case Shape::Convert:
      case Shape::Reinterpret: return convert(opcode);
      case Shape::Select:
        takes(3);
        return builder_.select(input(0), input(1, type()), input(2, type()));
      case Shape::Merge: return merge();
      case Shape::Shuffle: return shuffle();
      case Shape::ExtractElement:
      case Shape::InsertElement: return accessLane(opcode);
      case Shape::ClassTest:
        takes(2);
        return builder_.emit(opcode, type(), {input(0), mir::Operand::ofImm(inst_.immediate(1))});
      case Shape::Reduce: takes(1); return builder_.emit(opcode, type(), {input(0)});
      case Shape::ThreeWayCompare:
      case Shape::FloatAndInteger:
      case Shape::OrderedReduce:
        takes(2);
        return builder_.emit(opcode, type(), {input(0), input(1)});
      default: return {};
    }
  }

  Value constant(mir::Opcode opcode) {
    takes(1);
    const std::string text = inst_.input(0).str();
    llvm::SMDiagnostic fault;
    const llvm::Constant* parsed =
        isLiteral(text, type().bits())
            ? llvm::parseConstantValue(text, fault, scope_.names.module())
            : nullptr;
    const auto* integer = llvm::dyn_cast_or_null<llvm::ConstantInt>(parsed);
    const auto* real = llvm::dyn_cast_or_null<llvm::ConstantFP>(parsed);
    if (opcode == G_CONSTANT ? !integer : !real)
      failExpecting(concat("a number of ", type().bits(), " bits with its type"), text);
    const llvm::APInt bits = integer ? integer->getValue() : real->getValue().bitcastToAPInt();
    require(!type().isVector() && bits.getBitWidth() == type().bits());
    return context_.constant(type(), bits, opcode);
  }

  Value blockAddress() {
    takes(1);
    const auto parts = splitList(argumentOf(inst_.input(0), "blockaddress"));
    require(parts.size() == 2);
    const auto* owner = llvm::dyn_cast<llvm::Function>(&scope_.names.global(parts[0]));
    require(owner != nullptr);
    const llvm::BasicBlock& block = scope_.names.block(*owner, parts[1]);
    if (!block.hasAddressTaken()) fail("the IR does not take the address of this block");
    return scope_.function().addressOf(context_.symbols.labelOf(block));
  }

  Value arithmetic(mir::Opcode opcode) {
    const Shape shape = mir::infoOf(opcode).shape;
    if (std::ranges::count(kBitCounts, opcode) != 0) {
      takes(1);
      return resized(G_ZEXT, type(), builder_.unary(opcode, input(0)));
    }
    if (shape == Shape::Unary) return builder_.unary(opcode, alike<1>()[0]);
    const size_t last = shape == Shape::Binary ? 1 : 2;
    takes(last + 1);
    const Value first = input(0, type());
    const bool isShift = std::ranges::count(kShifts, opcode) != 0;
    const Value final = isShift ? countOf(opcode, input(last)) : input(last, type());
    if (shape == Shape::Binary) return builder_.binary(opcode, first, final);
    return builder_.ternary(opcode, first, input(1, type()), final);
  }

  Value countOf(mir::Opcode shift, Value count) {
    const unsigned bits = type().elementBits();
    const bool wraps = shift >= G_ROTL && shift <= G_FSHR;
    if (wraps && builder_.typeOf(count).elementBits() > bits) {
      count = builder_.binary(G_UREM, count, bits);
    }
    return resized(G_ZEXT, type(), count);
  }

  /// A constrained operation is the plain one, which must not be dropped.
  Value keptAlive() {
    const mir::Opcode opcode = opcodeNamed(concat("G_", inst_.opcode.rsplit('_').second.str()));
    if (opcode == mir::kNoOpcode || !mir::infoOf(opcode).has(mir::kFloat)) return {};
    const Value result = compute(opcode);
    if (result) builder_.emitEffect(G_BARRIER, {result});
    return result;
  }

  void withOverflow(mir::Opcode opcode, size_t inputCount) {
    inst_.expectCounts(2, inputCount);
    const Value carry = inputCount == 3 ? input(2, type().withElement(mir::s1)) : Value();
    const mir::Flagged result =
        builder_.withOverflow(opcode, input(0, type()), input(1, type()), carry);
    define(result.value);
    scope_.define(inst_.result(1), result.flag);
  }

  Value compare(mir::Opcode opcode) {
    takes(3);
    const Value lhs = input(1);
    return builder_.compare(parsePredicate(inst_.input(0), opcode == G_FCMP), lhs,
                            input(2, builder_.typeOf(lhs)));
  }

  Value offsetPointer(mir::Opcode opcode) {
    const Value pointer = alike<1>(1)[0];
    require(type().element().isPointer());
    const Value offset = resized(G_SEXT, integersOf(type()), input(1));
    if (opcode == G_PTR_ADD) return builder_.pointerAdd(pointer, offset);
    return builder_.emit(opcode, type(), {pointer, offset});
  }

  Value convert(mir::Opcode opcode) {
    takes(1);
    const Value value = input(0);
    const Type from = builder_.typeOf(value);
    const Type to = type();
    const Shape shape = mir::infoOf(opcode).shape;
    require(shape != Shape::Widen || to.elementBits() > from.elementBits());
    require(shape != Shape::Narrow || to.elementBits() < from.elementBits());
    switch (opcode) {
      case G_BITCAST: require(to.bits() == from.bits()); return context_.reinterpret(to, value);
      case G_INTTOPTR: return context_.reinterpret(to, resized(G_ZEXT, integersOf(to), value));
      case G_PTRTOINT: return resized(G_ZEXT, to, context_.reinterpret(integersOf(from), value));
      case G_TRUNC: return resized(G_ANYEXT, to, value);
      case G_ZEXT:
      case G_SEXT:
      case G_ANYEXT: return resized(opcode, to, value);
      default: return builder_.cast(opcode, to, value);
    }
  }

  Value signExtendWithin() {
    const Value value = alike<1>(1)[0];
    const int64_t above = int64_t{type().elementBits()} - inst_.immediate(1);
    require(above >= 0 && above < type().elementBits());
    return builder_.binary(G_ASHR, builder_.binary(G_SHL, value, above), above);
  }

  /// From scalars or shorter vectors. A scalar that is wider than a lane is cut.
  Value merge() {
    require(inst_.results.size() == 1);
    const Type part = builder_.typeOf(input(0));
    const size_t count = inst_.inputs.size();
    const bool makesLanes = type().isVector() && part.lanes() * count == type().lanes();
    require(makesLanes
                ? part.elementBits() >= type().elementBits()
                : part.bits() * count == type().bits() && type().bits() <= Type::kMaxScalarBits);
    std::vector<Value> parts;
    for (size_t at = 0; at < count; ++at) {
      const Value value = input(at, part);
      if (!makesLanes) {
        parts.push_back(context_.reinterpret(Type::scalar(part.bits()), value));
        continue;
      }
      for (const Value lane : context_.lanesOf(value)) {
        parts.push_back(scope_.fit(type().element(), lane));
      }
    }
    if (makesLanes) return builder_.merge(type(), parts);
    return context_.reinterpret(type(), builder_.merge(Type::scalar(type().bits()), parts));
  }

  void unmerge() {
    const Type part = type();
    const size_t count = inst_.results.size();
    const Value whole = input(0);
    const Type from = builder_.typeOf(whole);
    require(inst_.inputs.size() == 1 && part.bits() * count == from.bits());
    std::vector<Value> parts(count);
    if (from.isVector() && from.element() == part.element()) {
      const std::span<Value> lanes = context_.lanesOf(whole);
      for (size_t at = 0; at < count; ++at) {
        parts[at] = context_.fromLanes(part, lanes.subspan(at * part.lanes(), part.lanes()));
      }
    } else {
      require(from.bits() <= Type::kMaxScalarBits);
      builder_.unmerge(context_.reinterpret(Type::scalar(from.bits()), whole), parts);
    }
    for (size_t at = 0; at < count; ++at) {
      scope_.define(inst_.result(at), context_.reinterpret(part, parts[at]));
    }
  }

  Value accessLane(mir::Opcode opcode) {
    const bool inserts = opcode == G_INSERT_VECTOR_ELT;
    takes(inserts ? 3 : 2);
    const Value vector = input(0);
    const Value lane = resized(G_ZEXT, mir::s64, input(inserts ? 2 : 1));
    const auto number = static_cast<uint64_t>(scope_.function().constantOf(lane).value_or(0));
    if (number >= builder_.typeOf(vector).lanes()) return builder_.undefined(type());
    if (inserts) return builder_.emit(opcode, type(), {vector, input(1), lane});
    return builder_.emit(opcode, type(), {vector, lane});
  }

  /// The lanes of `vector` that a vector of the type `part` covers, from the last input's lane on.
  std::span<Value> window(std::span<Value> lanes, Type part) const {
    const auto first = static_cast<uint32_t>(inst_.immediate(inst_.inputs.size() - 1));
    require(uint64_t{first} + part.lanes() <= lanes.size() &&
            builder_.typeOf(lanes[0]) == part.element());
    return lanes.subspan(first, part.lanes());
  }

  Value extractLanes() {
    takes(2);
    return context_.fromLanes(type(), window(context_.lanesOf(input(0)), type()));
  }

  Value insertLanes() {
    const std::span<Value> lanes = context_.lanesOf(alike<1>(2)[0]);
    const Value part = input(1);
    std::ranges::copy(context_.lanesOf(part), window(lanes, builder_.typeOf(part)).begin());
    return context_.fromLanes(type(), lanes);
  }

  Value shuffle() {
    takes(3);
    std::vector<mir::Operand> inputs = {input(0), input(1)};
    for (const Text each : splitList(argumentOf(inst_.input(2), "shufflemask"))) {
      const int32_t lane = each == "undef" ? -1 : static_cast<int32_t>(numberAfter("", each));
      inputs.push_back(mir::Operand::ofImm(lane));
    }
    return builder_.emit(G_SHUFFLE_VECTOR, type(), inputs);
  }

  Value reduce(mir::Opcode step) {
    takes(1);
    const std::span<Value> lanes = context_.lanesOf(input(0));
    Value total = lanes[0];
    for (const Value lane : lanes.subspan(1)) total = builder_.binary(step, total, lane);
    return total;
  }

  Scope& scope_;
  translate::Context& context_;
  mir::Builder& builder_;
  const Instruction& inst_;
};

}  // namespace

bool importOperation(Scope& scope, const Instruction& inst) {
  Operation operation(scope, inst);
  const mir::Opcode opcode = opcodeNamed(inst.opcode);
  return opcode == mir::kNoOpcode ? operation.expand() : operation.importAs(opcode);
}

}  // namespace lathe::jit::llvm_mir
