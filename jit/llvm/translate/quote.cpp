#include "jit/llvm/translate/quote.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/raw_ostream.h>

#include "jit/llvm/large_stack.h"
#include "jit/llvm/translate/limits.h"
#include "support/error.h"

namespace lathe::jit::translate {
namespace {

/// LLVM prints a shared part of a type or constant each time that it is used, which can take
/// exponential time, and the digits of a number in quadratic time.
class PrintingBudget {
 public:
  bool covers(const llvm::Type* type) {
    if (!spend()) return false;
    const auto* structure = llvm::dyn_cast<llvm::StructType>(type);
    if (structure && !structure->isLiteral()) return true;
    return std::ranges::all_of(type->subtypes(),
                               [&](const llvm::Type* part) { return covers(part); });
  }

  bool covers(const llvm::User& user) {
    const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&user);
    const auto* alloca = llvm::dyn_cast<llvm::AllocaInst>(&user);
    const auto* address = llvm::dyn_cast<llvm::GEPOperator>(&user);
    if (integer && integer->getValue().getSignificantBits() > mir::kMaxIntegerBits) return false;
    if (alloca && !covers(alloca->getAllocatedType())) return false;
    if (address && !covers(address->getSourceElementType())) return false;
    const auto coversOperand = [&](const llvm::Value* operand) {
      const bool isNamed =
          !llvm::isa<llvm::Constant>(operand) || llvm::isa<llvm::GlobalValue>(operand);
      return isNamed ? covers(operand->getType()) : covers(*llvm::cast<llvm::User>(operand));
    };
    return covers(user.getType()) && std::ranges::all_of(user.operands(), coversOperand);
  }

 private:
  bool spend() { return left_-- > 0; }

  int left_ = 1 << 14;
};

}  // namespace

std::string quote(const llvm::Instruction& instruction) {
  constexpr size_t kMaxLength = 160;
  std::string text;
  // To print one instruction, LLVM numbers all the metadata of its module.
  const Status status = guarded([&] {
    onLargeStack([&] {
      llvm::raw_string_ostream stream(text);
      if (PrintingBudget().covers(instruction)) instruction.print(stream);
    });
  });
  if (!status || text.empty()) return concat("an instruction '", instruction.getOpcodeName(), "'");
  const llvm::StringRef line = llvm::StringRef(text).split('\n').first.trim();
  return concat("'", std::string_view(line.take_front(kMaxLength)),
                line.size() > kMaxLength ? "...'" : "'");
}

}  // namespace lathe::jit::translate
