// Instructions that compute values from values.

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include "jit/llvm/translate/instructions/bfloat.h"
#include "jit/llvm/translate/instructions/instructions.h"
#include "jit/llvm/translate/limits.h"
#include "jit/llvm/versions.h"

namespace lathe::jit::translate {
namespace {

using llvm::Instruction;

/// The LLVM operations that are one generic instruction with the same operands.
constexpr auto kDirectOpcodes = [] {
  std::array<mir::Opcode, Instruction::OtherOpsEnd> opcodes{};
  opcodes[Instruction::Add] = G_ADD;
  opcodes[Instruction::Sub] = G_SUB;
  opcodes[Instruction::Mul] = G_MUL;
  opcodes[Instruction::UDiv] = G_UDIV;
  opcodes[Instruction::SDiv] = G_SDIV;
  opcodes[Instruction::URem] = G_UREM;
  opcodes[Instruction::SRem] = G_SREM;
  opcodes[Instruction::Shl] = G_SHL;
  opcodes[Instruction::LShr] = G_LSHR;
  opcodes[Instruction::AShr] = G_ASHR;
  opcodes[Instruction::And] = G_AND;
  opcodes[Instruction::Or] = G_OR;
  opcodes[Instruction::Xor] = G_XOR;
  opcodes[Instruction::FNeg] = G_FNEG;
  opcodes[Instruction::FAdd] = G_FADD;
  opcodes[Instruction::FSub] = G_FSUB;
  opcodes[Instruction::FMul] = G_FMUL;
  opcodes[Instruction::FDiv] = G_FDIV;
  opcodes[Instruction::FRem] = G_FREM;
  opcodes[Instruction::Trunc] = G_TRUNC;
  opcodes[Instruction::ZExt] = G_ZEXT;
  opcodes[Instruction::SExt] = G_SEXT;
  opcodes[Instruction::FPToUI] = G_FPTOUI;
  opcodes[Instruction::FPToSI] = G_FPTOSI;
  opcodes[Instruction::UIToFP] = G_UITOFP;
  opcodes[Instruction::SIToFP] = G_SITOFP;
  opcodes[Instruction::FPTrunc] = G_FPTRUNC;
  opcodes[Instruction::FPExt] = G_FPEXT;
  opcodes[Instruction::BitCast] = G_BITCAST;
  opcodes[Instruction::AddrSpaceCast] = G_ADDRSPACE_CAST;
  return opcodes;
}();

/// In LLVM's order. Its float predicates have the same numbers as MIR's.
constexpr std::array kIntegerPredicates = {
    mir::Predicate::Eq,  mir::Predicate::Ne,  mir::Predicate::Ugt, mir::Predicate::Uge,
    mir::Predicate::Ult, mir::Predicate::Ule, mir::Predicate::Sgt, mir::Predicate::Sge,
    mir::Predicate::Slt, mir::Predicate::Sle};

unsigned integerFlagsOf(const llvm::User& operation, mir::Opcode opcode) {
  if (mir::flagKindOf(opcode) == mir::FlagKind::Wrapping) {
    const auto& wrapping = llvm::cast<llvm::OverflowingBinaryOperator>(operation);
    return (wrapping.hasNoSignedWrap() ? mir::kNoSignedWrap : 0) |
           (wrapping.hasNoUnsignedWrap() ? mir::kNoUnsignedWrap : 0);
  }
  return mir::flagKindOf(opcode) == mir::FlagKind::Exactness ? mir::kExact : 0;
}

Value translateBinary(Context& context, const llvm::User& operation, mir::Opcode opcode) {
  if (mir::infoOf(opcode).has(mir::kFloat)) {
    const Value lhs = operandOf(context, operation.getOperand(0));
    const Value rhs = operandOf(context, operation.getOperand(1));
    const Value result = context.builder.binary(opcode, lhs, rhs);
    return resultFor(context, operation, withFloatFlags(context, operation, result));
  }
  const Value lhs = context.valueOf(operation.getOperand(0));
  const Value rhs = context.valueOf(operation.getOperand(1));
  if (operation.getRawSubclassOptionalData() == 0) return context.builder.binary(opcode, lhs, rhs);
  // The flag of an `or` is `disjoint`. An addition folds into addresses, and need not overwrite its
  // input.
  if (opcode == G_OR && context.function().isConstant(rhs) &&
      context.builder.typeOf(rhs) != mir::s1)
    return context.builder.binaryWithFlags(G_ADD, lhs, rhs,
                                           mir::kNoSignedWrap | mir::kNoUnsignedWrap);
  return context.builder.binaryWithFlags(opcode, lhs, rhs, integerFlagsOf(operation, opcode));
}

Value translateCast(Context& context, const llvm::User& cast, unsigned llvmOpcode) {
  mir::Builder& builder = context.builder;
  const Type type = context.layouts.typeOf(cast.getType());
  const Value input = context.valueOf(cast.getOperand(0));
  if (llvmOpcode == Instruction::IntToPtr) {
    return builder.cast(G_INTTOPTR, type, builder.resize(G_ZEXT, integersOf(type), input));
  }
  if (llvmOpcode == kPtrToAddr) llvmOpcode = Instruction::PtrToInt;
  if (llvmOpcode == Instruction::PtrToInt) {
    const Value address = builder.cast(G_PTRTOINT, integersOf(builder.typeOf(input)), input);
    return builder.resize(G_ZEXT, type, address);
  }
  const mir::Opcode opcode = kDirectOpcodes[llvmOpcode];
  if (opcode == G_ADDRSPACE_CAST && builder.typeOf(input) == type) return input;
  if (!mir::infoOf(opcode).has(mir::kFloat)) return builder.cast(opcode, type, input);
  if (isBfloat(cast)) {
    return opcode == G_FPTRUNC ? roundToBfloat(builder, input)
                               : integerToBfloat(builder, input, opcode == G_SITOFP);
  }
  // x86 converts only signed numbers in one instruction.
  const auto* const promise = llvm::dyn_cast<llvm::PossiblyNonNegInst>(&cast);
  const bool isNonNegative = promise != nullptr && promise->hasNonNeg();
  return builder.cast(isNonNegative ? G_SITOFP : opcode, type,
                      operandOf(context, cast.getOperand(0)));
}

/// None for a constant past the last lane, which makes the result poison.
Value laneIndex(Context& context, const llvm::Value* source, Type vector) {
  const Value lane = context.builder.resize(G_ZEXT, mir::s64, context.valueOf(source));
  const auto number = static_cast<uint64_t>(context.function().constantOf(lane).value_or(0));
  return number < vector.lanes() ? lane : Value();
}

Value extractLane(Context& context, Value vector, Value lane) {
  const Type type = context.builder.typeOf(vector);
  if (!lane) return context.builder.undefined(type.element());
  if (!type.isVector()) return vector;
  return context.builder.emit(G_EXTRACT_VECTOR_ELT, type.element(), {vector, lane});
}

Value translateExtractElement(Context& context, const llvm::User& extract) {
  const Value vector = context.valueOf(extract.getOperand(0));
  return extractLane(context, vector,
                     laneIndex(context, extract.getOperand(1), context.builder.typeOf(vector)));
}

Value translateInsertElement(Context& context, const llvm::User& insert) {
  const Value vector = context.valueOf(insert.getOperand(0));
  const Value element = context.valueOf(insert.getOperand(1));
  const Type type = context.builder.typeOf(vector);
  const Value lane = laneIndex(context, insert.getOperand(2), type);
  if (!lane) return context.builder.undefined(type);
  if (!type.isVector()) return element;
  return context.builder.emit(G_INSERT_VECTOR_ELT, type, {vector, element, lane});
}

Value translateShuffle(Context& context, const llvm::User& shuffle) {
  const auto* instruction = llvm::dyn_cast<llvm::ShuffleVectorInst>(&shuffle);
  const llvm::ArrayRef<int> mask = instruction
                                       ? instruction->getShuffleMask()
                                       : llvm::cast<llvm::ConstantExpr>(shuffle).getShuffleMask();
  const Type type = context.layouts.typeOf(shuffle.getType());
  const Value first = context.valueOf(shuffle.getOperand(0));
  const Value second = context.valueOf(shuffle.getOperand(1));
  if (!type.isVector()) {
    if (mask[0] < 0) return context.builder.undefined(type);
    const auto lanes = static_cast<int>(context.builder.typeOf(first).lanes());
    return extractLane(context, mask[0] < lanes ? first : second,
                       context.builder.constant(mir::s64, mask[0] % lanes));
  }
  const std::span inputs = context.allocate<mir::Operand>(2 + type.lanes());
  inputs[0] = first;
  inputs[1] = second;
  // The mask of a scalable vector is shorter, and the same in every lane.
  std::ranges::fill(inputs.subspan(2), mir::Operand::ofImm(mask[0]));
  std::ranges::transform(mask, inputs.begin() + 2, mir::Operand::ofImm);
  return context.builder.emit(G_SHUFFLE_VECTOR, type, inputs);
}

/// The leaves of the member of an aggregate that `path` leads to.
std::span<Value> memberOf(const Layout& aggregate, std::span<Value> leaves,
                          llvm::ArrayRef<unsigned> path) {
  const Layout* layout = &aggregate;
  for (const unsigned index : path) {
    const Member member = layout->member(index);
    layout = member.layout;
    leaves = leaves.subspan(member.firstLeaf, layout->leafCount);
  }
  return leaves;
}

}  // namespace

Value withFloatFlags(Context& context, const llvm::User& source, Value result) {
  const auto* const operation = source.getRawSubclassOptionalData() != 0
                                    ? llvm::dyn_cast<llvm::FPMathOperator>(&source)
                                    : nullptr;
  mir::Function& function = context.function();
  const mir::InstId def = function.values[result].def;
  if (operation == nullptr || def.index() + 1 != function.insts.size() ||
      mir::flagKindOf(function.insts[def].opcode) != mir::FlagKind::Float) {
    return result;
  }
  const llvm::FastMathFlags given = operation->getFastMathFlags();
  for (const auto [isSet, flag] : {std::pair(given.noNaNs(), mir::kNoNans),
                                   {given.noInfs(), mir::kNoInfinities},
                                   {given.noSignedZeros(), mir::kNoSignedZeros},
                                   {given.allowReciprocal(), mir::kAllowsReciprocal},
                                   {given.allowContract(), mir::kAllowsContraction},
                                   {given.approxFunc(), mir::kAllowsApproximation},
                                   {given.allowReassoc(), mir::kAllowsReassociation}}) {
    if (isSet) function.insts[def].addFlags(flag);
  }
  return result;
}

Value translateOperation(Context& context, const llvm::User& operation, unsigned llvmOpcode) {
  if (Instruction::isBinaryOp(llvmOpcode)) {
    return translateBinary(context, operation, kDirectOpcodes[llvmOpcode]);
  }
  if (Instruction::isCast(llvmOpcode)) return translateCast(context, operation, llvmOpcode);
  switch (llvmOpcode) {
    case Instruction::GetElementPtr: return translateAddress(context, operation);
    case Instruction::ExtractElement: return translateExtractElement(context, operation);
    case Instruction::InsertElement: return translateInsertElement(context, operation);
    case Instruction::ShuffleVector: return translateShuffle(context, operation);
    case Instruction::FNeg:
      return context.builder.unary(kDirectOpcodes[llvmOpcode],
                                   context.valueOf(operation.getOperand(0)));
    default: fail("this instruction is not supported");
  }
}

Value translateCompare(Context& context, const llvm::CmpInst& compare) {
  const llvm::CmpInst::Predicate predicate = compare.getPredicate();
  if (!compare.isIntPredicate()) {
    return translateFloatCompare(context, compare, static_cast<mir::Predicate>(predicate));
  }
  const Value lhs = context.valueOf(compare.getOperand(0));
  const Value rhs = context.valueOf(compare.getOperand(1));
  return context.builder.compare(
      kIntegerPredicates[predicate - llvm::CmpInst::FIRST_ICMP_PREDICATE], lhs, rhs);
}

Value translateFloatCompare(Context& context, const llvm::User& compare, mir::Predicate predicate) {
  const Value lhs = operandOf(context, compare.getOperand(0));
  return context.builder.compare(predicate, lhs, operandOf(context, compare.getOperand(1)));
}

void translateSelect(Context& context, const llvm::SelectInst& select) {
  const Value condition = context.valueOf(select.getCondition());
  const Binding ifTrue = context.bindingOf(select.getTrueValue());
  const Binding ifFalse = context.bindingOf(select.getFalseValue());
  if (ifTrue.is(Binding::Kind::Single)) {
    return context.bind(&select,
                        context.builder.select(condition, ifTrue.value(), ifFalse.value()));
  }
  const std::span<const Value> otherwise = context.leavesOf(ifFalse);
  const std::span<Value> results = context.copy(context.leavesOf(ifTrue));
  for (size_t at = 0; at < results.size(); ++at) {
    results[at] = context.builder.select(condition, results[at], otherwise[at]);
  }
  context.bindLeaves(&select, results);
}

void translateFreeze(Context& context, const llvm::FreezeInst& freeze) {
  const std::span<Value> results = context.copy(context.leavesOf(freeze.getOperand(0)));
  for (Value& result : results) result = context.builder.unary(G_FREEZE, result);
  context.bindLeaves(&freeze, results);
}

void translateExtractValue(Context& context, const llvm::ExtractValueInst& extract) {
  const llvm::Value* aggregate = extract.getAggregateOperand();
  context.bindLeaves(&extract, memberOf(context.layouts.of(aggregate->getType()),
                                        context.leavesOf(aggregate), extract.getIndices()));
}

void translateInsertValue(Context& context, const llvm::InsertValueInst& insert) {
  const llvm::Value* aggregate = insert.getAggregateOperand();
  std::span<Value> leaves = context.leavesOf(aggregate);
  // A chain of insertions shares one list of leaves, and so takes linear time.
  if (!llvm::isa<llvm::InsertValueInst>(aggregate) || !aggregate->hasOneUse()) {
    leaves = context.copy(leaves);
  }
  std::ranges::copy(
      context.leavesOf(insert.getInsertedValueOperand()),
      memberOf(context.layouts.of(insert.getType()), leaves, insert.getIndices()).begin());
  context.bindLeaves(&insert, leaves);
}

}  // namespace lathe::jit::translate
