#include "tools/simulator/wave.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::tools::gpu {

Wave::Wave(const Model& model, const Allocation& allocation, Memory& memory, std::string& lds,
           uint64_t scratchAddress)
    : model(model),
      memory(memory),
      scoreboard(model.series == Series::Gfx12),
      allocation_(allocation),
      lds_(lds),
      scratchAddress_(scratchAddress),
      scratch_(allocation.lanes),
      vectors_((allocation.vgprs + allocation.agprs) * allocation.lanes) {
  fillWithJunk(std::as_writable_bytes(std::span(scalars_)));
  fillWithJunk(std::as_writable_bytes(std::span(vectors_)));
  // Junk would allow all of LDS.
  if (model.series == Series::Gfx8) scalars_[M0] = 0;
  if (model.setsUpScratch()) {
    scalars_[FlatScratch] = scratchAddress;
    scalars_[FlatScratch + 1] = scratchAddress >> 32;
  }
}

void Wave::checkAllocated(unsigned index) {
  const auto refuse = [&](unsigned count, std::string_view what) {
    fail(registerName(index), " is beyond the ", count, what,
         " that the kernel descriptor allocates");
  };
  if (index >= FirstAgpr) {
    if (index - FirstAgpr >= allocation_.agprs) refuse(allocation_.agprs, " AGPRs");
  } else if (index >= FirstVgpr) {
    if (index - FirstVgpr >= allocation_.vgprs) refuse(allocation_.vgprs, " VGPRs");
  } else if (!model.isRdna() && index < Exec) {
    if (index < Vcc) {
      if (index >= sgprsUsed_) sgprsUsed_ = index + 1;
    } else if (index < FlatScratch || !model.setsUpScratch()) {
      sgprsReserved_ = std::max(sgprsReserved_, index < FlatScratch ? 2U : 6U);
    }
    if (sgprsUsed_ + sgprsReserved_ <= allocation_.sgprs) return;
    index = sgprsUsed_ - 1;
    refuse(allocation_.sgprs,
           sgprsReserved_ ? concat(" SGPRs, less ", sgprsReserved_, " for special registers,")
                          : " SGPRs");
  }
}

uint32_t& Wave::scalar(unsigned index) {
  if (index > Ttmp9) fail("there is no such scalar register");
  checkAllocated(index);
  scoreboard.check(index);
  return scalars_[index];
}

uint32_t* Wave::loadTarget(unsigned index) {
  checkAllocated(index);
  if (index < FirstVgpr) return &scalars_[index];
  const unsigned row =
      index < FirstAgpr ? index - FirstVgpr : index - FirstAgpr + allocation_.vgprs;
  return &vectors_[row * allocation_.lanes];
}

uint32_t* Wave::vector(unsigned index) {
  if (index < FirstVgpr) fail("an operand must be a vector register");
  uint32_t* values = loadTarget(index);
  scoreboard.check(index);
  return values;
}

uint64_t Wave::read(const Operand& operand) {
  switch (operand.kind) {
    case Operand::Scalar:
      return scalar(operand.index) |
             (operand.count > 1 ? uint64_t{scalar(operand.index + 1)} << 32 : 0);
    case Operand::Vector: fail("an operand must be scalar");
    case Operand::Scc: return scc;
    case Operand::VccIsZero: return read(mask(Vcc)) == 0;
    case Operand::ExecIsZero: return exec() == 0;
    default: return operand.value;
  }
}

void Wave::write(const Operand& operand, uint64_t value) {
  if (operand.kind == Operand::Absent) return;
  if (operand.kind != Operand::Scalar) fail("the result must go to a scalar register");
  scalar(operand.index) = value;
  if (operand.count > 1) scalar(operand.index + 1) = value >> 32;
}

void Wave::read(const Operand& operand, Lanes& values) {
  const unsigned count = lanes();
  if (operand.kind != Operand::Vector) {
    const uint64_t value = read(operand);
    for (unsigned lane = 0; lane < count; ++lane) values[lane] = value;
    return;
  }
  const uint32_t* low = vector(operand.index);
  for (unsigned lane = 0; lane < count; ++lane) values[lane] = low[lane];
  if (operand.count == 1) return;
  const uint32_t* high = vector(operand.index + 1);
  for (unsigned lane = 0; lane < count; ++lane) values[lane] |= uint64_t{high[lane]} << 32;
}

void Wave::write(const Operand& operand, const Lanes& values, uint64_t laneMask) {
  for (unsigned word = 0; word < operand.count && word < 2; ++word) {
    uint32_t* target = vector(operand.index + word);
    for (const unsigned lane : LanesIn(laneMask)) target[lane] = values[lane] >> 32 * word;
  }
}

uint64_t Wave::flatScratch() {
  if (model.series != Series::Gfx8) return read(Operand::scalar(FlatScratch, 2));
  if (scalar(FlatScratch) != allocation_.scratchBytes)
    fail("flat_scratch_lo is not the size of a work-item's scratch");
  return kScratchAddress - kGfx8ScratchOffset + (uint64_t{scalar(FlatScratch + 1)} << 8);
}

char* Wave::ldsAt(uint64_t offset, uint64_t size) {
  if (offset + size > lds_.size()) {
    fail("the ", size, "-byte access at ", hex(offset), " is outside the group's ", lds_.size(),
         " bytes of LDS");
  }
  return lds_.data() + offset;
}

char* Wave::scratchAt(uint64_t base, unsigned lane, uint64_t offset, uint64_t size) {
  const uint64_t limit = allocation_.scratchBytes;
  // The GPU interleaves the lanes word by word, so the base moves a lane by its share.
  const uint64_t moved = base - scratchAddress_;
  if (moved > limit * lanes() || moved % (4 * lanes()) != 0) {
    fail("the scratch base ", hex(base), " is not a frame in this wave's ", limit * lanes(),
         " bytes of scratch at ", hex(scratchAddress_));
  }
  offset += moved / lanes();
  if (offset > limit || size > limit - offset) {
    fail("the ", size, "-byte access at ", hex(offset), " is outside the work-item's ", limit,
         " bytes of scratch");
  }
  std::string& bytes = scratch_[lane];
  if (const size_t used = bytes.size(); offset + size > used) {
    bytes.resize(2 * (offset + size));
    fillWithJunk(std::as_writable_bytes(std::span(bytes).subspan(used)));
  }
  return bytes.data() + offset;
}

uint64_t Wave::fingerprint() const {
  const auto hashOf = [](std::span<const uint32_t> words) {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(words.data()), words.size_bytes()});
  };
  return (hashOf(scalars_) * 31 + hashOf(vectors_)) * 31 + (pc << 3 | unsigned(state) << 1 | scc);
}

}  // namespace lathe::tools::gpu
