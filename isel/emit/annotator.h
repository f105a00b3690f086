// The emitters' shared part for what is no row of a port: inline asm, stack maps, patch points, and
// the places of instructions for a debugger.
#pragma once

#include <functional>
#include <vector>

#include "isel/emit/code_stream.h"
#include "isel/emit/debug/variable_ranges.h"
#include "isel/pass.h"
#include "mir/inline_asm.h"
#include "support/vector.h"

namespace lathe::isel {

class Annotator {
 public:
  explicit Annotator(CodeStream& stream) : stream_(stream) {}

  /// `frameSize` leaves out the return address, and is all ones if the stack pointer moves.
  void begin(const mir::Function& function, const PassOptions& options, FrameView frame,
             uint64_t frameSize);

  /// False for most functions, whose emitter need ask for nothing else but `finish`.
  bool isNeeded() const { return isNeeded_; }
  /// Whether `before` gives the whole of the instruction's code.
  static bool handles(mir::Inst inst) {
    return inst.opcode >= mir::INLINEASM && inst.opcode <= mir::PATCHPOINT;
  }
  /// The bytes to put at `offset`, before each instruction in turn, terminators included.
  std::span<const uint8_t> before(mir::InstId id, uint32_t offset);
  /// Whether what follows also runs for other blocks, whose variables may be elsewhere.
  void setShared(bool isShared) { isShared_ = isShared; }
  /// After the stream's.
  void finish();

 private:
  uint32_t here() const { return start_ + code_.size(); }
  void addAsm(mir::Inst inst);
  std::vector<uint8_t> assemble(const mir::InlineAsm& assembly,
                                std::span<const mir::AsmPlace> places);
  std::vector<mir::AsmPlace> placesOf(mir::Inst inst, const mir::InlineAsm& assembly) const;
  void addSite(mir::Inst inst);
  void addPatchPointCode(mir::Operand target, uint32_t bytes);
  std::vector<runtime::ValueLocation> locationsOf(std::span<const mir::Operand> recorded) const;
  std::vector<runtime::ValueLocation> liveOutsOf(mir::Inst patchPoint) const;
  int64_t numberIn(mir::Operand operand) const;

  CodeStream& stream_;
  const mir::Function* function_ = nullptr;
  const PassOptions* options_ = nullptr;
  FrameView frame_;
  uint64_t frameSize_ = 0;
  bool isNeeded_ = false;
  bool isShared_ = false;

  uint32_t start_ = 0;
  std::vector<uint8_t> code_;
  /// No call, jump, label or other site may come before this offset.
  uint32_t shadowEnd_ = 0;
  /// One for each of the output's `asms`.
  Vector<CodeStream::NoteId> asmPlaces_;
  Vector<std::pair<CodeStream::NoteId, runtime::StackMap>> maps_;
  Vector<std::pair<CodeStream::NoteId, mir::InstId>> insts_;
  Vector<mir::InstId> shared_;
};

}  // namespace lathe::isel
