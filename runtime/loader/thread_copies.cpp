#include "runtime/loader/thread_copies.h"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/loader/dynamic_object.h"
#include "runtime/loader/process_locks.h"

namespace lathe::runtime {
namespace {

struct FreeBytes {
  void operator()(void* bytes) const { std::free(bytes); }
};
using Copy = std::unique_ptr<void, FreeBytes>;

/// Its own thread reads it with no lock. Others only empty the slots of variables that are gone.
struct ThreadTable {
  std::vector<Copy> copies;
  std::list<ThreadTable>::iterator place;
  bool isEnding = false;
};

struct Registry {
  std::list<ThreadTable> threads;
  /// The slot of each record that has one.
  std::map<const void*, uint64_t> slots;
  /// It has the capacity for all, so that freeing needs no memory.
  std::vector<uint64_t> freeSlots;
  std::optional<pthread_key_t> key;
};

/// Made at the first use of any variable, and then kept for threads that outlive `main`.
constinit std::atomic<Registry*> registry = nullptr;
thread_local ThreadTable* ownTable = nullptr;

std::mutex& registryMutex() { return mutexOf(ProcessLock::ThreadStorage); }

/// It waits for a second round, since the destructors of other keys may use the variables.
void endThread(void* /*table*/) {
  const std::scoped_lock lock(registryMutex());
  Registry& all = *registry;
  if (!std::exchange(ownTable->isEnding, true) && all.key &&
      pthread_setspecific(*all.key, ownTable) == 0) {
    return;
  }
  all.threads.erase(std::exchange(ownTable, nullptr)->place);
}

/// Threads may outlive a library that has Lathe in it.
[[gnu::destructor]] void forgetThreads() {
  if (!isLatheBeingUnloaded()) return;
  const std::scoped_lock lock(registryMutex());
  Registry* const all = registry;
  if (all && all->key) pthread_key_delete(*std::exchange(all->key, std::nullopt));
}

void addThisThread(Registry& all) {
  if (pthread_key_t key = {}; !all.key && pthread_key_create(&key, endThread) == 0) all.key = key;
  ownTable = &all.threads.emplace_front();
  ownTable->place = all.threads.begin();
  // Without a key the copies last until their code is freed.
  if (all.key) pthread_setspecific(*all.key, ownTable);
}

void assignSlot(Registry& all, ThreadRecord& record) {
  if (all.freeSlots.empty()) {
    all.freeSlots.reserve(std::bit_ceil(all.slots.size() + 1));
    all.freeSlots.push_back(all.slots.size() + 1);
  }
  all.slots.emplace(&record, all.freeSlots.back());
  record.slot.store(all.freeSlots.back(), std::memory_order_release);
  all.freeSlots.pop_back();
}

[[gnu::noinline]] void* addCopy(ThreadRecord& record) {
  void* bytes = nullptr;
  if (posix_memalign(&bytes, std::max<size_t>(record.align, sizeof bytes), record.size) != 0) {
    throw std::bad_alloc();
  }
  Copy copy(bytes);
  record.initialBytes ? std::memcpy(bytes, record.initialBytes, record.size)
                      : std::memset(bytes, 0, record.size);

  const std::scoped_lock lock(registryMutex());
  if (!registry) registry = new Registry();
  if (!ownTable) addThisThread(*registry);
  if (record.slot == 0) assignSlot(*registry, record);
  if (ownTable->copies.size() < record.slot) ownTable->copies.resize(record.slot);
  ownTable->copies[record.slot - 1] = std::move(copy);
  return bytes;
}

}  // namespace

void* copyInThisThread(ThreadRecord& record) {
  // With no slot yet, the index wraps around.
  const uint64_t index = record.slot.load(std::memory_order_acquire) - 1;
  const ThreadTable* const table = ownTable;
  if (table && index < table->copies.size() && table->copies[index]) {
    return table->copies[index].get();
  }
  return addCopy(record);
}

void freeThreadCopies(std::span<const uint8_t> data) noexcept {
  Registry* const all = registry;
  if (!all || data.empty()) return;
  const std::scoped_lock lock(registryMutex());
  const auto first = all->slots.lower_bound(data.data());
  const auto end = all->slots.lower_bound(data.data() + data.size());
  for (const auto& [record, slot] : std::ranges::subrange(first, end)) {
    for (ThreadTable& thread : all->threads) {
      if (slot <= thread.copies.size()) thread.copies[slot - 1].reset();
    }
    all->freeSlots.push_back(slot);
  }
  all->slots.erase(first, end);
}

}  // namespace lathe::runtime
