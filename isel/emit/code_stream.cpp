#include "isel/emit/code_stream.h"

#include <algorithm>

namespace lathe::isel {

using namespace mir;

namespace {

/// Each round frees bytes that may bring more jumps in reach, but few after the second.
constexpr int kShorteningRounds = 2;

}  // namespace

void CodeStream::begin(const Function& function, CompiledFunction& output) {
  function_ = &function;
  output_ = &output;
  output.adoptLibrarySymbols(function);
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

void CodeStream::startTable(uint32_t origin, SymbolId table) {
  tables_.push_back({table, here(origin), static_cast<uint32_t>(tableEntries_.size())});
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

void CodeStream::finish(std::span<const uint8_t> bytes) {
  for (int round = 0; round < kShorteningRounds; ++round) {
    measure(false);
    if (!shortenJumps()) break;
  }
  measure(true);
  CompiledFunction& out = *output_;
  out.align = align_;
  out.filler = filler_;
  out.size = finalOffset(here(static_cast<uint32_t>(bytes.size())));
  out.code.resize(out.size);
  writeCode(bytes, out.code.data());

  out.relocations.reserve(relocations_.size());
  for (auto [spot, relocation] : relocations_) {
    relocation.offset = finalOffset(spot);
    out.relocations.push_back(relocation);
  }
  out.unwindSteps.reserve(unwindSteps_.size());
  for (auto [spot, step] : unwindSteps_) {
    step.codeOffset = finalOffset(spot);
    out.unwindSteps.push_back(step);
  }
  writeTables();
  if (!guardedCalls_.empty()) describeHandlers();
  placeLabels();
}

void CodeStream::writeTables() const {
  for (const JumpTable& table : tables_) {
    const uint32_t origin = finalOffset(table.origin);
    auto& entries = std::get<CompiledFunction::JumpTable>(output_->local(table.symbol)).entries;
    entries.reserve(table.entryCount);
    for (const BlockId target :
         std::span(tableEntries_).subspan(table.firstEntry, table.entryCount))
      entries.push_back(labels_[target] - origin);
  }
}

void CodeStream::describeHandlers() {
  exceptions_.begin();
  for (const GuardedCall& call : guardedCalls_) {
    const uint32_t end = finalOffset(call.end);
    exceptions_.addCall(end - call.size, end, labels_[call.pad], call.invoke.operands());
  }
  output_->handlers = exceptions_.finish(*function_, output_->size);
}

void CodeStream::placeLabels() const {
  for (const BlockId block : function_->blocks.ids()) {
    if (const SymbolId label = function_->blocks[block].label)
      output_->labels.push_back({label, labels_[block]});
  }
  for (const SymbolId label : function_->deadLabels) output_->labels.push_back({label, 0});
}

}  // namespace lathe::isel
