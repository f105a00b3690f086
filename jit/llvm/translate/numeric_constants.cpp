#include "jit/llvm/translate/numeric_constants.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Instruction.h>

#include "jit/llvm/translate/nesting.h"
#include "mir/limits.h"

namespace lathe::jit::translate {
namespace {

using llvm::APInt;
using llvm::Instruction;
using Bits = std::optional<APInt>;

unsigned lanesOf(const llvm::Constant& constant) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(constant.getType());
  return vector ? vector->getNumElements() : 1;
}

class Evaluator {
 public:
  explicit Evaluator(const llvm::DataLayout& dataLayout) : dataLayout_(dataLayout) {}

  Bits bitsOf(const llvm::Constant& constant) {
    if (llvm::isa<llvm::GlobalValue>(constant)) return std::nullopt;
    llvm::Type* const type = constant.getType();
    if (!type->isSingleValueType() || !type->isSized()) return std::nullopt;
    const llvm::TypeSize size = dataLayout_.getTypeSizeInBits(type);
    if (size.isScalable() || size.getFixedValue() > mir::kMaxVectorBits) return std::nullopt;
    const auto width = static_cast<unsigned>(size.getFixedValue());

    if (llvm::isa<llvm::UndefValue>(constant) || constant.isNullValue()) return APInt(width, 0);
    if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant)) {
      return APInt::getSplat(width, integer->getValue());
    }
    if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant)) {
      return APInt::getSplat(width, real->getValueAPF().bitcastToAPInt());
    }
    if (const auto* numbers = llvm::dyn_cast<llvm::ConstantDataVector>(&constant)) {
      return byLanes(constant, width, [&](unsigned at, unsigned /*bits*/) -> Bits {
        return type->isIntOrIntVectorTy() ? numbers->getElementAsAPInt(at)
                                          : numbers->getElementAsAPFloat(at).bitcastToAPInt();
      });
    }
    if (llvm::isa<llvm::ConstantVector>(constant)) {
      return byLanes(constant, width,
                     [&](unsigned at, unsigned /*bits*/) { return operandOf(constant, at); });
    }
    const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant);
    return expression ? evaluate(*expression, width) : std::nullopt;
  }

 private:
  Bits operandOf(const llvm::Constant& constant, unsigned at) {
    return bitsOf(*llvm::cast<llvm::Constant>(constant.getOperand(at)));
  }

  /// `laneAt` takes the number of a lane and its width.
  static Bits byLanes(const llvm::Constant& constant, unsigned width, auto laneAt) {
    APInt whole(width, 0);
    const unsigned bits = width / lanesOf(constant);
    for (unsigned at = 0; at < lanesOf(constant); ++at) {
      const Bits lane = laneAt(at, bits);
      if (!lane) return std::nullopt;
      whole.insertBits(*lane, at * bits);
    }
    return whole;
  }

  Bits evaluate(const llvm::ConstantExpr& expression, unsigned width) {
    budget_.spend();
    Bits first = operandOf(expression, 0);
    if (!first) return std::nullopt;
    const unsigned opcode = expression.getOpcode();
    const unsigned inputBits = first->getBitWidth() / lanesOf(*expression.getOperand(0));
    const auto input = [&](unsigned at) { return first->extractBits(inputBits, at * inputBits); };
    switch (opcode) {
      case Instruction::BitCast: return first;
      case Instruction::Trunc:
      case Instruction::PtrToInt:
      case Instruction::IntToPtr:
        return byLanes(expression, width, [&](unsigned at, unsigned bits) -> Bits {
          return input(at).zextOrTrunc(bits);
        });
      case Instruction::ExtractElement: {
        const Bits index = operandOf(expression, 1);
        if (!index) return std::nullopt;
        const bool isInside = index->ult(lanesOf(*expression.getOperand(0)));
        return isInside ? input(index->getZExtValue()) : APInt(width, 0);
      }
      case Instruction::Add:
      case Instruction::Sub:
      case Instruction::Xor: {
        const Bits second = operandOf(expression, 1);
        if (!second) return std::nullopt;
        return byLanes(expression, width, [&](unsigned at, unsigned bits) -> Bits {
          const APInt other = second->extractBits(bits, at * bits);
          if (opcode == Instruction::Xor) return input(at) ^ other;
          return opcode == Instruction::Add ? input(at) + other : input(at) - other;
        });
      }
      default: return std::nullopt;
    }
  }

  const llvm::DataLayout& dataLayout_;
  ExpressionBudget budget_;
};

}  // namespace

Bits evaluateNumber(const llvm::Constant& constant, const llvm::DataLayout& dataLayout) {
  return Evaluator(dataLayout).bitsOf(constant);
}

}  // namespace lathe::jit::translate
