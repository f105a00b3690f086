#include "runtime/loader.h"

#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <list>
#include <map>
#include <optional>

#include "runtime/code_pool.h"
#include "runtime/debugger.h"
#include "runtime/linker.h"
#include "runtime/patch_sites.h"
#include "runtime/thread_storage.h"
#include "support/error.h"

// The unwinder and the C library export these under names of their own, and in no header.
extern "C" {
void registerUnwindTables(const void* tables, void* record) __asm__("__register_frame_info");
void* deregisterUnwindTables(const void* tables) __asm__("__deregister_frame_info");
int addExitHandler(void (*handler)(void*), void* argument, void* owner) __asm__("__cxa_atexit");
void runExitHandlers(void* owner) __asm__("__cxa_finalize");
int addThreadExitHandler(void (*handler)(void*), void* argument,
                         void* owner) __asm__("__cxa_thread_atexit");
extern char thisLibrary __asm__("__dso_handle") __attribute__((visibility("hidden")));
}

namespace lathe::runtime {
namespace {

using Constructor = void (*)(int, char**, char**);
using Destructor = void (*)();
/// It gets the CPU's capabilities, as from glibc.
using Resolver = void* (*)(uint64_t);

/// The number that ends a name such as ".init_array.00101". A section without one comes last.
uint32_t priorityOf(std::string_view section) {
  const std::string_view suffix = section.substr(section.rfind('.') + 1);
  uint32_t priority = UINT32_MAX;
  std::from_chars(suffix.data(), suffix.data() + suffix.size(), priority);
  return priority;
}

/// The functions that the sections of one kind point at, in the order that a linker gives them.
template <typename Function>
std::vector<Function> functionsIn(SectionKind kind, std::span<const Object> objects,
                                  const Linker& linker, const uint8_t* block) {
  std::multimap<uint32_t, Function> ranked;
  for (size_t object = 0; object < objects.size(); ++object) {
    for (const SectionId id : objects[object].sections.ids()) {
      const Section& section = objects[object].sections[id];
      if (section.kind != kind) continue;
      const uint8_t* const start = block + linker.offsetOf(object, id);
      for (size_t index = 0; index < section.size() / sizeof(Function); ++index) {
        Function function = nullptr;
        std::memcpy(static_cast<void*>(&function), start + index * sizeof function,
                    sizeof function);
        ranked.emplace(priorityOf(section.name), function);
      }
    }
  }
  std::vector<Function> functions;
  functions.reserve(ranked.size());
  for (const auto& [priority, function] : ranked) functions.push_back(function);
  return functions;
}

constexpr std::string_view kHandle = "__dso_handle";

bool definesHandle(const Object& object) {
  return std::ranges::any_of(object.symbols, [](const Symbol& symbol) {
    return symbol.section && symbol.name == kHandle;
  });
}

bool hasSites(const Object& object) { return !object.stackMaps.empty(); }

Arch requireHostArch(std::span<const Object> objects) {
  if (!hostArch()) fail("Lathe cannot run code on this machine's architecture");
  for (const Object& object : objects) {
    if (object.arch != hostArch()) fail("code for ", nameOf(object.arch), " cannot run here");
  }
  return *hostArch();
}

/// The records from `start` up to and with the zero word that ends them.
std::span<const uint8_t> unwindTablesAt(const uint8_t* start) {
  size_t size = 0;
  uint32_t length = 0;
  do {
    std::memcpy(&length, start + size, sizeof length);
    size += sizeof length + length;
  } while (length != 0);
  return {start, size};
}

LoadedCode describe(const Object& object, size_t index, const Linker& linker,
                    const uint8_t* block) {
  LoadedCode loaded = {object.arch, {}, unwindTablesAt(block + linker.unwindTablesOffset())};
  for (const SectionId id : object.sections.ids()) {
    const Section& section = object.sections[id];
    const std::span<const uint8_t> bytes(block + linker.offsetOf(index, id), section.size());
    if (section.kind == SectionKind::Debug) loaded.debugSections.push_back({section.name, bytes});
    if (section.kind != SectionKind::Code) continue;
    loaded.code = {loaded.code.empty() ? bytes.data() : loaded.code.data(),
                   bytes.data() + bytes.size()};
  }
  for (const Symbol& symbol : object.symbols) {
    if (!symbol.section || symbol.size == 0 ||
        object.sections[symbol.section].kind != SectionKind::Code)
      continue;
    const uint8_t* const start = block + linker.offsetOf(index, symbol.section) + symbol.offset;
    loaded.functions.push_back({symbol.name.empty() ? "(unnamed)" : std::string_view(symbol.name),
                                reinterpret_cast<uintptr_t>(start), symbol.size});
  }
  return loaded;
}

}  // namespace

/// Its address is the image's `__dso_handle`: the owner of its exit handlers, as a shared library
/// is of its own.
struct Image::State : std::enable_shared_from_this<State> {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (ownsExitHandlers) runExitHandlers(this);
    if (unwindTables) deregisterUnwindTables(unwindTables);
  }

  static void runDestructors(void* state) {
    const std::vector<Destructor>& all = static_cast<State*>(state)->destructors;
    std::for_each(all.rbegin(), all.rend(), [](Destructor destructor) { destructor(); });
  }

  /// Stands for `__cxa_thread_atexit`, to keep the destructor's code loaded until it has run.
  static int destroyAtThreadExit(void (*destructor)(void*), void* object, void* owner) {
    struct Pending {
      void (*destructor)(void*);
      void* object;
      std::shared_ptr<State> image;
    };
    const auto run = [](void* argument) {
      const std::unique_ptr<Pending> pending(static_cast<Pending*>(argument));
      pending->destructor(pending->object);
    };
    auto image = owner ? static_cast<State*>(owner)->weak_from_this().lock() : nullptr;
    return addThreadExitHandler(run, new Pending{destructor, object, std::move(image)},
                                &thisLibrary);
  }

  /// What a C library's start-up files and its dynamic linker would supply, or else the host.
  void* supply(const std::string& name, std::span<const Object> objects,
               const SymbolResolver& resolve);
  /// Fills memory with the block, ready to run, and returns its start.
  uint8_t* place(Linker& linker, CodePool* pool);
  uint8_t* placeInRoom(const Linker& linker, CodePool::Room room);

  /// The block is in one of these two.
  std::optional<Mapping> ownPages;
  std::shared_ptr<uint8_t> pooled;
  std::list<DebuggerEntry> debuggerEntries;
  PatchSites patchSites;
  std::map<std::string, void*> exports;
  std::vector<Constructor> constructors;
  std::vector<Destructor> destructors;
  /// The cell of each ifunc, and its resolver.
  std::vector<std::pair<void**, Resolver>> indirectFunctions;
  ThreadStorage threadStorage;
  const void* unwindTables = nullptr;
  /// The unwinder's, and as large as programs' start-up files make it. Left to allocate one itself,
  /// the unwinder crashes if there is no memory.
  std::array<void*, 8> unwinderRecord{};
  bool ownsExitHandlers = false;
};

void* Image::State::supply(const std::string& name, std::span<const Object> objects,
                           const SymbolResolver& resolve) {
  if (name == kHandle) {
    ownsExitHandlers = true;
    return this;
  }
  if ((name == "__cxa_thread_atexit" || name == "__cxa_thread_atexit_impl") &&
      std::ranges::none_of(objects, definesHandle)) {
    return reinterpret_cast<void*>(&destroyAtThreadExit);
  }
  return ThreadStorage::supplies(name) ? threadStorage.find(name, resolve) : resolve(name);
}

uint8_t* Image::State::place(Linker& linker, CodePool* pool) {
  if (pool && linker.segment(Protection::Writable).size == 0) {
    linker.planSegments(Align());
    if (std::optional<CodePool::Room> room = pool->allocate(linker.size(), linker.align())) {
      return placeInRoom(linker, std::move(*room));
    }
    linker.planSegments(Mapping::pageAlign());
  }
  Mapping& memory = ownPages.emplace(linker.size(), linker.align());
  linker.fill({memory.start(), reinterpret_cast<uintptr_t>(memory.start())});
  for (const Protection protection : {Protection::Executable, Protection::ReadOnly}) {
    const auto [offset, size] = linker.segment(protection);
    memory.protect(offset, size, protection);
  }
  return memory.start();
}

uint8_t* Image::State::placeInRoom(const Linker& linker, CodePool::Room room) {
  pooled = std::move(room.executable);
  linker.fill({room.writable.get(), reinterpret_cast<uintptr_t>(pooled.get())});
  char* const first = reinterpret_cast<char*>(pooled.get());
  __builtin___clear_cache(first, first + linker.segment(Protection::Executable).size);
  return pooled.get();
}

Image::Image(std::span<const Object> objects, const SymbolResolver& resolve,
             const LoadOptions& options)
    : state_(std::make_shared<State>()) {
  const Arch arch = requireHostArch(objects);
  Linker linker(arch, objects,
                [&](const std::string& name) { return state_->supply(name, objects, resolve); });
  // A patch replaces whole pages, and perf reads its map only for pages that no file backs.
  const bool needsOwnPages = options.writesPerfMap || std::ranges::any_of(objects, hasSites);
  uint8_t* const block = state_->place(linker, needsOwnPages ? nullptr : options.pool);

  for (size_t object = 0; object < objects.size(); ++object) {
    for (const SymbolId id : objects[object].symbols.ids()) {
      const Symbol& symbol = objects[object].symbols[id];
      if (!symbol.section || symbol.linkage == Linkage::Internal) continue;
      state_->exports.emplace(symbol.name, block + linker.offsetOf(object, id));
    }
    for (const StackMap& map : objects[object].stackMaps) {
      const UnwindEntry& code = objects[object].unwindEntries[map.unwindEntry];
      state_->patchSites.add(objects[object], map,
                             block + linker.offsetOf(object, code.section) + code.offset);
    }
    for (const auto& [cell, resolver] : objects[object].indirectFunctions) {
      state_->indirectFunctions.emplace_back(
          reinterpret_cast<void**>(block + linker.offsetOf(object, cell.section) + cell.offset),
          reinterpret_cast<Resolver>(block + linker.offsetOf(object, resolver)));
    }
  }
  state_->constructors =
      functionsIn<Constructor>(SectionKind::Constructors, objects, linker, block);
  state_->destructors = functionsIn<Destructor>(SectionKind::Destructors, objects, linker, block);
  if (options.registersUnwindTables) {
    state_->unwindTables = block + linker.unwindTablesOffset();
    registerUnwindTables(state_->unwindTables, &state_->unwinderRecord);
  }
  if (!options.tellsDebugger && !options.writesPerfMap) return;
  for (size_t object = 0; object < objects.size(); ++object) {
    const LoadedCode loaded = describe(objects[object], object, linker, block);
    if (options.tellsDebugger) state_->debuggerEntries.emplace_back(loaded);
    if (!options.writesPerfMap) continue;
    addToPerfMap(loaded);
    // The map has no way to say that a function is gone.
    state_->ownPages->retainAddresses();
  }
}

Image::Image(Image&&) noexcept = default;
Image& Image::operator=(Image&&) noexcept = default;
Image::~Image() = default;

PatchSites& Image::patchSites() const { return state_->patchSites; }

void* Image::find(const std::string& name) const {
  const auto found = state_->exports.find(name);
  return found == state_->exports.end() ? nullptr : found->second;
}

void Image::runConstructors(int argc, char** argv, char** environment) {
  for (const auto& [cell, resolver] : state_->indirectFunctions)
    *cell = resolver(getauxval(AT_HWCAP));
  // Added first, so that the destructors run after the handlers that the code itself adds.
  if (!state_->destructors.empty()) {
    if (addExitHandler(State::runDestructors, state_.get(), state_.get()) != 0) {
      fail("cannot register the destructors");
    }
    state_->ownsExitHandlers = true;
  }
  for (const Constructor constructor : state_->constructors) constructor(argc, argv, environment);
}

}  // namespace lathe::runtime
