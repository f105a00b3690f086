#include "isel/x86/code_stream.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "support/error.h"

namespace lathe::x86 {

using namespace mir;

namespace {

constexpr Align kCodeAlign(16);
constexpr uint8_t kInt3 = 0xcc;
constexpr uint8_t kShortJumpBytes = 2;
/// Each round frees bytes that may bring more jumps in reach, but few after the second.
constexpr int kShorteningRounds = 2;

uint8_t* write32(uint8_t* out, uint32_t word) {
  std::memcpy(out, &word, sizeof word);
  return out + sizeof word;
}

/// The recommended multi-byte nops: 0F 1F with ever longer memory operands, or 90; 66 adds a byte.
uint8_t* writeNops(uint8_t* out, unsigned count) {
  while (count > 0) {
    const unsigned size = std::min(count, 9U);
    const unsigned body = size == 2 || size == 6 || size == 9 ? size - 1 : size;
    constexpr std::array<uint8_t, 9> kModRmBySize = {0, 0, 0, 0x00, 0x40, 0x44, 0, 0x80, 0x84};
    const std::array<uint8_t, 8> nop = {static_cast<uint8_t>(body == 1 ? 0x90 : 0x0f), 0x1f,
                                        kModRmBySize[body]};
    if (body != size) *out++ = 0x66;
    out = std::copy_n(nop.begin(), body, out);
    count -= size;
  }
  return out;
}

}  // namespace

void CodeStream::begin(const Function& function) {
  function_ = &function;
  marks_.clear();
  labels_.assign(function.blocks.size());
  relocations_.clear();
  unwindSteps_.clear();
  tables_.clear();
  tableEntries_.clear();
}

void CodeStream::bind(uint32_t offset, BlockId block, bool isAligned) {
  marks_.push_back({.offset = offset,
                    .block = block,
                    .kind = isAligned ? Mark::Kind::AlignedLabel : Mark::Kind::Label,
                    .size = static_cast<uint8_t>(isAligned ? kCodeAlign.bytes() - 1 : 0)});
}

void CodeStream::jump(uint32_t offset, BlockId target, std::optional<Condition> condition) {
  marks_.push_back({.offset = offset,
                    .block = target,
                    .kind = condition ? Mark::Kind::Branch : Mark::Kind::Jump,
                    .condition = condition.value_or(Condition::Overflow),
                    .size = static_cast<uint8_t>(condition ? 6 : 5)});
}

void CodeStream::relocate(uint32_t offset, runtime::RelocationKind kind, SymbolId symbol,
                          int64_t addend) {
  relocations_.push_back({here(offset), {0, addend, symbol, kind}});
}

void CodeStream::unwind(uint32_t offset, runtime::UnwindStep step) {
  unwindSteps_.emplace_back(here(offset), step);
}

void CodeStream::startTable(uint32_t offset) {
  tables_.push_back({here(offset), static_cast<uint32_t>(tableEntries_.size())});
}

void CodeStream::addTableEntry(BlockId target) { tableEntries_.push_back(target); }

/// Until the last time, padding counts at its largest, so that distances can only shrink.
void CodeStream::measure(bool padsExactly) {
  uint32_t growth = 0;
  for (Mark& mark : marks_) {
    if (padsExactly && mark.kind == Mark::Kind::AlignedLabel) {
      mark.size =
          static_cast<uint8_t>(kCodeAlign.roundUp(mark.offset + growth) - (mark.offset + growth));
    }
    mark.growth = growth += mark.size;
    if (mark.kind <= Mark::Kind::AlignedLabel) labels_[mark.block] = mark.offset + growth;
  }
}

bool CodeStream::shortenJumps() {
  bool someAreLong = false;
  bool someShrank = false;
  for (Mark& mark : marks_) {
    if (mark.kind < Mark::Kind::Jump || mark.size == kShortJumpBytes) continue;
    const int64_t distance = int64_t{labels_[mark.block]} - (mark.offset + mark.growth);
    const bool fits =
        fitsSigned(distance < 0 ? distance + mark.size - kShortJumpBytes : distance, 8);
    if (fits) mark.size = kShortJumpBytes;
    (fits ? someShrank : someAreLong) = true;
  }
  return someShrank && someAreLong;
}

uint8_t* CodeStream::writeMark(const Mark& mark, uint8_t* out) const {
  if (mark.kind < Mark::Kind::Jump) return writeNops(out, mark.size);
  const uint32_t distance = labels_[mark.block] - (mark.offset + mark.growth);
  const auto condition = static_cast<uint8_t>(mark.condition);
  const bool isBranch = mark.kind == Mark::Kind::Branch;
  if (mark.size == kShortJumpBytes) {
    *out++ = isBranch ? 0x70 + condition : 0xeb;
    *out++ = static_cast<uint8_t>(distance);
    return out;
  }
  if (isBranch) *out++ = 0x0f;
  *out++ = isBranch ? 0x80 + condition : 0xe9;
  return write32(out, distance);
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

void CodeStream::writeTables(uint8_t* function, uint32_t start) const {
  for (size_t at = 0; at < tables_.size(); ++at) {
    const uint32_t table = start + 4 * tables_[at].firstEntry;
    const uint32_t field = finalOffset(tables_[at].field);
    write32(function + field, table - (field + 4));
    const size_t end = at + 1 < tables_.size() ? tables_[at + 1].firstEntry : tableEntries_.size();
    for (size_t entry = tables_[at].firstEntry; entry < end; ++entry) {
      write32(function + start + 4 * entry, labels_[tableEntries_[entry]] - table);
    }
  }
}

void CodeStream::finish(std::span<const uint8_t> bytes, isel::ObjectBuilder& builder) {
  for (int round = 0; round < kShorteningRounds; ++round) {
    measure(false);
    if (!shortenJumps()) break;
  }
  measure(true);
  const uint32_t size = finalOffset(here(static_cast<uint32_t>(bytes.size())));
  const auto tablesStart = static_cast<uint32_t>(tables_.empty() ? size : Align(4).roundUp(size));

  const runtime::SectionId id = builder.startFunction(function_->symbol, kCodeAlign, kInt3);
  runtime::Object& object = builder.object();
  runtime::Section& section = object.sections[id];
  const uint64_t start = section.bytes.size();
  const uint64_t end = start + tablesStart + 4 * tableEntries_.size();
  if (end > INT32_MAX) fail("the module's code is 2 GiB or larger");
  section.bytes.resize(end, kInt3);
  writeCode(bytes, section.bytes.data() + start);
  writeTables(section.bytes.data() + start, tablesStart);

  for (auto [spot, relocation] : relocations_) {
    relocation.offset = start + finalOffset(spot);
    section.relocations.push_back(relocation);
  }
  object.unwindEntries.push_back({id, start, size, static_cast<uint32_t>(object.unwindSteps.size()),
                                  static_cast<uint32_t>(unwindSteps_.size())});
  for (auto [spot, step] : unwindSteps_) {
    step.codeOffset = finalOffset(spot);
    object.unwindSteps.push_back(step);
  }

  builder.define(function_->symbol, id, start, size);
  for (const BlockId block : function_->blocks.ids()) {
    if (const SymbolId label = function_->blocks[block].label)
      builder.define(label, id, start + labels_[block], 0);
  }
  for (const SymbolId label : function_->deadLabels) builder.define(label, id, start, 0);
}

}  // namespace lathe::x86
