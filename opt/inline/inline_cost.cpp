#include "opt/inline/inline_cost.h"

#include <algorithm>

#include "mir/clauses.h"
#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

// The largest callee that is inlined, and what adds to that.
constexpr unsigned kThreshold = 25;
constexpr unsigned kBonusForHint = 10;
constexpr unsigned kBonusInLoop = 40;
/// For each argument that is a constant or the address of a slot, since either will fold.
constexpr unsigned kBonusForKnownArgument = 7;
constexpr unsigned kMostKnownArguments = 4;
constexpr unsigned kLargestThreshold =
    kThreshold + kBonusForHint + kBonusInLoop + kMostKnownArguments * kBonusForKnownArgument;
// Beside a loop, or calls of its own, the call of a callee costs little. A copy costs compile time.
constexpr unsigned kPenaltyForCall = 20;
constexpr unsigned kPenaltyForLoops = 70;
constexpr unsigned kThresholdForOnlyCall = 150;
/// A callee up to this much larger than its call is inlined anywhere.
constexpr unsigned kSlack = 3;

constexpr float kLikelyFrequency = 0.6F;

// A caller may grow by this much, and by its own size again.
constexpr int64_t kLeastGrowth = 2500;
constexpr int64_t kMostFrameBytes = 4096;
constexpr int64_t kMostRecursiveFrameBytes = 256;

bool callsUnwinder(const Function& function, Inst call) {
  if (opcodeOf(function, call.use(1)) != G_GLOBAL_VALUE) return false;
  return function.symbolOf(function.defOf(call.use(1)).input(0).symbol()).name == "_Unwind_Resume";
}

bool catchesAll(const Function& function, Inst invoke) {
  bool found = false;
  forEachClause(invoke.inputs(), [&](Clause clause) {
    found |=
        clause.kind == Clause::Kind::Catch && !function.caughtTypes[clause.selectors[0].imm() - 1];
  });
  return found;
}

void summarizeCall(const Function& function, Inst call, CalleeSummary& summary) {
  const Value callee = call.use(1);
  const bool callsItself = opcodeOf(function, callee) == G_GLOBAL_VALUE &&
                           function.defOf(callee).input(0).symbol() == function.symbol;
  summary.isInlinable &= !callsItself && call.callKind() != CallKind::MustTail;
  summary.prefersOwnFrame |= call.has(kNoDuplicate) && !function.machine().isGpu();
  summary.hasTailCalls |= call.callKind() == CallKind::Tail;
  summary.mayThrow |= !call.has(kNoUnwind);
  if (function.personality && callsUnwinder(function, call)) summary.fitsInInvoke = false;
  // It would become an invoke, which cannot have such an argument.
  if (function.signatureOf(call.input(0).signature()).returnsSwiftError())
    summary.fitsInInvoke = false;
  summary.passesLongVectors |= std::ranges::any_of(call.operands(), [&](Operand operand) {
    return operand.isValue() && function.typeOf(operand.value()).isVector() &&
           function.typeOf(operand.value()).bits() > 128;
  });
}

/// What changes the code of a function's whole body.
auto codeSettingsOf(const FunctionAttributes& attributes) {
  return std::tie(attributes.stackAlign, attributes.stackProtector, attributes.marksBranchTargets,
                  attributes.returnSigning, attributes.noJumpTables, attributes.noImplicitFloat,
                  attributes.noFloatRegisters, attributes.noX87, attributes.reservedRegisters,
                  attributes.hasStrictFloats, attributes.noRedZone,
                  attributes.needsExecutableStack);
}

bool passAlike(const Signature& call, const Signature& callee) {
  const auto match = [](const Parameter& lhs, const Parameter& rhs) {
    return lhs.type == rhs.type && lhs.isFloat == rhs.isFloat && lhs.role == rhs.role &&
           lhs.size == rhs.size;
  };
  return call.convention == callee.convention && !call.isVariadic() &&
         std::ranges::equal(call.parameters, callee.parameters, match) &&
         std::ranges::equal(call.results, callee.results, match);
}

}  // namespace

CalleeSummary::CalleeSummary(const Function& function) {
  const Signature& signature = function.ownSignature();
  isInlinable = !signature.isVariadic() && !isEntryPoint(signature.convention) &&
                !function.attributes.callsReturnsTwice && function.deadLabels.empty();
  for (const StackSlot& slot : function.slots)
    frameBytes += std::min<uint64_t>(slot.size, UINT32_MAX);
  for (const Parameter& parameter : signature.parameters) frameBytes += parameter.size;

  unsigned halves = 0;
  bool resumes = false;
  bool letsSomePass = false;
  for (const BlockId id : function.blocks.ids()) {
    const Block& block = function.blocks[id];
    isInlinable &= !block.label;
    bool awaitsInvokedCall = isCallingBlock(function, id);
    for (const InstId each : block.insts) {
      const Inst inst = function.insts[each];
      halves += sizeOf(function, inst) * (block.frequency < kColdFrequency ? 1 : 2);
      switch (inst.opcode) {
        case G_CALL:
          fitsInInvoke &= !std::exchange(awaitsInvokedCall, false) || isInvokedCall(inst);
          summarizeCall(function, inst, *this);
          if (block.frequency >= kLikelyFrequency) ++callCount;
          break;
        case G_RETURN: ++returnCount; break;
        case G_RESUME: resumes = handlesExceptions = mayThrow = true; break;
        case G_INVOKE:
          handlesExceptions = true;
          letsSomePass |= !catchesAll(function, inst);
          break;
        case G_DYN_STACKALLOC: growsStack = true; [[fallthrough]];
        case G_STACKSAVE:
        case G_STACKRESTORE:
        case G_FRAME_ADDRESS:
        case G_CALLER_STACK:
        case G_INLINEASM: prefersOwnFrame = true; break;
        case G_STACKMAP:
        case G_PATCHPOINT:
        case G_BRINDIRECT:
        case G_LONGJMP: isInlinable = false; break;
        default: break;
      }
    }
  }
  size = halves / 2;
  fitsInInvoke &= resumes || !letsSomePass;
}

bool CalleeSummary::isWorthKeeping(const Function& function) const {
  return isInlinable && (function.attributes.inlining == Inlining::Always ||
                         size <= (hasOneUse ? kThresholdForOnlyCall : kLargestThreshold));
}

InlineCost::InlineCost(const Function& caller, Options options)
    : caller_(caller),
      options_(options),
      sizeLeft_(kLeastGrowth),
      frameLeft_(options.isRecursive ? kMostRecursiveFrameBytes : kMostFrameBytes),
      personality_(caller.personality),
      caughtTypes_(&caller.caughtTypes) {
  for (const Block& block : caller.blocks) sizeLeft_ += block.insts.size();
}

bool InlineCost::accepts(CallSite site, const Callee& callee) {
  const FunctionAttributes& attributes = callee.body->attributes;
  const CalleeSummary& summary = callee.summary;
  if (site.call.has(kNoInline) || !summary.isInlinable) return false;
  if (attributes.inlining != Inlining::Always && !site.call.has(kAlwaysInline)) {
    if (!options_.weighs || !attributes.optimize || summary.prefersOwnFrame ||
        summary.size > thresholdFor(site, callee) ||
        static_cast<int64_t>(summary.frameBytes) > frameLeft_ ||
        codeSettingsOf(attributes) != codeSettingsOf(caller_.attributes)) {
      return false;
    }
  }
  if (!isLegal(site, callee)) return false;
  sizeLeft_ -= summary.size;
  // Slots that are live apart will share their memory, but a recursion takes no chances.
  if (options_.isRecursive) frameLeft_ = std::max<int64_t>(frameLeft_ - summary.frameBytes, 0);
  if (summary.handlesExceptions) {
    personality_ = callee.body->personality;
    if (callee.body->caughtTypes.size() > caughtTypes_->size())
      caughtTypes_ = &callee.body->caughtTypes;
  }
  return true;
}

bool InlineCost::isLegal(CallSite site, const Callee& callee) const {
  const Function& body = *callee.body;
  const CalleeSummary& summary = callee.summary;
  const Features own = caller_.attributes.features;
  if (body.attributes.features != own &&
      (!(body.attributes.features - own).empty() || summary.passesLongVectors))
    return false;
  const SignatureId called = site.call.input(0).signature();
  if (called != body.signature && !passAlike(caller_.signatureOf(called), body.ownSignature()))
    return false;
  if (summary.handlesExceptions) {
    // The selectors in its code are places in its own list.
    const auto [left, right] = std::ranges::mismatch(*caughtTypes_, body.caughtTypes);
    if ((personality_ && personality_ != body.personality) ||
        (left != caughtTypes_->end() && right != body.caughtTypes.end())) {
      return false;
    }
  }
  switch (site.call.callKind()) {
    case CallKind::Plain: return true;
    case CallKind::Invoke: return summary.fitsInInvoke;
    // A chain of tail calls must not start to use the stack.
    case CallKind::Tail:
      return !summary.hasTailCalls || caller_.ownSignature().results == body.ownSignature().results;
    default: return false;
  }
}

unsigned InlineCost::thresholdFor(CallSite site, const Callee& callee) const {
  const Block& block = caller_.blocks[site.block];
  const unsigned ofCall = sizeOf(caller_, site.call) + kSlack;
  if (sizeLeft_ <= 0) return ofCall;
  // A block that ends the program is marked cold, though all the work may be in it.
  const bool isCold = block.frequency < (block.isCold ? kLikelyFrequency : kColdFrequency);
  // The body of a C function that is only `inline` may well be the only one that there is.
  const bool isBusy = (!callee.body->loops.empty() || callee.summary.callCount > 1) &&
                      !callee.body->symbolOf(callee.body->symbol).isAvailableExternally;
  // A loop that works on its caller's object reloads the fields in every round, unless it is
  // inlined.
  const bool loopsOverLocal =
      callee.summary.callCount == 0 &&
      std::ranges::any_of(site.call.inputs().subspan(2), [&](Operand argument) {
        return opcodeOf(caller_, argument.value()) == G_FRAME_INDEX;
      });
  if (callee.summary.hasOneUse && options_.trustsUseCounts && !isCold &&
      (block.loop || !isBusy || loopsOverLocal)) {
    return kThresholdForOnlyCall;
  }
  if (isCold || caller_.attributes.prefersSize) return ofCall;
  const auto known = static_cast<unsigned>(std::ranges::count_if(
      site.call.inputs().subspan(2),
      [&](Operand argument) { return caller_.values[argument.value()].isRematerializable; }));
  const unsigned gain = kThreshold +
                        (callee.body->attributes.inlining == Inlining::Hinted ? kBonusForHint : 0) +
                        (block.loop ? kBonusInLoop : 0) +
                        std::min(known, kMostKnownArguments) * kBonusForKnownArgument;
  const unsigned penalty = callee.summary.callCount * kPenaltyForCall +
                           (callee.body->loops.empty() ? 0 : kPenaltyForLoops);
  return std::max(gain, ofCall + penalty) - penalty;
}

}  // namespace lathe::opt
