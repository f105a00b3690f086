// Inline asm that has instructions or names registers. What a G_INLINEASM lacks is made of other
// code around it: labels, indirect operands in registers, pairs of words, and the x87's stack.

#include <llvm/IR/InstrTypes.h>

#include "jit/llvm/translate/instructions/asm_operands.h"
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

void replaceMentions(std::string& text, const std::string& mention, const std::string& by) {
  for (size_t at = 0; (at = text.find(mention, at)) != std::string::npos; ++at) {
    // "$$" is a dollar sign, and starts no mention.
    size_t dollars = 0;
    while (dollars < at && text[at - 1 - dollars] == '$') ++dollars;
    if (dollars % 2 == 0) text.replace(at, mention.size(), by);
  }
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
      replaceMentions(text, mention, name);
    }
    ending += concat('\n', name, ':', setTo(label));
  }
  return concat(text, ending.substr(0, ending.rfind('\n')), "\n.Llathe_end:");
}

/// The constraint for the high word of a 128-bit integer, or none if `operand` takes no words. GCC
/// gives it the register after a named one.
std::string highCodeOf(const AsmOperand& operand, const mir::InlineAsm& described, size_t at,
                       const mir::Machine& machine) {
  const mir::AsmOperand& low = described.operands[at];
  if (low.isIndirect || low.bank != mir::Bank::Gpr) return "";
  if (low.among.empty()) return "r";
  if (operand.constraint.Codes[0] == "A") return "{rdx}";
  if (machine.arch == Arch::X86_64) fail("128 bits do not fit the register of operand ", at);
  std::string next;
  low.among.forEach([&](mir::Reg reg) { next = machine.registerNames[numberOf(reg) + 1]; });
  return concat('{', next, '}');
}

class AsmTranslator {
 public:
  AsmTranslator(Context& context, const llvm::CallBase& call, std::span<const AsmOperand> operands,
                bool hasText)
      : context_(context),
        builder_(context.builder),
        call_(call),
        sources_(operands),
        asm_(describe(hasText)) {}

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
    const bool hasLabels = asm_.operands.size() > count_;
    splitPairs(types);

    std::vector<mir::Operand> operands;
    operands.reserve(asm_.results.size() + 1 + asm_.arguments.size());
    for (const uint8_t at : asm_.results) {
      const Type type = isWordOfPair(at) ? mir::s64 : inRegister(types[at]);
      operands.emplace_back(context_.function().addValue(type));
    }
    operands.emplace_back(context_.function().addInlineAsm(asm_));
    std::vector<Value> inputs(asm_.operands.size());
    for (const uint8_t at : asm_.arguments) {
      if (!inputs[at]) inputs[at] = argumentAt(at, types[at]);
      if (const std::optional<size_t> high = highWords_[at]) {
        inputs[*high] = builder_.cast(G_TRUNC, mir::s64, builder_.binary(G_LSHR, inputs[at], 64));
        inputs[at] = builder_.cast(G_TRUNC, mir::s64, inputs[at]);
      }
      operands.emplace_back(inputs[at]);
    }
    pushOnX87(types);
    builder_.emitInst(G_INLINEASM, asm_.results.size(), operands);

    std::vector<Value> outputs(asm_.operands.size());
    popFromX87(types, outputs);
    for (size_t at = 0; at < asm_.results.size(); ++at) {
      outputs[asm_.results[at]] = operands[at].value();
    }
    for (const uint8_t at : asm_.results) {
      if (at >= count_) break;
      Value held = outputs[at];
      if (const std::optional<size_t> high = highWords_[at]) {
        held = builder_.merge(mir::s128, std::array{held, outputs[*high]});
      }
      outputs[at] = types[at] == mir::s1 ? builder_.cast(G_TRUNC, mir::s1, held)
                                         : context_.reinterpret(types[at], held);
    }
    deliver(outputs, types, leaves.size());
    return hasLabels ? outputs[count_] : Value();
  }

 private:
  bool isWordOfPair(size_t at) const {
    return highWords_[at] || std::ranges::count(highWords_, std::optional(at)) != 0;
  }

  /// 128 bits in general registers become two operands. The high word comes after all the others,
  /// so that the text's numbers stay good; on AArch64 the modifier H names it.
  void splitPairs(std::vector<Type>& types) {
    const mir::Machine& machine = context_.function().machine();
    std::string text = asm_.text;
    std::string constraints = asm_.constraints;
    highWords_.resize(types.size());
    for (size_t at = 0; at < count_; ++at) {
      const mir::AsmOperand& low = asm_.operands[at];
      if (low.tiedTo && (types[at].bits() == 128) != (types[*low.tiedTo].bits() == 128)) continue;
      std::string code = types[at].bits() == 128 ? highCodeOf(sources_[at], asm_, at, machine) : "";
      if (code.empty()) continue;
      if (low.tiedTo) code = concat(highWords_[*low.tiedTo].value_or(0));
      constraints += concat(',', low.isOutput ? "=" : "", low.isEarly ? "&" : "", code);
      if (isArm(machine.arch)) {
        replaceMentions(text, concat("${", at, ":H}"), concat("${", types.size(), '}'));
      }
      highWords_[at] = types.size();
      highWords_.emplace_back();
      types.push_back(mir::s64);
    }
    if (types.size() == asm_.operands.size()) return;
    const bool isIntel = asm_.isIntel;
    asm_ = mir::InlineAsm(machine, std::move(text), std::move(constraints));
    asm_.isIntel = isIntel;
  }

  mir::InlineAsm describe(bool hasText) {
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
    std::string text = hasText ? std::string(source.getAsmString()) : "";
    if (labelCount != 0 && hasText) {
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
  mir::InlineAsm asm_;
  /// For each operand that is the low word of a pair, the operand that is the high one.
  std::vector<std::optional<size_t>> highWords_;
};

}  // namespace

Value translateAssembled(Context& context, const llvm::CallBase& call,
                         std::span<const AsmOperand> operands, bool hasText) {
  return AsmTranslator(context, call, operands, hasText).translate();
}

}  // namespace lathe::jit::translate
