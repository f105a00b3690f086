// Parameters, calls and returns whose signature is not legal. The target plans how each value
// travels; this file cuts values into the planned pieces and puts them together again.
#include <algorithm>
#include <utility>

#include "isel/legalize/actions.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// Results that travel in memory are at most this much aligned, whatever their types prefer.
constexpr Align kResultAlign(16);

void makePlan(Rewriter& r, const Signature& signature, SignaturePlan& plan) {
  plan.legal.parameters.clear();
  plan.legal.results.clear();
  plan.parameters.clear();
  plan.results.clear();
  plan.returnsInMemory = false;
  const Status planned =
      guarded([&] { r.rules().calls.plan(signature, r.rules().features(), plan); });
  if (!planned) r.refuse(planned.error().message());

  if (plan.returnsInMemory && signature.returnsSwiftError())
    r.refuse("the results beside a swifterror must fit in registers");

  plan.legal.convention = signature.convention;
  plan.legal.fixedCount = std::nullopt;
  if (!signature.isVariadic()) return;
  uint32_t fixed = plan.returnsInMemory ? 1 : 0;
  for (uint32_t at = 0; at < *signature.fixedCount; ++at) fixed += plan.parameters[at].pieces;
  plan.legal.fixedCount = fixed;
}

/// The values of one side of a signature, as they are and as they travel.
struct Transfer {
  std::span<const Parameter> original;
  std::span<const Passing> passings;
  std::span<const Parameter> legal;
};

Transfer parametersOf(const Signature& signature, const SignaturePlan& plan) {
  return {signature.parameters, plan.parameters,
          std::span(plan.legal.parameters).subspan(plan.returnsInMemory ? 1 : 0)};
}

Transfer resultsOf(const Signature& signature, const SignaturePlan& plan) {
  return {signature.results, plan.results, plan.legal.results};
}

/// Changes the width of each lane. Pointers keep theirs.
Value withLanes(Rewriter& r, Value value, Type lane, Opcode extension) {
  if (r.typeOf(value).elementBits() == lane.bits()) return value;
  const std::span<Value> lanes = r.lanesOf(value);
  for (Value& each : lanes) each = r.resize(extension, lane, each);
  return r.gather(lanes);
}

/// Fills `pieces` with what the giver of `values` hands over.
void give(Rewriter& r, const Transfer& transfer, std::span<const Operand> values,
          std::span<Operand> pieces) {
  size_t next = 0;
  for (size_t at = 0; at < transfer.passings.size(); ++at) {
    const Passing passing = transfer.passings[at];
    if (passing.pieces == 0) continue;
    const Extension wanted = transfer.original[at].extension;
    const Opcode extension =
        wanted == Extension::None ? G_ANYEXT : extensionFor(wanted == Extension::Sign);
    Value value = values[at].value();
    if (passing.pushedLanes != 0) value = r.gather(r.lanesOf(value).first(passing.pieces));
    const Value extended = withLanes(r, value, passing.lane, extension);
    const std::span<Value> cut = r.scratch(passing.pieces);
    r.recut({&extended, 1}, transfer.legal[next].type, cut);
    for (const Value piece : cut) pieces[next++] = piece;
  }
  for (size_t at = transfer.passings.size(); at-- > 0;) {
    const uint32_t count = transfer.passings[at].pushedLanes;
    if (count == 0) continue;
    const std::span<const Value> lanes = r.lanesOf(values[at].value()).last(count);
    for (size_t lane = count; lane-- > 0;) r.rules().calls.pushResult(r, lanes[lane]);
  }
}

void addValues(Rewriter& r, std::span<const Parameter> parameters, std::span<Operand> defs) {
  for (size_t at = 0; at < parameters.size(); ++at) {
    defs[at] = r.function().addValue(parameters[at].type);
  }
}

Value joinPieces(Rewriter& r, Type type, Type lane, std::span<const Operand> pieces) {
  const std::span<Value> cut = r.scratch(pieces.size());
  std::ranges::transform(pieces, cut.begin(), &Operand::value);
  Value extended;
  r.recut(cut, type.elementBits() == lane.bits() ? type : type.withElement(lane), {&extended, 1});
  return withLanes(r, extended, type.element(), G_ANYEXT);
}

/// For a result with pushed lanes. Each of its others is one piece.
Value popLanes(Rewriter& r, Type type, Type lane, std::span<const Operand> pieces) {
  const std::span<Value> lanes = r.scratch(type.lanes());
  for (size_t at = 0; at < lanes.size(); ++at) {
    lanes[at] = at < pieces.size() ? joinPieces(r, type.element(), lane, pieces.subspan(at, 1))
                                   : r.rules().calls.popResult(r, type.element());
  }
  return r.gather(lanes);
}

/// Replaces `values` by what their receiver puts together from `pieces`.
void receive(Rewriter& r, const Transfer& transfer, std::span<const Operand> pieces,
             std::span<const Operand> values) {
  for (size_t at = 0; at < transfer.passings.size(); ++at) {
    const Passing passing = transfer.passings[at];
    const auto assemble = passing.pushedLanes == 0 ? joinPieces : popLanes;
    r.replace(values[at].value(),
              assemble(r, transfer.original[at].type, passing.lane, pieces.first(passing.pieces)));
    pieces = pieces.subspan(passing.pieces);
  }
}

/// Calls `visit` with the number and offset of each result in memory, and returns their size.
template <typename Visit>
uint64_t layOut(std::span<const Parameter> results, Visit visit) {
  uint64_t end = 0;
  uint64_t size = 0;
  for (size_t at = 0; at < results.size(); ++at) {
    const Align align = results[at].naturalAlign();
    const uint64_t offset = results[at].offset ? *results[at].offset : align.roundUp(end);
    visit(at, offset);
    end = offset + align.roundUp(results[at].type.bytes());
    size = std::max(size, end);
  }
  return size;
}

/// Memory for the results of a call. The callee may be another compiler's, and rely on the full
/// alignment of a vector.
Value allocateResults(Rewriter& r, std::span<const Parameter> results) {
  Align align = kResultAlign;
  const uint64_t size = layOut(results, [&](size_t at, uint64_t /*offset*/) {
    align = std::max(align, results[at].naturalAlign());
  });
  return r.stackAllocate(align.roundUp(size), align);
}

/// Whether it is a tail call whose results, as they travel, are just what this function returns.
bool passesResultsOn(const Rewriter& r, Inst call, const Signature& callee) {
  const Signature& own = r.function().ownSignature();
  return isTailCall(call) && callee.results == own.results && r.rules().calls.needsPlan(own);
}

}  // namespace

void lowerParameters(Rewriter& r, Inst inst) {
  const Signature& signature = r.function().ownSignature();
  CallState& state = r.callState();
  makePlan(r, signature, state.own);
  const std::span<Operand> pieces = r.scratch<Operand>(state.own.legal.parameters.size());
  addValues(r, state.own.legal.parameters, pieces);
  r.emitLegal(G_PARAMETERS, pieces.size(), pieces);

  const Transfer transfer = parametersOf(signature, state.own);
  if (state.own.returnsInMemory) state.resultAddress = pieces[0].value();
  receive(r, transfer, pieces.last(transfer.legal.size()), inst.defs());
}

void lowerReturn(Rewriter& r, Inst inst) {
  const Signature& signature = r.function().ownSignature();
  CallState& state = r.callState();
  if (const auto results = std::exchange(state.tailResults, std::nullopt)) {
    return r.emitLegal(G_RETURN, 0, *results);
  }
  if (state.own.returnsInMemory) {
    layOut(signature.results, [&](size_t at, uint64_t offset) {
      r.store(inst.use(at), state.resultAddress, {}, offset);
    });
  }
  const std::span<Operand> pieces = r.scratch<Operand>(state.own.legal.results.size());
  give(r, resultsOf(signature, state.own), inst.inputs(), pieces);
  r.emitLegal(G_RETURN, 0, pieces);
}

void lowerCall(Rewriter& r, Inst inst) {
  const Signature& signature = r.function().signatureOf(inst.input(0).signature());
  SignaturePlan& plan = r.callState().callee;
  makePlan(r, signature, plan);

  const size_t defCount = plan.legal.results.size();
  const std::span<Operand> operands =
      r.scratch<Operand>(defCount + 2 + plan.legal.parameters.size());
  addValues(r, plan.legal.results, operands);
  operands[defCount] = r.function().addSignature(plan.legal);
  operands[defCount + 1] = inst.input(1);
  const bool passesOn = passesResultsOn(r, inst, signature);
  Value resultAddress;
  if (plan.returnsInMemory) {
    resultAddress = passesOn ? r.callState().resultAddress : allocateResults(r, signature.results);
    operands[defCount + 2] = resultAddress;
  }
  const Transfer parameters = parametersOf(signature, plan);
  give(r, parameters, inst.inputs().subspan(2), operands.last(parameters.legal.size()));

  // A tail call must be followed by nothing but the return of its results.
  const bool keepsKind = passesOn || !isTailCall(inst) || plan.legal.results == signature.results;
  if (!keepsKind && inst.callKind() == CallKind::MustTail) {
    r.refuse("a musttail call must have the results of its caller");
  }
  r.emitLegal(G_CALL, defCount, operands,
              static_cast<unsigned>(keepsKind ? inst.callKind() : CallKind::Plain));
  if (passesOn) {
    r.callState().tailResults = r.function().arena().copy<Operand>(operands.first(defCount));
    for (const Operand def : inst.defs()) {
      r.replace(def.value(), r.function().undefined(r.typeOf(def.value())));
    }
    return;
  }

  receive(r, resultsOf(signature, plan), operands.first(defCount), inst.defs());
  if (plan.returnsInMemory) {
    layOut(signature.results, [&](size_t at, uint64_t offset) {
      r.replace(inst.def(at),
                r.load(signature.results[at].type, resultAddress, {kResultAlign}, offset));
    });
  }
}

}  // namespace lathe::isel
