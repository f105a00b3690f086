// ROCm's HSA runtime, opened at run time, so that Lathe builds and starts without it. These
// declarations follow the HSA 1.1 ABI, and the tests check them against ROCm's own header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace lathe::runtime::hsa {

/// An agent, a region, a signal and so on. All are one word.
struct Handle {
  uint64_t value = 0;
};

using StatusCode = uint32_t;
inline constexpr StatusCode kSuccess = 0;

struct Queue {
  uint32_t type;
  uint32_t features;
  void* packets;
  Handle doorbell;
  /// In packets.
  uint32_t size;
};

// The few values of the runtime's enumerations that a launch needs.
inline constexpr uint32_t kAgentName = 0;
inline constexpr uint32_t kAgentProfile = 4;
inline constexpr uint32_t kAgentSmallestQueue = 13;
inline constexpr uint32_t kAgentDevice = 17;
inline constexpr uint32_t kDeviceIsGpu = 1;
inline constexpr uint32_t kRegionSegment = 0;
inline constexpr uint32_t kRegionFlags = 1;
inline constexpr uint32_t kRegionAllowsAllocation = 5;
inline constexpr uint32_t kSegmentIsGlobal = 0;
inline constexpr uint32_t kRegionHoldsArguments = 1;
inline constexpr uint32_t kRegionIsCoarseGrained = 4;
inline constexpr uint32_t kSymbolKernelObject = 22;
inline constexpr uint32_t kDefaultRounding = 0;
inline constexpr uint32_t kQueueHasOneWriter = 1;
inline constexpr uint32_t kWaitUntilLess = 2;
inline constexpr uint32_t kWaitBlocked = 0;

using Visitor = StatusCode (*)(Handle handle, void* context);
using FaultHandler = void (*)(StatusCode status, Queue* queue, void* context);

// clang-format off
#define LATHE_HSA_FUNCTIONS(F)                                                                     \
  F(init, hsa_init, StatusCode())                                                                  \
  F(shutDown, hsa_shut_down, StatusCode())                                                         \
  F(describeStatus, hsa_status_string, StatusCode(StatusCode, const char**))                       \
  F(visitAgents, hsa_iterate_agents, StatusCode(Visitor, void*))                                   \
  F(askAgent, hsa_agent_get_info, StatusCode(Handle, uint32_t, void*))                             \
  F(visitRegions, hsa_agent_iterate_regions, StatusCode(Handle, Visitor, void*))                   \
  F(askRegion, hsa_region_get_info, StatusCode(Handle, uint32_t, void*))                           \
  F(allocate, hsa_memory_allocate, StatusCode(Handle, size_t, void**))                             \
  F(free, hsa_memory_free, StatusCode(void*))                                                      \
  F(copy, hsa_memory_copy, StatusCode(void*, const void*, size_t))                                 \
  F(createReader, hsa_code_object_reader_create_from_memory,                                       \
    StatusCode(const void*, size_t, Handle*))                                                      \
  F(destroyReader, hsa_code_object_reader_destroy, StatusCode(Handle))                             \
  F(createExecutable, hsa_executable_create_alt,                                                   \
    StatusCode(uint32_t, uint32_t, const char*, Handle*))                                          \
  F(destroyExecutable, hsa_executable_destroy, StatusCode(Handle))                                 \
  F(load, hsa_executable_load_agent_code_object,                                                   \
    StatusCode(Handle, Handle, Handle, const char*, Handle*))                                      \
  F(freeze, hsa_executable_freeze, StatusCode(Handle, const char*))                                \
  F(findSymbol, hsa_executable_get_symbol_by_name,                                                 \
    StatusCode(Handle, const char*, const Handle*, Handle*))                                       \
  F(askSymbol, hsa_executable_symbol_get_info, StatusCode(Handle, uint32_t, void*))                \
  F(createQueue, hsa_queue_create,                                                                 \
    StatusCode(Handle, uint32_t, uint32_t, FaultHandler, void*, uint32_t, uint32_t, Queue**))      \
  F(destroyQueue, hsa_queue_destroy, StatusCode(Queue*))                                           \
  F(reservePackets, hsa_queue_add_write_index_relaxed, uint64_t(const Queue*, uint64_t))           \
  F(createSignal, hsa_signal_create, StatusCode(int64_t, uint32_t, const Handle*, Handle*))        \
  F(destroySignal, hsa_signal_destroy, StatusCode(Handle))                                         \
  F(storeSignal, hsa_signal_store_screlease, void(Handle, int64_t))                                \
  F(awaitSignal, hsa_signal_wait_scacquire, int64_t(Handle, uint32_t, int64_t, uint64_t, uint32_t))
// clang-format on

/// The runtime is running for as long as this lives.
class Library {
 public:
  /// Fails with the reason if the runtime is not installed or does not start.
  Library();
  ~Library();
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  /// Fails unless `status` is success. `what` completes "cannot ...".
  void check(StatusCode status, std::string_view what) const;

#define LATHE_DECLARE(member, symbol, ...) std::add_pointer_t<__VA_ARGS__> member = nullptr;
  LATHE_HSA_FUNCTIONS(LATHE_DECLARE)
#undef LATHE_DECLARE

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

}  // namespace lathe::runtime::hsa
