// Inline asm that has instructions. What a G_INLINEASM lacks is made of other code around it:
// labels, indirect operands in registers, and the x87's stack.

#include <llvm/IR/InstrTypes.h>

#include "jit/llvm/translate/asm_operands.h"
#include "mir/inline_asm.h"

namespace lathe::jit::translate {
namespace {

using llvm::InlineAsm;

constexpr std::array<std::string_view, 2> kX87Names = {"st", "st(1)"};

bool allowsMemory(const AsmOperand& operand) {
  return std::ranges::any_of(operand.constraint.Codes, [](const std::string& code) {
    return code.size() == 1 && std::string_view("moV<>gXQ").find(code[0]) != std::string_view::npos;
  });
}

/// A tied output must be in a register, whatever else it allows.
bool staysInMemory(const AsmOperand& operand) {
  return operand.constraint.isIndirect && allowsMemory(operand) &&
         !operand.constraint.hasMatchingInput();
}

std::string constraintOf(const AsmOperand& operand) {
  const InlineAsm::ConstraintInfo& info = operand.constraint;
  std::string text = info.Type == InlineAsm::isOutput    ? "="
                     : info.Type == InlineAsm::isClobber ? "~"
                                                         : "";
  text += staysInMemory(operand) ? "*" : info.isEarlyClobber ? "&" : "";
  if (info.Codes.empty()) fail("a constraint is empty");
  for (const std::string& code : info.Codes) {
    // LLVM takes these for codes once they are out of place. Here they would be marks again.
    if (code == "=" || code == "~" || code == "*" || code == "&" || code == "%") {
      fail("the constraint '", code, "' is not supported");
    }
    text += concat(code.size() == 2 && std::isalpha(static_cast<unsigned char>(code[0])) ? "^" : "",
                   code);
  }
  return text;
}

/// Each label becomes a local one that sets the operand `selector` and goes on after the text.
std::string withLocalLabels(std::string text, size_t selector, size_t labelCount, Arch arch,
                            bool isIntel) {
  const auto setTo = [&](size_t number) {
    if (arch != Arch::X86_64)
      return concat("\nmov ${", selector, ":w}, #", number, "\nb .Llathe_end");
    return isIntel ? concat("\nmov ${", selector, ":k}, ", number, "\njmp .Llathe_end")
                   : concat("\nmovl $$", number, ", ${", selector, ":k}\njmp .Llathe_end");
  };
  std::string ending = setTo(0);
  // The highest first, as $1 is the start of $10.
  for (size_t label = labelCount; label > 0; --label) {
    const size_t operand = selector + label - 1;
    const std::string name = concat(".Llathe_label", label);
    for (const std::string& mention :
         {concat("${", operand, ":l}"), concat("${", operand, '}'), concat('$', operand)}) {
      for (size_t at = 0; (at = text.find(mention, at)) != std::string::npos; ++at) {
        if (at == 0 || text[at - 1] != '$') text.replace(at, mention.size(), name);
      }
    }
    ending += concat('\n', name, ':', setTo(label));
  }
  return concat(text, ending.substr(0, ending.rfind('\n')), "\n.Llathe_end:");
}

class AsmTranslator {
 public:
  AsmTranslator(Context& context, const llvm::CallBase& call, std::span<const AsmOperand> operands)
      : context_(context),
        builder_(context.builder),
        call_(call),
        sources_(operands),
        asm_(describe()) {}

  Value translate() {
    const std::span<const Leaf> leaves =
        context_.layouts.leavesOf(context_.layouts.of(call_.getType()));
    std::vector<Type> types(asm_.operands.size(), mir::s32);
    for (size_t at = 0, next = 0; at < count_; ++at) {
      const AsmOperand& source = sources_[at];
      types[at] = source.isResult() ? leaves[next++].type
                  : staysInMemory(source)
                      ? mir::p0
                      : context_.layouts.typeOf(source.pointee ? source.pointee
                                                               : source.argument->getType());
    }
    std::vector<mir::Operand> operands;
    operands.reserve(asm_.results.size() + 1 + asm_.arguments.size());
    for (const uint8_t at : asm_.results)
      operands.emplace_back(context_.function().addValue(inRegister(types[at])));
    operands.emplace_back(context_.function().module().addInlineAsm(asm_));
    for (const uint8_t at : asm_.arguments) operands.emplace_back(argumentAt(at, types[at]));
    pushOnX87(types);
    builder_.emitInst(G_INLINEASM, asm_.results.size(), operands);

    std::vector<Value> outputs(asm_.operands.size());
    popFromX87(types, outputs);
    for (size_t at = 0; at < asm_.results.size(); ++at) {
      const Type type = types[asm_.results[at]];
      const Value held = operands[at].value();
      outputs[asm_.results[at]] =
          type == mir::s1 ? builder_.cast(G_TRUNC, type, held) : context_.reinterpret(type, held);
    }
    deliver(outputs, types, leaves.size());
    return outputs.size() > count_ ? outputs.back() : Value();
  }

 private:
  mir::InlineAsm describe() {
    const auto& source = *llvm::cast<InlineAsm>(call_.getCalledOperand());
    const mir::Machine& machine = context_.function().machine();
    std::string constraints =
        source.isAlignStack() ? (machine.arch == Arch::X86_64 ? ",~{rsp}" : ",~{sp}") : "";
    size_t labelCount = 0;
    for (const AsmOperand& operand : sources_) {
      const auto type = operand.constraint.Type;
      if (type == InlineAsm::isInput && labelCount != 0)
        fail("an input must come before the labels");
      labelCount += type == InlineAsm::isLabel ? 1 : 0;
      count_ += type == InlineAsm::isInput || type == InlineAsm::isOutput ? 1 : 0;
      if (type != InlineAsm::isLabel) constraints += ',' + constraintOf(operand);
    }
    const bool isIntel = source.getDialect() == InlineAsm::AD_Intel;
    std::string text(source.getAsmString());
    if (labelCount != 0) {
      text = withLocalLabels(std::move(text), count_, labelCount, machine.arch, isIntel);
      constraints += ",=r";
    }
    mir::InlineAsm described(machine, std::move(text),
                             constraints.substr(constraints.empty() ? 0 : 1));
    described.isIntel = isIntel;
    return described;
  }

  /// A short vector is its bits.
  static Type inRegister(Type type) {
    return type == mir::s1                         ? mir::s8
           : type.isVector() && type.bits() <= 128 ? Type::scalar(type.bits())
                                                   : type;
  }

  Value inputAt(size_t at, Type type) {
    const AsmOperand& source = sources_[at];
    const Value given = context_.valueOf(source.argument);
    return source.constraint.isIndirect && !staysInMemory(source) ? builder_.load(type, given, {})
                                                                  : given;
  }

  Value argumentAt(size_t at, Type type) {
    const Value value = inputAt(at, type);
    return type == mir::s1 ? builder_.cast(G_ZEXT, mir::s8, value)
                           : context_.reinterpret(inRegister(type), value);
  }

  std::optional<size_t> findNamed(std::string_view name, bool isOutput) const {
    const auto found = std::ranges::find_if(asm_.operands, [&](const mir::AsmOperand& operand) {
      return operand.name == name && operand.isOutput == isOutput;
    });
    return found == asm_.operands.end() ? std::nullopt
                                        : std::optional<size_t>(found - asm_.operands.begin());
  }

  void accessX87(std::string_view verb, Type type, Value slot) {
    const mir::IntrinsicId access =
        context_.function().machine().intrinsicNamed(concat("x87.", verb, type.bits()));
    if (!access) fail("an ", type, " cannot be on the x87's stack");
    builder_.emitEffect(G_INTRINSIC_W_SIDE_EFFECTS, {access, slot});
  }

  void pushOnX87(std::span<const Type> types) {
    for (const std::string_view name : {kX87Names[1], kX87Names[0]}) {
      const std::optional<size_t> at = findNamed(name, false);
      if (!at) continue;
      if (!findNamed(kX87Names[0], false)) fail("an input in st(1) needs one in st");
      const Value slot = builder_.stackAllocate(16, Align(16));
      builder_.store(inputAt(*at, types[*at]), slot, {});
      accessX87("push", types[*at], slot);
    }
  }

  /// The text has popped the inputs that it ties or clobbers. The others lie under its outputs.
  void popFromX87(std::span<const Type> types, std::span<Value> outputs) {
    for (const bool isOutput : {true, false}) {
      for (const std::string_view name : kX87Names) {
        const std::optional<size_t> at = findNamed(name, isOutput);
        if (!at) continue;
        const bool isClobbered =
            asm_.constraints.find(concat("~{", name, '}')) != std::string::npos;
        if (!isOutput && (isClobbered || asm_.operands[*at].tiedTo)) continue;
        const Value slot = builder_.stackAllocate(16, Align(16));
        accessX87("pop", types[*at], slot);
        outputs[*at] = builder_.load(types[*at], slot, {});
      }
    }
  }

  void deliver(std::span<Value> outputs, std::span<const Type> types, size_t resultCount) {
    const std::span<Value> results = context_.allocate(resultCount);
    for (size_t at = 0, next = 0; at < count_; ++at) {
      const AsmOperand& source = sources_[at];
      if (!asm_.operands[at].isOutput || staysInMemory(source)) continue;
      // The only other register without a value is the stack pointer.
      if (!outputs[at]) {
        if (types[at].bits() != 64) fail("the stack pointer has 64 bits");
        outputs[at] = context_.reinterpret(types[at], builder_.emit(G_STACKSAVE, mir::p0, {}));
      }
      if (source.isResult()) {
        results[next++] = outputs[at];
      } else {
        builder_.store(outputs[at], context_.valueOf(source.argument), {});
      }
    }
    if (!call_.use_empty()) context_.bindLeaves(&call_, results);
  }

  Context& context_;
  mir::Builder& builder_;
  const llvm::CallBase& call_;
  std::span<const AsmOperand> sources_;
  /// Of the outputs and inputs, which come first.
  size_t count_ = 0;
  const mir::InlineAsm asm_;
};

}  // namespace

Value translateAssembled(Context& context, const llvm::CallBase& call,
                         std::span<const AsmOperand> operands) {
  return AsmTranslator(context, call, operands).translate();
}

}  // namespace lathe::jit::translate
