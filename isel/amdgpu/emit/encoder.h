// Encodes a Listing, with the fields where its generation has them. Each instruction takes its
// shortest form. Branch relaxation is all or nothing: if one branch does not reach, the function is
// encoded again with long ones.
#pragma once

#include <span>

#include "isel/amdgpu/emit/listing.h"
#include "isel/amdgpu/generation.h"
#include "support/vector.h"

namespace lathe::amdgpu {

class Encoder {
 public:
  void run(const Gpu& gpu, const Listing& listing);

  std::span<const uint32_t> words() const { return words_; }
  /// Their offsets count from the first word.
  std::span<const runtime::GpuReference> references() const { return references_; }

 private:
  struct Branch {
    /// Of the word that holds the distance.
    uint32_t word = 0;
    /// What the distance counts from.
    uint32_t origin = 0;
    LabelId target;
  };

  void encodeAll(const Listing& listing);
  bool resolveBranches();
  void encode(const Op& op);
  void encodeBranch(const Op& op);
  void encodeScalar(const Op& op, uint32_t opcode);
  void encodeVector(const Op& op, uint32_t opcode);
  void encodeLongVector(const Op& op, uint32_t opcode);
  void encodeScalarLoad(const Op& op, uint32_t opcode);
  void encodeAccess(const Op& op, uint32_t opcode);
  void encodeFarJump(LabelId target);
  uint32_t field(mir::Operand operand) const;
  uint32_t sourceCode(const Op& op, size_t input);
  void refer(const Op& op, int32_t addend);

  const Gpu* gpu_ = nullptr;
  const EncodingFields* fields_ = nullptr;
  /// The word whose address the latest `s_getpc` gives.
  uint32_t pcRead_ = 0;
  /// Some branch does not reach, so all take the long way.
  bool isFar_ = false;
  Vector<uint32_t> words_;
  Vector<runtime::GpuReference> references_;
  Vector<Branch> branches_;
  Table<LabelId, uint32_t> starts_;
  /// Of the instruction under way.
  std::optional<int32_t> literal_;
};

}  // namespace lathe::amdgpu
