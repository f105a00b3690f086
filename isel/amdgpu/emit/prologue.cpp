#include "isel/amdgpu/emit/prologue.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

enum class Direction : uint8_t { Save, Restore };

void transfer(OpWriter& out, Direction direction, Reg reg, auto place) {
  direction == Direction::Save ? out.store(reg, place) : out.load(reg, place);
}

/// Writing a lane ignores EXEC, so the caller's inactive lanes must be saved too.
void transferHolders(OpWriter& out, const Frame& frame, Direction direction) {
  if (frame.savedHolders().empty()) return;
  const MaskRows& rows = maskRowsOf(out.gpu());
  out.add(rows.widenExec, {vcc}, {imm(-1)});
  uint32_t offset = frame.saveOffset();
  for (const Reg holder : frame.savedHolders()) {
    transfer(out, direction, holder,
             Frame::Location{stackPointer, std::exchange(offset, offset + 4)});
  }
  out.add(rows.move, {exec}, {vcc});
}

void transferCalleeSaved(OpWriter& out, const Frame& frame, Direction direction) {
  uint32_t offset = frame.saveOffset() + 4 * frame.savedHolders().size();
  for (const Reg reg : frame.savedVectors()) {
    transfer(out, direction, reg, Frame::Location{stackPointer, std::exchange(offset, offset + 4)});
  }
  uint32_t lane = 0;
  for (const Reg reg : frame.savedScalars()) transfer(out, direction, reg, frame.laneAt(lane++));
}

}  // namespace

void writePrologue(OpWriter& out, const Frame& frame) {
  // The caller need not have waited for the arguments.
  out.await(Awaited::AtEntry);
  transferHolders(out, frame, Direction::Save);
  transferCalleeSaved(out, frame, Direction::Save);
  if (!frame.movesStackPointer()) return;
  if (frame.isRealigned()) {
    const auto alignment = static_cast<uint32_t>(frame.align().bytes());
    out.move(basePointer, stackPointer);
    out.advance(framePointer, stackPointer, frame.headSize() + alignment - 1);
    out.add(s_and_b32, {framePointer},
            {framePointer, imm(-int64_t{alignment << stackShiftOf(out.gpu())})});
  } else {
    out.move(framePointer, stackPointer);
  }
  out.advance(stackPointer, stackPointer, frame.size());
}

void writeEpilogue(OpWriter& out, const Frame& frame) {
  if (frame.movesStackPointer())
    out.move(stackPointer, frame.isRealigned() ? basePointer : framePointer);
  transferCalleeSaved(out, frame, Direction::Restore);
  transferHolders(out, frame, Direction::Restore);
  out.await(Awaited::AtReturn);
  out.add(s_setpc_b64, {}, {returnAddress});
}

}  // namespace lathe::amdgpu
