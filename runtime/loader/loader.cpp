#include "runtime/loader/loader.h"

#include <sys/auxv.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <list>
#include <map>
#include <utility>
#include <vector>

#include "runtime/debug/debugger.h"
#include "runtime/loader/exit_handlers.h"
#include "runtime/loader/function_lists.h"
#include "runtime/loader/linker.h"
#include "runtime/loader/thread_copies.h"
#include "runtime/loader/thread_storage.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

using Segments = Block::Segments;
using Constructor = void (*)(int, char**, char**);
using Destructor = void (*)();
/// It gets the CPU's capabilities, as from glibc.
using Resolver = void* (*)(uint64_t);

/// The functions that the sections of one kind point at, in the order that a linker gives them.
template <typename Function>
std::vector<Function> functionsIn(SectionKind kind, std::span<const Object> objects,
                                  const Linker& linker, const Segments& segments) {
  std::vector<Function> functions;
  for (const auto [object, section] : functionListsOf(kind, objects, linker.bindings())) {
    const uint8_t* const start = linker.positionOf(object, section).in(segments).address;
    for (size_t index = 0; index < objects[object].sections[section].size() / sizeof(Function);
         ++index) {
      std::memcpy(static_cast<void*>(&functions.emplace_back()), start + index * sizeof(Function),
                  sizeof(Function));
    }
  }
  return functions;
}

Arch requireHostArch(std::span<const Object> objects) {
  if (!hostArch()) fail("Lathe cannot run code on this machine's architecture");
  for (const Object& object : objects) {
    if (object.arch != hostArch()) fail("code for ", nameOf(object.arch), " cannot run here");
  }
  return *hostArch();
}

FrameTable unwindTablesOf(const Linker& linker, const Segments& segments) {
  const Block::Segment tables = linker.unwindTables().in(segments);
  return {tables.bytes, tables.address};
}

Block::Request requestFor(std::span<const Object> objects, const Linker& linker,
                          const LoadOptions& options) {
  // A site is far quicker to patch in shared pages.
  constexpr uint64_t kSmallBytesWithSites = 1 << 20;
  // perf reads its map only for pages that no file backs, and it has no way to say that a function
  // is gone.
  Block::Request request = {.segments = linker.extents(),
                            .retiresAddresses = options.writesPerfMap};
  uint64_t limit = Block::kSmallBytes;
  for (const Object& object : objects) {
    // Each function of the asm has a field, and a few have more.
    request.functionCount +=
        object.unwindEntries.size() + object.assembledUnwindTable.fields.size();
    if (!object.stackMaps.empty()) limit = kSmallBytesWithSites;
  }
  const auto& [code, constants, variables] = request.segments;
  const bool isSmall = code.size + constants.size <= limit &&
                       std::max(code.align, constants.align) <= Mapping::pageAlign();
  if (options.packsSmallModules && isSmall && !options.writesPerfMap) {
    request.packing = Packing::SharedPages;
  }
  return request;
}

LoadedCode describe(const Object& object, size_t index, const Linker& linker,
                    const Segments& segments) {
  const uint8_t* const tables = linker.unwindTables().in(segments).address;
  LoadedCode loaded = {object.arch, {}, {tables, FrameTable{tables, tables}.size()}};
  for (const SectionId id : object.sections.ids()) {
    const Section& section = object.sections[id];
    const std::span<const uint8_t> bytes(linker.positionOf(index, id).in(segments).address,
                                         section.size());
    if (section.kind == SectionKind::Debug) loaded.debugSections.push_back({section.name, bytes});
    if (section.kind != SectionKind::Code) continue;
    loaded.code = {loaded.code.empty() ? bytes.data() : loaded.code.data(),
                   bytes.data() + bytes.size()};
  }
  for (const Symbol& symbol : object.symbols) {
    if (!symbol.section || symbol.size == 0 ||
        object.sections[symbol.section].kind != SectionKind::Code)
      continue;
    const uint8_t* const start =
        (linker.positionOf(index, symbol.section) + symbol.offset).in(segments).address;
    loaded.functions.push_back({symbol.name.empty() ? "(unnamed)" : std::string_view(symbol.name),
                                reinterpret_cast<uintptr_t>(start), symbol.size});
  }
  return loaded;
}

}  // namespace

struct Image::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    exitHandlers.run();
    freeThreadCopies(block.variables());
  }

  static void runDestructors(void* state) {
    const std::vector<Destructor>& all = static_cast<State*>(state)->destructors;
    std::for_each(all.rbegin(), all.rend(), [](Destructor destructor) { destructor(); });
  }

  /// What a C library's start-up files and its dynamic linker would supply, or else the host.
  void* supply(const std::string& name, const SymbolResolver& resolve, const LoadOptions& options);
  void addSites(const Object& object, size_t index, const Linker& linker, const Segments& segments);
  void addSymbols(const Object& object, size_t index, const Linker& linker,
                  const Segments& segments);

  Block block;
  std::list<DebuggerEntry> debuggerEntries;
  PatchSites patchSites;
  std::map<std::string, void*> exports;
  std::vector<Constructor> constructors;
  std::vector<Destructor> destructors;
  /// The GOT entry of each ifunc, and its resolver.
  std::vector<std::pair<void**, Resolver>> indirectFunctions;
  ThreadStorage threadStorage;
  ExitHandlers exitHandlers;
};

void* Image::State::supply(const std::string& name, const SymbolResolver& resolve,
                           const LoadOptions& options) {
  if (ExitHandlers::supplies(name)) {
    return exitHandlers.find(name, resolve,
                             options.packsSmallModules ? Packing::SharedPages : Packing::OwnPages);
  }
  return ThreadStorage::supplies(name) ? threadStorage.find(name, resolve) : resolve(name);
}

void Image::State::addSites(const Object& object, size_t index, const Linker& linker,
                            const Segments& segments) {
  for (size_t site = 0; site < object.stackMaps.size(); ++site) {
    const StackMap& map = object.stackMaps[site];
    const UnwindEntry& code = object.unwindEntries[map.unwindEntry];
    const PatchSite::Layout layout = {
        .function = (linker.positionOf(index, code.section) + code.offset).in(segments),
        .stub = linker.siteStub(index, site).in(segments),
        .target = map.targetSymbol ? linker.addressOf(segments, index, map.targetSymbol)
                                   : std::bit_cast<const uint8_t*>(map.targetAddress)};
    patchSites.push_back(std::make_unique<PatchSite>(object, map, block, layout));
  }
}

void Image::State::addSymbols(const Object& object, size_t index, const Linker& linker,
                              const Segments& segments) {
  for (const SymbolId id : object.symbols.ids()) {
    const Symbol& symbol = object.symbols[id];
    if (!symbol.section) continue;
    uint8_t* const address = linker.addressOf(segments, index, id);
    if (symbol.name == ExitHandlers::kHandle) exitHandlers.adoptHandle(address);
    if (symbol.linkage != Linkage::Internal) exports.emplace(symbol.name, address);
  }
  for (const auto& [gotEntry, resolver] : object.indirectFunctions) {
    indirectFunctions.emplace_back(
        reinterpret_cast<void**>(
            (linker.positionOf(index, gotEntry.section) + gotEntry.offset).in(segments).address),
        reinterpret_cast<Resolver>(linker.addressOf(segments, index, resolver)));
  }
}

Image::Image(std::span<const Object> objects, const SymbolResolver& resolve,
             const LoadOptions& options)
    : state_(std::make_shared<State>()) {
  const Arch arch = requireHostArch(objects);
  State& state = *state_;
  state.exitHandlers.belongTo(state_);
  const Linker linker(
      arch, objects, [&](const std::string& name) { return state.supply(name, resolve, options); });
  // Only its addresses are good once the block is loaded.
  Segments placed;
  state.block.load(requestFor(objects, linker, options), [&](const Segments& segments) {
    placed = segments;
    linker.fill(segments);
    state.patchSites.clear();
    for (size_t at = 0; at < objects.size(); ++at)
      state.addSites(objects[at], at, linker, segments);
    return options.registersUnwindTables ? unwindTablesOf(linker, segments) : FrameTable();
  });

  for (size_t at = 0; at < objects.size(); ++at) state.addSymbols(objects[at], at, linker, placed);
  state.constructors = functionsIn<Constructor>(SectionKind::Constructors, objects, linker, placed);
  state.destructors = functionsIn<Destructor>(SectionKind::Destructors, objects, linker, placed);
  if (!options.tellsDebugger && !options.writesPerfMap) return;
  for (size_t at = 0; at < objects.size(); ++at) {
    const LoadedCode loaded = describe(objects[at], at, linker, placed);
    if (options.tellsDebugger) state.debuggerEntries.emplace_back(loaded);
    if (options.writesPerfMap) addToPerfMap(loaded);
  }
}

Image::Image(Image&&) noexcept = default;

Image& Image::operator=(Image&& other) noexcept {
  Image taken(std::move(other));
  std::swap(state_, taken.state_);
  return *this;
}

Image::~Image() {
  if (state_) state_->exitHandlers.runForThisThread();
}

const PatchSites& Image::patchSites() const { return state_->patchSites; }

bool Image::mayHaveExitHandlers() const { return state_->exitHandlers.mayHaveAny(); }

void* Image::find(const std::string& name) const {
  const auto found = state_->exports.find(name);
  return found == state_->exports.end() ? nullptr : found->second;
}

void Image::runConstructors(int argc, char** argv, char** environment) {
  for (const auto& [gotEntry, resolver] : state_->indirectFunctions)
    *gotEntry = resolver(getauxval(AT_HWCAP));
  // Added first, so that the destructors run after the handlers that the code itself adds.
  if (!state_->destructors.empty()) state_->exitHandlers.add(State::runDestructors, state_.get());
  for (const Constructor constructor : state_->constructors) constructor(argc, argv, environment);
}

}  // namespace lathe::runtime
