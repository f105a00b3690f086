#include "tools/postgres/emitter.h"

namespace lathe::postgres {

void Emitter::keepInVariables(Cell cell) {
  if (variables_.contains(cell.value)) return;
  variables_[cell.value] = variable(kDatum);
  variables_[cell.isNull] = variable(Type::Bool);
}

void Emitter::treatAsConstant(Cell cell) {
  constants_[cell.value] = datum(*cell.value);
  constants_[cell.isNull] = flag(*cell.isNull);
}

Value Emitter::readPart(const void* address, Type type) {
  if (const auto held = variables_.find(address); held != variables_.end())
    return get(held->second);
  const auto known = constants_.find(address);
  return known != constants_.end() ? known->second : load(type, pointer(address));
}

void Emitter::writePart(const void* address, Type type, Operand value) {
  const auto held = variables_.find(address);
  const Value converted = convert(type, value);
  held != variables_.end() ? set(held->second, converted) : store(converted, pointer(address));
}

Value Emitter::valueOf(const Datum* cell) { return readPart(cell, kDatum); }
Value Emitter::isNull(const bool* cell) { return readPart(cell, Type::Bool); }
void Emitter::setValue(Datum* cell, Operand value) { writePart(cell, kDatum, value); }
void Emitter::setNull(bool* cell, Operand isNull) { writePart(cell, Type::Bool, isNull); }

void Emitter::spill(Cell cell) {
  if (!variables_.contains(cell.value)) return;
  store(valueOf(cell.value), pointer(cell.value));
  store(isNull(cell.isNull), pointer(cell.isNull));
}

void Emitter::reload(Cell cell) {
  if (variables_.contains(cell.value))
    write(cell, load(kDatum, pointer(cell.value)), load(Type::Bool, pointer(cell.isNull)));
}

void Emitter::exitIf(Operand condition, Block target, double probability) const {
  const Block next = block();
  branch(condition, target, next, probability);
  setBlock(next);
}

void Emitter::continueAt(Block next) const {
  if (!hasEnded()) jump(next);
  setBlock(next);
}

}  // namespace lathe::postgres
