#include "isel/amdgpu/legalize/atomics.h"

#include <algorithm>

#include "isel/amdgpu/intrinsics.h"
#include "mir/build/atomic_updates.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

struct UpdateRows {
  Opcode update;
  /// For 32 bits, and for 64.
  std::array<Opcode, 2> inMemory;
  std::array<Opcode, 2> inShared;
};

constexpr auto kUpdateRows = std::to_array<UpdateRows>({
    {G_ATOMICRMW_XCHG, {atomic_swap, atomic_swap_x2}, {ds_wrxchg_rtn_b32, ds_wrxchg_rtn_b64}},
    {G_ATOMICRMW_ADD, {atomic_add, atomic_add_x2}, {ds_add_rtn_u32, ds_add_rtn_u64}},
    {G_ATOMICRMW_AND, {atomic_and, atomic_and_x2}, {ds_and_rtn_b32, ds_and_rtn_b64}},
    {G_ATOMICRMW_OR, {atomic_or, atomic_or_x2}, {ds_or_rtn_b32, ds_or_rtn_b64}},
    {G_ATOMICRMW_XOR, {atomic_xor, atomic_xor_x2}, {ds_xor_rtn_b32, ds_xor_rtn_b64}},
    {G_ATOMICRMW_MIN, {atomic_smin, atomic_smin_x2}, {ds_min_rtn_i32, ds_min_rtn_i64}},
    {G_ATOMICRMW_UMIN, {atomic_umin, atomic_umin_x2}, {ds_min_rtn_u32, ds_min_rtn_u64}},
    {G_ATOMICRMW_MAX, {atomic_smax, atomic_smax_x2}, {ds_max_rtn_i32, ds_max_rtn_i64}},
    {G_ATOMICRMW_UMAX, {atomic_umax, atomic_umax_x2}, {ds_max_rtn_u32, ds_max_rtn_u64}},
    {G_ATOMICRMW_UINC_WRAP, {atomic_inc, atomic_inc_x2}, {ds_inc_rtn_u32, ds_inc_rtn_u64}},
    {G_ATOMICRMW_UDEC_WRAP, {atomic_dec, atomic_dec_x2}, {ds_dec_rtn_u32, ds_dec_rtn_u64}},
    {G_ATOMICRMW_FADD, {atomic_add_f32, atomic_add_f64}, {ds_add_rtn_f32, ds_add_rtn_f64}},
    {G_ATOMICRMW_FMIN, {atomic_min_f32, atomic_min_f64}, {ds_min_rtn_f32, ds_min_rtn_f64}},
    {G_ATOMICRMW_FMAX, {atomic_max_f32, atomic_max_f64}, {ds_max_rtn_f32, ds_max_rtn_f64}},
    {G_ATOMIC_CMPXCHG_WITH_SUCCESS,
     {atomic_cmpswap, atomic_cmpswap_x2},
     {ds_cmpst_rtn_b32, ds_cmpst_rtn_b64}},
});

bool isUpdate(Inst inst) {
  const Shape shape = infoOf(inst.opcode).shape;
  return shape == Shape::AtomicUpdate || shape == Shape::CompareExchange;
}

bool mayBePrivate(const Function& function, Inst update) {
  const Type pointer = function.typeOf(update.use(0));
  const bool knowsAperture =
      gpuOf(function).has(GpuTrait::ApertureRegisters) || abiOf(function) == GpuAbi::Hsa;
  return pointer == p5 || (pointer == p0 && function.typeOf(update.def()).bits() == 64 &&
                           !update.has(kNotPrivate) && knowsAperture);
}

/// Gives the old value.
Value updateAlone(Builder& builder, Inst update, Value pointer) {
  const Access access = {update.access().align, update.access().isVolatile};
  const Value old = builder.load(builder.typeOf(update.def()), pointer, access);
  const Value next =
      update.defCount == 1
          ? buildUpdate(builder, update.opcode, old, update.use(1))
          : builder.select(builder.compare(Predicate::Eq, old, update.use(1)), update.use(2), old);
  builder.store(next, pointer, access);
  return old;
}

Value updateEitherWay(SsaEditor& editor, Inst update) {
  const Variable old = editor.addVariable(editor.typeOf(update.def()));
  const BlockId elsewhere = editor.goOnIf(
      editor.emit(G_INTRINSIC, s1, {operandFor(Intrinsic::IsPrivate), update.use(0)}));
  const BlockId after = editor.addBlock();
  const Value offset = editor.resize(G_ANYEXT, s32, editor.cast(G_PTRTOINT, s64, update.use(0)));
  editor.write(old, updateAlone(editor, update, editor.cast(G_INTTOPTR, p5, offset)));
  editor.jump(after);

  editor.setBlock(elsewhere);
  std::vector<Operand> operands(update.operands().begin(), update.operands().end());
  for (Operand& def : std::span(operands).first(update.defCount))
    def = editor.function().addValue(editor.typeOf(def.value()));
  editor.emitInst(update.opcode, update.defCount, operands);
  editor.latest().addFlags(update.flags() | kNotPrivate);
  editor.write(old, operands[0].value());
  editor.jump(after);
  editor.setBlock(after);
  return editor.read(old);
}

}  // namespace

Opcode rowForUpdate(Opcode update, Type type, bool isShared) {
  if (type == Type::vector(2, s16) && update == G_ATOMICRMW_FADD)
    return isShared ? ds_pk_add_rtn_f16 : atomic_pk_add_f16;
  const auto* const rows = std::ranges::find(kUpdateRows, update, &UpdateRows::update);
  if (rows == kUpdateRows.end() || type.isVector() || (type.bits() != 32 && type.bits() != 64))
    return kNoRow;
  return (isShared ? rows->inShared : rows->inMemory)[type.bits() / 64];
}

bool hasAtomicUpdate(const Function& function, Inst update) {
  if (update.opcode == G_ATOMICRMW_XCHG || update.opcode == G_ATOMICRMW_ADD) return true;
  const Gpu& gpu = gpuOf(function);
  const Type pointer = function.typeOf(update.use(0));
  const Type type = function.typeOf(update.def());
  if (!hasRow(gpu, rowForUpdate(update.opcode, type, pointer == p3))) return false;
  if (pointer == p3 || update.has(kOnHalves)) return true;

  const bool isInAgent = gpu.has(GpuTrait::RemoteAtomicsInAgent);
  if (isInAgent && update.access().scope != Scope::System) return true;
  if (!infoOf(update.opcode).has(kFloat))
    return update.has(kNotRemote) || update.has(kNotFineGrained);
  if (update.opcode == G_ATOMICRMW_FADD && type.bits() == 32 &&
      gpu.has(GpuTrait::EarlyFloatAtomics) &&
      (pointer == p0 || (type == s32 && !update.has(kMayFlush)))) {
    return false;
  }
  return update.has(kNotFineGrained) || (isInAgent && update.has(kNotRemote));
}

void avoidPrivateAtomics(Function& function, SsaEditor& editor) {
  const auto isAffected = [&](Inst inst) { return isUpdate(inst) && mayBePrivate(function, inst); };
  if (std::ranges::none_of(function.insts, isAffected)) return;
  editor.begin(function);
  for (const BlockId block : function.blocks.ids()) {
    editor.rewrite(block, [&](InstId id) {
      const Inst inst = function.insts[id];
      if (!isAffected(inst)) return editor.keep(id);
      editor.forwardInputs(inst);
      const Value old = editor.typeOf(inst.use(0)) == p5 ? updateAlone(editor, inst, inst.use(0))
                                                         : updateEitherWay(editor, inst);
      editor.replace(inst.def(), old);
      if (inst.defCount == 2)
        editor.replace(inst.def(1), editor.compare(Predicate::Eq, old, inst.use(1)));
      editor.erase(id);
    });
  }
  editor.finish();
}

}  // namespace lathe::amdgpu
