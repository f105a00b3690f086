#include "jit/llvm/translate/signatures.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/InstrTypes.h>

#include "jit/llvm/translate/passing_marks.h"
#include "jit/llvm/translate/refusals.h"
#include "support/error.h"

namespace lathe::jit::translate {
namespace {

using Kind = llvm::Attribute::AttrKind;

constexpr std::array kAbiKinds = {
    Kind::ZExt, Kind::SExt,  Kind::ByVal,          Kind::ByRef,     Kind::StructRet,
    Kind::Nest, Kind::InReg, Kind::StackAlignment, Kind::SwiftSelf, Kind::SwiftError};

/// A parameter of a few bytes of text can have 65,535 of them.
constexpr size_t kMostLeaves = 1 << 20;

/// Front ends other than clang often declare these without `returns_twice`.
constexpr std::array<std::string_view, 7> kSetjmpFamily = {
    "setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "savectx", "vfork", "getcontext"};

mir::CallingConvention conventionOf(llvm::CallingConv::ID convention, const mir::Machine& machine) {
  using enum mir::CallingConvention;
  namespace cc = llvm::CallingConv;
  if (convention == cc::C || convention == cc::X86_64_SysV) return C;
  if (convention == cc::Fast) return Fast;
  if (convention == cc::AMDGPU_KERNEL) return Kernel;
  if (machine.isGpu()) {
    if (convention == cc::AMDGPU_CS) return Shader;
    if (convention == cc::AMDGPU_Gfx) return ShaderCallee;
    if (convention == cc::Cold) return C;
  } else {
    switch (convention) {
      case cc::Cold: return Cold;
      case cc::PreserveMost: return PreserveMost;
      case cc::PreserveAll: return PreserveAll;
      case cc::PreserveNone: return PreserveNone;
      case cc::Swift: return Swift;
      case cc::Tail: return Tail;
      case cc::GHC: return Ghc;
      default: break;
    }
  }
  fail("the calling convention ", nameOfConvention(convention), " is not supported");
}

/// Lathe's scalable vectors need not have the CPU's length, so only its own code may see them.
void requireOnlySeenHere(const llvm::Function* function, llvm::ArrayRef<llvm::Type*> types) {
  const auto isScalable = [](const llvm::Type* type) { return type->isScalableTy(); };
  if (llvm::any_of(types, isScalable) &&
      (function == nullptr || !function->hasLocalLinkage() || function->hasAddressTaken())) {
    fail("a scalable vector is not supported in a signature that other code sees");
  }
}

bool hasWideVector(const mir::Signature& signature) {
  const auto isWide = [](const mir::Parameter& each) {
    const unsigned laneBits = std::bit_ceil(std::max(each.type.elementBits(), 8U));
    return each.type.isVector() && std::bit_ceil(each.type.lanes()) * laneBits > 128;
  };
  return std::ranges::any_of(signature.parameters, isWide) ||
         std::ranges::any_of(signature.results, isWide);
}

bool preservesMore(mir::CallingConvention convention) {
  using enum mir::CallingConvention;
  return convention == Cold || convention == PreserveMost || convention == PreserveAll;
}

uint8_t callFlagsIn(llvm::AttributeList list) {
  uint8_t flags = 0;
  for (const auto [kind, flag] : {std::pair(Kind::NoInline, mir::kNoInline),
                                  {Kind::AlwaysInline, mir::kAlwaysInline},
                                  {Kind::NoBuiltin, mir::kNoBuiltin},
                                  {Kind::NoUnwind, mir::kNoUnwind},
                                  {Kind::NoDuplicate, mir::kNoDuplicate},
                                  {Kind::NoMerge, mir::kNoDuplicate},
                                  {Kind::Convergent, mir::kNoDuplicate}}) {
    if (list.hasFnAttr(kind)) flags |= flag;
  }
  return flags;
}

}  // namespace

/// The attributes of a call and of its callee. As in LLVM's back ends, either may supply one.
class Signatures::Attributes {
 public:
  llvm::AttributeList ofCall;
  llvm::AttributeList ofCallee;

  bool isEmpty() const { return ofCall.isEmpty() && ofCallee.isEmpty(); }
  llvm::Attribute find(unsigned index, Kind kind) const {
    const llvm::Attribute attribute = ofCall.getAttributeAtIndex(index, kind);
    return attribute.isValid() ? attribute : ofCallee.getAttributeAtIndex(index, kind);
  }

  template <typename Visit>
  void forEach(unsigned index, Visit visit) const {
    for (const llvm::AttributeList list : {ofCallee, ofCall}) {
      for (const llvm::Attribute attribute : list.getAttributes(index)) {
        if (!attribute.isStringAttribute()) visit(attribute, attribute.getKindAsEnum());
      }
    }
  }
};

uint64_t Signatures::Key::hash() const {
  return std::bit_cast<uintptr_t>(type) + 3 * std::bit_cast<uintptr_t>(callAttributes) +
         5 * std::bit_cast<uintptr_t>(calleeAttributes);
}

void Signatures::begin(Layouts& layouts, mir::Module& module) {
  layouts_ = &layouts;
  module_ = &module;
  summaries_.reset();
  signatures_.reset();
  hasWideVectors_ = false;
}

bool Signatures::passesWideVectors(const mir::Function& function) const {
  const auto isWide = [&](mir::SignatureId id) { return hasWideVector(module_->signature(id)); };
  const auto isWideCall = [&](mir::Inst inst) {
    return inst.opcode == mir::G_CALL && isWide(inst.input(0).signature());
  };
  return hasWideVectors_ &&
         (isWide(function.signature) || std::ranges::any_of(function.insts, isWideCall));
}

mir::SignatureId Signatures::of(const llvm::Function& definition) {
  if (definition.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL &&
      !module_->machine().isGpu()) {
    fail("only a GPU has kernels");
  }
  if (definition.getCallingConv() == llvm::CallingConv::AMDGPU_CS &&
      !definition.getReturnType()->isVoidTy())
    fail("a compute shader has no result");
  Attributes attributes;
  if (summaryOf(definition).shapesAbi) attributes.ofCallee = definition.getAttributes();
  mir::CallingConvention convention = conventionOf(definition.getCallingConv(), module_->machine());
  // Lathe's own calls count on no more than C preserves, so only other callers need the rest.
  if (preservesMore(convention) && definition.hasLocalLinkage() && !definition.hasAddressTaken()) {
    convention = mir::CallingConvention::C;
  }
  const mir::SignatureId signature =
      lookUp(definition.getFunctionType(), attributes, convention, nullptr);
  if (layouts_->hasMetScalableVectors())
    requireOnlySeenHere(&definition, definition.getFunctionType()->subtypes());
  return signature;
}

CallFacts Signatures::of(const llvm::CallBase& call) {
  llvm::FunctionType* type = call.getFunctionType();
  const auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand());
  const Summary ofCall = summaryOf(call.getAttributes());
  const Summary ofCallee = callee ? summaryOf(*callee) : Summary();

  Attributes attributes;
  if (ofCall.shapesAbi) attributes.ofCall = call.getAttributes();
  if (ofCallee.shapesAbi && callee->getFunctionType() == type) {
    attributes.ofCallee = callee->getAttributes();
  }
  const bool hasExtraArguments = type->isVarArg() && call.arg_size() > type->getNumParams();
  const mir::SignatureId signature =
      lookUp(type, attributes, conventionOf(call.getCallingConv(), module_->machine()),
             hasExtraArguments ? &call : nullptr);
  if (layouts_->hasMetScalableVectors()) {
    requireOnlySeenHere(callee, call.getType());
    for (const llvm::Value* argument : call.args())
      requireOnlySeenHere(callee, argument->getType());
  }
  return {signature, ofCall.isCold || ofCallee.isCold, ofCall.returnsTwice || ofCallee.returnsTwice,
          ofCall.isUntracked,
          // A callee's own wishes about inlining are in its attributes.
          static_cast<uint8_t>(ofCall.callFlags |
                               (ofCallee.callFlags & ~(mir::kNoInline | mir::kAlwaysInline)))};
}

Signatures::Summary Signatures::summaryOf(llvm::AttributeList list) {
  if (list.isEmpty()) return {};
  return summaries_.findOrMake(list.getRawPointer(), [&] {
    const auto isPresent = [&](Kind kind) { return list.hasAttrSomewhere(kind); };
    checkInterfaceAttributes(list);
    return Summary{
        std::ranges::any_of(kAbiKinds, isPresent),
        list.hasFnAttr(Kind::Cold) || list.hasFnAttr(Kind::NoReturn),
        list.hasFnAttr(Kind::ReturnsTwice),
        list.hasFnAttr(Kind::NoCfCheck),
        callFlagsIn(list),
    };
  });
}

Signatures::Summary Signatures::summaryOf(const llvm::Function& function) {
  return summaries_.findOrMake(&function, [&] {
    Summary summary = summaryOf(function.getAttributes());
    if (function.isDeclaration() &&
        std::ranges::count(kSetjmpFamily, std::string_view(function.getName())) != 0) {
      summary.returnsTwice = true;
    }
    return summary;
  });
}

mir::SignatureId Signatures::lookUp(llvm::FunctionType* type, const Attributes& attributes,
                                    mir::CallingConvention convention, const llvm::CallBase* call) {
  const auto make = [&] {
    scratch_.parameters.clear();
    scratch_.results.clear();
    scratch_.fixedCount.reset();
    scratch_.convention = convention;
    describe(type->getReturnType(), attributes, llvm::AttributeList::ReturnIndex, scratch_.results);
    const auto addParameter = [&](unsigned at, llvm::Type* parameter) {
      describe(parameter, attributes, llvm::AttributeList::FirstArgIndex + at, scratch_.parameters);
    };
    unsigned at = 0;
    for (; at < type->getNumParams(); ++at) addParameter(at, type->getParamType(at));
    if (type->isVarArg()) scratch_.fixedCount = scratch_.parameters.size();
    for (; call && at < call->arg_size(); ++at) addParameter(at, call->getOperand(at)->getType());
    if (type->isVarArg() && isOnlyForCpus(convention))
      fail("a variadic function is not supported in this calling convention");
    const auto error = std::ranges::find(scratch_.parameters, mir::Parameter::Role::SwiftError,
                                         &mir::Parameter::role);
    if (error != scratch_.parameters.end()) scratch_.results.push_back(*error);
    hasWideVectors_ |= hasWideVector(scratch_);
    return module_->addSignature(scratch_);
  };
  if (call) return make();
  return signatures_.findOrMake(
      {type, attributes.ofCall.getRawPointer(), attributes.ofCallee.getRawPointer(), convention},
      make);
}

void Signatures::describe(llvm::Type* type, const Attributes& attributes, unsigned index,
                          std::vector<mir::Parameter>& described) {
  const Layout& layout = layouts_->of(type);
  const size_t first = described.size();
  const bool isKernel = scratch_.convention == mir::CallingConvention::Kernel;
  if (isKernel && layout.isAggregate) fail("a kernel's aggregate argument must be passed byref");
  for (const Leaf& leaf : layouts_->leavesOf(layout))
    described.push_back({.type = leaf.type, .isFloat = leaf.isFloat, .isOneLane = leaf.isOneLane});
  if (described.size() > kMostLeaves)
    fail("the arguments have more than ", kMostLeaves, " members");
  const bool followsAapcs = isArm(module_->machine().arch);
  if (index == llvm::AttributeList::ReturnIndex) {
    markOffsets(layouts_->leavesOf(layout), described);
  } else if (followsAapcs) {
    if (type->isArrayTy()) {
      const llvm::Attribute align = attributes.find(index, Kind::StackAlignment);
      markArrayForAapcs(std::span(described).subspan(first),
                        align.isValid() && align.getValueAsInt() >= 16);
    }
    if (module_->machine().arch == Arch::AppleArm64) {
      markForApple(layout, std::span(described).subspan(first), scratch_.isVariadic());
    }
  }
  if (attributes.isEmpty()) return;

  // LLVM allows the attributes that are acted on only where there is exactly one leaf.
  const bool isNarrow = type->isIntegerTy() && layout.type.bits() < 64 && layout.type != mir::s32;
  attributes.forEach(index, [&](llvm::Attribute attribute, Kind kind) {
    if (kind == Kind::StackAlignment && followsAapcs && type->isArrayTy()) return;
    if (kind == Kind::InReg && module_->machine().isGpu()) {
      // On a kernel's argument it only asks for preloading.
      if (isKernel) return;
      const bool isForShaders = scratch_.convention == mir::CallingConvention::Shader ||
                                scratch_.convention == mir::CallingConvention::ShaderCallee;
      if (!isForShaders || index == llvm::AttributeList::ReturnIndex) refuse(attribute);
      for (mir::Parameter& leaf : std::span(described).subspan(first))
        leaf.role = mir::Parameter::Role::Uniform;
      return;
    }
    // On a CPU, `inreg` only says that an sret pointer is passed as Windows does.
    const bool isForeign =
        kind == Kind::InReg && followsAapcs && attributes.find(index, Kind::StructRet).isValid();
    if (isForeign || kind == Kind::StackAlignment) refuse(attribute);
    if (kind == Kind::ZExt && isNarrow) described[first].extension = mir::Extension::Zero;
    if (kind == Kind::SExt && isNarrow) described[first].extension = mir::Extension::Sign;
    if (kind == Kind::StructRet) described[first].role = mir::Parameter::Role::StructReturn;
    if (kind == Kind::Nest) {
      if (layout.type != mir::p0 || module_->machine().isGpu())
        fail("only a CPU's pointer can be nest");
      described[first].role = mir::Parameter::Role::Nest;
    }
    if (kind == Kind::SwiftSelf || kind == Kind::SwiftError) {
      if (layout.type != mir::p0 || module_->machine().isGpu()) refuse(attribute);
      described[first].role = kind == Kind::SwiftSelf ? mir::Parameter::Role::SwiftSelf
                                                      : mir::Parameter::Role::SwiftError;
    }
    // A kernel's `byref` argument is a copy among its arguments. Elsewhere it is only a pointer.
    if (kind != (isKernel ? Kind::ByRef : Kind::ByVal)) return;

    const Layout& copied = layouts_->of(attribute.getValueAsType());
    if (copied.size > INT32_MAX) fail("a byval argument is larger than 2 GiB");
    const llvm::Attribute align = attributes.find(index, Kind::Alignment);
    described[first].role = mir::Parameter::Role::ByValue;
    described[first].size = copied.size;
    described[first].align = align.isValid() ? Align(align.getValueAsInt()) : copied.align;
  });
}

}  // namespace lathe::jit::translate
