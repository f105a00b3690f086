#include "jit/llvm/translate/context.h"

#include <cstring>

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

#include "jit/llvm/translate/instructions/instructions.h"

namespace lathe::jit::translate {
namespace {

mir::Opcode constantOpcode(bool isFloat) { return isFloat ? G_FCONSTANT : G_CONSTANT; }

}  // namespace

void Context::beginModule(const llvm::Module& source, mir::Module& module) {
  module.library = libraryOf(source);
  module.gpuAbi = parseGpuAbi(llvm::Triple(source.getTargetTriple()).str()).value_or(GpuAbi::Hsa);
  layouts.begin(source, module.machine().arch);
  symbols.begin(source, module);
  signatures.begin(layouts, module);
}

void Context::begin(mir::Function& function, size_t expectedValues) {
  builder.begin(function);
  bindings_.reset(expectedValues);
  aggregates_.clear();
  arena_.reset();
  budget_.reset();
}

std::span<Value> Context::leavesOf(Binding binding) {
  if (binding.is(Binding::Kind::Aggregate)) return aggregates_[binding.index()];
  const std::span<Value> only = allocate(1);
  only[0] = binding.value();
  return only;
}

void Context::bindLeaves(const llvm::Value* source, std::span<Value> leaves) {
  bind(source, source->getType()->isAggregateType() ? addAggregate(leaves) : leaves[0]);
}

Binding Context::addAggregate(std::span<Value> leaves) {
  aggregates_.push_back(leaves);
  return Binding(Binding::Kind::Aggregate, aggregates_.size() - 1);
}

Value Context::constant(Type type, const llvm::APInt& bits, mir::Opcode opcode) {
  const Value element =
      bits.isSingleWord()
          ? function().constant(type.element(), static_cast<int64_t>(bits.getZExtValue()), opcode)
          : function().constant(type.element(), {bits.getRawData(), bits.getNumWords()}, opcode);
  return type.isVector() ? builder.splat(type, element) : element;
}

Value Context::zero(Type type, bool isFloat) {
  return constant(type, llvm::APInt::getZero(1), constantOpcode(isFloat));
}

std::span<Value> Context::lanesOf(Value vector) {
  const Type type = builder.typeOf(vector);
  if (!type.isVector()) return leavesOf(vector);
  const std::span<Value> lanes = allocate(type.lanes());
  builder.unmerge(vector, lanes);
  return lanes;
}

Value Context::fromLanes(Type type, std::span<const Value> lanes) {
  return type.isVector() ? builder.merge(type, lanes) : lanes[0];
}

// A constant that takes instructions to make is not remembered: the block that it is made in need
// not dominate its other uses.
Binding Context::bindConstant(const llvm::Value& source) {
  const Layout& layout = layouts.of(source.getType());
  const auto* constant = llvm::dyn_cast<llvm::Constant>(&source);
  if (!constant) fail("an operand is neither a constant nor defined before its use");
  const auto isRematerializable = [&](Value value) {
    return function().values[value].isRematerializable;
  };

  if (!layout.isAggregate) {
    const Value value = translateConstant(*constant, layout);
    if (isRematerializable(value)) bind(&source, value);
    return value;
  }
  const std::span<Value> leaves = allocate(layouts.leavesOf(layout).size());
  flatten(*constant, layout, leaves);
  const Binding binding = addAggregate(leaves);
  if (std::ranges::all_of(leaves, isRematerializable)) bind(&source, binding);
  return binding;
}

void Context::flatten(const llvm::Constant& source, const Layout& layout, std::span<Value> leaves) {
  if (leaves.empty()) return;
  if (!layout.isAggregate) {
    leaves[0] = valueOf(&source);
  } else if (const auto* numbers = llvm::dyn_cast<llvm::ConstantDataArray>(&source)) {
    readElements(*numbers, *layout.element, leaves);
  } else if (llvm::isa<llvm::ConstantAggregate>(source)) {
    for (unsigned at = 0; at < source.getNumOperands(); ++at) {
      const Member member = layout.member(at);
      flatten(*llvm::cast<llvm::Constant>(source.getOperand(at)), *member.layout,
              leaves.subspan(member.firstLeaf, member.layout->leafCount));
    }
  } else {
    const bool isUndefined = llvm::isa<llvm::UndefValue>(source);
    std::ranges::transform(layouts.leavesOf(layout), leaves.begin(), [&](const Leaf& leaf) {
      return isUndefined ? builder.undefined(leaf.type) : zero(leaf.type, leaf.isFloat);
    });
  }
}

Value Context::translateConstant(const llvm::Constant& source, const Layout& layout) {
  const Type type = Layouts::typeOf(layout);
  switch (source.getValueID()) {
    case llvm::Value::ConstantIntVal:
      return constant(type, llvm::cast<llvm::ConstantInt>(source).getValue());
    case llvm::Value::ConstantFPVal:
      return constant(type, llvm::cast<llvm::ConstantFP>(source).getValueAPF().bitcastToAPInt(),
                      G_FCONSTANT);
    case llvm::Value::ConstantPointerNullVal:
    case llvm::Value::ConstantAggregateZeroVal: return zero(type, layout.isFloat);
    case llvm::Value::UndefValueVal:
    case llvm::Value::PoisonValueVal: return builder.undefined(type);
    case llvm::Value::ConstantExprVal:
      return translateExpression(llvm::cast<llvm::ConstantExpr>(source));
    case llvm::Value::ConstantDataVectorVal: {
      const std::span<Value> lanes = allocate(type.lanes());
      readElements(llvm::cast<llvm::ConstantDataVector>(source), *layout.element, lanes);
      return fromLanes(type, lanes);
    }
    case llvm::Value::ConstantVectorVal: {
      const std::span<Value> lanes = allocate(type.lanes());
      for (unsigned at = 0; at < lanes.size(); ++at) lanes[at] = valueOf(source.getOperand(at));
      return fromLanes(type, lanes);
    }
    default: break;
  }
  const SymbolId symbol = symbols.namedBy(source);
  if (!symbol) fail("this kind of constant is not supported");
  if (function().module().symbol(symbol).isThreadLocal())
    return builder.emit(G_THREAD_LOCAL, type, {symbol});
  return function().addressOf(symbol, 0, type);
}

Value Context::translateExpression(const llvm::ConstantExpr& expression) {
  const bool isOutermost = !budget_;
  if (isOutermost) budget_.emplace();
  budget_->spend();
  const Value value = translateOperation(*this, expression, expression.getOpcode());
  if (isOutermost) budget_.reset();
  return value;
}

// Asking LLVM for an element as a constant would add one to its context.
void Context::readElements(const llvm::ConstantDataSequential& source, const Layout& element,
                           std::span<Value> elements) {
  const char* next = source.getRawDataValues().data();
  for (Value& value : elements) {
    int64_t bits = 0;
    std::memcpy(&bits, next, element.type.bytes());
    next += element.type.bytes();
    value = function().constant(element.type, bits, constantOpcode(element.isFloat));
  }
}

}  // namespace lathe::jit::translate
