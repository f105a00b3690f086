#include "mir/text/module_scope.h"

#include "mir/text/numbers.h"
#include "mir/text/spelling.h"

namespace lathe::mir::text {

ModuleScope::ModuleScope(Module& module, const Lexer& lexer) : module_(module), lexer_(lexer) {
  const Machine& machine = module.machine();
  for (size_t at = 0; at < kFirstMachineOpcode + machine.instructions.size(); ++at) {
    const auto opcode = static_cast<Opcode>(at);
    opcodes_.emplace(machine.info(opcode).name, opcode);
  }
}

std::string ModuleScope::keyOf(const Token& name) const {
  if (isNumeral(name.name())) return concat('\0', name.name());
  if (!name.name().starts_with('"')) return std::string(name.name());
  std::string key = lexer_.unquote(name);
  if (key.empty() || key.find('\0') != std::string::npos) {
    lexer_.failAt(name, "a symbol's name cannot be empty or hold a zero byte");
  }
  return key;
}

void ModuleScope::declare(Declaration declaration) {
  const Token name = declaration.name;
  if (!entriesByKey_.emplace(keyOf(name), entries_.size()).second) {
    lexer_.failAt(name, name, " is already declared");
  }
  if (isNumeral(name.name())) {
    if (!declaration.symbol.isDefined) lexer_.failAt(name, "a declaration needs a name");
    declaration.symbol.linkage = Linkage::Internal;
  }
  entries_.push_back({std::move(declaration)});
}

void ModuleScope::addSymbols() {
  // A numbered symbol keeps its number, even if the optimiser has dropped symbols before it.
  constexpr size_t kMostGaps = 1 << 16;
  std::vector<Entry*> order(entries_.size());
  std::vector<Entry*> others;
  for (Entry& entry : entries_) {
    const std::optional<Bits> number =
        isNumeral(entry.name.name()) ? readInteger(entry.name.name(), 32) : std::nullopt;
    if (number && number->front() < entries_.size() + kMostGaps)
      order.resize(std::max<size_t>(order.size(), number->front() + 1));
    if (number && number->front() < order.size() && order[number->front()] == nullptr) {
      order[number->front()] = &entry;
    } else {
      others.push_back(&entry);
    }
  }
  auto nextOther = others.begin();
  for (Entry* entry : order) {
    if (entry == nullptr && nextOther == others.end()) {
      module_.addSymbol({.linkage = Linkage::Internal});
      continue;
    }
    if (entry == nullptr) entry = *nextOther++;
    const std::string name = isNumeral(entry->name.name()) ? "" : keyOf(entry->name);
    Symbol symbol = entry->symbol;
    symbol.name = name;
    symbol.section = entry->section;
    symbol.callBanReason = entry->callBanReason;
    symbol.prefix = entry->prefix;
    if (entry->comdat) symbol.comdat = entry->comdat->empty() ? name : *entry->comdat;
    entry->id = module_.addSymbol(symbol);
  }
  for (const Entry& entry : entries_) {
    if (entry.associated) module_.symbol(entry.id).associated = symbolNamed(*entry.associated);
  }
}

const ModuleScope::Entry& ModuleScope::find(const Token& name) const {
  const auto found = entriesByKey_.find(keyOf(name));
  if (found == entriesByKey_.end()) lexer_.failAt(name, name, " is not declared");
  return entries_[found->second];
}

SymbolId ModuleScope::symbolNamed(const Token& name) const { return find(name).id; }

std::string ModuleScope::bytesOf(const Token& string) const {
  std::string bytes = lexer_.unquote(string);
  if (string.kind == Token::Kind::String) bytes += '\0';
  return bytes;
}

SymbolId ModuleScope::addString(const Token& string) {
  const std::string bytes = bytesOf(string);
  const SymbolId symbol = module_.addSymbol(
      {.kind = SymbolKind::Data, .linkage = Linkage::Internal, .isDefined = true});
  module_.globals.push_back({.symbol = symbol,
                             .isConstant = true,
                             .size = bytes.size(),
                             .bytes = {bytes.begin(), bytes.end()}});
  return symbol;
}

std::optional<SizedOpcode> ModuleScope::opcodeNamed(std::string_view word) const {
  if (const auto found = opcodes_.find(word); found != opcodes_.end()) return {{found->second}};
  const size_t dot = word.rfind('.');
  if (dot == std::string_view::npos) return std::nullopt;
  const auto found = opcodes_.find(word.substr(0, dot));
  const std::optional<Bits> size = readInteger(word.substr(dot + 1), 8);
  if (found == opcodes_.end() || !size) return std::nullopt;
  return {{found->second, static_cast<unsigned>(size->front())}};
}

}  // namespace lathe::mir::text
