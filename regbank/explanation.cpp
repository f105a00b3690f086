#include "regbank/explanation.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "mir/text/spelling.h"
#include "support/error.h"

namespace lathe::regbank {
namespace {

using namespace mir;

std::string_view nameOf(Bank bank) { return text::kBanks[bank]; }

std::string frequencyText(float frequency) {
  constexpr int kDigits = 3;
  std::array<char, 32> digits;
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), frequency,
                                       std::chars_format::general, kDigits)
                             .ptr};
}

class Explainer {
 public:
  Explainer(const Function& function, text::InstPrinter& printer, const Demands& demands,
            AmbiguityResolver& resolver)
      : function_(function), demands_(demands), resolver_(resolver), printer_(printer) {
    groupOf_.resize(function.values.size());
    blockOf_.resize(function.insts.size());
    for (const BlockId block : function.blocks.ids()) {
      for (const InstId id : function.blocks[block].insts) blockOf_[id] = block;
    }
    for (const Value value : resolver.openValues()) addMember(value);
    for (const Value value : resolver.cutValues()) groups_[groupOf_[value]].isCut = true;
    demands.forEachUse([&](const Use& use) { addEvidence(use); });
    for (const BankPreference& preference : resolver.preferences()) addPreference(preference);
  }

  void addCopy(const CopyPlacer::Copy& copy) {
    const Value source = copy.use.input;
    const Site& site = copy.site;
    std::string place = concat("in bb.", site.block.index());
    if (site.successor) {
      const BlockId target = function_.blocks[site.block].successors[*site.successor].block;
      place = concat("between bb.", site.block.index(), " and bb.", target.index());
    }
    Group& group = groupFor(isOpen(source) ? source : copy.use.demand.like);
    group.copies +=
        concat("    copy      ", printer_.nameOf(source), " to ", nameOf(copy.use.demand.bank), ' ',
               place, ", frequency ", frequencyText(site.frequency), '\n');
  }

  std::string text() {
    std::string text;
    for (const GroupId id : groups_.ids()) {
      const Group& group = groups_[id];
      text += concat("  group ", id.index() + 1, ": ", verdictOf(group), '\n');
      for (const Value value : group.members) {
        text += concat("    value     ", instText(function_.values[value].def, value), '\n');
      }
      text += group.evidence + group.copies;
    }
    if (!fixed_.copies.empty()) text += "  between fixed banks:\n" + fixed_.copies;
    return text.empty() ? "  no value is ambiguous, and none changes banks\n" : text;
  }

 private:
  using GroupId = Index<struct GroupTag>;

  struct Group {
    std::vector<Value> members;
    std::string evidence;
    std::string copies;
    bool isCut = false;
  };

  bool isOpen(Value value) const { return value && groupOf_[value]; }
  Bank bankOf(Value value) const { return function_.values[value].bank; }
  Group& groupFor(Value value) { return isOpen(value) ? groups_[groupOf_[value]] : fixed_; }

  void addMember(Value value) {
    const auto [entry, isNew] = byRoot_.try_emplace(resolver_.groups().rootOf(value));
    if (isNew) entry->second = groups_.add({});
    groupOf_[value] = entry->second;
    groupFor(value).members.push_back(value);
  }

  /// Lists of thousands of operands would make the text quadratic, so they are left out.
  std::string instText(InstId id, Value subject) {
    constexpr size_t kMostOperands = 16;
    const Inst inst = function_.insts[id];
    if (inst.opcode == G_PARAMETERS) return concat(printer_.nameOf(subject), " is a parameter");
    if (inst.operandCount <= kMostOperands) return printer_.print(inst, blockOf_[id]);
    return concat(printer_.nameOf(subject), " in a ", infoOf(inst.opcode).name);
  }

  void addEvidence(Value member, Bank bank, InstId inst, Value subject) {
    const BlockId block = blockOf_[inst];
    if (!cited_.emplace(groupOf_[member], inst, bank).second) return;
    groupFor(member).evidence +=
        concat("    for ", nameOf(bank), "   ", instText(inst, subject), "  ; bb.", block.index(),
               ", frequency ", frequencyText(function_.blocks[block].frequency), '\n');
  }

  void addEvidence(const Use& use) {
    if (function_.insts[use.inst].opcode == G_MERGE_VALUES) return;
    if (isOpen(use.input) && !isOpen(use.demand.like)) {
      addEvidence(use.input, use.demand.bank, use.inst, use.input);
    } else if (!isOpen(use.input) && isOpen(use.demand.like)) {
      addEvidence(use.demand.like, bankOf(use.input), function_.values[use.input].def, use.input);
    }
  }

  void addPreference(const BankPreference& preference) {
    addEvidence(preference.value, preference.bank, preference.inst, preference.value);
    if (bankOf(preference.value) == preference.bank) return;
    groupFor(preference.value).copies +=
        concat("    copy      within ", instText(preference.inst, preference.value), '\n');
  }

  std::string verdictOf(const Group& group) {
    const Value first = group.members[0];
    const bool isDivided = std::ranges::any_of(
        group.members, [&](Value each) { return bankOf(each) != bankOf(first); });
    const std::string banks =
        isDivided ? "gpr and fpr"
                  : concat(nameOf(bankOf(first)), demands_.isSplit(first) ? " in halves" : "");
    if (group.isCut) return concat(banks, ", by the minimum cut");
    if (resolver_.groups().verdictOn(first).isContested) return concat(banks, ", by a vote");
    if (!group.evidence.empty()) return concat(banks, ", as all the evidence says");
    return concat(banks, ", the default for ", function_.typeOf(first), ", with no evidence");
  }

  const Function& function_;
  const Demands& demands_;
  AmbiguityResolver& resolver_;
  text::InstPrinter& printer_;
  Table<GroupId, Group> groups_;
  /// Takes the copies that no group has a say in.
  Group fixed_;
  std::map<Value, GroupId> byRoot_;
  std::set<std::tuple<GroupId, InstId, Bank>> cited_;
  Table<Value, GroupId> groupOf_;
  Table<InstId, BlockId> blockOf_;
};

}  // namespace

std::string explain(const Function& function, text::InstPrinter& printer, const Demands& demands,
                    AmbiguityResolver& resolver,
                    const Table<CopyPlacer::CopyId, CopyPlacer::Copy>& copies) {
  Explainer explainer(function, printer, demands, resolver);
  for (const CopyPlacer::Copy& copy : copies) explainer.addCopy(copy);
  return explainer.text();
}

}  // namespace lathe::regbank
