// The intrinsics: atomics on 128 bits, checksums, reserved registers and the cycle counter.

#include <vector>

#include "isel/aarch64/select/select.h"
#include "isel/select/intrinsic_rows.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

void selectCycleCounter(Selector& s, Inst inst) { s.emit(ReadCounter, 8, {inst.def()}, {}); }

template <Opcode kOpcode>
void selectChecksum(Selector& s, Inst inst) {
  s.emit(kOpcode, 4, {inst.def()}, {inst.use(1), inst.use(2)});
}

void selectReserved(Selector& s, Inst inst) {
  const int64_t number = s.constantOf(inst.use(1)).value_or(-1);
  if (number < 0 || number > numberOf(x28) ||
      !s.function().attributes.reservedRegisters.contains(x0 + number))
    fail("only a reserved register can be read or written by name");
  inst.defCount == 1 ? s.emit(ReadReserved, 8, {inst.def()}, {imm(number)})
                     : s.emit(WriteReserved, 8, {}, {imm(number), inst.use(2)});
}

/// The frame record keeps x30 meanwhile.
void selectStripSignature(Selector& s, Inst inst) {
  s.function().attributes.keepsFramePointer = true;
  s.emit(StripSignature, 8, {inst.def()}, {inst.use(1)});
}

/// With LSE2 an aligned `ldp` is atomic. Its two registers must differ, though one be unused.
void selectPairLoad(Selector& s, Inst inst) {
  s.emit(LoadPair, 8, {early(inst.def(0)), early(inst.def(1))}, {Address{inst.use(1)}});
}

template <Opcode kOpcode>
void selectOnPair(Selector& s, Inst inst) {
  std::vector<Operand> operands = {early(inst.def(0)), early(inst.def(1)), early(s.temporary(s32))};
  operands.insert(operands.end(), inst.inputs().begin() + 1, inst.inputs().end());
  s.emit(kOpcode, 8, 3, operands);
}

constexpr auto kRows = std::to_array<IntrinsicRow>({
#define INTRINSIC(name, results, inputs, select) {results, inputs, select},
#include "isel/aarch64/intrinsics.def"
#undef INTRINSIC
});

}  // namespace

void addIntrinsicRules(SelectionRules& rules) {
  rules.on({G_INTRINSIC, G_INTRINSIC_W_SIDE_EFFECTS},
           selectIntrinsic<kRows, selectVectorIntrinsic>);
}

}  // namespace lathe::aarch64
