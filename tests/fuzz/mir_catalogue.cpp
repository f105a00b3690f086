#include "tests/fuzz/mir_catalogue.h"

#include <map>

#include "mir/text/spelling.h"

namespace lathe::fuzz {
namespace {

using namespace mir;
using test::isOneOf;

constexpr unsigned kMostVectorBits = 1024;
constexpr std::array kIntegerWidths = {1U, 8U, 16U, 24U, 32U, 64U, 128U};
constexpr std::array kFloatWidths = {16U, 32U, 64U, 128U};

/// The forms of one opcode at one type.
class Forms {
 public:
  Forms(Opcode opcode, DataType type) : opcode_(opcode), info_(infoOf(opcode)), type_(type) {}

  std::vector<Operation> list() && {
    const bool takesAnyBits = info_.has(kAmbiguous) || info_.shape == Shape::Shuffle;
    if (takesAnyBits || info_.has(kFloatInputs) == type_.isFloat) addByShape();
    return std::move(forms_);
  }

 private:
  void add(DataType other, unsigned detail = 0) {
    if (other.bits * other.lanes > kMostVectorBits) return;
    forms_.push_back({opcode_, type_, other, detail});
  }
  void addIf(bool holds) {
    if (holds) add(type_);
  }
  void addDetails(std::initializer_list<unsigned> details) {
    for (const unsigned detail : details) add(type_, detail);
  }

  void addByShape() {
    const bool isScalar = !type_.isVector();
    switch (info_.shape) {
      case Shape::Unary: return addIf(opcode_ != G_BSWAP || type_.bits % 16 == 0);
      case Shape::Binary: return addIf(type_.bits > 1 || !isOneOf(opcode_, {G_SDIV, G_SREM}));
      case Shape::Ternary:
      case Shape::Overflow:
      case Shape::Carry:
      case Shape::FloatAndInteger: return add(type_);
      case Shape::Compare: return addPredicates();
      case Shape::ThreeWayCompare: add(type_.integers(2)); return add(type_.integers(32));
      case Shape::PointerOffset: return addIf(type_.bits == 64);
      case Shape::ClassTest:
        return addDetails({1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 0x60, 0x204, 0x1f8, 0x3c});
      case Shape::Widen:
      case Shape::Narrow:
      case Shape::Convert: return addConversions();
      case Shape::Reinterpret: return addBitCasts();
      case Shape::Select:
        if (!isScalar) add({1});
        return add(type_.flags());
      case Shape::Merge: return addMerges();
      case Shape::Unmerge:
        if (!isScalar) return add(type_.element());
        if (!type_.isFloat && type_.bits % 2 == 0) add({type_.bits / 2});
        if (!type_.isFloat && type_.bits % 4 == 0) add({type_.bits / 4});
        return;
      case Shape::ExtractElement:
      case Shape::InsertElement:
        // A lane past the last stands for one that is chosen at run time.
        if (!isScalar) addDetails({0, type_.lanes / 2, type_.lanes - 1, type_.lanes});
        return;
      case Shape::Shuffle: return addShuffles();
      case Shape::Reduce:
      case Shape::OrderedReduce: return addIf(!isScalar);
      case Shape::Store: return addDetails({0, 1});
      case Shape::BulkMemory:
        if (type_ == DataType{8}) addDetails({0, 1, 7, 16, 33, 100});
        return;
      case Shape::AtomicUpdate:
      case Shape::CompareExchange:
        return addIf(isScalar && type_ == type_.stored() && type_.bits <= 64);
      // Every function has loads, constants and addresses, and random ones have branches and calls.
      // The rest compute nothing, and have text tests.
      default: return;
    }
  }

  void addPredicates() {
    const std::span<const std::string_view> words =
        type_.isFloat ? std::span<const std::string_view>(text::kFloatPredicates.words)
                      : text::kIntegerPredicates.words;
    for (unsigned at = 0; at < words.size(); ++at) {
      if (!words[at].empty()) add(type_.flags(), at);
    }
  }

  void addConversions() {
    if (opcode_ == G_ADDRSPACE_CAST) return;
    const bool toFloat = info_.has(kFloatResult);
    for (const unsigned bits : toFloat ? std::span<const unsigned>(kFloatWidths) : kIntegerWidths) {
      if (info_.shape == Shape::Widen && bits <= type_.bits) continue;
      if (info_.shape == Shape::Narrow && bits >= type_.bits) continue;
      if (bits <= 64 || type_.lanes <= 2) add({bits, toFloat, type_.lanes});
    }
  }

  /// A G_PTR_ADD brings the casts of pointers with it.
  void addBitCasts() {
    if (opcode_ != G_BITCAST) return;
    const unsigned size = type_.bits * type_.lanes;
    for (const unsigned bits : kIntegerWidths) {
      if (size % bits != 0 || size / bits > 32) continue;
      add({bits, false, size / bits});
      if (std::ranges::count(kFloatWidths, bits) > 0) add({bits, true, size / bits});
    }
  }

  void addMerges() {
    if (type_.isVector()) return;
    for (const unsigned count : {2U, 3U, 4U, 8U, 16U}) {
      if (opcode_ == G_BUILD_VECTOR) {
        add(type_.withLanes(count));
      } else if (!type_.isFloat && count * type_.bits <= 128) {
        add({count * type_.bits});
      }
    }
  }

  void addShuffles() {
    if (!type_.isVector()) return;
    for (unsigned seed = 0; seed < 12; ++seed) add(type_, seed);
    add(type_.withLanes(2), 12);
    add(type_.withLanes(std::min(2 * type_.lanes, 32U)), 13);
  }

  const Opcode opcode_;
  const OpcodeInfo& info_;
  const DataType type_;
  std::vector<Operation> forms_;
};

}  // namespace

const std::vector<std::vector<Operation>>& operationsOn(DataType type) {
  static std::map<DataType, std::vector<std::vector<Operation>>> known;
  std::vector<std::vector<Operation>>& operations = known[type];
  if (!operations.empty()) return operations;
  for (unsigned opcode = 0; opcode < kFirstMachineOpcode; ++opcode) {
    std::vector<Operation> forms = Forms(static_cast<Opcode>(opcode), type).list();
    if (!forms.empty()) operations.push_back(std::move(forms));
  }
  return operations;
}

bool isApproximate(Opcode opcode) { return opcode >= G_FSIN && opcode <= G_FPOWI; }

bool needsLibrary(const Operation& operation) {
  const auto& [opcode, type, other, detail] = operation;
  const bool isWide = std::max(type.bits, other.bits) > 64;
  if (isOneOf(opcode, {G_SDIV, G_UDIV, G_SREM, G_UREM})) return isWide;
  if (isWide && (type.isFloat || other.isFloat)) return true;
  if (isOneOf(opcode, {G_FSIN, G_FCOS}) || (opcode >= G_FEXP && opcode <= G_FLOG10)) {
    return type.bits > 32;
  }
  return isApproximate(opcode) || opcode == G_FREM;
}

}  // namespace lathe::fuzz
