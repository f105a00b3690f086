#include "isel/code_stream.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// Each round frees bytes that may bring more jumps in reach, but few after the second.
constexpr int kShorteningRounds = 2;

}  // namespace

void CodeStream::begin(const Function& function) {
  function_ = &function;
  marks_.clear();
  labels_.assign(function.blocks.size());
  relocations_.clear();
  unwindSteps_.clear();
  tables_.clear();
  tableEntries_.clear();
  notes_.clear();
  guardedCalls_.clear();
}

void CodeStream::bind(uint32_t offset, BlockId block, bool isAligned) {
  marks_.push_back({.offset = offset,
                    .block = block,
                    .kind = isAligned ? Mark::Kind::AlignedLabel : Mark::Kind::Label,
                    .size = static_cast<uint8_t>(isAligned ? align_.bytes() - 1 : 0)});
}

void CodeStream::startTable(uint32_t offset) {
  tables_.push_back({here(offset), static_cast<uint32_t>(tableEntries_.size())});
}

void CodeStream::addTableEntry(BlockId target) {
  tableEntries_.push_back(target);
  ++tables_.back().entryCount;
}

/// Until the last time, padding counts at its largest, so that distances can only shrink.
void CodeStream::measure(bool padsExactly) {
  uint32_t growth = 0;
  for (Mark& mark : marks_) {
    if (padsExactly && mark.kind == Mark::Kind::AlignedLabel) {
      mark.size =
          static_cast<uint8_t>(align_.roundUp(mark.offset + growth) - (mark.offset + growth));
    }
    mark.growth = growth += mark.size;
    if (mark.kind <= Mark::Kind::AlignedLabel) labels_[mark.block] = mark.end();
  }
}

void CodeStream::writeCode(std::span<const uint8_t> bytes, uint8_t* out) const {
  uint32_t copied = 0;
  for (const Mark& mark : marks_) {
    if (mark.size == 0) continue;
    out = std::copy(bytes.begin() + copied, bytes.begin() + mark.offset, out);
    out = writeMark(mark, out);
    copied = mark.offset;
  }
  std::copy(bytes.begin() + copied, bytes.end(), out);
}

void CodeStream::finish(std::span<const uint8_t> bytes, ObjectBuilder& builder) {
  for (int round = 0; round < kShorteningRounds; ++round) {
    measure(false);
    if (!shortenJumps()) break;
  }
  measure(true);
  const uint32_t size = finalOffset(here(static_cast<uint32_t>(bytes.size())));

  const auto hasLabel = [](const Block& block) { return static_cast<bool>(block.label); };
  if (!function_->module().symbol(function_->symbol).comdat.empty() &&
      (!function_->deadLabels.empty() || std::ranges::any_of(function_->blocks, hasLabel))) {
    builder.pinComdatOf(function_->symbol);
  }
  const runtime::SectionId id = builder.startFunction(function_->symbol, align_, filler_);
  runtime::Object& object = builder.object();
  runtime::Section& section = object.sections[id];
  const uint64_t start = section.bytes.size();
  if (start + size + 4 * tableEntries_.size() >= INT32_MAX - align_.bytes()) {
    fail("the module's code is 2 GiB or larger");
  }
  section.bytes.resize(start + size);
  writeCode(bytes, section.bytes.data() + start);

  for (auto [spot, relocation] : relocations_) {
    relocation.offset = start + finalOffset(spot);
    section.relocations.push_back(relocation);
  }
  object.unwindEntries.push_back({id, start, size, static_cast<uint32_t>(object.unwindSteps.size()),
                                  static_cast<uint32_t>(unwindSteps_.size())});
  object.unwindEntries.back().signsWithBKey =
      function_->attributes.signsWithBKey && isArm(object.arch);
  for (auto [spot, step] : unwindSteps_) {
    step.codeOffset = finalOffset(spot);
    object.unwindSteps.push_back(step);
  }
  if (!tables_.empty()) writeTables(builder, id, start);
  if (!guardedCalls_.empty()) describeHandlers(builder, object.unwindEntries.back());
  defineSymbols(builder, id, start, size);
}

void CodeStream::describeHandlers(ObjectBuilder& builder, runtime::UnwindEntry& entry) {
  exceptions_.begin();
  for (const GuardedCall& call : guardedCalls_) {
    const uint32_t end = finalOffset(call.end);
    exceptions_.addCall(end - call.size, end, labels_[call.pad], call.invoke.operands());
  }
  entry.handlers = exceptions_.finish(*function_, entry.size, builder);
  entry.personality = builder.cellFor(function_->personality).place;
}

void CodeStream::defineSymbols(ObjectBuilder& builder, runtime::SectionId section, uint64_t start,
                               uint32_t size) const {
  builder.define(function_->symbol, section, start, size);
  for (const BlockId block : function_->blocks.ids()) {
    if (const SymbolId label = function_->blocks[block].label)
      builder.define(label, section, start + labels_[block], 0);
  }
  for (const SymbolId label : function_->deadLabels) builder.define(label, section, start, 0);
}

}  // namespace lathe::isel
