// Prints what lies outside the function bodies.

#include <algorithm>

#include "mir/text/spelling.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::mir {
namespace {

using namespace text;

/// Fewer zero bytes than this stay inside a string.
constexpr size_t kLongZeroRun = 16;
constexpr size_t kBytesPerString = 64;
constexpr size_t kLineWidth = 100;

/// Turns a global's contents into the items that follow `global` or `constant`.
class DataPrinter {
 public:
  DataPrinter(const Module& module, const Global& global)
      : module_(module),
        global_(global),
        bytes_(reinterpret_cast<const char*>(global.bytes.data()), global.bytes.size()) {}

  std::vector<std::string> items() && {
    if (isCString()) return {concat(Quoted{bytes_.substr(0, global_.size - 1)})};
    std::vector<DataReference> references = global_.references;
    std::ranges::sort(references, {}, &DataReference::offset);
    for (const DataReference& reference : references) {
      addBytesUpTo(reference.offset);
      addReference(reference);
    }
    addBytesUpTo(global_.size);
    if (items_.empty()) items_.emplace_back("zero 0");
    return std::move(items_);
  }

 private:
  bool isCString() const {
    return global_.references.empty() && global_.size > 1 &&
           std::min(bytes_.find('\0'), bytes_.size()) == global_.size - 1;
  }

  /// The zero bytes that start at `from`, up to `end`.
  uint64_t zeroRun(uint64_t from, uint64_t end) const {
    return std::min<uint64_t>(bytes_.substr(0, end).find_first_not_of('\0', from), end) - from;
  }

  void addBytesUpTo(uint64_t end) {
    while (at_ < end) {
      const uint64_t zeros = zeroRun(at_, end);
      if (zeros >= kLongZeroRun || at_ + zeros == end) {
        items_.push_back(concat("zero ", zeros));
        at_ += zeros;
        continue;
      }
      std::string piece;
      while (at_ < end && piece.size() < kBytesPerString && zeroRun(at_, end) < kLongZeroRun) {
        piece += at_ < bytes_.size() ? bytes_[at_] : '\0';
        ++at_;
      }
      items_.push_back(concat('c', Quoted{piece}));
    }
  }

  void addReference(const DataReference& reference) {
    const bool isPointer = reference.size == p0.bytes() && !reference.relativeTo;
    std::string item = concat(DataType{isPointer ? p0 : Type::scalar(8 * reference.size)}, ' ',
                              nameOf(module_, reference.symbol));
    if (reference.relativeTo) item += " - " + nameOf(module_, reference.relativeTo);
    items_.push_back(item + offsetText(reference.addend));
    at_ += reference.size;
  }

  const Module& module_;
  const Global& global_;
  std::string_view bytes_;
  uint64_t at_ = 0;
  std::vector<std::string> items_;
};

std::string printGlobal(const Module& module, const Global& global) {
  const Symbol& symbol = module.symbol(global.symbol);
  std::vector<std::string> items = DataPrinter(module, global).items();
  items.push_back(concat("align ", symbol.align.bytes()));
  if (!symbol.section.empty()) items.push_back(concat("section ", Quoted{symbol.section}));

  std::string text = concat(nameOf(module, global.symbol), " = ", linkageText(module, symbol),
                            global.isConstant ? "constant " : "global ", items.front());
  size_t lineStart = 0;
  for (const std::string& item : std::span(items).subspan(1)) {
    const bool fits = text.size() - lineStart + item.size() + 2 < kLineWidth;
    if (!fits) lineStart = text.size() + 2;
    text += concat(fits ? ", " : ",\n    ", item);
  }
  return text + '\n';
}

std::string printDeclaration(const Module& module, SymbolId id) {
  const Symbol& symbol = module.symbol(id);
  return concat("declare ", linkageText(module, symbol),
                symbol.kind == SymbolKind::Data ? "global " : "", nameOf(module, id), '\n');
}

std::string printAlias(const Module& module, const Alias& alias) {
  return concat(nameOf(module, alias.symbol), " = ",
                linkageText(module, module.symbol(alias.symbol)),
                module.symbol(alias.symbol).isIndirect ? "ifunc " : "alias ",
                nameOf(module, alias.target), offsetText(alias.offset), '\n');
}

std::string printInitializers(const Module& module, std::string_view word,
                              std::span<const Initializer> initializers) {
  std::string text;
  for (const Initializer& initializer : initializers) {
    text += concat(word, ' ', nameOf(module, initializer.function));
    if (initializer.priority != Initializer::kDefaultPriority) {
      text += concat(", priority ", initializer.priority);
    }
    if (initializer.key) text += concat(", key ", nameOf(module, initializer.key));
    text += '\n';
  }
  return text;
}

std::string printSettings(const Module& module) {
  std::string text = module.isProgram ? "program\n" : "";
  if (module.gpuAbi != GpuAbi::Hsa) text += concat("abi ", kGpuAbis[module.gpuAbi], '\n');
  module.protections.forEach(
      [&](Protection each) { text += concat("protection ", kProtections[each], '\n'); });
  if (const std::optional<StackGuard>& guard = module.stackGuard) {
    text += concat("stackguard ",
                   guard->variable ? nameOf(module, guard->variable)
                                   : "thread" + offsetText(guard->threadOffset),
                   '\n');
  }
  return text;
}

}  // namespace

std::string printModuleScope(const Module& module) {
  std::string declarations;
  for (const SymbolId id : module.symbols().ids()) {
    const Symbol& symbol = module.symbol(id);
    // What is discardable and has no definition was dropped.
    if (!symbol.isDefined && !symbol.isDiscardable() && !symbol.isAvailableExternally)
      declarations += printDeclaration(module, id);
  }
  std::string definitions;
  if (module.library != CLibrary::Gnu)
    definitions = concat("libc ", kLibraries[module.library], '\n');
  for (const Global& global : module.globals) definitions += printGlobal(module, global);
  for (const Alias& alias : module.aliases) definitions += printAlias(module, alias);
  if (!module.assembly.empty()) definitions += concat("asm ", Quoted{module.assembly}, '\n');
  definitions += printInitializers(module, "constructor", module.constructors);
  definitions += printInitializers(module, "destructor", module.destructors);

  std::string text = concat("mir ", kFormatVersion, "\ntarget ",
                            lathe::nameOf(module.machine().arch), '\n', printSettings(module));
  for (const std::string* paragraph : {&declarations, &definitions}) {
    if (!paragraph->empty()) text += concat('\n', *paragraph);
  }
  return text;
}

std::string print(const Program& program) {
  std::string text = printModuleScope(*program.module);
  for (const auto& function : program.functions) text += concat('\n', print(*function));
  return text;
}

}  // namespace lathe::mir
