#include "isel/amdgpu/forms.h"

#include <algorithm>
#include <vector>

#include "isel/amdgpu/generation.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

using Operands = std::span<const Operand>;

bool isNumber(Operand operand, int32_t most) {
  return operand.is(OperandKind::Imm) && operand.imm() >= 0 && operand.imm() <= most;
}

size_t successorsOf(Opcode terminator) {
  return terminator == Return || terminator == EndProgram ? 0 : terminator == Jump ? 1 : 2;
}

class FormChecker {
 public:
  explicit FormChecker(const Function& function) : function_(function), gpu_(gpuOf(function)) {}

  bool fits(Inst inst) const {
    if (!std::ranges::all_of(inst.operands(), [&](Operand each) { return isSatisfiable(each); }))
      return false;
    if (isGeneric(inst.opcode))
      return function_.stage < Stage::RegAlloc ? fitsMove(inst) : fitsAllocatedCopy(inst);
    return encodingOf(inst.opcode).format == Format::Pseudo ? fitsPseudo(inst) : fitsRow(inst);
  }

 private:
  Bank bankOf(Operand value) const { return function_.values[value.value()].bank; }
  unsigned sizeOf(Operand value) const {
    return function_.machine().bank(bankOf(value)).unitsFor(function_.typeOf(value.value()));
  }

  /// No scalar value is wider than four registers, and none is fixed to any that cannot be
  /// allocated.
  bool isSatisfiable(Operand operand) const {
    if (!operand.isValue()) return true;
    if ((sizeOf(operand) > 4 && bankOf(operand) != Bank::Vector) ||
        operand.constraint() == Constraint::RegisterOrSlot)
      return false;
    if (operand.constraint() != Constraint::Fixed) return true;
    const Reg first = operand.fixedReg();
    const Reg last = first + (sizeOf(operand) - 1);
    return last < vgpr(kVectorCount) &&
           (RegSet::range(first, last) - function_.machine().bank(bankOf(operand)).allocatable)
               .empty();
  }

  /// Whether the operand starts a run of registers in the bank that is long enough for `letter`.
  bool isIn(Bank bank, Operand operand, char letter) const {
    const unsigned units = unitsOf(letter, gpu_);
    if (operand.is(OperandKind::Reg)) {
      const Reg end = bank == Bank::Vector ? vgpr(kVectorCount) : vgpr(0);
      return isVector(operand.reg()) == (bank == Bank::Vector) && operand.reg() + units <= end;
    }
    const unsigned first = operand.constraint() == Constraint::Part ? operand.firstUnit() : 0;
    return operand.isValue() && bankOf(operand) == bank && first + units <= sizeOf(operand);
  }

  bool fitsResult(Format format, Operand result, char letter) const {
    const bool isScalar = format < Format::Vop1 || format == Format::Smem ||
                          format == Format::Clock || letter == 'm' || letter == 's';
    return isIn(isScalar ? Bank::Scalar : Bank::Vector, result, letter);
  }

  bool fitsInput(Format format, Operand input, char letter) const {
    if (format >= Format::Mfma || letter == 'v') return isIn(Bank::Vector, input, letter);
    if (format == Format::Sopk) return isIn(Bank::Scalar, input, letter);
    if (input.is(OperandKind::Imm) || isIn(Bank::Scalar, input, letter)) return true;
    return isVectorAlu(format) && letter != 'm' && letter != 's' &&
           isIn(Bank::Vector, input, letter);
  }

  /// Takes the row's inputs off the front of `rest`.
  bool takeInputs(const Encoding& row, Operands& rest) const {
    for (const char letter : row.inputs) {
      if (rest.empty() || !fitsInput(row.format, rest.front(), letter)) return false;
      rest = rest.subspan(1);
    }
    return true;
  }

  bool fitsAddress(Inst inst) const {
    using enum OperandKind;
    if (inst.inputs().empty() || !inst.input(0).is(Address)) return false;
    const Operand base = inst.input(1);
    const Operand index = inst.input(2);
    const int32_t offset = inst.input(0).displacement();
    const auto reaches = [&](int32_t least, int32_t end) {
      return least <= offset && offset < end;
    };
    const auto hasIndex = [&](char letter) { return isIn(Bank::Vector, index, letter); };
    switch (encodingOf(inst.opcode).format) {
      case Format::Smem:
        return isIn(Bank::Scalar, base, 'q') && index.is(None) && reaches(0, 1 << 20);
      case Format::Ds:
        return (base.is(None) || base.is(Symbol)) && hasIndex('w') && reaches(0, 1 << 16);
      default: break;
    }
    switch (segmentOf(inst.modifiers())) {
      case Segment::Flat:
        return base.is(None) && hasIndex('q') && generationOf(gpu_).flatOffsets.contains(offset);
      case Segment::Global:
        return (base.is(None) ? hasIndex('q') : isIn(Bank::Scalar, base, 'q') && hasIndex('w')) &&
               generationOf(gpu_).globalOffsets.contains(offset) &&
               gpu_.has(GpuTrait::GlobalAccesses);
      case Segment::Buffer:
        return (base.is(None) || isIn(Bank::Scalar, base, 'w')) &&
               (index.is(None) || hasIndex('w')) && kBufferOffsets.contains(offset);
      case Segment::Private:
        if (base.is(Slot)) return index.is(None) && offset >= 0;
        return base.is(None) && hasIndex('w') && reaches(0, 4096);
    }
    return false;
  }

  bool fitsRow(Inst inst) const {
    const Encoding& row = encodingOf(inst.opcode);
    const auto fitsLetter = [&](Operand result, char letter) {
      return fitsResult(row.format, result, letter);
    };
    const bool dropsOldValue =
        row.format == Format::Memory && !row.inputs.empty() && inst.defCount == 0;
    if (!dropsOldValue && !std::ranges::equal(inst.defs(), row.results, fitsLetter)) return false;

    if (hasAddress(row.format) && !fitsAddress(inst)) return false;
    Operands rest = inst.inputs().subspan(hasAddress(row.format) ? 3 : 0);
    if (!takeInputs(row, rest)) return false;
    if (row.format == Format::Memory && segmentOf(inst.modifiers()) == Segment::Buffer)
      return rest.size() == 1 && isIn(Bank::Scalar, rest[0], 'x');
    if (row.readsResult() && (inst.modifiers() & kStartsAtZero) == 0) {
      if (rest.empty() || !fitsResult(row.format, rest[0], row.results[0])) return false;
      rest = rest.subspan(1);
    }
    if (rest.size() != 1) return rest.empty();
    if (row.format == Format::Vopc) return rest[0].is(OperandKind::Keyword);
    return row.format < Format::Clock && isNumber(rest[0], (1 << 24) - 1);
  }

  /// Each run of the allocator sees one bank, so these cannot cross to the other.
  bool fitsMove(Inst inst) const {
    if (inst.defCount != 1 || !inst.first[0].isValue()) return false;
    const Operand result = inst.first[0];
    const Operands inputs =
        inst.inputs().first(inst.opcode == EXTRACT_SUBREG ? 1 : inst.inputs().size());
    unsigned total = 0;
    for (const Operand input : inputs) {
      if (!input.isValue() || input.constraint() != Constraint::Register ||
          bankOf(input) != bankOf(result))
        return false;
      total += sizeOf(input);
    }
    switch (inst.opcode) {
      case G_PHI:
        return std::ranges::all_of(inputs,
                                   [&](Operand input) { return sizeOf(input) == sizeOf(result); });
      case COPY:
      case REG_SEQUENCE: return total == sizeOf(result);
      case EXTRACT_SUBREG:
        return total >= sizeOf(result) && isNumber(inst.input(1), total - sizeOf(result));
      default: return false;
    }
  }

  bool fitsAllocatedCopy(Inst copy) const {
    if (copy.opcode != COPY) return false;
    const Operand to = copy.first[0];
    const Operand from = copy.input(0);
    const bool leavesLanes = isIn(Bank::Scalar, to, 'w') && isIn(Bank::Vector, from, 'w');
    return copy.bytes() == 4 && (to.is(OperandKind::Reg) || from.is(OperandKind::Reg)) &&
           !leavesLanes;
  }

  bool fitsHalves(Inst inst) const {
    const Encoding& low = encodingOf(rowsOnHalvesOf(inst.opcode)[0]);
    const Encoding& high = encodingOf(rowsOnHalvesOf(inst.opcode)[1]);
    Operands rest = inst.inputs();
    return inst.defCount == 1 && fitsResult(low.format, inst.first[0], 'q') &&
           takeInputs(low, rest) && takeInputs(high, rest) && rest.empty();
  }

  bool fitsPseudo(Inst inst) const {
    using enum OperandKind;
    const Operands inputs = inst.inputs();
    const auto takes = [&](size_t count) { return inst.defCount == 0 && inputs.size() == count; };
    const auto givesAddress = [&](char letter, OperandKind of) {
      return inst.defCount == 1 && isIn(Bank::Scalar, inst.first[0], letter) &&
             inputs.size() == 2 && inputs[0].is(of) && inputs[1].is(Imm);
    };
    switch (rowOf(inst.opcode)) {
      case Row::ScalarAdd64:
      case Row::ScalarSub64:
      case Row::VectorAdd64:
      case Row::VectorSub64:
      case Row::VectorSelect64: return fitsHalves(inst);
      case Row::FrameAddress: return givesAddress('w', Slot);
      case Row::SymbolAddress: return givesAddress('q', Symbol);
      case Row::SharedAddress: return givesAddress('w', Symbol);
      case Row::Release:
      case Row::Acquire: return takes(1) && isNumber(inputs[0], static_cast<int>(Scope::System));
      case Row::Undefined: return inst.defCount == 1 && inputs.empty();
      case Row::Split: return inst.defCount > 0 && inputs.size() == 1;
      case Row::Trap: return takes(0) || (takes(1) && isIn(Bank::Scalar, inputs[0], 'q'));
      case Row::Keep:
      case Row::Return: return inst.defCount == 0;
      case Row::Parameters:
        return isEntryPoint(function_) ? inputs.size() == 1 && inputs[0].is(Imm) : inputs.empty();
      case Row::Call:
        return isCall(inst) && (inputs[0].is(Symbol) || isIn(Bank::Scalar, inputs[0], 'q'));
      case Row::BranchLanes:
        return takes(2) && isIn(Bank::Scalar, inputs[0], 'm') && isNumber(inputs[1], 1);
      default: return takes(0);
    }
  }

  const Function& function_;
  const Gpu& gpu_;
};

}  // namespace

void checkForms(const Function& function) {
  const FormChecker checker(function);
  const auto require = [&](bool holds, Inst inst, std::string_view what) {
    if (!holds) fail("'", print(function, inst), "' has the wrong ", what);
  };
  std::vector<InstId> unchecked;
  for (const BlockId block : function.blocks.ids()) {
    const List<InstId>& insts = function.blocks[block].insts;
    unchecked.insert(unchecked.end(), insts.begin(), insts.end());
    const Inst terminator = function.terminatorOf(block);
    require(function.blocks[block].successors.size() == successorsOf(terminator.opcode), terminator,
            "number of successors");
  }
  std::vector<bool> isListed(function.values.size());
  for (size_t at = 0; at < unchecked.size(); ++at) {
    const Inst inst = function.insts[unchecked[at]];
    require(checker.fits(inst), inst, "operands");
    for (const Operand input : inst.inputs()) {
      if (!input.isValue() || isListed[input.value().index()]) continue;
      isListed[input.value().index()] = true;
      const ValueInfo& value = function.values[input.value()];
      if (value.isRematerializable) unchecked.push_back(value.def);
    }
  }
}

}  // namespace lathe::amdgpu
