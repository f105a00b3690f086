// Appends instructions to a block, and knows the few that depend on the GPU or on the frame.
#pragma once

#include <initializer_list>

#include "isel/amdgpu/emit/frame.h"
#include "isel/amdgpu/emit/listing.h"
#include "isel/amdgpu/generation.h"

namespace lathe::amdgpu {

class OpWriter {
 public:
  OpWriter(const Gpu& gpu, ListingBlock& block) : gpu_(gpu), ops_(block.ops) {}

  const Gpu& gpu() const { return gpu_; }

  /// The reference is good until the next one is added.
  Op& add(mir::Opcode opcode, std::initializer_list<mir::Operand> results = {},
          std::initializer_list<mir::Operand> inputs = {});
  /// Two moves that fill a pair become one, where there is an instruction for that.
  void move(mir::Reg to, mir::Operand from);
  /// Adds a Memory instruction, given all but its address. It may change SCC.
  void accessFrame(Op op, Frame::Location location);
  void store(mir::Reg vector, Frame::Location location);
  void load(mir::Reg vector, Frame::Location location);
  void store(mir::Reg scalar, Frame::Lane lane) {
    add(v_writelane_b32, {lane.holder}, {scalar, imm(lane.lane)});
  }
  void load(mir::Reg scalar, Frame::Lane lane) {
    add(v_readlane_b32, {scalar}, {lane.holder, imm(lane.lane)});
  }
  /// `to` = `from` + `bytes` of every lane's stack.
  void advance(mir::Reg to, mir::Reg from, uint32_t bytes);
  void addressOf(mir::Reg pair, SymbolId symbol, int32_t offset);
  /// What other waves within `scope` need done before they can see this one's writes, and what this
  /// one needs done to see theirs.
  void release(mir::Scope scope);
  void acquire(mir::Scope scope);
  void await(Awaited awaited) { ops_.push_back(waitFor(awaited)); }
  /// `queue` is none if the GPU's trap handler finds it by itself.
  void trap(mir::Operand queue);

 private:
  void control(CacheControl control);

  const Gpu& gpu_;
  Vector<Op>& ops_;
};

}  // namespace lathe::amdgpu
