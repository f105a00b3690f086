#include "jit/llvm/translate/body.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/ProfDataUtils.h>

#include "jit/llvm/translate/instructions/instructions.h"
#include "jit/llvm/translate/quote.h"
#include "jit/llvm/translate/refusals.h"

namespace lathe::jit::translate {
namespace {

using llvm::cast;
using llvm::Instruction;

/// Counting a function's values would take a pass over it, so their table starts from this guess.
constexpr size_t kValuesInBlock = 6;

constexpr std::string_view kNoFunclets =
    "exception handling with funclets, as on Windows, is not supported";

/// Asks for the next instruction, and for its operands, which lie just before it.
void prefetchAfter(const Instruction& instruction) {
  const auto* links =
      reinterpret_cast<const char*>(std::next(instruction.getIterator()).getNodePtr());
  __builtin_prefetch(links);
  __builtin_prefetch(links - sizeof(llvm::User) - sizeof(llvm::Use));
}

/// That the condition holds, if it tests what this call of `llvm.expect` gives. Else 0.
double expectedProbability(const llvm::CallInst& expectation, const llvm::Value& condition) {
  constexpr double kExpected = 2000.0 / 2001;
  const auto* const expected = llvm::dyn_cast<llvm::ConstantInt>(expectation.getArgOperand(1));
  if (expected == nullptr) return 0;
  if (&condition == &expectation) return expected->isZero() ? 1 - kExpected : kExpected;
  const auto* const compare = llvm::dyn_cast<llvm::ICmpInst>(&condition);
  if (compare == nullptr || compare->getOperand(0) != &expectation || !compare->isEquality() ||
      !llvm::isa<llvm::ConstantInt>(compare->getOperand(1))) {
    return 0;
  }
  const bool holds =
      (compare->getOperand(1) == expected) == (compare->getPredicate() == llvm::CmpInst::ICMP_EQ);
  return holds ? kExpected : 1 - kExpected;
}

}  // namespace

void BodyTranslator::translate(const llvm::Function& source, const FunctionSettings& settings,
                               DebugTypes* debugTypes, mir::Function& function) {
  function.attributes = settings.attributes;
  allowsTailCalls_ = settings.allowsTailCalls;
  context_.allowsBuiltins = settings.allowsBuiltins;
  context_.expectation = nullptr;
  refusedMetadata_ = refusedMetadataKinds();
  blocks_.assign(blockNumbers_.reset(source), {});
  late_.clear();
  addressTaken_.clear();
  phis_.clear();
  context_.begin(function, kValuesInBlock * blocks_.size());
  bindParameters(source);
  debug_.reset();
  if (debugTypes != nullptr && source.getSubprogram() != nullptr)
    debug_.emplace(context_, *debugTypes, source);

  current_ = &source.getEntryBlock().front();
  try {
    translateBlocks(source);
    if (debug_) function.debug->locate({});
    for (const llvm::PHINode* phi : phis_) addInputs(*phi);
  } catch (const NestingError& error) {
    throw error.within(concat("at an instruction '", current_->getOpcodeName(), "'"));
  } catch (const Error& error) {
    throw error.within(concat("at ", quote(*current_)));
  }
  for (const llvm::BasicBlock* block : addressTaken_) {
    if (!stateOf(*block).first) function.deadLabels.push_back(context_.symbols.labelOf(*block));
  }
  builder_.finish();
}

BodyTranslator::BlockState& BodyTranslator::stateOf(const llvm::BasicBlock& block) {
  return blocks_[blockNumbers_.of(block)];
}

mir::BlockId BodyTranslator::reach(const llvm::BasicBlock& block) {
  BlockState& state = stateOf(block);
  if (state.first) return state.first;
  state.first = builder_.addBlock();
  if (state.wasPassed) late_.push_back(&block);
  if (block.hasAddressTaken()) {
    context_.function().blocks[state.first].label = context_.symbols.labelOf(block);
  }
  return state.first;
}

void BodyTranslator::bindParameters(const llvm::Function& source) {
  const bool hasSwiftError = context_.function().ownSignature().returnsSwiftError();
  context_.swiftError = {};
  size_t next = 0;
  for (const llvm::Argument& argument : source.args()) {
    const std::span<Value> leaves =
        context_.allocate(context_.layouts.of(argument.getType()).leafCount);
    for (Value& leaf : leaves) leaf = builder_.parameter(next++);
    if (hasSwiftError && argument.hasSwiftErrorAttr()) {
      context_.swiftError = builder_.stackAllocate(8, Align(8));
      builder_.store(std::exchange(leaves[0], context_.swiftError), context_.swiftError,
                     {Align(8)});
    }
    context_.bindLeaves(&argument, leaves);
  }
}

// A block is translated only after some block that branches to it. So there is a path of translated
// blocks to it from the entry, and every block that dominates it is on that path.
void BodyTranslator::translateBlocks(const llvm::Function& source) {
  stateOf(source.getEntryBlock()).first = mir::Function::kEntry;
  for (const llvm::BasicBlock& block : source) {
    if (block.hasAddressTaken()) addressTaken_.push_back(&block);
    BlockState& state = stateOf(block);
    if (!state.first) {
      state.wasPassed = true;
      continue;
    }
    translateChain(block);
    while (!late_.empty()) {
      const llvm::BasicBlock* late = late_.back();
      late_.pop_back();
      translateChain(*late);
    }
  }
}

void BodyTranslator::translateChain(const llvm::BasicBlock& head) {
  builder_.setBlock(stateOf(head).first);
  for (const llvm::BasicBlock* block = &head; block;) block = translateBlock(*block);
}

const llvm::BasicBlock* BodyTranslator::translateBlock(const llvm::BasicBlock& block) {
  Context& context = context_;
  for (const Instruction& inst : block) {
    current_ = &inst;
    prefetchAfter(inst);
    if (debug_) debug_->visit(inst);
    if (inst.hasMetadataOtherThanDebugLoc()) {
      for (const unsigned kind : refusedMetadata_) {
        if (inst.hasMetadata(kind)) refuseMetadata(kind);
      }
    }
    switch (const unsigned opcode = inst.getOpcode()) {
      case Instruction::Load: translateLoad(context, cast<llvm::LoadInst>(inst)); break;
      case Instruction::Store: translateStore(context, cast<llvm::StoreInst>(inst)); break;
      case Instruction::Alloca: translateAlloca(context, cast<llvm::AllocaInst>(inst)); break;
      case Instruction::GetElementPtr: context.bind(&inst, translateAddress(context, inst)); break;
      case Instruction::PHI: translatePhi(cast<llvm::PHINode>(inst)); break;
      case Instruction::Select: translateSelect(context, cast<llvm::SelectInst>(inst)); break;
      case Instruction::Freeze: translateFreeze(context, cast<llvm::FreezeInst>(inst)); break;
      case Instruction::Fence: translateFence(context, cast<llvm::FenceInst>(inst)); break;
      case Instruction::VAArg: translateNextArgument(context, inst); break;
      case Instruction::ICmp:
      case Instruction::FCmp:
        context.bind(&inst, translateCompare(context, cast<llvm::CmpInst>(inst)));
        break;
      case Instruction::ExtractValue:
        translateExtractValue(context, cast<llvm::ExtractValueInst>(inst));
        break;
      case Instruction::InsertValue:
        translateInsertValue(context, cast<llvm::InsertValueInst>(inst));
        break;
      case Instruction::AtomicCmpXchg:
        translateCompareExchange(context, cast<llvm::AtomicCmpXchgInst>(inst));
        break;
      case Instruction::AtomicRMW:
        context.bind(&inst, translateAtomicUpdate(context, cast<llvm::AtomicRMWInst>(inst)));
        break;
      case Instruction::LandingPad: break;
      case Instruction::Call:
        if (translateCall(context, cast<llvm::CallInst>(inst), allowsTailCalls_) !=
            mir::CallKind::Plain) {
          return nullptr;
        }
        break;
      default:
        if (Instruction::isTerminator(opcode)) {
          stateOf(block).last = builder_.block();
          return translateTerminator(inst);
        }
        context.bind(&inst, translateOperation(context, inst, opcode));
    }
  }
  fail("the block has no terminator");
}

const llvm::BasicBlock* BodyTranslator::translateTerminator(const Instruction& terminator) {
  switch (terminator.getOpcode()) {
    case Instruction::Br: {
      const auto& branch = cast<llvm::BranchInst>(terminator);
      if (branch.isUnconditional()) return translateJump(*branch.getSuccessor(0));
      translateBranch(branch);
      break;
    }
    case Instruction::Ret:
      translateReturn(context_, cast<llvm::ReturnInst>(terminator).getReturnValue());
      break;
    case Instruction::Switch: translateSwitch(cast<llvm::SwitchInst>(terminator)); break;
    case Instruction::IndirectBr: translateIndirectJump(terminator); break;
    case Instruction::Unreachable: builder_.unreachable(); break;
    case Instruction::CallBr: translateAsmGoto(cast<llvm::CallBrInst>(terminator)); break;
    case Instruction::Invoke: return translateInvoke(cast<llvm::InvokeInst>(terminator));
    case Instruction::Resume: translateResume(context_, terminator); break;
    default: fail(kNoFunclets);
  }
  return nullptr;
}

const llvm::BasicBlock* BodyTranslator::translateJump(const llvm::BasicBlock& target) {
  if (target.hasOneUse() && !target.hasAddressTaken()) return &target;
  builder_.jump(reach(target));
  return nullptr;
}

const llvm::BasicBlock* BodyTranslator::translateInvoke(const llvm::InvokeInst& invoke) {
  mir::Function& function = context_.function();
  if (function.machine().isGpu()) fail("a GPU has no exceptions");
  const llvm::BasicBlock& pad = *invoke.getUnwindDest();
  if (!pad.isLandingPad()) fail(kNoFunclets);
  // Neither of these has any code that could throw.
  if (invoke.isInlineAsm() || invoke.getIntrinsicID() == llvm::Intrinsic::donothing) {
    if (invoke.isInlineAsm() && cast<llvm::InlineAsm>(invoke.getCalledOperand())->canThrow()) {
      fail("inline asm that throws is not supported");
    }
    if (invoke.isInlineAsm()) translateInlineAsm(context_, invoke);
    return translateJump(*invoke.getNormalDest());
  }
  if (invoke.getIntrinsicID() != llvm::Intrinsic::not_intrinsic)
    fail("this intrinsic is not supported");
  if (!function.personality) {
    function.personality =
        context_.symbols.namedBy(*invoke.getFunction()->getPersonalityFn()->stripPointerCasts());
    if (!function.personality) fail("the personality must be a function");
  }

  listClauses(context_, *pad.getLandingPadInst(), clauses_);
  BlockState& state = stateOf(*invoke.getParent());
  const mir::BlockId origin = std::exchange(state.last, builder_.addBlock());
  state.unwinding = addLanding(pad);
  builder_.setBlock(origin);
  builder_.invoke(state.last, state.unwinding, clauses_);
  builder_.setBlock(state.last);
  translateInvokedCall(context_, invoke);
  return translateJump(*invoke.getNormalDest());
}

// Where several invokes share a pad, each gets a block of its own that jumps there. That is where
// the register allocator can put the moves that the edge needs.
mir::BlockId BodyTranslator::addLanding(const llvm::BasicBlock& pad) {
  const llvm::LandingPadInst* source = pad.getLandingPadInst();
  const mir::BlockId shared = reach(pad);
  const mir::BlockId landing = pad.hasOneUse() ? shared : builder_.addBlock();
  const Value exception = context_.function().addValue(mir::p0);
  const Value selector = context_.function().addValue(mir::s32);
  builder_.setBlock(landing);
  builder_.emitInst(G_LANDINGPAD, 2, std::array<mir::Operand, 2>{exception, selector});
  if (landing == shared) {
    context_.bindPair(source, exception, selector);
    return landing;
  }

  builder_.jump(shared);
  if (!context_.findBinding(source)) {
    builder_.setBlock(shared);
    const Value first = builder_.phi(mir::p0);
    context_.bindPair(source, first, builder_.phi(mir::s32));
  }
  const std::span<Value> phis = context_.leavesOf(source);
  builder_.addPhiInput(phis[0], landing, exception);
  builder_.addPhiInput(phis[1], landing, selector);
  return landing;
}

void BodyTranslator::translateBranch(const llvm::BranchInst& branch) {
  const Value condition = context_.valueOf(branch.getCondition());
  const mir::BlockId ifTrue = reach(*branch.getSuccessor(0));
  const mir::BlockId ifFalse = reach(*branch.getSuccessor(1));
  if (!readWeights(branch, 2)) {
    const double probability =
        context_.expectation ? expectedProbability(*context_.expectation, *branch.getCondition())
                             : 0;
    return builder_.branchWithProbability(condition, ifTrue, ifFalse, probability);
  }
  builder_.branch(condition, ifTrue, ifFalse, weights_[0], weights_[1]);
}

void BodyTranslator::translateSwitch(const llvm::SwitchInst& choice) {
  const Value value = context_.valueOf(choice.getCondition());
  const llvm::BasicBlock& otherwise = *choice.getDefaultDest();
  if (choice.getNumCases() == 0) return builder_.jump(reach(otherwise));

  const bool hasWeights = readWeights(choice, choice.getNumSuccessors());
  const auto weightOf = [&](size_t successor) { return hasWeights ? weights_[successor] : 0; };
  const Type type = builder_.typeOf(value);
  cases_.clear();
  for (const auto& entry : choice.cases()) {
    cases_.push_back({context_.constant(type, entry.getCaseValue()->getValue()),
                      reach(*entry.getCaseSuccessor()), weightOf(entry.getSuccessorIndex())});
  }
  builder_.switchOn(value, cases_, reach(otherwise), weightOf(0));
}

void BodyTranslator::translateAsmGoto(const llvm::CallBrInst& call) {
  if (!call.isInlineAsm()) fail("this instruction is not supported");
  const Value label = translateInlineAsm(context_, call);
  const mir::BlockId next = reach(*call.getDefaultDest());
  if (!label) return builder_.jump(next);
  cases_.clear();
  for (unsigned at = 0; at < call.getNumIndirectDests(); ++at) {
    cases_.push_back({builder_.constant(mir::s32, at + 1), reach(*call.getIndirectDest(at))});
  }
  builder_.switchOn(label, cases_, next);
}

void BodyTranslator::translateIndirectJump(const Instruction& jump) {
  const Value address = context_.valueOf(jump.getOperand(0));
  targets_.clear();
  for (const llvm::BasicBlock* target : cast<llvm::IndirectBrInst>(jump).successors()) {
    if (target->hasAddressTaken()) targets_.push_back(reach(*target));
  }
  if (targets_.empty()) return builder_.unreachable();
  builder_.jumpIndirect(address, targets_);
}

bool BodyTranslator::readWeights(const Instruction& terminator, size_t successorCount) {
  return terminator.hasMetadataOtherThanDebugLoc() &&
         llvm::extractBranchWeights(terminator, weights_) && weights_.size() == successorCount;
}

void BodyTranslator::translatePhi(const llvm::PHINode& phi) {
  // The only predecessor is translated, and may be part of the same MIR block.
  if (phi.getNumIncomingValues() == 1) {
    return context_.bind(&phi, context_.bindingOf(phi.getIncomingValue(0)));
  }
  phis_.push_back(&phi);
  const Layout& layout = context_.layouts.of(phi.getType());
  if (layout.type) return context_.bind(&phi, builder_.phi(layout.type));
  const std::span<const Leaf> leaves = context_.layouts.leavesOf(layout);
  const std::span<Value> results = context_.allocate(leaves.size());
  std::ranges::transform(leaves, results.begin(),
                         [&](const Leaf& leaf) { return builder_.phi(leaf.type); });
  context_.bindLeaves(&phi, results);
}

void BodyTranslator::addInputs(const llvm::PHINode& phi) {
  current_ = &phi;
  const Binding result = context_.bindingOf(&phi);
  const bool isInPad = context_.function().personality && phi.getParent()->isLandingPad();
  for (unsigned at = 0; at < phi.getNumIncomingValues(); ++at) {
    const BlockState& state = stateOf(*phi.getIncomingBlock(at));
    const mir::BlockId from = isInPad ? state.unwinding : state.last;
    if (!from) continue;
    const Binding input = bindingAtEnd(phi.getIncomingValue(at), from);
    if (result.is(Binding::Kind::Single)) {
      builder_.addPhiInput(result.value(), from, input.value());
      continue;
    }
    const Value* next = context_.leavesOf(input).data();
    for (const Value leaf : context_.leavesOf(result)) builder_.addPhiInput(leaf, from, *next++);
  }
}

// A constant expression may take instructions, and they belong before the block's terminator.
Binding BodyTranslator::bindingAtEnd(const llvm::Value* source, mir::BlockId block) {
  if (const Binding* known = context_.findBinding(source)) return *known;
  const List<mir::InstId>& insts = context_.function().blocks[block].insts;
  const size_t end = insts.size();
  builder_.setBlock(block);
  const Binding binding = context_.bindingOf(source);
  std::rotate(insts.begin() + end - 1, insts.begin() + end, insts.end());
  return binding;
}

}  // namespace lathe::jit::translate
