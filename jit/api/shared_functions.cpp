#include "jit/api/shared_functions.h"

#include "jit/api/code.h"
#include "runtime/loader/process_locks.h"

namespace lathe::api {
namespace {

std::mutex& mutex() { return runtime::mutexOf(runtime::ProcessLock::SharedFunctions); }

/// Its name tells a debugger's user what went wrong.
void sharedFunctionIsNotYetDefined() { __builtin_trap(); }

}  // namespace

SharedFunctions::Entry& SharedFunctions::entryFor(std::string_view name,
                                                  const Prototype& prototype) {
  const std::scoped_lock lock(mutex());
  auto found = entries_.find(name);
  if (found == entries_.end()) {
    found = entries_
                .try_emplace(std::string(name), std::string(name), prototype,
                             reinterpret_cast<void*>(&sharedFunctionIsNotYetDefined))
                .first;
  }
  requireSignature(name, found->second.prototype, prototype);
  return found->second;
}

void SharedFunctions::publish(std::span<Entry* const> entries, const Image& image) {
  const std::scoped_lock lock(mutex());
  // So that running out of memory changes nothing.
  if (replaced_.capacity() < replaced_.size() + entries.size())
    replaced_.reserve(2 * replaced_.size() + entries.size());
  for (Entry* const entry : entries) {
    entry->latest.store(image->find(entry->name), std::memory_order_release);
    if (entry->owner) replaced_.push_back(std::move(entry->owner));
    entry->owner = image;
  }
}

void* SharedFunctions::adoptForwarder(Entry& entry, void* address, const Image& image) {
  const std::scoped_lock lock(mutex());
  if (entry.forwarder == nullptr) {
    forwarders_.push_back(image);
    entry.forwarder = address;
  }
  return entry.forwarder;
}

void SharedFunctions::releaseReplaced() {
  // Dropping code may run its exit handlers, which must find the lock free.
  std::vector<Image> dropped;
  const std::scoped_lock lock(mutex());
  dropped.swap(replaced_);
}

}  // namespace lathe::api
