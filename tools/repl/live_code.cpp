#include "tools/repl/live_code.h"

#include <algorithm>
#include <deque>

#include "runtime/loader/process_symbols.h"
#include "runtime/object/architecture.h"
#include "support/error.h"

namespace lathe::tools::repl {
namespace {

using namespace runtime;

struct CallOfUndefined {};

/// The body of every function that has none yet.
[[noreturn]] void refuseCall() { throw CallOfUndefined(); }

void* undefinedBody() { return reinterpret_cast<void*>(&refuseCall); }

/// The blanks keep these apart from the names that compilers make.
std::string bodyNameOf(const std::string& function) { return "body of " + function; }
std::string cellNameOf(const std::string& function) { return "cell of " + function; }

/// Any pointer may lead into an image, so none is ever freed.
Image& keep(Image image) {
  static auto* const images = new std::deque<Image>();
  return images->emplace_back(std::move(image));
}

/// Gives each shared function's code another name, so that its own name is left to be resolved.
LiveCode::Names detachBodies(Object& object) {
  LiveCode::Names functions;
  for (const SymbolId id : object.symbols.ids()) {
    Symbol body = object.symbols[id];
    if (!body.section || body.linkage == Linkage::Internal) continue;
    if (object.sections[body.section].kind != SectionKind::Code) continue;
    object.symbols[id] = {.name = body.name};
    functions.insert(body.name);
    body.name = bodyNameOf(body.name);
    const SymbolId moved = object.symbols.add(std::move(body));
    for (IndirectFunction& each : object.indirectFunctions) {
      if (each.resolver == id) each.resolver = moved;
    }
  }
  return functions;
}

LiveCode::Names functionsUsedBy(const Object& object) {
  LiveCode::Names names;
  for (const Section& section : object.sections) {
    for (const Relocation& relocation : section.relocations) {
      const Symbol& symbol = object.symbols[relocation.symbol];
      if (!symbol.section && symbol.kind == SymbolKind::Function &&
          symbol.linkage != Linkage::Weak) {
        names.insert(symbol.name);
      }
    }
  }
  return names;
}

}  // namespace

void* LiveCode::find(const std::string& name) const {
  const auto found = exports_.find(name);
  return found != exports_.end() ? found->second.address : findInProcess(name);
}

LiveCode::Exports LiveCode::makeStubs(const Names& names, Arch arch) {
  if (names.empty()) return {};
  constexpr Align kAlign(16);
  const ArchInfo& info = infoOf(arch);
  Object object = {.arch = arch};
  const SectionId codeId = object.sections.add({".text", SectionKind::Code, kAlign});
  const SectionId cellsId = object.sections.add({".bss", SectionKind::Zeroed, kAlign});
  Section& code = object.sections[codeId];
  Section& cells = object.sections[cellsId];
  for (const std::string& name : names) {
    const SymbolId cell = object.symbols.add({.name = cellNameOf(name),
                                              .kind = SymbolKind::Data,
                                              .section = cellsId,
                                              .offset = cells.size()});
    object.symbols.add(
        {.name = name, .section = codeId, .offset = code.size(), .size = info.stub.size()});
    for (Relocation relocation : info.stubRelocations) {
      relocation.offset += code.size();
      relocation.symbol = cell;
      code.relocations.push_back(relocation);
    }
    code.bytes.insert(code.bytes.end(), info.stub.begin(), info.stub.end());
    cells.zeroedSize += sizeof(void*);
  }

  const Image& image = keep(Image({&object, 1}, findInProcess));
  Exports stubs;
  for (const std::string& name : names) {
    stubs[name] = {image.find(name), static_cast<void**>(image.find(cellNameOf(name)))};
    void* const ofProcess = findInProcess(name);
    *stubs[name].cell = ofProcess != nullptr ? ofProcess : undefinedBody();
  }
  return stubs;
}

LiveCode::Names LiveCode::add(Object object, const Names& called, const Names& unrelated) {
  Names missing;
  Names lackStubs;
  for (const std::string& name : functionsUsedBy(object)) {
    if (find(name) == nullptr) missing.insert(name);
    // A function of this process gets one too, since the user may yet define its name.
    if (missing.contains(name) || (called.contains(name) && !exports_.contains(name)))
      lackStubs.insert(name);
  }
  const Names functions = detachBodies(object);
  for (const std::string& name : functions) {
    const auto known = exports_.find(name);
    if (known == exports_.end() || known->second.cell == nullptr || unrelated.contains(name)) {
      lackStubs.insert(name);
    }
  }

  // Nothing changes until the object is known to link.
  Exports added = makeStubs(lackStubs, object.arch);
  Image& image = keep(Image({&object, 1}, [&](const std::string& name) {
    return added.contains(name) ? added[name].address : find(name);
  }));
  for (const Symbol& symbol : object.symbols) {
    if (symbol.section && symbol.linkage != Linkage::Internal)
      added[symbol.name] = {image.find(symbol.name)};
  }
  Exports earlier = exports_;
  for (const auto& [name, entry] : added) exports_[name] = entry;
  std::vector<std::pair<void**, void*>> earlierBodies;
  for (const std::string& name : functions) {
    void** const cell = exports_[name].cell;
    earlierBodies.emplace_back(cell, std::exchange(*cell, image.find(bodyNameOf(name))));
  }
  try {
    enter([&] { image.runConstructors(); });
  } catch (...) {
    for (const auto& [cell, body] : earlierBodies) *cell = body;
    exports_ = std::move(earlier);
    throw;
  }
  return missing;
}

void LiveCode::call(const Object& object, const std::string& name, void* argument) {
  Image image({&object, 1}, [&](const std::string& wanted) { return find(wanted); });
  const auto function = reinterpret_cast<void (*)(void*)>(image.find(name));
  // The callee may hold on to a string that it was given, and a handler is for the REPL's exit.
  if (object.sections.size() > 1 || image.mayHaveExitHandlers()) keep(std::move(image));
  enter([&] { function(argument); });
}

void LiveCode::enter(const std::function<void()>& code) const {
  try {
    code();
  } catch (const CallOfUndefined&) {
    std::string names;
    for (const auto& [name, entry] : exports_) {
      if (entry.cell == nullptr || *entry.cell != undefinedBody()) continue;
      names += concat(names.empty() ? ": '" : " or '", name, '\'');
    }
    fail("the code called a function that is not defined", names);
  }
}

}  // namespace lathe::tools::repl
