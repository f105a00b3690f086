// A function for each opcode and type, which runs every form of the opcode on edge operands.

#include "tests/fuzz/generators.h"
#include "tests/fuzz/mir_writer.h"

namespace lathe::fuzz {
namespace {

using namespace mir;
using test::Bits;

/// A run's inputs are three operands of the batch's type, and then words for those of other types.
constexpr unsigned kOperandCount = 3;
constexpr unsigned kOperandBytes = 32;
constexpr DataType kOthers = {32, false, 32};
constexpr unsigned kStride = kOperandCount * kOperandBytes + 128;

/// Each type that some target has registers for, and a few that none has.
std::vector<DataType> allTypes() {
  std::vector<DataType> types = {{1},   {5},         {24},          {48},          {96},
                                 {128}, {128, true}, {1, false, 4}, {32, false, 3}};
  for (const DataType lane : {DataType{8}, {16}, {32}, {64}, {16, true}, {32, true}, {64, true}}) {
    types.push_back(lane);
    for (const unsigned bits : {64U, 128U, 256U}) {
      if (bits > lane.bits) types.push_back(lane.withLanes(bits / lane.bits));
    }
  }
  return types;
}

/// Over all lanes of all runs, the first operand takes every edge, with every edge of the second if
/// `inPairs`.
Inputs edgeInputs(DataType type, bool inPairs) {
  const std::vector<Bits> edges = edgesOf(type);
  const std::vector<Bits> words = edgesOf(kOthers);
  const size_t count = edges.size();
  const size_t cases = inPairs ? count * count : count;
  Inputs inputs = {.runs = static_cast<unsigned>((cases + type.lanes - 1) / type.lanes),
                   .stride = kStride};
  for (unsigned run = 0; run < inputs.runs; ++run) {
    const size_t first = run * type.lanes;
    for (unsigned operand = 0; operand < kOperandCount; ++operand) {
      for (size_t at = first; at < first + type.lanes; ++at) {
        const std::array choices = {at, at / count, at / count + 2 * at + 1};
        appendLane(inputs.bytes, type, edges[choices[operand] % count]);
      }
      inputs.bytes.resize(run * kStride + (operand + 1) * kOperandBytes);
    }
    for (size_t at = first; at < first + kOthers.lanes; ++at) {
      appendLane(inputs.bytes, kOthers, words[(at / count + at % count * 5) % words.size()]);
    }
  }
  return inputs;
}

/// `constant` takes the place of the second operand of the main type.
void writeForm(MirWriter& code, const Operation& operation, std::optional<Bits> constant) {
  unsigned taken = 0;
  const MirWriter::Values results = code.apply(operation, [&](DataType type) {
    if (type.bits != operation.type.bits || type.isFloat != operation.type.isFloat) {
      const InputPlace place = {"%own", kOperandCount * kOperandBytes};
      return code.convert(code.load(kOthers.withLanes(type.lanes), place, 16), type, true);
    }
    const unsigned operand = taken++ % kOperandCount;
    if (constant && operand == 1) return MirWriter::literal(type, *constant);
    return code.load(type, {"%own", operand * kOperandBytes}, 16);
  });
  for (const TypedValue& result : results) code.observe(result);
  code.endPart("");
}

/// Selectors have forms of their own for these.
bool hasImmediateForms(const Operation& operation) {
  const Shape shape = infoOf(operation.opcode).shape;
  return !operation.type.isFloat &&
         (shape == Shape::Binary || shape == Shape::Overflow || shape == Shape::Compare);
}

Batch batchFor(DataType type, bool withConstants) {
  Batch batch = {Language::Mir, edgeInputs(type, !withConstants)};
  for (const std::vector<Operation>& forms : operationsOn(type)) {
    if (withConstants && !hasImmediateForms(forms[0])) continue;
    // The forms that a GPU can run get a function of their own.
    for (const bool inLibrary : {false, true}) {
      TestFunction function = {.name = concat(infoOf(forms[0].opcode).name, '.', type.lanes, 'x',
                                              type.element(), withConstants ? ".constant" : "",
                                              inLibrary ? ".cpu" : "")};
      MirWriter code(function);
      for (const Operation& form : forms) {
        if (needsLibrary(form) != inLibrary) continue;
        if (!withConstants) writeForm(code, form, {});
        for (const Bits edge : withConstants ? edgesOf(type) : std::vector<Bits>()) {
          writeForm(code, form, edge);
        }
      }
      if (function.body.empty()) continue;
      code.line("G_RETURN");
      code.endPart();
      batch.functions.push_back(std::move(function));
    }
  }
  return batch;
}

}  // namespace

std::vector<Batch> edgeBatches() {
  std::vector<Batch> batches;
  for (const DataType type : allTypes()) {
    batches.push_back(batchFor(type, /*withConstants=*/false));
    if (!type.isFloat) batches.push_back(batchFor(type, /*withConstants=*/true));
  }
  return batches;
}

}  // namespace lathe::fuzz
