// gdb looks in each loaded file for a descriptor, and for a function to keep a breakpoint in. The
// two here are local symbols, which no other JIT can bind to.
//
// gdb misses them if the file is stripped, or if a JIT that is linked into the same file has global
// ones, and gdb 14 and 15 want a global descriptor. So a tiny shared object has a second pair that
// leads to the same list. That one cannot serve alone, since it is gone when a core dump is read.

#include "runtime/debug/debugger_list.h"

#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "runtime/loader/dynamic_object.h"
#include "runtime/loader/process_locks.h"
#include "runtime/loader/process_symbols.h"
#include "runtime/object/architecture.h"

namespace lathe::runtime {
namespace {

enum class Action : uint32_t { None, Register, Unregister };  // NOLINT(performance-enum-size)

/// gdb's `jit_descriptor`.
struct Descriptor {
  uint32_t version = 1;
  Action action = Action::None;
  DebuggerLink* changed = nullptr;
  DebuggerLink* first = nullptr;
};

[[gnu::used]] constinit Descriptor descriptor __asm__("__jit_debug_descriptor");
[[gnu::used, gnu::noinline]] void notifyDebugger() __asm__("__jit_debug_register_code");

/// The operand keeps a linker from folding it with other empty functions.
void notifyDebugger() { __asm__ volatile("" : : "r"(&descriptor) : "memory"); }

constexpr bool kIsX86 = hostArch() == Arch::X86_64;

bool hasBreakpoint(void (*function)()) {
  constexpr uint8_t kInt3 = 0xcc;
  constexpr uint32_t kBrk = 0xd420'0000;
  if (kIsX86) return *reinterpret_cast<const volatile uint8_t*>(function) == kInt3;
  return *reinterpret_cast<const volatile uint32_t*>(function) == kBrk;
}

/// The second pair: a page with the function, and one with the descriptor.
std::unique_ptr<DynamicObject> loadMirror() {
  // ret; and on AArch64 nothing else, since the page is not guarded.
  constexpr auto kReturn =
      std::bit_cast<std::array<uint8_t, 4>>(kIsX86 ? 0xcccc'ccc3 : 0xd65f'03c0);
  const auto empty = std::bit_cast<std::array<uint8_t, sizeof(Descriptor)>>(Descriptor());
  const uint64_t page = Mapping::pageAlign().bytes();
  const std::array<DynamicObject::Segment, 2> segments = {{
      {Protection::Executable, page, kReturn, "__jit_debug_register_code"},
      {Protection::Writable, page, empty, "__jit_debug_descriptor"},
  }};
  // gdb takes a library's global variable for a copy of the program's, if that has one.
  using enum DynamicObject::Binding;
  return DynamicObject::load(segments, programHasJitDescriptor() ? Local : Global);
}

constinit std::atomic<bool> hasTriedMirror = false;
constinit DynamicObject* mirror = nullptr;

std::mutex& listMutex() { return mutexOf(ProcessLock::Debugger); }

/// A debugger that listens at both functions must hear only one.
void announce(Action action, DebuggerLink& link) {
  descriptor.action = action;
  descriptor.changed = &link;
  if (mirror) {
    std::memcpy(mirror->start() + Mapping::pageAlign().bytes(), &descriptor, sizeof descriptor);
    const auto notifyByMirror = reinterpret_cast<void (*)()>(mirror->start());
    if (hasBreakpoint(notifyByMirror) && !hasBreakpoint(notifyDebugger)) return notifyByMirror();
  }
  notifyDebugger();
}

/// A library that has Lathe in it leaves nothing behind when it is unloaded.
[[gnu::destructor]] void unloadMirror() {
  if (!isLatheBeingUnloaded()) return;
  std::unique_ptr<DynamicObject> unwanted;
  const std::scoped_lock lock(listMutex());
  if (!descriptor.first) unwanted.reset(std::exchange(mirror, nullptr));
}

}  // namespace

void addToDebuggerList(DebuggerLink& link) {
  std::unique_ptr<DynamicObject> loaded = hasTriedMirror ? nullptr : loadMirror();
  const std::scoped_lock lock(listMutex());
  if (!hasTriedMirror) {
    mirror = loaded.release();
    hasTriedMirror = true;
  }
  link.next = descriptor.first;
  if (link.next) link.next->previous = &link;
  descriptor.first = &link;
  announce(Action::Register, link);
}

void removeFromDebuggerList(DebuggerLink& link) noexcept {
  const std::scoped_lock lock(listMutex());
  (link.previous ? link.previous->next : descriptor.first) = link.next;
  if (link.next) link.next->previous = link.previous;
  announce(Action::Unregister, link);
}

size_t debuggerListLength() {
  const std::scoped_lock lock(listMutex());
  size_t length = 0;
  for (const DebuggerLink* link = descriptor.first; link; link = link->next) ++length;
  return length;
}

}  // namespace lathe::runtime
