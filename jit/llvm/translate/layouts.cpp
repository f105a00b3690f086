#include "jit/llvm/translate/layouts.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

#include "jit/llvm/translate/limits.h"
#include "jit/llvm/translate/nesting.h"
#include "mir/instruction.h"

namespace lathe::jit::translate {
namespace {

constexpr uint64_t kMaxLeaves = mir::Inst::kMaxDefs;

uint64_t capLeaves(uint64_t count) { return std::min(count, kMaxLeaves + 1); }

/// LLVM counts a type's bits in one word, so it would put the members of a larger one elsewhere.
uint64_t checkedSize(uint64_t bytes) {
  if (bytes > UINT64_MAX / 8) fail("a type has 2^64 bits or more");
  return bytes;
}

/// Writes the leaves from `next` on, and returns the place after them.
Leaf* writeLeaves(const Layout& layout, uint64_t offset, Leaf* next) {
  if (layout.leafCount == 0) return next;
  if (!layout.isAggregate) {
    const mir::Type type = Layouts::typeOf(layout);
    const bool isOneLane = layout.element != nullptr && !type.isVector();
    return std::construct_at(next, Leaf{type, layout.isFloat, offset, isOneLane}) + 1;
  }
  const uint64_t count =
      layout.element ? layout.source->getArrayNumElements() : layout.fields.size();
  for (uint64_t at = 0; at < count; ++at) {
    const Member member = layout.member(at);
    next = writeLeaves(*member.layout, offset + member.offset, next);
  }
  return next;
}

}  // namespace

void Layouts::begin(const llvm::Module& source, Arch arch) {
  source_ = &source;
  dataLayout_ = &source.getDataLayout();
  arch_ = arch;
  vscale_ = 0;
  layouts_.reset();
  arena_.reset();
}

unsigned Layouts::vscale() {
  if (vscale_ != 0) return vscale_;
  if (!isArm(arch_)) fail("only AArch64 has scalable vectors");
  unsigned least = 1;
  unsigned most = UINT_MAX;
  for (const llvm::Function& function : *source_) {
    const llvm::Attribute range = function.getFnAttribute(llvm::Attribute::VScaleRange);
    if (!range.isValid() || function.isDeclaration()) continue;
    least = std::max(least, range.getVScaleRangeMin());
    most = std::min(most, range.getVScaleRangeMax().value_or(UINT_MAX));
  }
  if (least > most) fail("no vscale suits the vscale_range of every function");
  return vscale_ = least;
}

mir::Type Layouts::scalarTypeOf(llvm::Type* type, uint64_t bits) const {
  // From here on, x86-64 has spaces that are relative to a segment.
  constexpr unsigned kFirstSpecialSpace = 256;
  if (type->isPPC_FP128Ty() || !isWithinLimits(1, bits)) return {};
  if (!type->isPointerTy()) return mir::Type::scalar(bits);
  const unsigned space = type->getPointerAddressSpace();
  if (!isGpu(arch_) && space < kFirstSpecialSpace && dataLayout_->isNonIntegralAddressSpace(space))
    return mir::p0;
  return space <= mir::Type::kMaxAddressSpace ? mir::Type::pointer(space, bits) : mir::Type();
}

void Layouts::refuse(llvm::Type* type) {
  // These two may hold other types, in more than could be printed.
  if (type->isTargetExtTy())
    fail("the target type '", type->getTargetExtName().str(), "' is not supported");
  if (type->isAggregateType() && type->getNumContainedTypes() != 0) {
    fail("a structure or array is not supported here");
  }
  std::string name;
  llvm::raw_string_ostream stream(name);
  type->print(stream, /*IsForDebug=*/false, /*NoDetails=*/true);
  fail("the type '", name, "' is not supported");
}

const Layout& Layouts::add(llvm::Type* type, unsigned level) {
  Layout& layout = *std::construct_at(arena_.allocate<Layout>(1), Layout{.source = type});
  if (type->isStructTy()) {
    layOutStruct(layout, level);
  } else if (type->isArrayTy()) {
    layOutArray(layout, level);
  } else if (type->isVoidTy()) {
    layout.leafCount = 0;
  } else {
    layOutPrimitive(layout, level);
  }
  layouts_.insert(type, &layout);
  return layout;
}

const Layout& Layouts::addInner(Layout& outer, llvm::Type* type, unsigned level) {
  const Layout* const* known = layouts_.find(type);
  if (level + (known ? (*known)->depth : 1) > kMaxNesting) throw NestingError("a type");
  const Layout& inner = known ? **known : add(type, level + 1);
  outer.depth = std::max<uint8_t>(outer.depth, inner.depth + 1);
  return inner;
}

void Layouts::layOutStruct(Layout& layout, unsigned level) {
  const auto* structure = llvm::cast<llvm::StructType>(layout.source);
  if (structure->isOpaque()) refuse(layout.source);
  const std::span fields(arena_.allocate<Member>(structure->getNumElements()),
                         structure->getNumElements());
  layout.isAggregate = true;
  layout.leafCount = 0;
  layout.fields = fields;
  for (unsigned at = 0; at < fields.size(); ++at) {
    const Layout& field = addInner(layout, structure->getElementType(at), level);
    const Align align = structure->isPacked() ? Align() : field.align;
    const uint64_t offset = align.roundUp(layout.size);
    std::construct_at(&fields[at], Member{&field, offset, layout.leafCount});
    layout.size = checkedSize(offset + field.size);
    layout.align = std::max(layout.align, align);
    layout.leafCount = capLeaves(layout.leafCount + field.leafCount);
  }
  layout.size = layout.align.roundUp(layout.size);
}

void Layouts::layOutArray(Layout& layout, unsigned level) {
  const Layout& element = addInner(layout, layout.source->getArrayElementType(), level);
  const uint64_t count = layout.source->getArrayNumElements();
  layout.isAggregate = true;
  layout.element = &element;
  layout.stride = element.size;
  layout.size = checkedSize(llvm::SaturatingMultiply(count, element.size));
  layout.align = element.align;
  layout.leafCount = capLeaves(capLeaves(count) * element.leafCount);
}

void Layouts::layOutPrimitive(Layout& layout, unsigned level) {
  llvm::Type* type = layout.source;
  const auto* vector = llvm::dyn_cast<llvm::VectorType>(type);
  if (!vector && !type->isIntOrPtrTy() && !type->isFloatingPointTy()) refuse(type);

  const bool isScalable = llvm::isa<llvm::ScalableVectorType>(type);
  if (isScalable && !isArm(arch_)) refuse(type);

  const uint64_t scale = isScalable ? vscale() : 1;
  const uint64_t bits = scale * dataLayout_->getTypeSizeInBits(type).getKnownMinValue();
  layout.align = Align(dataLayout_->getABITypeAlign(type).value());
  layout.size = layout.align.roundUp((bits + 7) / 8);
  layout.isFloat = type->isFPOrFPVectorTy();
  if (!vector) {
    layout.type = scalarTypeOf(type, bits);
    return;
  }
  const uint64_t lanes = scale * vector->getElementCount().getKnownMinValue();
  layout.element = &addInner(layout, vector->getElementType(), level);
  layout.stride = (bits / lanes + 7) / 8;
  if (layout.element->type && isWithinLimits(lanes, bits / lanes)) {
    layout.type = mir::Type::vector(lanes, layout.element->type);
  }
}

std::span<const Leaf> Layouts::flatten(const Layout& layout) {
  if (layout.leafCount > kMaxLeaves) fail("a value has more than ", kMaxLeaves, " members");
  Leaf* first = arena_.allocate<Leaf>(layout.leafCount);
  return layout.leaves = {first, writeLeaves(layout, 0, first)};
}

}  // namespace lathe::jit::translate
