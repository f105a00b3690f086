#include "runtime/unwind/unwind_table.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <span>

#include "runtime/object/architecture.h"
#include "runtime/object/dwarf.h"
#include "support/bytes.h"

namespace lathe::runtime {
namespace {

/// DWARF 5, section 7.24. The last three hold a small operand in their low six bits.
enum CallFrameOpcode : uint8_t {
  kNop = 0x00,
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kUnsavedExtended = 0x06,
  kRememberState = 0x0a,
  kRestoreState = 0x0b,
  kDefineFrame = 0x0c,
  kSavedAtSigned = 0x11,
  kNegateReturnAddressState = 0x2d,  // DWARF for the Arm 64-bit Architecture, section 4.4
  kAdvance = 0x40,
  kSavedAt = 0x80,
  kUnsaved = 0xc0,
};
constexpr uint32_t kInlineOperandLimit = 64;
constexpr unsigned kFieldBytes = 4;

class Encoder {
 public:
  explicit Encoder(const Object& object) : object_(object), arch_(infoOf(object.arch)) {}

  UnwindTable encode() && {
    constexpr size_t kUsualEntryBytes = 24;
    constexpr size_t kUsualStepBytes = 4;
    table_.bytes.reserve((object_.unwindEntries.size() + 1) * kUsualEntryBytes +
                         object_.unwindSteps.size() * kUsualStepBytes);
    table_.fields.reserve(object_.unwindEntries.size());
    for (const UnwindEntry& entry : object_.unwindEntries) putDescription(entry);
    append(object_.assembledUnwindTable);
    return std::move(table_);
  }

 private:
  struct CommonEntry {
    Place personality;
    bool signsWithBKey = false;
    uint32_t start = 0;
  };

  void append(const UnwindTable& other) {
    for (const auto& [offset, target] : other.fields)
      table_.fields.push_back({size() + offset, target});
    table_.bytes.insert(table_.bytes.end(), other.bytes.begin(), other.bytes.end());
  }

  uint32_t commonEntryFor(const UnwindEntry& entry) {
    const auto known = std::ranges::find_if(commonEntries_, [&](const CommonEntry& each) {
      return each.personality == entry.personality && each.signsWithBKey == entry.signsWithBKey;
    });
    if (known != commonEntries_.end()) return known->start;
    commonEntries_.push_back({entry.personality, entry.signsWithBKey, size()});
    putCommonEntry(entry.personality, entry.signsWithBKey);
    return commonEntries_.back().start;
  }

  /// Each letter after the 'z' stands for an item of data (Linux Standard Base, section 10.6.1).
  void putCommonEntry(Place personality, bool signsWithBKey) {
    const uint32_t start = beginRecord();
    putFixed(0, 4);  // Marks the record as a CIE.
    put(1);          // Version
    for (const char letter : std::string_view(personality.section ? "zPLR" : "zR")) put(letter);
    if (signsWithBKey) put('B');
    put(0);
    putUnsigned(arch_.codeUnit);
    putSigned(arch_.stackUnit);
    put(arch_.returnAddress);
    putUnsigned(personality.section ? 3 + kFieldBytes : 1);
    if (personality.section) {
      put(dwarf::kIndirect32);
      putField(personality);
      put(dwarf::kRelative32);
    }
    put(dwarf::kRelative32);
    putSteps(arch_.entryRules);
    endRecord(start);
  }

  void putField(Place target) {
    table_.fields.push_back({size(), target});
    putFixed(0, kFieldBytes);
  }

  void putDescription(const UnwindEntry& entry) {
    const uint32_t common = commonEntryFor(entry);
    const uint32_t start = beginRecord();
    putFixed(size() - common, 4);
    putField({entry.section, entry.offset});
    putFixed(entry.size, 4);
    putUnsigned(entry.personality.section ? kFieldBytes : 0);
    if (entry.personality.section) putField(entry.handlers);
    putSteps(std::span(object_.unwindSteps).subspan(entry.firstStep, entry.stepCount));
    endRecord(start);
  }

  uint32_t beginRecord() {
    const uint32_t start = size();
    putFixed(0, 4);
    return start;
  }

  void endRecord(uint32_t start) {
    table_.bytes.resize(UnwindTable::kAlign.roundUp(size()), kNop);
    const uint32_t length = size() - start - 4;
    std::memcpy(&table_.bytes[start], &length, sizeof length);
  }

  void putSteps(std::span<const UnwindStep> steps) {
    uint32_t codeOffset = 0;
    for (const UnwindStep& step : steps) {
      assert(step.codeOffset >= codeOffset);
      putAdvance((step.codeOffset - codeOffset) / arch_.codeUnit);
      codeOffset = step.codeOffset;
      switch (step.kind) {
        case UnwindStep::Kind::FrameAt: putFrameAt(step); break;
        case UnwindStep::Kind::SavedAt: putSavedAt(step); break;
        case UnwindStep::Kind::Unsaved: putUnsaved(step); break;
        case UnwindStep::Kind::Remember: put(kRememberState); break;
        case UnwindStep::Kind::Restore: put(kRestoreState); break;
        case UnwindStep::Kind::ToggleSigning: put(kNegateReturnAddressState); break;
      }
    }
  }

  void putAdvance(uint32_t units) {
    if (units == 0) return;
    if (units < kInlineOperandLimit) return put(kAdvance | units);
    const unsigned bytes = units <= UINT8_MAX ? 1 : units <= UINT16_MAX ? 2 : 4;
    put(bytes == 1 ? kAdvance1 : bytes == 2 ? kAdvance2 : kAdvance4);
    putFixed(units, bytes);
  }

  void putFrameAt(const UnwindStep& step) {
    assert(step.offset >= 0);
    put(kDefineFrame);
    putUnsigned(step.reg);
    putUnsigned(step.offset);
  }

  void putSavedAt(const UnwindStep& step) {
    assert(step.offset % arch_.stackUnit == 0);
    const int32_t units = step.offset / arch_.stackUnit;
    if (step.reg < kInlineOperandLimit && units >= 0) {
      put(kSavedAt | step.reg);
      putUnsigned(units);
    } else {
      put(kSavedAtSigned);
      putUnsigned(step.reg);
      putSigned(units);
    }
  }

  void putUnsaved(const UnwindStep& step) {
    if (step.reg < kInlineOperandLimit) return put(kUnsaved | step.reg);
    put(kUnsavedExtended);
    putUnsigned(step.reg);
  }

  void putUnsigned(uint32_t number) { appendUleb128(table_.bytes, number); }
  void putSigned(int32_t number) { appendSleb128(table_.bytes, number); }

  void putFixed(uint32_t number, unsigned bytes) {
    for (unsigned at = 0; at < bytes; ++at) put(number >> (8 * at));
  }

  void put(uint32_t lowByte) { table_.bytes.push_back(static_cast<uint8_t>(lowByte)); }
  uint32_t size() const { return static_cast<uint32_t>(table_.bytes.size()); }

  const Object& object_;
  const ArchInfo& arch_;
  UnwindTable table_;
  std::vector<CommonEntry> commonEntries_;
};

}  // namespace

UnwindTable encodeUnwindTable(const Object& object) {
  if (object.unwindEntries.empty()) return object.assembledUnwindTable;
  return Encoder(object).encode();
}

}  // namespace lathe::runtime
