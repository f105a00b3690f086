#include "isel/emit/annotator.h"

#include <algorithm>

#include "isel/emit/assembler.h"
#include "isel/select/inline_asm.h"
#include "mir/inline_asm.h"
#include "runtime/object/architecture.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;
using runtime::StackMap;
using runtime::ValueLocation;

namespace {

/// Reads operands in turn. Allocated code may come from text, so none is taken on trust.
class Reader {
 public:
  explicit Reader(std::span<const Operand> operands) : rest_(operands) {}

  bool isAtEnd() const { return rest_.empty() || rest_[0].is(OperandKind::Clobbers); }
  bool at(OperandKind kind) const { return !rest_.empty() && rest_[0].is(kind); }
  Operand take() {
    if (rest_.empty()) refuse();
    return std::exchange(rest_, rest_.subspan(1))[0];
  }
  Operand take(OperandKind kind) {
    if (!at(kind)) refuse();
    return take();
  }
  std::span<const Operand> rest() const { return rest_; }

  [[noreturn]] static void refuse() { fail("inline asm or a stack map has the wrong operands"); }

 private:
  std::span<const Operand> rest_;
};

}  // namespace

void Annotator::begin(const Function& function, const PassOptions& options, FrameView frame,
                      uint64_t frameSize) {
  function_ = &function;
  options_ = &options;
  frame_ = frame;
  frameSize_ = frameSize;
  isNeeded_ = function.debug || function.attributes.isPatchable || function.hasInlineAsm();
  shadowEnd_ = 0;
  asmPlaces_.clear();
  maps_.clear();
  insts_.clear();
  shared_.clear();
  isShared_ = false;
}

std::span<const uint8_t> Annotator::before(InstId id, uint32_t offset) {
  const Inst inst = function_->insts[id];
  start_ = offset;
  code_.clear();
  if (shadowEnd_ > offset &&
      (handles(inst) || isCall(inst) || function_->machine().info(inst.opcode).has(kTerminator))) {
    runtime::appendNops(function_->machine().arch, shadowEnd_ - offset, code_);
  }
  if (function_->debug) insts_.emplace_back(stream_.note(here()), id);
  if (isShared_) shared_.push_back(id);
  if (handles(inst)) inst.opcode == INLINEASM ? addAsm(inst) : addSite(inst);
  return code_;
}

int64_t Annotator::numberIn(Operand operand) const {
  if (operand.is(OperandKind::Imm)) return operand.imm();
  if (!operand.is(OperandKind::Literal)) Reader::refuse();
  return static_cast<int64_t>(function_->literals[operand.literal()][0]);
}

std::vector<AsmPlace> Annotator::placesOf(Inst inst, const InlineAsm& assembly) const {
  using enum AsmPlace::Kind;
  std::vector<AsmPlace> places(assembly.operands.size());
  Reader inputs(inst.inputs().subspan(1));
  for (AsmPlace& place : places) place.bytes = inputs.take(OperandKind::Imm).imm();
  Reader results(inst.defs());
  for (const uint8_t at : assembly.results) {
    if (assembly.operands[at].condition) continue;
    places[at].kind = Register;
    places[at].reg = results.take(OperandKind::Reg).reg();
  }
  for (const uint8_t at : assembly.arguments) {
    const Operand first = inputs.take();
    if (first.is(OperandKind::Reg)) {
      places[at] = {Register, first.reg(), places[at].bytes};
    } else if (!first.is(OperandKind::Address)) {
      places[at] = {.kind = Number, .number = numberIn(first)};
    } else if (inputs.at(OperandKind::Symbol)) {
      places[at] = {
          .kind = Symbol, .number = first.displacement(), .symbol = inputs.take().symbol()};
    } else {
      const StackLocation base = inputs.at(OperandKind::Slot)
                                     ? frame_.locate(inputs.take().slot())
                                     : StackLocation{inputs.take(OperandKind::Reg).reg(), 0};
      places[at] = {Memory, base.base, 0, int64_t{base.offset} + first.displacement()};
    }
    if (first.is(OperandKind::Address)) inputs.take(OperandKind::None);
  }
  return places;
}

void Annotator::addAsm(Inst inst) {
  const InlineAsm& assembly =
      function_->inlineAsm(Reader(inst.inputs()).take(OperandKind::Asm).inlineAsm());
  std::vector<AsmPlace> places = placesOf(inst, assembly);
  std::vector<uint8_t> movesOut;
  for (size_t at = 0; at < places.size(); ++at) {
    const Reg borrowed = borrowedRegisterOf(function_->machine(), assembly, at);
    if (borrowed == Reg::None || places[at].kind != AsmPlace::Kind::Register) continue;
    const Reg allocated = std::exchange(places[at].reg, borrowed);
    assembly.operands[at].isOutput
        ? function_->machine().asmSyntax->appendMove(allocated, borrowed, movesOut)
        : function_->machine().asmSyntax->appendMove(borrowed, allocated, code_);
  }
  std::vector<uint8_t> bytes;
  if (assembly.emit) {
    bytes = assembly.emit(places);
  } else if (!isEmpty(assembly)) {
    bytes = assemble(assembly, places);
  }
  bytes.insert(bytes.end(), movesOut.begin(), movesOut.end());
  if (const unsigned unit = runtime::infoOf(function_->machine().arch).codeUnit;
      bytes.size() % unit != 0) {
    fail("inline asm for this CPU must be a multiple of ", unit, " bytes long");
  }
  code_.insert(code_.end(), bytes.begin(), bytes.end());
}

/// Gives the instructions. Their labels and relocations, and what the text puts in other sections,
/// wait for the ObjectBuilder.
std::vector<uint8_t> Annotator::assemble(const InlineAsm& assembly,
                                         std::span<const AsmPlace> places) {
  runtime::Object object =
      required(options_->assembler).assemble(function_->module(), assembly, places);
  std::vector<uint8_t> bytes;
  for (runtime::Section& section : object.sections) {
    if (section.name == ".text") bytes = std::move(section.bytes);
  }
  asmPlaces_.push_back(stream_.note(here()));
  stream_.output().asms.push_back({0, std::move(object)});
  return bytes;
}

std::vector<ValueLocation> Annotator::locationsOf(std::span<const Operand> recorded) const {
  using enum ValueLocation::Kind;
  std::vector<ValueLocation> locations;
  for (Reader reader(recorded); !reader.isAtEnd();) {
    const auto bytes = static_cast<uint16_t>(reader.take(OperandKind::Imm).imm());
    const Operand first = reader.take();
    if (first.is(OperandKind::Reg)) {
      locations.push_back({Register, bytes, frame_.dwarfNumberOf(first.reg())});
    } else if (first.is(OperandKind::Slot) || first.is(OperandKind::Address)) {
      const bool isAddress = first.is(OperandKind::Address);
      const StackLocation place =
          frame_.locate((isAddress ? reader.take(OperandKind::Slot) : first).slot());
      locations.push_back({bytes == 0 ? Address : InMemory, bytes == 0 ? uint16_t{8} : bytes,
                           frame_.dwarfNumberOf(place.base),
                           int64_t{place.offset} + (isAddress ? first.displacement() : 0)});
      if (isAddress) reader.take(OperandKind::None);
    } else {
      locations.push_back({Constant, bytes, 0, numberIn(first)});
    }
  }
  return locations;
}

/// Allocated code no longer says what is live, so these are all that the convention keeps.
std::vector<ValueLocation> Annotator::liveOutsOf(Inst patchPoint) const {
  const Machine& machine = function_->machine();
  const RegSet vectors = machine.bank(Bank::Fpr).allocatable;
  RegSet kept = machine.bank(Bank::Gpr).allocatable | vectors;
  if (isCall(patchPoint))
    kept -= machine.clobberSets[patchPoint.operands().back().clobbers()].registers;
  if (machine.patchScratch != Reg::None) kept.erase(machine.patchScratch);
  for (const Operand result : patchPoint.defs()) kept.insert(result.reg());
  const uint16_t vectorBytes = function_->attributes.features.contains(Feature::Avx) ? 32 : 16;
  std::vector<ValueLocation> live;
  kept.forEach([&](Reg reg) {
    live.push_back({ValueLocation::Kind::Register,
                    vectors.contains(reg) ? vectorBytes : uint16_t{8}, frame_.dwarfNumberOf(reg)});
  });
  std::ranges::sort(live, {}, &ValueLocation::reg);
  return live;
}

/// A call of a symbol is as long as one of an address, so that either can replace the other while a
/// thread is in the callee.
void Annotator::addPatchPointCode(Operand target, uint32_t bytes) {
  const Arch arch = function_->machine().arch;
  std::vector<uint8_t> call;
  if (!target.is(OperandKind::Symbol)) {
    if (numberIn(target) != 0) call = runtime::callThroughScratch(arch, numberIn(target));
  } else {
    const runtime::ArchInfo& info = runtime::infoOf(arch);
    call.assign(info.siteCall.begin(), info.siteCall.end());
    for (const runtime::Relocation& field : info.siteCallRelocations)
      stream_.relocate(here() + field.offset, field.kind, target.symbol(), field.addend);
  }
  call = runtime::paddedTo(arch, bytes, std::move(call));
  code_.insert(code_.end(), call.begin(), call.end());
}

void Annotator::addSite(Inst inst) {
  Reader reader(inst.inputs());
  StackMap map = {.id = static_cast<uint64_t>(numberIn(reader.take())),
                  .function = function_->symbol};
  map.bytes = reader.take(OperandKind::Imm).imm();
  map.frameSize = frameSize_;
  if (map.bytes > kLargestSite) Reader::refuse();
  const CodeStream::NoteId place = stream_.note(here());
  const Arch arch = function_->machine().arch;
  map.hasSwitch = options_->forJit && map.bytes >= runtime::callBytes(arch);
  if (inst.opcode == STACKMAP) {
    shadowEnd_ = here() + map.bytes;
    if (map.hasSwitch) runtime::appendNops(arch, runtime::switchBytes(arch), code_);
  } else {
    const Operand target = reader.take();
    addPatchPointCode(target, map.bytes);
    if (target.is(OperandKind::Symbol)) {
      map.targetSymbol = target.symbol();
    } else {
      map.targetAddress = numberIn(target);
    }
    for (int32_t skipped = reader.take(OperandKind::Imm).imm(); skipped > 0; --skipped)
      reader.take();
    map.kind = isCall(inst) ? StackMap::Kind::PatchPoint : StackMap::Kind::AnyRegisterPatchPoint;
    map.recordsResult = !isCall(inst) && inst.defCount != 0;
    map.liveOuts = liveOutsOf(inst);
  }
  map.locations = locationsOf(reader.rest());
  if (map.recordsResult) {
    map.locations.insert(map.locations.begin(), {ValueLocation::Kind::Register, 8,
                                                 frame_.dwarfNumberOf(inst.first[0].reg())});
  }
  maps_.emplace_back(place, std::move(map));
}

void Annotator::finish() {
  if (!isNeeded_) return;
  CompiledFunction& output = stream_.output();
  for (size_t at = 0; at < asmPlaces_.size(); ++at)
    output.asms[at].offset = stream_.offsetOf(asmPlaces_[at]);
  for (auto& [place, map] : maps_) {
    map.offset = stream_.offsetOf(place);
    output.stackMaps.push_back(std::move(map));
  }
  if (!function_->debug) return;
  CompiledFunction::Debug& debug = output.debug.emplace(function_->debug);
  debug.insts.reserve(insts_.size());
  for (const auto& [place, id] : insts_) debug.insts.push_back({stream_.offsetOf(place), id});
  debug.ranges = findRanges(*function_, debug.insts, shared_, output.size, frame_);
}

}  // namespace lathe::isel
