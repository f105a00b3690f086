// NEON instructions that do the work of two: sums that take in a product, an extension or a shift,
// and products that take in their factors' extensions or a splat.

#include <array>

#include "isel/aarch64/select/select.h"
#include "isel/aarch64/vector_rows.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

/// The rows that treat narrow lanes alike: as signed or not, and from the low half or the high.
struct Widening {
  Opcode extend;
  Opcode multiply;
  Opcode multiplyAdd;
  Opcode add;
};

constexpr auto kWidenings = std::to_array<Widening>({{VSxtl, VSmull, VSmlal, VSaddw},
                                                     {VSxtl2, VSmull2, VSmlal2, VSaddw2},
                                                     {VUxtl, VUmull, VUmlal, VUaddw},
                                                     {VUxtl2, VUmull2, VUmlal2, VUaddw2}});

/// The intrinsic that defines the value, if it names this row and may be folded.
std::optional<Inst> matchRow(const Selector& s, Value value, Opcode row) {
  const std::optional<Inst> def = s.match(value, G_INTRINSIC);
  const bool folds = def && def->input(0).intrinsic() == kVectorTable.intrinsicOf(row) &&
                     s.isInCurrentLoop(value) && !s.isDemanded(value);
  return folds ? def : std::nullopt;
}

unsigned laneBytesOf(const Selector& s, Value vector) { return s.typeOf(vector).element().bytes(); }

struct WideProduct {
  Widening rows;
  Value lhs;
  Value rhs;
};

std::optional<WideProduct> asWideProduct(const Selector& s, Inst product) {
  for (const Widening& rows : kWidenings) {
    const std::optional<Inst> lhs = matchRow(s, product.use(0), rows.extend);
    const std::optional<Inst> rhs = lhs ? matchRow(s, product.use(1), rows.extend) : lhs;
    if (lhs && rhs) return WideProduct{rows, lhs->use(1), rhs->use(1)};
  }
  return std::nullopt;
}

bool selectWideProduct(Selector& s, Inst inst) {
  const std::optional<WideProduct> wide = asWideProduct(s, inst);
  if (wide)
    s.emit(wide->rows.multiply, laneBytesOf(s, inst.def()) / 2, {inst.def()},
           {wide->lhs, wide->rhs});
  return wide.has_value();
}

/// `sum = total + term`, if the term can be folded.
bool selectAccumulation(Selector& s, Value sum, Value total, Value term) {
  if (!s.hasOneUse(term)) return false;
  const unsigned bytes = laneBytesOf(s, sum);
  const auto accumulate = [&](Opcode row, unsigned narrowest, Operand first, Operand second) {
    s.emit(row, narrowest, {tied(sum)}, {total, first, second});
    return true;
  };
  if (const std::optional<Inst> product = s.matchSole(term, G_MUL)) {
    const std::optional<WideProduct> wide = asWideProduct(s, *product);
    return wide ? accumulate(wide->rows.multiplyAdd, bytes / 2, wide->lhs, wide->rhs)
                : accumulate(VMla, bytes, product->use(0), product->use(1));
  }
  for (const auto& [shift, row] : {std::pair(VSshr, VSsra), std::pair(VUshr, VUsra)}) {
    if (const std::optional<Inst> shifted = matchRow(s, term, shift))
      return accumulate(row, bytes, shifted->use(1), imm(*s.constantOf(shifted->use(2))));
  }
  for (const Widening& rows : kWidenings) {
    if (const std::optional<Inst> product = matchRow(s, term, rows.multiply))
      return accumulate(rows.multiplyAdd, bytes / 2, product->use(1), product->use(2));
    if (const std::optional<Inst> extension = matchRow(s, term, rows.extend)) {
      s.emit(rows.add, bytes / 2, {sum}, {total, extension->use(1)});
      return true;
    }
  }
  return false;
}

struct Lane {
  Value vector;
  int64_t index = 0;
};

/// Where the number is that a vector repeats.
std::optional<Lane> asRepeatedLane(const Selector& s, Value value) {
  if (const std::optional<Inst> splat = matchRow(s, value, VDup))
    return Lane{splat->use(1), *s.constantOf(splat->use(2))};
  if (s.opcodeOf(value) != G_BUILD_VECTOR || !s.isInCurrentLoop(value) || s.isDemanded(value))
    return std::nullopt;
  const Value scalar = splatOf(s.function(), value);
  return scalar && s.bankOf(scalar) == Bank::Fpr ? std::optional(Lane{scalar}) : std::nullopt;
}

bool selectProductByLane(Selector& s, Inst inst) {
  for (const size_t side : {1, 0}) {
    const std::optional<Lane> lane = asRepeatedLane(s, inst.use(side));
    if (!lane) continue;
    const unsigned bytes = laneBytesOf(s, inst.def());
    const Value other = inst.use(1 - side);
    if (inst.opcode == G_FMUL) {
      s.emit(VFmulLane, bytes, {inst.def()}, {other, lane->vector, imm(lane->index)});
    } else {
      s.emit(VFmlaLane, bytes, {tied(inst.def())},
             {inst.use(2), other, lane->vector, imm(lane->index)});
    }
    return true;
  }
  return false;
}

}  // namespace

bool selectFusedOnVectors(Selector& s, Inst inst) {
  switch (inst.opcode) {
    case G_ADD:
      return selectAccumulation(s, inst.def(), inst.use(0), inst.use(1)) ||
             selectAccumulation(s, inst.def(), inst.use(1), inst.use(0));
    case G_MUL: return selectWideProduct(s, inst);
    case G_FMUL:
    case G_FMA: return selectProductByLane(s, inst);
    default: return false;
  }
}

}  // namespace lathe::aarch64
