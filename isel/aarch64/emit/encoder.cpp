#include "isel/aarch64/emit/encoder.h"

#include <array>
#include <bit>

#include <asmjit/arm/a64assembler.h>

#include "runtime/loader/asmjit_versions.h"
#include "support/error.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

namespace aj = asmjit::a64;
using Id = aj::Inst::Id;
using asmjit::arm::ShiftOp;

/// A row has a letter for each operand in turn, as far as it needs them. A dot skips one.
enum class Size : char {
  OfVariant = 0,
  /// The operand is a result that is also the next input.
  Skipped = '-',
  Byte = 'b',
  Half = 'h',
  Word = 'w',
  DoubleWord = 'x',
  QuadWord = 'q',
  /// One number of twice the variant's size.
  Doubled = 'D',
  FourWords = 'S',
  EightBytes = '8',
  SixteenBytes = '6',
  LowerLane = 'l',
  UpperLane = 'u',
  /// These four have lanes of the variant's size, or for `DoubleLanes` twice that.
  Lanes = 'V',
  LowLanes = 'L',
  DoubleLanes = 'W',
  /// The next operand is its number.
  OneLane = 'E',
};

/// asmjit names an access by its size and its bank.
struct Family {
  Id whole;
  Id byte = whole;
  Id half = whole;
  Id vector = whole;
};

constexpr auto kAccessFamilies = std::to_array<Family>({
    {Id::kIdLdr, Id::kIdLdrb, Id::kIdLdrh, Id::kIdLdr_v},
    {Id::kIdStr, Id::kIdStrb, Id::kIdStrh, Id::kIdStr_v},
    {Id::kIdLdrsw, Id::kIdLdrsb, Id::kIdLdrsh},
    {.whole = Id::kIdLdp, .vector = Id::kIdLdp_v},
    {.whole = Id::kIdStp, .vector = Id::kIdStp_v},
    {Id::kIdLdar, Id::kIdLdarb, Id::kIdLdarh},
    {Id::kIdStlr, Id::kIdStlrb, Id::kIdStlrh},
});

/// The assembler takes no more than so many operands.
constexpr size_t kMostOperands = 6;

struct Encoding {
  constexpr Encoding(std::string_view letters, Id id) : family{id} {
    for (size_t at = 0; at < letters.size(); ++at) {
      if (letters[at] != '.') sizes[at] = static_cast<Size>(letters[at]);
    }
    for (const Family& each : kAccessFamilies) {
      if (each.whole == id) family = each;
    }
  }

  Id idFor(unsigned bytes, bool isInVector) const {
    if (isInVector) return family.vector;
    return bytes == 1 ? family.byte : bytes == 2 ? family.half : family.whole;
  }

  Family family;
  std::array<Size, kMostOperands> sizes{};
};

constexpr auto kEncodings = std::to_array<Encoding>({
#define INSTRUCTION(name, sizes, id, ...) {sizes, Id::kId##id},
#include "isel/aarch64/instructions.def"
#undef INSTRUCTION
});

ShiftOp shiftOpOf(unsigned keyword) {
  constexpr std::array kOps = {ShiftOp::kLSL,  ShiftOp::kLSR,  ShiftOp::kASR,  ShiftOp::kROR,
                               ShiftOp::kUXTB, ShiftOp::kUXTH, ShiftOp::kUXTW, ShiftOp::kSXTB,
                               ShiftOp::kSXTH, ShiftOp::kSXTW};
  const unsigned index = keyword - static_cast<unsigned>(Modifier::Lsl);
  if (index >= kOps.size()) fail("expected a shift or an extension");
  return kOps[index];
}

/// Whether what follows a register extends it.
bool isExtended(std::span<const Operand> following) {
  return following.size() == 2 && following[0].is(OperandKind::Keyword) &&
         following[0].keyword() >= static_cast<unsigned>(Modifier::Uxtb);
}

/// asmjit puts two codes of its own before the first condition.
asmjit::Imm conditionCodeOf(unsigned keyword) {
  return {keyword + static_cast<unsigned>(asmjit::arm::CondCode::kEQ)};
}

unsigned idOf(Reg reg) { return reg == xzr ? unsigned{aj::Gp::kIdZr} : codeOf(asGeneral(reg)); }

aj::LATHE_ASMJIT_CLASS(VecV, Vec) vector(Reg reg) { return aj::v(codeOf(asVector(reg))); }

asmjit::Operand scalar(Reg reg, unsigned bytes) {
  if (!isVector(reg)) {
    if (bytes == 8) return aj::x(idOf(reg));
    return aj::w(idOf(reg));
  }
  const auto whole = vector(reg);
  switch (bytes) {
    case 1: return whole.b();
    case 2: return whole.h();
    case 4: return whole.s();
    case 8: return whole.d();
    default: return whole;
  }
}

aj::Vec inLanes(Reg reg, unsigned laneBytes, bool isLowHalf = false) {
  aj::Vec lanes = vector(reg);
  if (isLowHalf) lanes = lanes.d();
  runtime::setLaneSize(lanes, std::countr_zero(laneBytes));
  return lanes;
}

asmjit::Operand sized(Reg reg, Size size, unsigned bytes) {
  switch (size) {
    case Size::OfVariant: return scalar(reg, bytes);
    case Size::Lanes:
    case Size::LowLanes: return inLanes(reg, bytes, size == Size::LowLanes);
    case Size::DoubleLanes: return inLanes(reg, 2 * bytes);
    case Size::Byte: return scalar(reg, 1);
    case Size::Half: return scalar(reg, 2);
    case Size::Word: return scalar(reg, 4);
    case Size::QuadWord: return scalar(reg, 16);
    case Size::Doubled: return scalar(reg, 2 * bytes);
    case Size::FourWords: return inLanes(reg, 4);
    case Size::EightBytes: return vector(reg).b8();
    case Size::SixteenBytes: return vector(reg).b16();
    case Size::LowerLane: return vector(reg).d(0);
    case Size::UpperLane: return vector(reg).d(1);
    default: return scalar(reg, 8);
  }
}

/// An address is the last of the operands, but for its keyword.
aj::Mem memoryAt(std::span<const Operand> address) {
  const auto base = aj::x(idOf(address[1].reg()));
  const Operand keyword = address.size() > 3 ? address[3] : Operand();
  if (address[2].is(OperandKind::Reg)) {
    const unsigned index = idOf(address[2].reg());
    const unsigned amount = std::countr_zero(address[0].scale());
    if (keyword == Operand()) return aj::ptr(base, aj::x(index), aj::lsl(amount));
    return aj::ptr(base, aj::w(index), asmjit::arm::Shift(shiftOpOf(keyword.keyword()), amount));
  }
  const int32_t offset = address[0].displacement();
  if (keyword == Operand()) return aj::ptr(base, offset);
  return keyword == operandFor(Modifier::PreIndex) ? aj::ptr_pre(base, offset)
                                                   : aj::ptr_post(base, offset);
}

}  // namespace

class Encoder::Assembly {
 public:
  Assembly() {
    check(code_.init(asmjit::Environment(asmjit::Arch::kAArch64)));
    check(code_.attach(&assembler_));
    extendsWords_ = assembler_.add(aj::x0, aj::x0, aj::w0, aj::uxtw(0)) == runtime::kEncoded;
  }

  void begin(const Function& function) {
    function_ = &function;
    // Nothing but bytes is ever put in the holder, so rewinding is all the reset that it needs.
    check(runtime::rewind(assembler_));
  }

  uint32_t offset() const { return static_cast<uint32_t>(assembler_.offset()); }
  const uint8_t* data() const { return runtime::bytesOf(assembler_); }
  void putBytes(std::span<const uint8_t> bytes) {
    check(assembler_.embed(bytes.data(), bytes.size()));
  }
  void putWord(uint32_t word) { check(assembler_.embed(&word, sizeof word)); }

  void encode(Opcode opcode, unsigned bytes, std::span<const Operand> operands) {
    const Encoding& encoding = kEncodings[static_cast<size_t>(rowOf(opcode))];
    std::array<asmjit::Operand, kMostOperands> converted;
    size_t count = 0;
    const size_t first = encoding.sizes[0] == Size::Skipped ? 1 : 0;
    for (size_t at = first; at < std::min(operands.size(), kMostOperands); ++at) {
      const Operand operand = operands[at];
      asmjit::Operand& next = converted[count++];
      if (operand.is(OperandKind::Reg)) {
        const Size size =
            extendsWords_ && isExtended(operands.subspan(at + 1)) ? Size::Word : encoding.sizes[at];
        next = size == Size::OneLane ? inLanes(operand.reg(), bytes).at(operands[++at].imm())
                                     : sized(operand.reg(), size, bytes);
      } else if (operand.is(OperandKind::Address)) {
        next = memoryAt(operands.subspan(at));
        break;
      } else if (!operand.is(OperandKind::Keyword)) {
        next = numberFor(opcode, bytes, operand);
      } else if (at + 1 == operands.size()) {
        next = conditionCodeOf(operand.keyword());
      } else {
        next = asmjit::Imm(asmjit::arm::Shift(shiftOpOf(operand.keyword()), operands[++at].imm()));
      }
    }
    const bool isInVector =
        !operands.empty() && operands[0].is(OperandKind::Reg) && isVector(operands[0].reg());
    check(assembler_.aj::Assembler::_emit(encoding.idFor(bytes, isInVector), converted[0],
                                          converted[1], converted[2], &converted[3]),
          opcode);
  }

 private:
  asmjit::Imm numberFor(Opcode opcode, unsigned bytes, Operand number) const {
    if (number.is(OperandKind::Imm) && bytes == 4) return {static_cast<uint32_t>(number.imm())};
    if (number.is(OperandKind::Imm)) return {int64_t{number.imm()}};
    if (!number.is(OperandKind::Literal)) check(runtime::kInvalidImmediate, opcode);
    const uint64_t bits = function_->literals[number.literal()][0];
    if (opcode == FMovImm) return {std::bit_cast<double>(bits)};
    return {bits};
  }

  void check(asmjit::Error error, Opcode opcode = Undefined) const {
    if (error == runtime::kEncoded) [[likely]]
      return;
    if (error == runtime::kOutOfMemory) throw std::bad_alloc();
    fail("cannot encode ", machine().info(opcode).name, " (asmjit error ",
         static_cast<unsigned>(error), ")");
  }

  asmjit::CodeHolder code_;
  aj::Assembler assembler_;
  /// Else it wants the whole register named. That changed within version 1.13.
  bool extendsWords_ = false;
  const Function* function_ = nullptr;
};

Encoder::Encoder() : assembly_(std::make_unique<Assembly>()) {}
Encoder::~Encoder() = default;

void Encoder::begin(const Function& function) { assembly_->begin(function); }
uint32_t Encoder::offset() const { return assembly_->offset(); }
std::span<const uint8_t> Encoder::bytes() const { return {assembly_->data(), offset()}; }
void Encoder::putBytes(std::span<const uint8_t> bytes) { assembly_->putBytes(bytes); }
void Encoder::putWord(uint32_t word) { assembly_->putWord(word); }

void Encoder::encode(Opcode opcode, unsigned bytes, std::span<const Operand> operands) {
  assembly_->encode(opcode, bytes, operands);
}

}  // namespace lathe::aarch64
