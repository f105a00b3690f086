// Walks a function's blocks, and checks what ties its instructions together: their places in a
// block, and the definitions and uses of values.

#include "mir/verifier/verifier.h"

#include <vector>

#include "mir/analysis/dominators.h"
#include "mir/operand_form.h"
#include "mir/text/text.h"
#include "mir/verifier/checks.h"

namespace lathe::mir {
namespace verifier {
namespace {

class Verifier {
 public:
  explicit Verifier(const Function& function)
      : function_(function), isSelected_(function.stage >= Stage::Select) {
    facts_.assign(function.values.size());
  }

  void checkUnordered() {
    checkHeader();
    checkEdges(function_);
    for (const BlockId block : function_.blocks.ids()) checkBlock(block);
    checkExceptions(function_);
    while (!rematerializable_.empty()) {
      const InstId id = rematerializable_.back();
      rematerializable_.pop_back();
      checkRematerializable({function_, BlockId(), id});
    }
    if (function_.stage == Stage::Select) checkZeroExtensions(function_);
  }

  void checkDominance() const {
    Dominators dominators;
    dominators.compute(function_);
    for (const BlockId block : function_.blocks.ids()) {
      const List<InstId>& insts = function_.blocks[block].insts;
      for (uint32_t place = 0; place < insts.size(); ++place) {
        checkAvailable({function_, block, insts[place]}, place, dominators);
      }
    }
  }

 private:
  struct Facts {
    /// Where it is defined; none for a rematerializable value.
    BlockId block;
    uint32_t place = 0;
    uint32_t uses = 0;
  };

  void checkHeader() const {
    const Site site{function_};
    const Module& module = function_.module();
    site.require(
        module.symbols().contains(function_.symbol) && function_.hasSignature(function_.signature),
        "the function has no symbol or no signature");
    const Signature& signature = function_.ownSignature();
    checkSignature(site, signature);
    site.require(!signature.isVariadic() || signature.fixedCount == signature.parameters.size(),
                 "no parameter may follow the '...' of a definition");
    site.require(!function_.blocks.empty(), "the function has no blocks");
    const Align largest = function_.machine().largestSlotAlign;
    for (const SlotId id : function_.slots.ids()) {
      const StackSlot& slot = function_.slots[id];
      site.require(slot.kind != StackSlot::Kind::Local || slot.align <= largest,
                   "a local slot can be aligned to ", largest.bytes(), " bytes at most");
    }
  }

  void checkBlock(BlockId id) {
    const Block& block = function_.blocks[id];
    const Site whole{function_, id};
    whole.require(!block.insts.empty(), "the block has no terminator");
    whole.require(!block.label || function_.hasSymbol(block.label), "its label is no symbol");
    bool arePhisOver = false;
    bool areFlagsSet = false;
    for (uint32_t place = 0; place < block.insts.size(); ++place) {
      whole.require(function_.insts.contains(block.insts[place]), "it lists no instruction");
      const Site site{function_, id, block.insts[place]};
      checkInst(site, place);
      checkPlace(site, place);

      const bool isPhi = site.inst().opcode == G_PHI;
      site.require(!isPhi || !arePhisOver, "phis must come first in their block");
      arePhisOver = !isPhi;
      site.require(areFlagsSet || !site.info().has(kReadsFlags),
                   "it reads flags that nothing in its block has set");
      areFlagsSet |= site.info().has(kWritesFlags);
    }
    checkSuccessors({function_, id, block.insts.back()});
  }

  void checkPlace(const Site& site, uint32_t place) const {
    const Block& block = function_.blocks[site.block];
    const Inst inst = site.inst();
    const bool isLast = place + 1 == block.insts.size();
    site.require(site.info().has(kTerminator) == isLast,
                 isLast ? "a block must end with a terminator" : "a terminator must end its block");
    site.require(!isLeaf(inst.opcode) || isSelected_, site.info().name, " must float");
    const bool isFirst = site.block == Function::kEntry && place == 0;
    site.require(isSelected_ || (inst.opcode == G_PARAMETERS) == isFirst,
                 "G_PARAMETERS must start the entry block, and stand nowhere else");
    if (inst.opcode == G_PHI) {
      site.require(inst.inputs().size() == block.predecessors.size(), "the block has ",
                   block.predecessors.size(), " predecessors, not ", inst.inputs().size());
      site.require(site.block != Function::kEntry, "the entry block cannot have a phi");
    }
    if (function_.stage < Stage::Legalize) {
      const bool followsMarker =
          place > 0 && function_.insts[block.insts[place - 1]].opcode == G_PATCHPOINT;
      site.require(
          followsMarker == (inst.opcode == G_CALL && inst.callKind() == CallKind::Patchable),
          "a patchable call must follow each G_PATCHPOINT, and nothing else");
    }
    // Later stages may convert the results on their way from the call to the return.
    if (inst.opcode == G_CALL && isTailCall(inst) && function_.stage < Stage::Legalize) {
      site.require(returnsResultsOf(block.insts[place + 1], inst),
                   "a G_RETURN of its results must follow a tail call");
    }
  }

  bool returnsResultsOf(InstId next, Inst call) const {
    if (!function_.insts.contains(next) || function_.insts[next].opcode != G_RETURN) return false;
    const std::span<const Operand> returned = function_.insts[next].operands();
    return returned.empty() || std::ranges::equal(returned, call.defs());
  }

  void checkSuccessors(const Site& site) const {
    const List<Edge>& successors = function_.blocks[site.block].successors;
    const Opcode opcode = site.inst().opcode;
    if (opcode == G_BRINDIRECT) {
      for (const Edge& edge : successors) {
        site.require(bool(function_.blocks[edge.block].label),
                     "each successor of G_BRINDIRECT needs a label");
      }
    } else if (isGeneric(opcode) && opcode != G_BRJT && opcode != G_SWITCH && opcode != G_INVOKE) {
      const size_t wanted = opcode == G_BRCOND ? 2 : opcode == G_BR ? 1 : 0;
      site.require(successors.size() == wanted, site.info().name, " has ", wanted,
                   " successors, not ", successors.size());
    }
  }

  void checkRematerializable(const Site& site) {
    checkInst(site, 0);
    const Inst inst = site.inst();
    const bool mayFloat = isSelected_ ? inst.opcode != G_PHI && !site.info().has(kPinned)
                                      : isLeaf(inst.opcode) || inst.opcode == G_BUILD_VECTOR;
    site.require(mayFloat && inst.defCount == 1, site.info().name, " cannot float");
    for (size_t at = 1; at < inst.operandCount; ++at) {
      if (!inst.first[at].isValue()) continue;
      const ValueInfo& input = site.valueAt(at);
      site.requireAt(at, input.isRematerializable && input.def < site.id,
                     "a floating instruction can only use earlier floating values");
    }
  }

  void checkInst(const Site& site, uint32_t place) {
    checkReferences(site);
    const Inst inst = site.inst();
    for (size_t at = 0; at < inst.operandCount; ++at) {
      if (!inst.first[at].isValue()) continue;
      site.requireAt(at, bool(site.valueAt(at).type), "the value has no type");
      if (at < inst.defCount) {
        noteDefinition(site, at, place);
      } else {
        noteUse(site, at);
      }
    }
    if (isSelected_) return checkSelected(site);
    site.require(isGeneric(inst.opcode), site.info().name, " is for selected code only");
    checkGeneric(site);
    if (function_.stage == Stage::RegBank && site.block) checkBanks(site);
  }

  void noteDefinition(const Site& site, size_t at, uint32_t place) {
    const ValueInfo& info = site.valueAt(at);
    Facts& facts = facts_[site.inst().def(at)];
    site.requireAt(at, !facts.block, "the value is defined twice");
    site.requireAt(at, info.def == site.id && info.opcode == site.inst().opcode,
                   "the value's record names another definition");
    site.requireAt(at, info.isRematerializable == !site.block,
                   "a floating value belongs to no block");
    facts.block = site.block;
    facts.place = place;

    const bool needsBank =
        isSelected_ || (function_.stage == Stage::RegBank && !info.isRematerializable);
    site.requireAt(at, info.bank != Bank::Mask || (!isSelected_ && info.type == s1),
                   "only a generic s1 can be in the bank of lane masks");
    site.requireAt(at, needsBank == (info.bank != Bank::None),
                   needsBank ? "after regbank, a value needs a bank"
                             : "a value has no bank before regbank, or if it floats");
  }

  void noteUse(const Site& site, size_t at) {
    const ValueInfo& info = site.valueAt(at);
    const Operand used = site.inst().first[at].value();
    const uint32_t uses = ++facts_[used.value()].uses;
    site.requireAt(at, isSelected_ || uses <= info.uses, "the value has more uses than it counts");
    if (!info.isRematerializable || uses > 1) return;
    site.requireAt(at,
                   function_.insts.contains(info.def) && function_.insts[info.def].defCount > 0 &&
                       function_.insts[info.def].first->isValue() &&
                       function_.insts[info.def].def() == used.value(),
                   "the floating value has no definition");
    rematerializable_.push_back(info.def);
  }

  void checkAvailable(const Site& site, uint32_t place, const Dominators& dominators) const {
    const Inst inst = site.inst();
    const bool isPhi = inst.opcode == G_PHI;
    for (size_t at = inst.defCount; at < inst.operandCount; ++at) {
      if (!inst.first[at].isValue() || site.valueAt(at).isRematerializable) continue;
      const Facts& def = facts_[inst.first[at].value()];
      site.requireAt(at, bool(def.block), "no reachable block defines the value");
      // A phi reads each input at the end of its predecessor.
      const BlockId user =
          isPhi ? function_.blocks[site.block].predecessors[at - 1].block : site.block;
      const bool isAvailable =
          def.block == user ? isPhi || def.place < place : dominators.dominates(def.block, user);
      site.requireAt(at, isAvailable, "the value is not defined on every path to this use");
    }
  }

  const Function& function_;
  const bool isSelected_;
  Table<Value, Facts> facts_;
  /// The definitions of rematerializable values that are in use and have yet to be checked.
  std::vector<InstId> rematerializable_;
};

std::string describe(const Function& function, Location location, const std::string& reason) {
  std::string text = location.block ? concat("bb.", location.block.index(), ": ") : "";
  if (location.inst) text += concat('\'', print(function, function.insts[location.inst]), "': ");
  if (location.operand) text += concat("operand ", *location.operand, ": ");
  return text + reason;
}

}  // namespace
}  // namespace verifier

Flaw::Flaw(const Function& function, Location location, std::string reason)
    : Error(verifier::describe(function, location, reason)),
      location_(location),
      reason_(std::move(reason)) {}

void verifyUnordered(const Function& function) { verifier::Verifier(function).checkUnordered(); }

void verify(const Function& function) {
  verifier::Verifier verifier(function);
  verifier.checkUnordered();
  verifier::checkOrder(function);
  if (function.stage < Stage::RegAlloc) verifier.checkDominance();
}

}  // namespace lathe::mir
