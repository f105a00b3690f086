// A stand-in for ROCm's HSA runtime, built against ROCm's own header and backed by the simulator.
// It has a CPU and then one GPU, and complains on standard error of anything that is not released.
//
// MOCK_HSA_GPU names the GPU, and MOCK_HSA_FAIL a function that is to fail.

#include <hsa/hsa.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include "support/error.h"
#include "tools/simulator/simulator.h"

namespace {

namespace hsa = lathe::runtime::hsa;

enum Agent : uint8_t { Cpu = 1, Gpu };
enum Region : uint8_t { Lds = 1, Video, System };
enum Signal : uint8_t { Doorbell = 1, Completion };
constexpr uint32_t kQueueSize = 64;
constexpr uint64_t kDescriptorAddress = 0xd0c0;

struct Allocation {
  uint64_t region;
  std::string bytes;
};

struct Runtime {
  int resources = 0;
  /// By addresses that the host cannot use.
  std::map<uint64_t, Allocation> memory;
  std::string codeObject;
  std::string kernel;
  bool isFrozen = false;
  hsa_queue_t queue{};
  hsa_kernel_dispatch_packet_t packets[kQueueSize] = {};
  void (*onFault)(hsa_status_t, hsa_queue_t*, void*) = nullptr;
  void* faultContext = nullptr;
  hsa_signal_value_t completion = 0;
  /// The packet is run late, after a first wait that ends early.
  const hsa_kernel_dispatch_packet_t* rung = nullptr;
  unsigned waits = 0;
} runtime;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

hsa_status_t outcomeOf(const char* function) {
  return setting("MOCK_HSA_FAIL") == function ? HSA_STATUS_ERROR_OUT_OF_RESOURCES
                                              : HSA_STATUS_SUCCESS;
}

hsa_status_t acquire(const char* function) {
  runtime.resources += outcomeOf(function) == HSA_STATUS_SUCCESS;
  return outcomeOf(function);
}

hsa_status_t release() {
  --runtime.resources;
  return HSA_STATUS_SUCCESS;
}

template <typename Value>
hsa_status_t answer(void* place, Value value) {
  std::memcpy(place, &value, sizeof value);
  return HSA_STATUS_SUCCESS;
}

template <typename Handle>
hsa_status_t visit(hsa_status_t (*visitor)(Handle, void*), void* context, uint64_t last) {
  hsa_status_t status = HSA_STATUS_SUCCESS;
  for (uint64_t handle = 1; handle <= last && status == HSA_STATUS_SUCCESS; ++handle) {
    status = visitor({handle}, context);
  }
  return status;
}

char* hostPointer(const void* pointer) {
  const auto found = runtime.memory.find(reinterpret_cast<uintptr_t>(pointer));
  return found == runtime.memory.end() ? static_cast<char*>(const_cast<void*>(pointer))
                                       : found->second.bytes.data();
}

/// Reads the dispatch back from the packet and the argument block, and simulates it.
void execute(const hsa_kernel_dispatch_packet_t& packet) {
  const hsa::CodeObject object = hsa::readCodeObject(runtime.codeObject);
  const hsa::Kernel& kernel = object.kernel(runtime.kernel);
  const Allocation& block = runtime.memory.at(reinterpret_cast<uintptr_t>(packet.kernarg_address));
  constexpr uint16_t kHeader = HSA_PACKET_TYPE_KERNEL_DISPATCH |
                               HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                               HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
  if (packet.header != kHeader || packet.setup < 1 || packet.setup > 3 ||
      packet.kernel_object != kDescriptorAddress || packet.completion_signal.handle != Completion ||
      block.region != System) {
    lathe::fail("the packet is invalid");
  }
  hsa::Dispatch dispatch = {
      .grid = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z},
      .group = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
      .dynamicLdsBytes = packet.group_segment_size - kernel.descriptor.ldsBytes,
      .dynamicStackBytes = packet.private_segment_size - kernel.descriptor.scratchBytes};
  for (const hsa::Parameter& parameter : kernel.parameters) {
    const std::string bytes = block.bytes.substr(parameter.offset, parameter.size);
    if (parameter.kind == "by_value") dispatch.arguments.emplace_back(hsa::Value{bytes});
    if (parameter.kind != "global_buffer") continue;
    uint64_t address = 0;
    bytes.copy(reinterpret_cast<char*>(&address), sizeof address);
    dispatch.arguments.emplace_back(hsa::inOut(runtime.memory.at(address).bytes));
  }
  lathe::tools::gpu::simulate(object, runtime.kernel, dispatch);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name):
// the names are HSA's.

hsa_status_t hsa_init() { return acquire(__func__); }

hsa_status_t hsa_shut_down() {
  if (runtime.resources != 1) std::fprintf(stderr, "mock: %d leaks\n", runtime.resources - 1);
  return release();
}

hsa_status_t hsa_status_string(hsa_status_t status, const char** text) {
  *text = status == HSA_STATUS_ERROR_OUT_OF_RESOURCES ? "out of resources" : "the queue faulted";
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visitor)(hsa_agent_t, void*), void* context) {
  return visit(visitor, context, setting("MOCK_HSA_GPU").empty() ? Cpu : Gpu);
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void* value) {
  std::array<char, 64> name{};
  (agent.handle == Gpu ? setting("MOCK_HSA_GPU") : "processor").copy(name.data(), name.size());
  switch (attribute) {
    case HSA_AGENT_INFO_NAME: return answer(value, name);
    case HSA_AGENT_INFO_PROFILE: return answer(value, HSA_PROFILE_BASE);
    case HSA_AGENT_INFO_QUEUE_MIN_SIZE: return answer(value, kQueueSize);
    case HSA_AGENT_INFO_DEVICE:
      return answer(value, agent.handle == Gpu ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

hsa_status_t hsa_agent_iterate_regions(hsa_agent_t /*agent*/,
                                       hsa_status_t (*visitor)(hsa_region_t, void*),
                                       void* context) {
  return visit(visitor, context, System);
}

hsa_status_t hsa_region_get_info(hsa_region_t region, hsa_region_info_t attribute, void* value) {
  switch (attribute) {
    case HSA_REGION_INFO_SEGMENT:
      return answer(value,
                    region.handle == Lds ? HSA_REGION_SEGMENT_GROUP : HSA_REGION_SEGMENT_GLOBAL);
    case HSA_REGION_INFO_RUNTIME_ALLOC_ALLOWED: return answer(value, region.handle != Lds);
    case HSA_REGION_INFO_GLOBAL_FLAGS:
      return answer(value, region.handle == System ? HSA_REGION_GLOBAL_FLAG_KERNARG
                                                   : HSA_REGION_GLOBAL_FLAG_COARSE_GRAINED);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

hsa_status_t hsa_memory_allocate(hsa_region_t region, size_t size, void** pointer) {
  if (region.handle == Lds || size == 0) return HSA_STATUS_ERROR_INVALID_ALLOCATION;
  const uint64_t address = (runtime.memory.size() + 1) << 56;
  runtime.memory[address] = {region.handle, std::string(size, '?')};
  answer(static_cast<void*>(pointer), address);
  return acquire(__func__);
}

hsa_status_t hsa_memory_free(void* /*pointer*/) { return release(); }

hsa_status_t hsa_memory_copy(void* to, const void* from, size_t size) {
  std::memcpy(hostPointer(to), hostPointer(from), size);
  return outcomeOf(__func__);
}

hsa_status_t hsa_code_object_reader_create_from_memory(const void* bytes, size_t size,
                                                       hsa_code_object_reader_t* /*reader*/) {
  runtime.codeObject.assign(static_cast<const char*>(bytes), size);
  return acquire(__func__);
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t /*reader*/) {
  return release();
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t /*profile*/,
                                       hsa_default_float_rounding_mode_t /*rounding*/,
                                       const char* /*options*/, hsa_executable_t* /*executable*/) {
  runtime.isFrozen = false;
  return acquire(__func__);
}

hsa_status_t hsa_executable_destroy(hsa_executable_t /*executable*/) { return release(); }

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t /*executable*/,
                                                   hsa_agent_t agent,
                                                   hsa_code_object_reader_t /*reader*/,
                                                   const char* /*options*/,
                                                   hsa_loaded_code_object_t* /*loaded*/) {
  return agent.handle == Gpu ? outcomeOf(__func__) : HSA_STATUS_ERROR_INVALID_AGENT;
}

hsa_status_t hsa_executable_freeze(hsa_executable_t /*executable*/, const char* /*options*/) {
  runtime.isFrozen = true;
  return outcomeOf(__func__);
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t /*executable*/, const char* name,
                                               const hsa_agent_t* agent,
                                               hsa_executable_symbol_t* /*symbol*/) {
  const std::string_view symbol = name;
  if (!agent || !symbol.ends_with(".kd")) return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
  runtime.kernel = symbol.substr(0, symbol.size() - 3);
  return outcomeOf(__func__);
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t /*symbol*/,
                                            hsa_executable_symbol_info_t attribute, void* value) {
  if (attribute != HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT)
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  return answer(value, runtime.isFrozen ? kDescriptorAddress : 0);
}

hsa_status_t hsa_queue_create(hsa_agent_t /*agent*/, uint32_t size, hsa_queue_type32_t type,
                              void (*onFault)(hsa_status_t, hsa_queue_t*, void*), void* context,
                              uint32_t /*scratchBytes*/, uint32_t /*ldsBytes*/,
                              hsa_queue_t** queue) {
  if (size != kQueueSize || type != HSA_QUEUE_TYPE_SINGLE)
    return HSA_STATUS_ERROR_INVALID_QUEUE_CREATION;
  runtime.queue = {.base_address = runtime.packets, .doorbell_signal = {Doorbell}, .size = size};
  runtime.onFault = onFault;
  runtime.faultContext = context;
  *queue = &runtime.queue;
  return acquire(__func__);
}

hsa_status_t hsa_queue_destroy(hsa_queue_t* /*queue*/) { return release(); }

uint64_t hsa_queue_add_write_index_relaxed(const hsa_queue_t* /*queue*/, uint64_t /*count*/) {
  return kQueueSize + 3;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t /*count*/,
                               const hsa_agent_t* /*consumers*/, hsa_signal_t* signal) {
  runtime.completion = value;
  *signal = {Completion};
  return acquire(__func__);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t /*signal*/) { return release(); }

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  if (signal.handle == Completion) runtime.completion = value;
  if (signal.handle == Doorbell) runtime.rung = &runtime.packets[value % kQueueSize];
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t /*signal*/,
                                             hsa_signal_condition_t condition,
                                             hsa_signal_value_t /*value*/, uint64_t /*timeout*/,
                                             hsa_wait_state_t /*state*/) {
  if (++runtime.waits % 2 == 1) return runtime.completion;
  if (condition == HSA_SIGNAL_CONDITION_LT && runtime.rung &&
      lathe::guarded([] { execute(*runtime.rung); })) {
    --runtime.completion;
  } else {
    runtime.onFault(HSA_STATUS_ERROR_EXCEPTION, &runtime.queue, runtime.faultContext);
  }
  return runtime.completion;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
