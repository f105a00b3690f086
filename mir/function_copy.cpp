// Copies a whole function into tables that have no gaps.
#include "mir/debug_info.h"
#include "mir/function.h"

namespace lathe::mir {
namespace {

class Copier {
 public:
  Copier(const Function& source, Function& target, Table<Value, Value>& numbers)
      : source_(source), target_(target), numbers_(numbers) {
    numbers.assign(source.values.size());
  }

  void reserve() const {
    // Leaves are in no block, and come to about a third as many.
    size_t instCount = 0;
    size_t bytes = 0;
    for (const Block& block : source_.blocks) {
      instCount += block.insts.size();
      bytes += (block.predecessors.size() + block.successors.size() + 2) * sizeof(Edge);
    }
    instCount += instCount / 2 + 1;
    target_.insts.reserve(instCount);
    target_.values.reserve(instCount + 2);
    target_.arena().expect(bytes + instCount * 4 * sizeof(Operand));
  }

  void copyBlocks() {
    Arena& arena = target_.arena();
    target_.blocks = source_.blocks;
    for (Block& block : target_.blocks) {
      block.predecessors = List(arena.copy<Edge>(block.predecessors.span()));
      block.successors = List(arena.copy<Edge>(block.successors.span()));
      block.insts = List(arena.copy<InstId>(block.insts.span()));
      for (InstId& id : block.insts) {
        if (source_.debug) target_.debug->locate(source_.debug->pointOf(id));
        id = copy(source_.insts[id]);
      }
    }
  }

  void copyDebugValues() {
    target_.debug->locate({});
    for (DebugValue value : source_.debug->values) {
      if (value.place.isValue()) {
        const Value copied = numbers_[value.place.value()];
        value.place = copied ? copied : Operand();
      } else if (value.place.is(OperandKind::Literal)) {
        value.place = copyOf(value.place.literal());
      }
      target_.debug->values.push_back(value);
    }
  }

 private:
  [[gnu::always_inline]] InstId copy(Inst inst) {
    const Operand* const original =
        std::exchange(inst.first, target_.arena().allocate<Operand>(inst.operandCount));
    const InstId id = target_.insts.add(inst);
    for (uint32_t at = 0; at < inst.operandCount; ++at) {
      Operand operand = original[at];
      if (operand.isValue()) {
        const Value value = copyOf(operand.value());
        ValueInfo& info = target_.values[value];
        at < inst.defCount ? void(info.def = id) : void(++info.uses);
        operand = value;
      } else if (operand.is(OperandKind::Literal)) {
        operand = copyOf(operand.literal());
      }
      std::construct_at(inst.first + at, operand);
    }
    return id;
  }

  [[gnu::always_inline]] Value copyOf(Value original) {
    if (numbers_[original]) return numbers_[original];
    ValueInfo info = source_.values[original];
    info.uses = 0;
    numbers_[original] = target_.values.add(info);
    if (info.isRematerializable) copyLeaf(info.def);
    return numbers_[original];
  }

  /// The lanes of a constant vector must come before it.
  [[gnu::noinline]] void copyLeaf(InstId def) {
    for (const Operand input : source_.insts[def].inputs()) {
      if (input.isValue()) copyOf(input.value());
    }
    copy(source_.insts[def]);
  }

  LiteralId copyOf(LiteralId literal) const {
    return target_.addLiteral(source_.literals[literal]);
  }

  const Function& source_;
  Function& target_;
  Table<Value, Value>& numbers_;
};

}  // namespace

void Function::copyFrom(const Function& source, Table<Value, Value>& numbers) {
  assert(source.stage == Stage::Translate && source.librarySymbols_.empty());
  reset(source.module(), source.symbol, source.signature);
  attributes = source.attributes;
  hasRoughEstimates = source.hasRoughEstimates;
  loops = source.loops;
  slots = source.slots;
  deadLabels = source.deadLabels;
  personality = source.personality;
  caughtTypes = source.caughtTypes;
  inlineAsms_ = source.inlineAsms_;
  if (source.debug) {
    debug = std::make_shared<FunctionDebugInfo>(*this);
    debug->scopes = source.debug->scopes;
    debug->points = source.debug->points;
    debug->variables = source.debug->variables;
  }
  Copier copier(source, *this, numbers);
  copier.reserve();
  copier.copyBlocks();
  if (debug) copier.copyDebugValues();
}

}  // namespace lathe::mir
