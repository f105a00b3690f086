#include "isel/aarch64/emit/expander.h"

#include <array>
#include <bit>

#include "isel/aarch64/abi.h"
#include "isel/aarch64/emit/hints.h"
#include "isel/aarch64/immediates.h"
#include "isel/aarch64/runtime_support.h"
#include "isel/callee_pops.h"
#include "isel/select/operands.h"
#include "support/error.h"

namespace lathe::aarch64 {

using namespace mir;
using isel::imm;
using isel::StackLocation;
using runtime::RelocationKind;

namespace {

// Instruction words that lack only their registers.
constexpr uint32_t kAdrp = 0x9000'0000;
constexpr uint32_t kAdrHere = 0x1000'0000;
constexpr uint32_t kMrsCntvct = 0xd53b'e040;
constexpr uint32_t kPrfm = 0xf980'0000;
constexpr uint32_t kRet = 0xd65f'03c0;

RelocationKind lowBitsFor(unsigned accessBytes) {
  return static_cast<RelocationKind>(static_cast<unsigned>(RelocationKind::A64Access1) +
                                     std::countr_zero(accessBytes));
}

}  // namespace

void Expander::begin(const isel::PassContext& context) {
  context_ = &context;
  function_ = &context.function;
}

void Expander::expand(Inst inst) {
  if (inst.opcode == COPY) return expandCopy(inst);
  switch (rowOf(inst.opcode)) {
    case Row::Undefined:
    case Row::Parameters:
    case Row::Keep: return;
    case Row::Load:
    case Row::LoadSigned32:
    case Row::LoadSigned64:
    case Row::Store:
    case Row::LoadAlone:
    case Row::StoreAlone: return expandAccess(inst);
    case Row::AddressOf: return expandAddress(inst);
    case Row::LoadGot: return expandLoadGot(inst);
    case Row::CopyBytes: return expandCopyBytes(inst);
    case Row::Prefetch:
      return encoder_.putWord(kPrfm | (inst.input(2).imm() & 0xfff) << 10 |
                              codeOf(asGeneral(inst.input(0).reg())) << 5 |
                              (inst.input(1).imm() & 31));
    case Row::SelectVector:
      encoder_.putWord(Branch::on(static_cast<Condition>(inst.input(2).keyword())).to(8));
      return encoder_.put(MovVector, 16, {inst.first[0], inst.input(1)});
    case Row::AtomicSwap:
    case Row::AtomicClear:
    case Row::AtomicXor:
    case Row::AtomicOr:
    case Row::AtomicMax:
    case Row::AtomicMin:
    case Row::AtomicUmax:
    case Row::AtomicUmin:
    case Row::AtomicAdd: return expandAtomicUpdate(inst);
    case Row::CompareExchange: return expandCompareExchange(inst);
    case Row::SwapPair:
    case Row::AddPair:
    case Row::CompareExchangePair: return expandPairUpdate(inst);
    case Row::ReadCounter:
      return encoder_.putWord(kMrsCntvct | codeOf(asGeneral(inst.first[0].reg())));
    case Row::Allocate:
      encoder_.put(Sub, 8, {x17, sp, inst.input(0)});
      probeDownToScratch();
      alignStackPointer();
      return add(inst.first[0].reg(), sp, frame_.area().outgoingBytes());
    case Row::ReadReserved:
      return encoder_.put(Mov, 8, {inst.first[0], x0 + (inst.input(0).imm() & 31)});
    case Row::WriteReserved:
      return encoder_.put(Mov, 8, {x0 + (inst.input(0).imm() & 31), inst.input(1)});
    case Row::ReadStackPointer: return add(inst.first[0].reg(), sp, 0);
    case Row::WriteStackPointer: return add(sp, inst.first[0].reg(), 0);
    case Row::SaveVarargs: return expandSaveVarargs(inst);
    case Row::SetCanary:
    case Row::CheckCanary: return expandCanary(inst);
    case Row::StripSignature:
      encoder_.put(Mov, 8, {lr, inst.input(0)});
      encoder_.putWord(wordOf(Hint::StripLinkRegister));
      return encoder_.put(Mov, 8, {inst.first[0], lr});
    case Row::ThreadPointer:
    case Row::ThreadAddress:
    case Row::ThreadCall:
    case Row::Yield: return expandFixed(inst);
    case Row::Call:
    case Row::TailCall: return expandCall(inst);
    case Row::Ret: return encoder_.putWord(kRet);
    case Row::BrTable: return expandJumpTable(inst);
    case Row::Unreachable: return encoder_.put(Brk, 0, {imm(1)});
    case Row::Madd:
    case Row::Msub:
    case Row::Smaddl:
    case Row::Umaddl: separateFromAccess(inst); [[fallthrough]];
    default: return encoder_.encode(inst.opcode, inst.bytes(), inst.operands());
  }
}

std::optional<StackLocation> Expander::locate(const Operand* address) const {
  const Operand base = address[1];
  if (!address[2].is(OperandKind::None)) return std::nullopt;
  if (base.is(OperandKind::Reg)) return StackLocation{base.reg(), address->displacement()};
  if (!base.is(OperandKind::Slot)) return std::nullopt;
  const StackLocation slot = frame_.locate(base.slot());
  const int64_t offset = int64_t{slot.offset} + address->displacement();
  if (!fitsInt32(offset)) fail("an access lies 2 GiB or more from the stack pointer");
  return StackLocation{slot.base, static_cast<int32_t>(offset)};
}

std::optional<Transfer> Expander::asTransfer(Inst inst) const {
  if (inst.opcode == Load || inst.opcode == Store) {
    const std::optional<StackLocation> place = locate(&inst.first[1]);
    if (place) return Transfer{inst.opcode, inst.bytes(), inst.first[0].reg(), *place};
  } else if (inst.opcode == COPY) {
    const Operand to = inst.first[0];
    const Operand from = inst.first[1];
    if (from.is(OperandKind::Slot)) {
      return Transfer{Load, inst.bytes(), to.reg(), frame_.locate(from.slot())};
    }
    if (to.is(OperandKind::Slot)) {
      return Transfer{Store, inst.bytes(), from.reg(), frame_.locate(to.slot())};
    }
  }
  return std::nullopt;
}

void Expander::transfer(Transfer transfer, std::optional<Modifier> update) {
  auto& [opcode, bytes, data, place] = transfer;
  if (!isAccessOffset(place.offset, bytes)) {
    const int32_t low = isAccessOffset(place.offset & 0xfff, bytes) ? place.offset & 0xfff : 0;
    add(x16, place.base, place.offset - low);
    place = {x16, low};
  }
  encoder_.put(opcode, bytes,
               {data,
                Operand::ofAddress(place.offset, 1),
                place.base,
                {},
                update ? operandFor(*update) : Operand()});
}

void Expander::transferPair(const Transfer& lower, Reg second, std::optional<Modifier> update) {
  encoder_.put(lower.opcode == Load ? LoadPair : StorePair, lower.bytes,
               {lower.data,
                second,
                Operand::ofAddress(lower.place.offset, 1),
                lower.place.base,
                {},
                update ? operandFor(*update) : Operand()});
}

void Expander::add(Reg to, Reg base, int64_t offset) {
  if (offset == 0) return encoder_.put(Mov, 8, {to, base});
  const Opcode opcode = offset < 0 ? Sub : Add;
  const int64_t size = std::abs(offset);
  if (size >> 24 != 0) {
    // Only a 32-bit move takes the immediate's top bit for anything but its sign.
    encoder_.put(Mov, fitsInt32(size) ? 8 : 4, {x16, imm(size)});
    return encoder_.put(opcode, 8, {to, base, x16});
  }
  for (const int64_t part : {size & 0xfff000, size & 0xfff}) {
    if (part != 0) encoder_.put(opcode, 8, {to, std::exchange(base, to), imm(part)});
  }
}

void Expander::probe() { transfer({Load, 8, xzr, {sp, 0}}); }

void Expander::probeDownToScratch() {
  const uint32_t loop = encoder_.offset();
  probe();
  add(sp, sp, -isel::kProbeInterval);
  encoder_.put(Cmp, 8, {sp, x17});
  putBranchBack(Branch::on(Condition::Hi), loop);
  add(sp, x17, 0);
  probe();
}

void Expander::growStack(int32_t bytes) {
  if (bytes > Frame::kLargestInOneStep) {
    add(x17, sp, -bytes);
    return probeDownToScratch();
  }
  add(sp, sp, -bytes);
  if (bytes > isel::kProbeInterval - Frame::kLargestInOneStep) probe();
}

void Expander::alignStackPointer() {
  const Align align = frame_.area().outgoingAlign();
  if (align <= isel::kStackAlign) return;
  probe();
  add(x16, sp, 0);
  encoder_.put(And, 8, {sp, x16, imm(-static_cast<int64_t>(align.bytes()))});
  probe();
}

Expander::Reference Expander::referenceOf(const Operand* address) {
  if (address[1].is(OperandKind::Symbol)) return {address[1].symbol(), address->displacement()};
  return {context_->output.addConstant(function_->literals[address[1].literal()]),
          address->displacement()};
}

/// For the next instruction.
void Expander::relocate(RelocationKind kind, Reference reference) {
  stream_.relocate(encoder_.offset(), kind, reference.symbol, reference.offset);
}

void Expander::putPage(Reg to, RelocationKind kind, Reference reference) {
  relocate(kind, reference);
  encoder_.putWord(kAdrp | codeOf(asGeneral(to)));
}

void Expander::putAddress(Reg to, Reference reference) {
  putPage(to, RelocationKind::A64Page, reference);
  relocate(RelocationKind::A64Add, reference);
  encoder_.put(Add, 8, {to, to, imm(0)});
}

void Expander::putBranchBack(Branch branch, uint32_t target) {
  encoder_.putWord(branch.to(int64_t{target} - encoder_.offset()));
}

void Expander::expandCopy(Inst inst) {
  if (const std::optional<Transfer> spill = asTransfer(inst)) return transfer(*spill);
  const bool toVector = isVector(inst.first[0].reg());
  const bool fromVector = isVector(inst.first[1].reg());
  // Most CPUs rename a whole vector register for free, and not a part of one.
  const Opcode opcode = toVector != fromVector ? FMov : toVector ? MovVector : Mov;
  encoder_.encode(opcode, inst.bytes(), inst.operands());
}

void Expander::expandAccess(Inst inst) {
  const Operand* address = &inst.first[1];
  const Reg data = inst.first[0].reg();
  if (const std::optional<StackLocation> place = locate(address)) {
    return transfer({inst.opcode, inst.bytes(), data, *place});
  }
  if (address[1].is(OperandKind::Reg)) {
    return encoder_.encode(inst.opcode, inst.bytes(), inst.operands());
  }
  const Reference reference = referenceOf(address);
  putPage(x16, RelocationKind::A64Page, reference);
  relocate(lowBitsFor(inst.bytes()), reference);
  transfer({inst.opcode, inst.bytes(), data, {x16, 0}});
}

void Expander::expandAddress(Inst inst) {
  const Reg result = inst.first[0].reg();
  const int64_t displacement = inst.input(0).displacement();
  const Operand base = inst.input(1);
  if (base.is(OperandKind::Reg)) return add(result, base.reg(), displacement);
  if (!base.is(OperandKind::Slot)) return putAddress(result, referenceOf(&inst.input(0)));
  const StackLocation slot = frame_.locate(base.slot());
  add(result, slot.base, slot.offset + displacement);
}

/// A Cortex-A53 may get a 64-bit multiply-add wrong right after a memory access (erratum 835769).
void Expander::separateFromAccess(Inst multiplyAdd) {
  if (!function_->attributes.features.contains(Feature::FixCortexA53)) return;
  const bool isNarrow = multiplyAdd.bytes() == 4 && multiplyAdd.opcode <= Msub;
  if (isNarrow || multiplyAdd.operands().back() == xzr || encoder_.offset() == 0) return;
  // Every load, store and prefetch has bit 27 set and bit 25 clear.
  if ((encoder_.bytes().back() & 0x0a) == 0x08) encoder_.putWord(wordOf(Hint::Nop));
}

void Expander::loadGot(Reg to, SymbolId symbol) {
  putPage(to, RelocationKind::A64GotPage, {symbol});
  relocate(RelocationKind::A64GotLoad, {symbol});
  transfer({Load, 8, to, {to, 0}});
}

/// Either way the registers end as zero, so the guard's value does not linger in one.
void Expander::expandCanary(Inst inst) {
  const Operand guard = inst.input(1);
  if (guard.is(OperandKind::Imm)) {
    encoder_.putWord(readThreadPointer(x17));
  } else {
    loadGot(x17, guard.symbol());
  }
  transfer({Load, 8, x17, {x17, guard.is(OperandKind::Imm) ? guard.imm() : 0}});
  const StackLocation canary = frame_.locate(inst.input(0).slot());
  if (inst.opcode == SetCanary) {
    transfer({Store, 8, x17, canary});
    return encoder_.put(Mov, 8, {x17, xzr});
  }
  const Reg temporary = inst.first[0].reg();
  transfer({Load, 8, temporary, canary});
  encoder_.put(Subs, 8, {temporary, temporary, x17});
  encoder_.put(Mov, 8, {x17, xzr});
  encoder_.putWord(Branch::on(Condition::Eq).to(12));
  relocate(RelocationKind::A64Call, {inst.input(2).symbol()});
  encoder_.putWord(Branch::call().to(0));
  encoder_.put(Brk, 0, {imm(1)});
}

void Expander::expandLoadGot(Inst inst) {
  const Reg result = inst.first[0].reg();
  loadGot(result, inst.input(0).symbol());
  if (const int32_t offset = inst.input(1).imm(); offset != 0) add(result, result, offset);
}

void Expander::expandCall(Inst inst) {
  const Operand callee = inst.input(0);
  const bool returns = inst.opcode == Call;
  const FunctionAttributes& attributes = function_->attributes;
  if (callee.is(OperandKind::Symbol)) {
    relocate(returns ? RelocationKind::A64Call : RelocationKind::A64Jump, {callee.symbol()});
    encoder_.putWord((returns ? Branch::call() : Branch::always()).to(0));
  } else if (!returns && attributes.marksBranchTargets) {
    // Only a jump through x16 or x17 may land on `bti c`.
    encoder_.put(Mov, 8, {x16, callee});
    encoder_.put(Br, 8, {x16});
  } else {
    encoder_.put(returns ? Blr : Br, 8, {callee});
  }
  if (returns && attributes.marksReturnSites()) encoder_.putWord(wordOf(Hint::JumpTarget));
  if (!returns) return;
  if (const int32_t popped = isel::stackChangeOf(inst)) add(sp, sp, -popped);
  if (inst.variant != kLosesFramePointer) return;
  if (frame_.movesStackPointer())
    fail("a function whose stack pointer moves cannot call one in ghccc");
  add(fp, sp, frame_.size());
}

void Expander::expandFixed(Inst inst) {
  const isel::FixedCode code = fixedCodeOf(inst, *context_);
  code.relocateIn(stream_, encoder_.offset());
  encoder_.putBytes(code.bytes);
}

void Expander::expandJumpTable(Inst inst) {
  const SymbolId table = context_->output.addLocal(isel::CompiledFunction::JumpTable());
  putAddress(x16, {table, 0});
  encoder_.put(LoadSigned64, 4, {x17, Operand::ofAddress(0, 4), x16, inst.input(0)});
  stream_.startTable(encoder_.offset(), table);
  encoder_.putWord(kAdrHere | codeOf(x16));
  encoder_.put(Add, 8, {x16, x16, x17});
  encoder_.put(Br, 8, {x16});
}

void Expander::expandCopyBytes(Inst inst) {
  const Operand count = inst.input(2);
  const uint32_t loop = encoder_.offset();
  transferPair({Load, 8, x16, {inst.input(1).reg(), 16}}, x17, Modifier::PostIndex);
  transferPair({Store, 8, x16, {inst.input(0).reg(), 16}}, x17, Modifier::PostIndex);
  encoder_.put(Subs, 8, {count, count, imm(1)});
  putBranchBack(Branch::on(Condition::Ne), loop);
}

void Expander::expandSaveVarargs(Inst inst) {
  const StackLocation area = frame_.locate(inst.input(0).slot());
  add(x17, area.base, area.offset);
  const auto save = [&](Reg first, unsigned named, unsigned bytes, unsigned start) {
    // A named register may as well be saved with its neighbour.
    for (unsigned at = named & ~1U; at < kArgumentRegisters; at += 2) {
      const auto offset = static_cast<int32_t>(start + at * bytes);
      transferPair({Store, bytes, first + at, {x17, offset}}, first + (at + 1));
    }
  };
  save(x0, inst.input(1).imm(), 8, 0);
  save(v0, inst.input(2).imm(), 16, kSavedGprBytes);
}

}  // namespace lathe::aarch64
