#include "tools/view/listing.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "mir/text/inst_printer.h"
#include "mir/text/spelling.h"
#include "mir/text/text.h"
#include "support/error.h"
#include "tools/common/text.h"

namespace lathe::tools {
namespace {

using namespace mir;

bool isPlace(Operand operand) {
  return operand.is(OperandKind::Reg) || operand.is(OperandKind::Slot);
}

uint64_t keyOf(Operand place) { return std::bit_cast<uint64_t>(place); }

Bank bankOf(const Machine& machine, Operand place) {
  if (!place.is(OperandKind::Reg)) return Bank::None;
  for (size_t bank = 0; bank < kBankCount; ++bank) {
    if (machine.banks[bank].allocatable.contains(place.reg())) return static_cast<Bank>(bank);
  }
  return Bank::None;
}

void addPlain(Listing& listing, std::string_view text) {
  if (listing.empty() || listing.back().kind != Span::Kind::Plain) listing.emplace_back();
  listing.back().text += text;
}

/// `values` has the spans for names such as "%3". `places` has one for each register and slot.
void addLine(Listing& listing, std::string_view line,
             const std::unordered_map<std::string, Span>& values, std::span<const Span> places) {
  const std::string code = withoutStringsAndComments(line);
  const size_t equals = code.find(" = ");
  const size_t opcode = !line.starts_with("  ")       ? line.size()
                        : equals == std::string::npos ? 2
                                                      : equals + 3;
  for (size_t at = 0; at < line.size();) {
    const bool isName = code[at] == '%' || code[at] == '@' || text::isNameByte(code[at]);
    const size_t end = isName ? endOfName(code, at + 1) : at + 1;
    const std::string word(line.substr(at, end - at));
    if (const auto value = values.find(word); value != values.end()) {
      listing.push_back(value->second);
    } else if (!places.empty() && word == places.front().text) {
      listing.push_back(places.front());
      places = places.subspan(1);
    } else if (isName && at == opcode && !code.substr(end).starts_with(':')) {
      listing.push_back({word, Span::Kind::Opcode});
    } else if (at == 0 && word.starts_with("bb.")) {
      listing.push_back({word, Span::Kind::Label});
    } else {
      addPlain(listing, word);
    }
    at = end;
  }
  addPlain(listing, "\n");
}

}  // namespace

Value Lister::identityOf(Value value) const {
  const auto source = copySources_.find(value.index());
  return source == copySources_.end() ? value : source->second;
}

void Lister::noteValues(const Function& function) {
  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) {
      const Inst inst = function.insts[id];
      if (function.stage == Stage::RegBank && inst.opcode == COPY &&
          function.values[inst.def()].bank != function.values[inst.use(0)].bank) {
        copySources_.emplace(inst.def().index(), identityOf(inst.use(0)));
      }
      if (function.stage != Stage::Select) continue;
      for (const Operand& operand : inst.operands()) {
        if (operand.isValue()) operandValues_[&operand] = identityOf(operand.value());
      }
    }
  }
  if (function.stage != Stage::RegAlloc) return;
  Table<BlockId, Contents> exits;
  for (const Block& block : function.blocks) {
    const bool hasOneWayIn =
        block.predecessors.size() == 1 && exits.contains(block.predecessors[0].block);
    exits.add(traceForwards(function, block,
                            hasOneWayIn ? exits[block.predecessors[0].block] : Contents()));
    traceBackwards(function, block);
  }
}

void Lister::fill(const Operand& operand, Value value) {
  if (!operandValues_[&operand]) operandValues_[&operand] = value;
}

void Lister::remember(Contents& contents, std::span<const Operand> operands) {
  for (const Operand& operand : operands) {
    if (isPlace(operand)) contents[keyOf(operand)] = operandValues_[&operand];
  }
}

/// A move that the allocator added carries what an earlier instruction left in its source.
/// Gives what the registers hold at the end.
Lister::Contents Lister::traceForwards(const Function& function, const Block& block,
                                       Contents contents) {
  for (const InstId id : block.insts) {
    const Inst inst = function.insts[id];
    if (inst.opcode == COPY) {
      for (const Operand& operand : inst.operands()) fill(operand, contents[keyOf(inst.input(0))]);
    }
    remember(contents, inst.inputs());
    remember(contents, inst.defs());
  }
  std::erase_if(contents, [](const auto& entry) {
    return !std::bit_cast<Operand>(entry.first).is(OperandKind::Reg);
  });
  return contents;
}

/// Or else it carries what a later one expects in its destination, as does a constant made again.
void Lister::traceBackwards(const Function& function, const Block& block) {
  Contents expected;
  for (size_t at = block.insts.size(); at-- > 0;) {
    const Inst inst = function.insts[block.insts[at]];
    for (const Operand& result : inst.defs())
      fill(result, std::exchange(expected[keyOf(result)], {}));
    if (inst.opcode == COPY) fill(inst.input(0), operandValues_[inst.first]);
    remember(expected, inst.inputs());
  }
}

std::vector<Span> Lister::placesIn(const Function& function, Inst inst) const {
  std::vector<Span> places;
  for (const Operand& operand : inst.operands()) {
    if (!isPlace(operand)) continue;
    const auto value = operandValues_.find(&operand);
    places.push_back({operand.is(OperandKind::Reg)
                          ? concat('$', function.machine().registerNames[numberOf(operand.reg())])
                          : concat("%stack.", operand.slot().index()),
                      Span::Kind::Value, bankOf(function.machine(), operand),
                      value == operandValues_.end() ? Value() : value->second});
  }
  return places;
}

Listing Lister::list(const Function& function) {
  noteValues(function);
  text::InstPrinter printer(function);
  std::unordered_map<std::string, Span> values;
  for (const Value value : function.values.ids()) {
    const std::string name = printer.nameOf(value);
    values[name] = {name, Span::Kind::Value, function.values[value].bank, identityOf(value)};
  }
  // The lines that hold registers, last first.
  std::vector<std::pair<std::string, Inst>> allocated;
  for (const BlockId block : function.blocks.ids()) {
    if (function.stage != Stage::RegAlloc) break;
    for (const InstId id : function.blocks[block].insts) {
      allocated.emplace_back("  " + printer.print(function.insts[id], block), function.insts[id]);
    }
  }
  std::ranges::reverse(allocated);

  Listing listing;
  const std::string text = print(function);
  for (const std::string_view line : linesOf(text)) {
    std::vector<Span> places;
    if (!allocated.empty() && allocated.back().first == line) {
      places = placesIn(function, allocated.back().second);
      allocated.pop_back();
    }
    addLine(listing, line, values, places);
  }
  return listing;
}

Listing listAssembly(std::string_view text) {
  Listing listing;
  for (const std::string_view line : linesOf(text)) {
    if (line.starts_with('\t')) {
      const size_t end = std::min(line.find_first_of(" \t", 1), line.size());
      addPlain(listing, "\t");
      listing.push_back({std::string(line.substr(1, end - 1)), Span::Kind::Opcode});
      addPlain(listing, line.substr(end));
    } else {
      listing.push_back({std::string(line), Span::Kind::Label});
    }
    addPlain(listing, "\n");
  }
  return listing;
}

}  // namespace lathe::tools
