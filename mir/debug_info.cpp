#include "mir/debug_info.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::mir {

FileId ModuleDebugInfo::fileNamed(std::string_view path) {
  if (const auto found = filesByPath_.find(path); found != filesByPath_.end()) return found->second;
  return filesByPath_.emplace(path, files.add(std::string(path))).first->second;
}

DebugTypeId ModuleDebugInfo::plainType(DebugType::Kind kind, uint64_t bytes) {
  using enum DebugType::Kind;
  const std::string name = kind == Pointer   ? ""
                           : kind == Boolean ? "bool"
                                             : concat(kind == Float      ? 'f'
                                                      : kind == Unsigned ? 'u'
                                                                         : 'i',
                                                      8 * bytes);
  const auto found = std::ranges::find_if(types, [&](const DebugType& type) {
    return type.kind == kind && type.name == name && !type.base;
  });
  return found != types.end() ? DebugTypeId(found - types.begin()) : types.add({kind, name, bytes});
}

FunctionDebugInfo& FunctionDebugInfo::of(Function& function, Module& module) {
  if (!module.debug) module.debug = std::make_shared<ModuleDebugInfo>();
  if (!function.debug) {
    function.debug = std::make_shared<FunctionDebugInfo>(function);
    function.debug->scopes.add({.name = std::string(module.symbol(function.symbol).name)});
  }
  return *function.debug;
}

void FunctionDebugInfo::locate(PointId point) {
  while (pointsOf_.size() < function_.insts.size()) pointsOf_.add(current_);
  current_ = point;
}

void FunctionDebugInfo::moveToLine(SourceLine place) {
  if (scopes[kOutermost].place.line == 0) scopes[kOutermost].place = place;
  moveTo({place, kOutermost});
}

DebugVariableId FunctionDebugInfo::variableNamed(std::string_view name, DebugTypeId type,
                                                 uint32_t argument) {
  for (auto [at, end] = variablesByName_.equal_range(name); at != end; ++at) {
    const DebugVariable& known = variables[at->second];
    if (known.type == type && known.argument == argument) return at->second;
  }
  const DebugVariableId added = variables.add({std::string(name), kOutermost, type, argument});
  return variablesByName_.emplace(name, added)->second;
}

DebugVariableId FunctionDebugInfo::firstNamed(std::string_view name) const {
  const auto [first, end] = variablesByName_.equal_range(name);
  return first != end ? first->second : DebugVariableId();
}

void FunctionDebugInfo::add(DebugValue value) {
  moveTo(current_ ? points[current_] : DebugPoint{.scope = kOutermost});
  value.point = current_;
  value.before = function_.blocks[value.block].insts.size();
  if (value.place.isValue()) setPlace(value, value.place.value());
  values.push_back(value);
}

void FunctionDebugInfo::addAfter(InstId inst, DebugValue value) {
  const PointId own = pointOf(inst) ? pointOf(inst) : PointId(points.size() - 1);
  value.point = PointId(own.index() + 1);
  if (!points.contains(value.point)) points.add(points[own]);
  setPlace(value, value.place.value());
  values.push_back(value);
}

/// A rematerializable value is never in any one register, so a constant or a slot stands for
/// itself.
void FunctionDebugInfo::setPlace(DebugValue& value, Value held) const {
  value.place = held ? held : Operand();
  if (!held || !function_.values[held].isRematerializable) return;
  const Inst def = function_.defOf(held);
  const bool isNumber = function_.constantOf(held).has_value();
  value.place = isNumber || def.opcode == G_FRAME_INDEX ? def.input(0) : Operand();
  if (def.opcode == G_FRAME_INDEX) value.offset = def.input(1).imm();
}

void FunctionDebugInfo::renumberBlocks(const Table<BlockId, BlockId>& numbers) {
  for (DebugValue& value : values) value.block = numbers[value.block];
  std::erase_if(values, [](const DebugValue& value) { return !value.block; });
  sortValues();
}

/// Those of one point keep their order.
void FunctionDebugInfo::sortValues() {
  std::vector<std::tuple<BlockId, PointId, size_t>> order;
  order.reserve(values.size());
  for (const DebugValue& value : values) order.emplace_back(value.block, value.point, order.size());
  std::ranges::sort(order);
  const auto unsorted = values;
  std::ranges::transform(order, values.begin(),
                         [&](auto place) { return unsorted[get<2>(place)]; });
}

std::span<DebugValue> FunctionDebugInfo::valuesIn(BlockId block) {
  return std::ranges::equal_range(values, block, {}, &DebugValue::block);
}

bool FunctionDebugInfo::isDue(const DebugValue& value, size_t index) const {
  const List<InstId>& insts = function_.blocks[value.block].insts;
  if (index + 1 == insts.size()) return true;
  if (function_.stage >= Stage::RegAlloc) return value.before <= index;
  const PointId point = pointOf(insts[index]);
  return point && point >= value.point && function_.insts[insts[index]].opcode != G_PHI;
}

}  // namespace lathe::mir
