#include "isel/x86/emit/code_stream.h"

#include <algorithm>
#include <array>

namespace lathe::x86 {

using namespace mir;

namespace {

constexpr Align kCodeAlign(16);
constexpr uint8_t kInt3 = 0xcc;
constexpr uint8_t kShortJumpBytes = 2;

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

CodeStream::CodeStream() : isel::CodeStream(kCodeAlign, kInt3) {}

void CodeStream::jump(uint32_t offset, BlockId target, std::optional<Condition> condition) {
  marks_.push_back({.offset = offset,
                    .block = target,
                    .condition = static_cast<uint32_t>(condition.value_or(Condition::Overflow)),
                    .kind = condition ? Mark::Kind::Branch : Mark::Kind::Jump,
                    .size = static_cast<uint8_t>(condition ? 6 : 5)});
}

bool CodeStream::shortenJumps() {
  bool someAreLong = false;
  bool someShrank = false;
  for (Mark& mark : marks_) {
    if (mark.kind < Mark::Kind::Jump || mark.size == kShortJumpBytes) continue;
    const int64_t distance = distanceOf(mark);
    const bool fits =
        fitsSigned(distance < 0 ? distance + mark.size - kShortJumpBytes : distance, 8);
    if (fits) mark.size = kShortJumpBytes;
    (fits ? someShrank : someAreLong) = true;
  }
  return someShrank && someAreLong;
}

uint8_t* CodeStream::writeMark(const Mark& mark, uint8_t* out) const {
  if (mark.kind < Mark::Kind::Jump) return writeNops(out, mark.size);
  const auto distance = static_cast<uint32_t>(distanceOf(mark));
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

}  // namespace lathe::x86
