// Tells the stack protector which allocas are arrays, as only their types in the IR can.

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Instructions.h>

#include "jit/llvm/translate/instructions/instructions.h"

namespace lathe::jit::translate {
namespace {

using mir::Exposure;

class ArrayFinder {
 public:
  ArrayFinder(Context& context, const llvm::Function& function)
      : layouts_(context.layouts),
        isStrong_(context.function().attributes.stackProtector >= mir::StackProtector::Strong),
        leastLarge_(function.getFnAttributeAsParsedInteger("stack-protector-buffer-size", 8)) {}

  /// The basic protector looks only for large arrays.
  Exposure ofSize(uint64_t bytes) const {
    return bytes >= leastLarge_ ? Exposure::LargeArray
           : isStrong_          ? Exposure::SmallArray
                                : Exposure::None;
  }

  /// The basic protector looks only for arrays of characters.
  Exposure within(llvm::Type* type) {
    if (type->isArrayTy()) {
      const bool counts = isStrong_ || type->getArrayElementType()->isIntegerTy(8);
      return counts ? ofSize(layouts_.of(type).size) : Exposure::None;
    }
    Exposure found = Exposure::None;
    if (!type->isStructTy() || !seen_.insert(type).second) return found;
    for (llvm::Type* field : type->subtypes()) found = std::max(found, within(field));
    return found;
  }

 private:
  Layouts& layouts_;
  bool isStrong_;
  uint64_t leastLarge_;
  llvm::SmallPtrSet<llvm::Type*, 8> seen_;
};

}  // namespace

void markExposure(Context& context, const llvm::AllocaInst& alloca, mir::SlotId slot) {
  ArrayFinder arrays(context, *alloca.getFunction());
  mir::StackSlot& marked = context.function().slots[slot];
  marked.exposure = alloca.isArrayAllocation() ? arrays.ofSize(marked.size)
                                               : arrays.within(alloca.getAllocatedType());
}

}  // namespace lathe::jit::translate
