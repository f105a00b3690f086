#include "isel/amdgpu/legalize/offset_splitter.h"

#include <ranges>

#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/generation.h"
#include "isel/amdgpu/intrinsics.h"
#include "mir/analysis/dominators.h"
#include "opt/dead_code.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

/// Every offset field reaches this far.
constexpr int64_t kPage = 2048;

bool isSplit(Opcode opcode) {
  switch (opcode) {
    case G_PTR_ADD:
    case G_ADD:
    case G_OR:
    case G_XOR:
    case G_SHL:
    case G_MUL:
    case G_SEXT:
    case G_ZEXT: return true;
    default: return false;
  }
}

/// A flat offset must stay within its object, and a private one must not make up for a negative
/// rest.
Operand* addressIn(const Function& function, Inst inst) {
  if (inst.opcode != G_LOAD && inst.opcode != G_STORE) return nullptr;
  const Type type = function.typeOf(inst.first[1].value());
  return type == p1 || type == p3 || type == p4 ? &inst.first[1] : nullptr;
}

int64_t wrapped(uint64_t number, Type type) { return signExtend(number, type.bits()); }

}  // namespace

void OffsetSplitter::run(Function& function) {
  editor_.begin(function);
  if (!markAddresses()) return;
  known_.begin(function);
  numbers_.begin(function, function.dominators(), 2 * function.insts.size());
  sums_.assign(function.values.size());
  for (const BlockId block : function.blocks.ids())
    editor_.rewrite(block, [&](InstId id) { visit(id); });
  editor_.commit();
  opt::removeDeadCode(function);
}

/// False if there are none.
bool OffsetSplitter::markAddresses() {
  bool hasAny = false;
  isInAddress_.assign(function().values.size());
  for (const Block& block : std::views::reverse(function().blocks)) {
    for (const InstId id : std::views::reverse(block.insts.span())) {
      const Inst inst = function().insts[id];
      if (const Operand* address = addressIn(function(), inst))
        isInAddress_[address->value()] = hasAny = true;
      if (!isSplit(inst.opcode) || !isInAddress_[inst.def()]) continue;
      for (const Operand input : inst.inputs()) isInAddress_[input.value()] = true;
    }
  }
  return hasAny;
}

void OffsetSplitter::visit(InstId id) {
  const Inst inst = function().insts[id];
  if (addressIn(function(), inst) != nullptr) rewriteAccess(inst);
  editor_.keep(id);
  if (inst.defCount != 1) return;
  known_.learn(inst);
  const std::optional<Intrinsic> intrinsic = intrinsicOf(function(), inst.def());
  if (const auto input = intrinsic ? asInput(*intrinsic) : std::nullopt; input && isItemId(*input))
    known_.assume(inst.def(), possibleInItemId(function(), *input));
  const unsigned bits = editor_.typeOf(inst.def()).bits();
  if (isSplit(inst.opcode) && isInAddress_[inst.def()] && (bits == 32 || bits == 64))
    sums_[inst.def()] = split(inst);
}

OffsetSplitter::Sum OffsetSplitter::sumOf(Value value) const {
  const Type type = function().typeOf(value);
  if (const std::optional<int64_t> number = function().constantOf(value); number && type.isScalar())
    return {{}, *number};
  if (function().values[value].opcode == G_GLOBAL_VALUE) {
    const Inst address = function().defOf(value);
    return {function().addressOf(address.input(0).symbol(), 0, type), address.input(1).imm()};
  }
  return sums_.contains(value) && sums_[value].rest ? sums_[value] : Sum{value};
}

/// An earlier value that is computed alike, or else this one.
Value OffsetSplitter::numbered(Value built) {
  const List<InstId>& insts = function().blocks[editor_.block()].insts;
  if (insts.empty() || insts.back() != function().values[built].def) return built;
  const InstId earlier = numbers_.findOrAdd(insts.back(), editor_.block());
  if (earlier) return function().insts[earlier].def();
  known_.learn(function().defOf(built));
  return built;
}

OffsetSplitter::Sum OffsetSplitter::scaled(Sum sum, Opcode opcode, int64_t amount) {
  const uint64_t factor = opcode == G_SHL ? uint64_t{1} << amount : amount;
  return {numbered(editor_.binary(opcode, sum.rest, amount)),
          wrapped(sum.constant * factor, editor_.typeOf(sum.rest))};
}

OffsetSplitter::Sum OffsetSplitter::split(Inst inst) {
  const Type type = editor_.typeOf(inst.def());
  if (inst.opcode == G_SEXT || inst.opcode == G_ZEXT) return splitExtension(inst);
  const Sum lhs = sumOf(inst.use(0));
  const Sum rhs = sumOf(inst.use(1));
  if (type.isVector() || !lhs.rest || (lhs.rest == inst.use(0) && rhs.rest == inst.use(1)))
    return {numbered(inst.def())};
  if (inst.opcode == G_SHL || inst.opcode == G_MUL) {
    const bool scales =
        !rhs.rest && (inst.opcode == G_MUL || static_cast<uint64_t>(rhs.constant) < type.bits());
    return scales && lhs.rest != inst.use(0) ? scaled(lhs, inst.opcode, rhs.constant)
                                             : Sum{numbered(inst.def())};
  }
  const bool adds = inst.opcode == G_ADD || inst.opcode == G_PTR_ADD ||
                    (known_.possibleIn(inst.use(0)) & known_.possibleIn(inst.use(1))) == 0;
  if (!adds) return {numbered(inst.def())};
  const int64_t constant = wrapped(static_cast<uint64_t>(lhs.constant) + rhs.constant, type);
  if (!rhs.rest) return {lhs.rest, constant};
  return {numbered(editor_.emit(type.isPointer() ? G_PTR_ADD : G_ADD, type, {lhs.rest, rhs.rest})),
          constant};
}

/// A constant comes out of an extension only if adding it does not wrap.
OffsetSplitter::Sum OffsetSplitter::splitExtension(Inst extension) {
  const Type type = editor_.typeOf(extension.def());
  const Value input = extension.use(0);
  if (editor_.typeOf(input) != s32) return {numbered(extension.def())};
  const auto extended = [&](Value rest, int64_t constant) {
    return Sum{
        numbered(rest == input ? extension.def() : editor_.cast(extension.opcode, type, rest)),
        constant};
  };
  if (const Sum sum = sumOf(input); sum.rest && sum.constant >= 0 && sum.rest != input) {
    const uint64_t possible = known_.possibleIn(sum.rest);
    if ((possible & sum.constant) == 0 || possible + sum.constant <= INT32_MAX)
      return extended(sum.rest, sum.constant);
  }
  const unsigned isExact = extension.opcode == G_SEXT ? kNoSignedWrap : kNoUnsignedWrap;
  const Inst def = function().defOf(input);
  const std::optional<int64_t> added =
      def.opcode == G_ADD && def.has(isExact) ? function().constantOf(def.use(1)) : std::nullopt;
  if (!added) return extended(input, 0);
  return extended(def.use(0), extension.opcode == G_SEXT ? *added : static_cast<uint32_t>(*added));
}

void OffsetSplitter::rewriteAccess(Inst access) {
  constexpr OffsetRange kSharedOffsets = {0, 0x7fff};
  Operand& address = *addressIn(function(), access);
  const Type type = editor_.typeOf(address.value());
  const auto [rest, constant] = sumOf(address.value());
  Access known = access.access();
  known.align = std::max(known.align, alignmentOf(rest).atOffset(constant));
  access.operands().back() = known;
  if (rest == address.value() || function().values[rest].isRematerializable) return;

  const OffsetRange range =
      type == p3 ? kSharedOffsets : generationOf(gpuOf(function())).globalOffsets;
  const int64_t page = range.contains(constant) || range.most == 0 ? 0 : constant & -kPage;
  const auto advanced = [&](Value pointer, int64_t by) {
    return by == 0 ? pointer
                   : editor_.emit(G_PTR_ADD, type,
                                  {pointer, editor_.constant(Type::scalar(type.bits()), by)});
  };
  editor_.setInput(address,
                   advanced(page == 0 ? rest : numbered(advanced(rest, page)), constant - page));
}

Align OffsetSplitter::alignmentOf(Value pointer) const {
  constexpr int kMostTerms = 4;
  uint64_t possible = 16;
  for (int terms = 0; terms < kMostTerms && function().values[pointer].opcode == G_PTR_ADD;
       ++terms) {
    possible |= known_.possibleIn(function().defOf(pointer).use(1));
    pointer = function().defOf(pointer).use(0);
  }
  if (function().values[pointer].opcode != G_GLOBAL_VALUE) return {};
  const Inst address = function().defOf(pointer);
  return function()
      .symbolOf(address.input(0).symbol())
      .align.atOffset(possible | address.input(1).imm());
}

}  // namespace lathe::amdgpu
