#include "isel/aarch64/emit/code_stream.h"

#include "support/error.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

constexpr uint8_t kInstructionBytes = 4;
constexpr uint8_t kLongBranchBytes = 2 * kInstructionBytes;

}  // namespace

// A word of zeros is an undefined instruction.
CodeStream::CodeStream() : isel::CodeStream(Align(kInstructionBytes), 0) {}

void CodeStream::jump(uint32_t offset, BlockId target) {
  marks_.push_back(
      {.offset = offset, .block = target, .kind = Mark::Kind::Jump, .size = kInstructionBytes});
}

void CodeStream::branch(uint32_t offset, BlockId target, Branch test) {
  marks_.push_back({.offset = offset,
                    .block = target,
                    .condition = test.to(0),
                    .kind = Mark::Kind::Branch,
                    .size = kLongBranchBytes});
}

bool CodeStream::shortenJumps() {
  bool allAreShort = true;
  for (Mark& mark : marks_) {
    if (mark.size != kLongBranchBytes) continue;
    if (Branch(mark.condition).reaches(distanceOf(mark) + kLongBranchBytes)) {
      mark.size = kInstructionBytes;
    } else {
      allAreShort = false;
    }
  }
  return !allAreShort;
}

uint8_t* CodeStream::writeMark(const Mark& mark, uint8_t* out) const {
  const int64_t distance = distanceOf(mark) + kInstructionBytes;
  if (mark.kind == Mark::Kind::Branch) {
    const Branch test(mark.condition);
    if (mark.size == kInstructionBytes) return write32(out, test.to(distance));
    out = write32(out, test.inverted().to(kLongBranchBytes));
  }
  if (!Branch::always().reaches(distance)) fail("the function's code is larger than 128 MiB");
  return write32(out, Branch::always().to(distance));
}

}  // namespace lathe::aarch64
