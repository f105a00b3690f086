#include "isel/emit/exception_table.h"

#include <algorithm>

#include "mir/clauses.h"
#include "runtime/object/dwarf.h"
#include "support/bytes.h"

namespace lathe::isel {

using namespace mir;
using namespace runtime::dwarf;

namespace {

constexpr size_t kTypeBytes = 4;

void append(std::vector<uint8_t>& bytes, std::span<const uint8_t> more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

}  // namespace

void ExceptionTable::begin() {
  covered_ = 0;
  ranges_.clear();
  actions_.clear();
  filters_.clear();
  knownActions_.clear();
}

/// A personality ends the program if no range holds the call, so the gaps get ranges too.
void ExceptionTable::addCall(uint32_t start, uint32_t end, uint32_t pad,
                             std::span<const Operand> clauses) {
  putRange(start, 0, 0);
  putRange(end, pad, actionFor(clauses));
}

void ExceptionTable::putRange(uint32_t end, uint32_t pad, uint32_t action) {
  if (end == covered_) return;
  for (const uint32_t field : {covered_, end - covered_, pad, action})
    appendUleb128(ranges_, field);
  covered_ = end;
}

/// A pad without an action is a cleanup. Otherwise the cleanup comes last in its chain.
uint32_t ExceptionTable::actionFor(std::span<const Operand> clauses) {
  bool cleansUp = false;
  selectors_.clear();
  forEachClause(clauses, [&](Clause clause) {
    switch (clause.kind) {
      case Clause::Kind::Catch: return selectors_.push_back(clause.selectors[0].imm());
      case Clause::Kind::Filter: return selectors_.push_back(addFilter(clause.selectors));
      case Clause::Kind::Cleanup: cleansUp = true;
    }
  });
  uint32_t action = cleansUp && !selectors_.empty() ? chain(0, 0) : 0;
  for (; !selectors_.empty(); selectors_.pop_back()) action = chain(selectors_.back(), action);
  return action;
}

/// Gives the filter's selector, which tells where its list is. A list ends with a zero.
int32_t ExceptionTable::addFilter(std::span<const Operand> selectors) {
  const size_t start = filters_.size();
  for (const Operand selector : selectors) appendUleb128(filters_, selector.imm());
  filters_.push_back(0);
  const size_t earliest =
      std::ranges::search(filters_, std::span(filters_).subspan(start)).begin() - filters_.begin();
  if (earliest != start) filters_.resize(start);
  return -1 - static_cast<int32_t>(earliest);
}

/// A record is a selector, and the distance from its second field to the next record.
uint32_t ExceptionTable::chain(int32_t selector, uint32_t next) {
  const auto [known, isNew] = knownActions_.try_emplace({selector, next}, actions_.size() + 1);
  if (!isNew) return known->second;
  appendSleb128(actions_, selector);
  appendSleb128(actions_, next == 0 ? 0 : static_cast<int32_t>(next - 1 - actions_.size()));
  return known->second;
}

CompiledFunction::Handlers ExceptionTable::finish(const Function& function, uint32_t codeSize) {
  putRange(codeSize, 0, 0);
  std::vector<uint8_t> rangesHead = {kUleb128};
  appendUleb128(rangesHead, ranges_.size());
  const std::span<const SymbolId> types = function.caughtTypes;
  const size_t typeBytes = kTypeBytes * types.size();

  CompiledFunction::Handlers handlers = {function.personality};
  std::vector<uint8_t>& bytes = handlers.bytes;
  // Landing pads count from the start of the function.
  bytes.push_back(kOmitted);
  const bool hasTypes = !types.empty() || !filters_.empty();
  bytes.push_back(hasTypes ? kIndirect32 : kOmitted);
  if (hasTypes)
    appendUleb128(bytes, rangesHead.size() + ranges_.size() + actions_.size() + typeBytes);
  append(bytes, rangesHead);
  append(bytes, ranges_);
  append(bytes, actions_);
  bytes.resize(bytes.size() + typeBytes);
  // The types go backwards from where the filters start.
  uint32_t field = bytes.size();
  append(bytes, filters_);
  for (const SymbolId type : types) {
    field -= kTypeBytes;
    if (type) handlers.types.push_back({type, field});
  }
  return handlers;
}

}  // namespace lathe::isel
