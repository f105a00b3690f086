#include "runtime/loader/exit_handlers.h"

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "runtime/loader/process_symbols.h"
#include "runtime/object/architecture.h"
#include "support/bytes.h"
#include "support/error.h"

// The C and C++ libraries export these in no header.
extern "C" {
int addExitHandler(void (*handler)(void*), void* argument, void* owner) __asm__("__cxa_atexit");
int addQuickExitHandler(void (*handler)(void*), void* owner) __asm__("__cxa_at_quick_exit");
int addForkHandlers(void (*before)(), void (*inParent)(), void (*inChild)(),
                    void* owner) __asm__("__register_atfork");
void runExitHandlers(void* owner) __asm__("__cxa_finalize");
int addThreadExitHandler(void (*handler)(void*), void* argument,
                         void* owner) __asm__("__cxa_thread_atexit");
extern char thisLibrary __asm__("__dso_handle") __attribute__((visibility("hidden")));
}

namespace lathe::runtime {
namespace {

using Handler = void (*)(void*);

// Each of these stands for a function of up to three arguments. A stub adds the owner as a fourth.

int atExit(Handler handler, void* /*unused*/, void* /*unused*/, void* owner) {
  return addExitHandler(handler, nullptr, owner);
}

int atExitWithHandle(Handler handler, void* argument, void* handle, void* owner) {
  return addExitHandler(handler, argument, handle ? handle : owner);
}

int onExit(void (*handler)(int, void*), void* argument, void* /*unused*/, void* owner) {
  struct Call {
    void (*handler)(int, void*);
    void* argument;
  };
  // glibc gives every handler the status as a second argument.
  void (*const run)(Call*, int) = [](Call* added, int status) {
    const Call call = *std::unique_ptr<Call>(added);
    call.handler(status, call.argument);
  };
  auto* const call = new (std::nothrow) Call{handler, argument};
  if (call && addExitHandler(reinterpret_cast<Handler>(reinterpret_cast<void (*)()>(run)), call,
                             owner) == 0)
    return 0;
  delete call;
  return -1;
}

int atQuickExit(Handler handler, void* /*unused*/, void* /*unused*/, void* owner) {
  return addQuickExitHandler(handler, owner);
}

/// Code for this machine that jumps to `target` with `owner` as the fourth argument.
std::vector<uint8_t> stubThatPasses(const void* owner, const void* target) {
  const auto argument = reinterpret_cast<uint64_t>(owner);
  const auto address = reinterpret_cast<uint64_t>(target);
  ByteWriter code;
  if (hostArch() == Arch::X86_64) {
    // movabs rcx, owner; movabs r11, target; jmp r11
    code.append({0x48, 0xb9}).put(argument).append({0x49, 0xbb}).put(address);
    return code.append({0x41, 0xff, 0xe3}).bytes;
  }
  // ldr x3, owner; ldr x16, target; br x16; udf
  for (const uint32_t word : {0x5800'0083U, 0x5800'00b0U, 0xd61f'0200U, 0U}) code.put(word);
  return code.put(argument).put(address).bytes;
}

struct ThreadDestructor {
  Handler destroy;
  void* object;
  const ExitHandlers* owner;
  std::shared_ptr<void> image;
};

/// The C library has one entry for all of them, since it cannot take one back.
thread_local std::vector<ThreadDestructor>* threadDestructors = nullptr;

/// Last first, and also those that they add. A null `owner` stands for any.
void runThreadDestructors(const ExitHandlers* owner) {
  while (threadDestructors) {
    const auto found =
        std::find_if(threadDestructors->rbegin(), threadDestructors->rend(),
                     [&](const ThreadDestructor& each) { return !owner || each.owner == owner; });
    if (found == threadDestructors->rend()) return;
    const ThreadDestructor destructor = std::move(*found);
    threadDestructors->erase(std::next(found).base());
    destructor.destroy(destructor.object);
  }
}

void endThread(void* /*unused*/) {
  runThreadDestructors(nullptr);
  delete std::exchange(threadDestructors, nullptr);
}

}  // namespace

struct ExitHandlers::StandIn {
  std::string_view name;
  const void* function;
};

std::span<const ExitHandlers::StandIn> ExitHandlers::standIns() {
  static const auto kStandIns = std::to_array<StandIn>({
      {"atexit", reinterpret_cast<const void*>(&atExit)},
      {"__cxa_atexit", reinterpret_cast<const void*>(&atExitWithHandle)},
      {"on_exit", reinterpret_cast<const void*>(&onExit)},
      {"at_quick_exit", reinterpret_cast<const void*>(&atQuickExit)},
      {"pthread_atfork", reinterpret_cast<const void*>(&addForkHandlers)},
      {"__cxa_thread_atexit", reinterpret_cast<const void*>(&addThreadDestructor)},
      {"__cxa_thread_atexit_impl", reinterpret_cast<const void*>(&addThreadDestructor)},
  });
  return kStandIns;
}

bool ExitHandlers::supplies(const std::string& name) {
  return name == kHandle || std::ranges::count(standIns(), name, &StandIn::name) != 0;
}

void* ExitHandlers::find(const std::string& name, const SymbolResolver& resolve, Packing packing) {
  isNamed_ = true;
  if (name == kHandle) return this;
  if (void* const hosts = resolve(name); hosts && hosts != findInProcess(name)) return hosts;
  const void* const function = std::ranges::find(standIns(), name, &StandIn::name)->function;
  return stubs_.emplace_back().loadStub(stubThatPasses(this, function), packing);
}

void ExitHandlers::add(Handler handler, void* argument) {
  isNamed_ = true;
  if (addExitHandler(handler, argument, this) != 0) fail("cannot register the destructors");
}

int ExitHandlers::addThreadDestructor(Handler destructor, void* object, void* /*handle*/,
                                      ExitHandlers* self) {
  try {
    if (!threadDestructors) {
      auto list = std::make_unique<std::vector<ThreadDestructor>>();
      if (addThreadExitHandler(endThread, nullptr, &thisLibrary) != 0) return -1;
      threadDestructors = list.release();
    }
    threadDestructors->push_back({destructor, object, self, self->image_.lock()});
  } catch (const std::bad_alloc&) {
    return -1;
  }
  self->hasThreadDestructors_ = true;
  return 0;
}

void ExitHandlers::runForThisThread() {
  if (hasThreadDestructors_) runThreadDestructors(this);
}

void ExitHandlers::run() {
  if (ownHandle_) runExitHandlers(ownHandle_);
  if (isNamed_) runExitHandlers(this);
  // A handler may have been the first to use a thread-local object.
  runForThisThread();
}

}  // namespace lathe::runtime
