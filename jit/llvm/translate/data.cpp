#include "jit/llvm/translate/data.h"

#include <cstring>

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "jit/llvm/translate/nesting.h"
#include "jit/llvm/translate/numeric_constants.h"
#include "jit/llvm/translate/refusals.h"

namespace lathe::jit::translate {
namespace {

static_assert(std::endian::native == std::endian::little, "Numbers are copied as LLVM holds them");

/// A number that the linker can work out: the address of `plus`, less that of `minus`, and
/// `addend`. Either may be null. Bits above the width of its expression mean nothing.
struct Sum {
  const llvm::Constant* plus = nullptr;
  const llvm::Constant* minus = nullptr;
  uint64_t addend = 0;

  bool isNumber() const { return !plus && !minus; }
  Sum negated() const { return {minus, plus, 0 - addend}; }
};

[[noreturn]] void refuseExpression() { fail("no relocation can express this constant"); }

Sum operator+(Sum lhs, Sum rhs) {
  if (lhs.plus == rhs.minus) lhs.plus = rhs.minus = nullptr;
  if (lhs.minus == rhs.plus) lhs.minus = rhs.plus = nullptr;
  if ((lhs.plus && rhs.plus) || (lhs.minus && rhs.minus)) refuseExpression();
  return {lhs.plus ? lhs.plus : rhs.plus, lhs.minus ? lhs.minus : rhs.minus,
          lhs.addend + rhs.addend};
}

/// The function that an address of code lies in, or null.
const llvm::Function* functionAround(const llvm::Constant* address) {
  if (const auto* label = llvm::dyn_cast<llvm::BlockAddress>(address)) return label->getFunction();
  return llvm::dyn_cast<llvm::Function>(address);
}

/// The bits of a constant that is a plain number, or in every lane the same one.
std::optional<llvm::APInt> bitsOf(const llvm::Constant& constant) {
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant))
    return integer->getValue();
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant)) {
    return real->getValueAPF().bitcastToAPInt();
  }
  return std::nullopt;
}

bool isBlank(const llvm::Constant& constant) {
  return llvm::isa<llvm::ConstantAggregateZero, llvm::ConstantPointerNull, llvm::UndefValue>(
      constant);
}

class DataTranslator {
 public:
  DataTranslator(const llvm::Module& source, Layouts& layouts, Symbols& symbols,
                 mir::Module& module)
      : dataLayout_(source.getDataLayout()),
        layouts_(layouts),
        symbols_(symbols),
        module_(module) {}

  void add(const llvm::GlobalVariable& variable) {
    if (isEmitted(variable)) return addContents(variable);
    if (!variable.hasAppendingLinkage()) return;
    if (variable.getName() == "llvm.global_ctors") addInitializers(variable, module_.constructors);
    if (variable.getName() == "llvm.global_dtors") addInitializers(variable, module_.destructors);
    if (variable.getName() == "llvm.used") retainAll(variable);
  }

  void add(const llvm::GlobalAlias& alias) {
    if (isEmitted(alias)) addAlias(alias, alias);
  }

  void add(const llvm::GlobalIFunc& function) { addAlias(function, *function.getResolver()); }

 private:
  void addAlias(const llvm::GlobalValue& alias, const llvm::Constant& target) {
    ExpressionBudget budget;
    Sum place = evaluate(target, budget);
    while (const auto* step = llvm::dyn_cast_if_present<llvm::GlobalAlias>(place.plus)) {
      budget.spend();
      place.plus = nullptr;
      place = place + evaluate(*step->getAliasee(), budget);
    }
    if (!place.plus || place.minus || llvm::isa<llvm::GlobalIFunc>(place.plus)) refuseExpression();
    module_.aliases.push_back(
        {symbols_.of(alias), symbolOf(*place.plus), static_cast<int64_t>(place.addend)});
  }

  void addContents(const llvm::GlobalVariable& variable) {
    checkDefinition(variable);
    const Layout& layout = layouts_.of(variable.getValueType());
    global_ = {symbols_.of(variable), variable.isConstant(), layout.size};
    if (!variable.getAlign()) {
      module_.symbol(global_.symbol).align =
          Align(dataLayout_.getPreferredAlign(&variable).value());
    }
    const llvm::Constant* start = variable.getInitializer();
    if (!isBlank(*start)) filledBytes_ += layout.size;
    if (filledBytes_ > INT32_MAX) fail("it takes the module's data past 2 GiB");
    write(*start, layout, 0);
    // ORC expects an emulated variable to have an image unless it starts as one of these two.
    if (variable.isThreadLocal() && global_.bytes.empty() && global_.size != 0 &&
        !llvm::isa<llvm::ConstantAggregateZero, llvm::ConstantInt>(start)) {
      global_.bytes.push_back(0);
    }
    if (variable.hasImplicitSection()) applySectionPragma(variable);
    module_.globals.push_back(std::move(global_));
  }

  /// `#pragma clang section` names a section for each kind of variable.
  void applySectionPragma(const llvm::GlobalVariable& variable) {
    if (variable.isThreadLocal() || variable.hasSection() || variable.hasCommonLinkage()) return;
    const bool isZero =
        variable.getInitializer()->isNullValue() || isBlank(*variable.getInitializer());
    const char* kind = variable.isConstant()
                           ? global_.references.empty() ? "rodata-section" : "relro-section"
                       : isZero ? "bss-section"
                                : "data-section";
    module_.setSection(global_.symbol, variable.getAttribute(kind).getValueAsString());
  }

  void retainAll(const llvm::GlobalVariable& list) {
    for (const llvm::Value* entry : list.getInitializer()->operand_values()) {
      const auto* object = llvm::dyn_cast<llvm::GlobalObject>(entry->stripPointerCasts());
      if (object && isEmitted(*object)) module_.symbol(symbols_.of(*object)).isRetained = true;
    }
  }

  /// Each entry is a priority, a function, and a global that it belongs to.
  void addInitializers(const llvm::GlobalVariable& list, std::vector<mir::Initializer>& added) {
    for (const llvm::Value* operand : list.getInitializer()->operand_values()) {
      const auto* entry = llvm::dyn_cast<llvm::ConstantStruct>(operand);
      if (!entry || entry->getOperand(1)->isNullValue()) break;
      const auto* owner = llvm::dyn_cast<llvm::GlobalValue>(entry->getOperand(2));
      if (owner && owner->isDeclarationForLinker()) continue;
      const auto* priority = llvm::dyn_cast<llvm::ConstantInt>(entry->getOperand(0));
      if (!priority) refuseExpression();
      added.push_back(
          {symbolOf(*entry->getOperand(1)),
           static_cast<uint32_t>(priority->getLimitedValue(mir::Initializer::kDefaultPriority)),
           owner ? symbols_.of(*owner) : SymbolId()});
    }
  }

  void write(const llvm::Constant& constant, const Layout& layout, uint64_t offset) {
    if (isBlank(constant) || layout.size == 0) return;
    if (const auto* numbers = llvm::dyn_cast<llvm::ConstantDataSequential>(&constant)) {
      const llvm::StringRef bytes = numbers->getRawDataValues();
      return writeBytes(bytes.data(), bytes.size(), offset);
    }
    if (const std::optional<llvm::APInt> bits = bitsOf(constant)) {
      if (!layout.element) return writeBits(*bits, offset);
      return writeBits(llvm::APInt::getSplat(Layouts::typeOf(layout).bits(), *bits), offset);
    }
    if (!llvm::isa<llvm::ConstantAggregate>(constant)) return writeAddress(constant, offset);
    if (!layout.isAggregate && constant.getType()->getScalarSizeInBits() % 8 != 0) {
      return writePackedLanes(constant, Layouts::typeOf(layout), offset);
    }
    for (unsigned at = 0; at < constant.getNumOperands(); ++at) {
      const Member member = layout.member(at);
      write(*llvm::cast<llvm::Constant>(constant.getOperand(at)), *member.layout,
            offset + member.offset);
    }
  }

  /// Lanes that are not whole bytes lie side by side with no padding.
  void writePackedLanes(const llvm::Constant& vector, mir::Type type, uint64_t offset) {
    llvm::APInt packed(type.bits(), 0);
    for (unsigned at = 0; at < vector.getNumOperands(); ++at) {
      const auto& lane = *llvm::cast<llvm::Constant>(vector.getOperand(at));
      if (isBlank(lane)) continue;
      const std::optional<llvm::APInt> bits = evaluateNumber(lane, dataLayout_);
      if (!bits) refuseExpression();
      packed.insertBits(*bits, at * bits->getBitWidth());
    }
    writeBits(packed, offset);
  }

  void writeAddress(const llvm::Constant& constant, uint64_t offset) {
    if (const auto bits = evaluateNumber(constant, dataLayout_)) return writeBits(*bits, offset);
    ExpressionBudget budget;
    const Sum sum = evaluate(constant, budget);
    const unsigned width = widthOf(constant);
    if (sum.isNumber()) return writeBits(llvm::APInt(width, sum.addend & lowBits(width)), offset);
    if (!sum.plus || (width != 32 && width != 64)) refuseExpression();

    mir::DataReference reference{.offset = offset,
                                 .addend = signExtend(sum.addend, width),
                                 .symbol = symbolOf(*sum.plus),
                                 .size = static_cast<uint8_t>(width / 8)};
    if (sum.minus) {
      reference.relativeTo = symbolOf(*sum.minus);
      const llvm::Function* function = functionAround(sum.minus);
      const bool isWithinFunction = function && function == functionAround(sum.plus);
      if (reference.relativeTo != global_.symbol && !isWithinFunction) refuseExpression();
    }
    global_.references.push_back(reference);
  }

  void writeBits(const llvm::APInt& bits, uint64_t offset) {
    if (!bits.isZero()) writeBytes(bits.getRawData(), (bits.getBitWidth() + 7) / 8, offset);
  }

  void writeBytes(const void* bytes, size_t count, uint64_t offset) {
    if (offset > global_.size || count > global_.size - offset) fail("it is too large");
    if (global_.bytes.size() < offset + count) global_.bytes.resize(offset + count);
    std::memcpy(global_.bytes.data() + offset, bytes, count);
  }

  Sum evaluate(const llvm::Constant& constant, ExpressionBudget& budget) {
    if (!constant.getType()->isIntOrPtrTy() || widthOf(constant) > 64) refuseExpression();
    if (isBlank(constant)) return {};
    if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant)) {
      return {.addend = integer->getZExtValue()};
    }
    const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant);
    if (!expression) return {.plus = &constant};

    budget.spend();
    if (const auto bits = evaluateNumber(constant, dataLayout_)) {
      return {.addend = bits->getZExtValue()};
    }
    const Sum first = evaluate(*expression->getOperand(0), budget);
    switch (expression->getOpcode()) {
      case llvm::Instruction::Add: return first + evaluate(*expression->getOperand(1), budget);
      case llvm::Instruction::Sub:
        return first + evaluate(*expression->getOperand(1), budget).negated();
      case llvm::Instruction::GetElementPtr:
        return first + Sum{.addend = offsetOf(*llvm::cast<llvm::GEPOperator>(expression))};
      default: break;
    }
    if (!expression->isCast()) refuseExpression();
    const unsigned inputWidth = widthOf(*expression->getOperand(0));
    if (expression->getOpcode() == llvm::Instruction::AddrSpaceCast &&
        inputWidth != widthOf(constant)) {
      // Only null is known to have a counterpart in the other space.
      if (!first.isNumber() ||
          (first.addend & lowBits(inputWidth)) != nullLike(*expression->getOperand(0)))
        refuseExpression();
      return {.addend = nullLike(constant)};
    }
    if (first.isNumber()) return {.addend = first.addend & lowBits(inputWidth)};
    if (inputWidth < widthOf(constant)) refuseExpression();
    return first;
  }

  /// In a GPU's LDS and private memory, 0 is an address like any other.
  uint64_t nullLike(const llvm::Constant& pointer) const {
    const unsigned space = pointer.getType()->getPointerAddressSpace();
    const bool startsAtZero = module_.machine().isGpu() &&
                              (space == mir::p3.addressSpace() || space == mir::p5.addressSpace());
    return startsAtZero ? lowBits(widthOf(pointer)) : 0;
  }

  uint64_t offsetOf(const llvm::GEPOperator& address) {
    const Layout* layout = nullptr;
    uint64_t offset = 0;
    for (const llvm::Value* operand : address.indices()) {
      const auto* number = llvm::dyn_cast<llvm::ConstantInt>(operand);
      if (!number) refuseExpression();
      const uint64_t index = number->getValue().sextOrTrunc(64).getZExtValue();
      const Member member =
          layout ? layout->member(index) : layouts_.of(address.getSourceElementType()).nth(index);
      offset += member.offset;
      layout = member.layout;
    }
    return offset;
  }

  unsigned widthOf(const llvm::Constant& constant) const {
    return dataLayout_.getTypeSizeInBits(constant.getType()).getFixedValue();
  }

  SymbolId symbolOf(const llvm::Constant& address) {
    const SymbolId symbol = symbols_.namedBy(address);
    if (!symbol) refuseExpression();
    return symbol;
  }

  const llvm::DataLayout& dataLayout_;
  Layouts& layouts_;
  Symbols& symbols_;
  mir::Module& module_;
  /// The one being written.
  mir::Global global_;
  /// The size of the variables that are not all zero.
  uint64_t filledBytes_ = 0;
};

}  // namespace

void translateData(const llvm::Module& source, Layouts& layouts, Symbols& symbols,
                   mir::Module& module) {
  DataTranslator translator(source, layouts, symbols, module);
  const auto addAll = [&](const auto& globals) {
    for (const auto& global : globals) {
      try {
        translator.add(global);
      } catch (const Error& error) {
        throw error.within(concat("in global '", std::string_view(global.getName()), "'"));
      }
    }
  };
  addAll(source.globals());
  addAll(source.aliases());
  addAll(source.ifuncs());
}

}  // namespace lathe::jit::translate
