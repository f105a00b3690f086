#include "runtime/gpu/hsa/device.h"

#include <algorithm>
#include <atomic>
#include <functional>

#include "support/error.h"

namespace lathe::runtime::hsa {
namespace {

/// The GPU reserves it for every lane that might run, so it cannot be generous.
constexpr uint32_t kDefaultStackBytes = 16 << 10;

StatusCode collect(Handle handle, void* handles) {
  static_cast<std::vector<Handle>*>(handles)->push_back(handle);
  return kSuccess;
}

template <typename Answer>
Answer ask(const Library& hsa, StatusCode (*question)(Handle, uint32_t, void*), Handle subject,
           uint32_t attribute) {
  Answer answer{};
  hsa.check(question(subject, attribute, &answer), "query the HSA runtime");
  return answer;
}

/// Undoes steps in reverse order, however the work ends.
class Cleanup {
 public:
  Cleanup() = default;
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  ~Cleanup() {
    for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
  }

  template <typename Resource>
  void add(StatusCode (*release)(Resource), Resource resource) {
    steps_.emplace_back([=] { release(resource); });
  }

 private:
  std::vector<std::function<void()>> steps_;
};

/// What one launch holds on the GPU.
class Session {
 public:
  Session(const Library& hsa, Handle agent) : hsa_(hsa), agent_(agent) {
    hsa.check(hsa.visitRegions(agent, collect, &regions_), "list the GPU's memory");
    hsa.check(hsa.createSignal(1, 0, nullptr, &done_), "create a signal");
    cleanup_.add(hsa.destroySignal, done_);
    const auto size = ask<uint32_t>(hsa, hsa.askAgent, agent, kAgentSmallestQueue);
    constexpr uint32_t kUnknownSize = UINT32_MAX;
    hsa.check(hsa.createQueue(agent, size, kQueueHasOneWriter, onFault, this, kUnknownSize,
                              kUnknownSize, &queue_),
              "create a queue");
    cleanup_.add(hsa.destroyQueue, queue_);
  }

  QueueView queue() const {
    return {reinterpret_cast<uintptr_t>(queue_), reinterpret_cast<const uint32_t*>(queue_)};
  }

  /// Returns the address of the kernel's descriptor.
  uint64_t load(const CodeObject& object, const Kernel& kernel) {
    Handle reader;
    hsa_.check(hsa_.createReader(object.bytes.data(), object.bytes.size(), &reader),
               "read the code object");
    cleanup_.add(hsa_.destroyReader, reader);
    Handle executable;
    const auto profile = ask<uint32_t>(hsa_, hsa_.askAgent, agent_, kAgentProfile);
    hsa_.check(hsa_.createExecutable(profile, kDefaultRounding, nullptr, &executable),
               "create an executable");
    cleanup_.add(hsa_.destroyExecutable, executable);
    hsa_.check(hsa_.load(executable, agent_, reader, nullptr, nullptr), "load the code object");
    hsa_.check(hsa_.freeze(executable, nullptr), "link the code object");
    Handle symbol;
    hsa_.check(hsa_.findSymbol(executable, kernel.symbol.c_str(), &agent_, &symbol),
               "find the kernel's descriptor");
    return ask<uint64_t>(hsa_, hsa_.askSymbol, symbol, kSymbolKernelObject);
  }

  /// Prefers a region with the `wanted` flag. The one for arguments, which every GPU has, can hold
  /// anything.
  void* place(std::string_view contents, uint32_t wanted) {
    const std::optional<Handle> region =
        regionWith(wanted) ? regionWith(wanted) : regionWith(kRegionHoldsArguments);
    if (!region) fail("the GPU has no memory for a kernel's arguments");
    void* address = nullptr;
    hsa_.check(hsa_.allocate(*region, std::max<size_t>(contents.size(), 1), &address),
               "allocate GPU memory");
    cleanup_.add(hsa_.free, address);
    copy(address, contents.data(), contents.size());
    return address;
  }

  void copy(void* to, const void* from, size_t size) const {
    if (size > 0) hsa_.check(hsa_.copy(to, from, size), "copy between the host and the GPU");
  }

  void run(Packet packet) {
    packet.completionSignal = done_.value;
    const uint64_t index = hsa_.reservePackets(queue_, 1);
    char* slot = static_cast<char*>(queue_->packets) + index % queue_->size * sizeof packet;
    // The GPU may read the packet as soon as its first word is valid, so that goes last.
    const std::string bytes = valueOf(packet).bytes;
    bytes.copy(slot + 4, bytes.size(), 4);
    std::atomic_ref(*reinterpret_cast<uint32_t*>(slot))
        .store(packet.header | uint32_t{packet.dimensions} << 16, std::memory_order_release);
    hsa_.storeSignal(queue_->doorbell, static_cast<int64_t>(index));
    // A wait may end early.
    while (hsa_.awaitSignal(done_, kWaitUntilLess, 1, UINT64_MAX, kWaitBlocked) >= 1) continue;
    hsa_.check(fault_, "finish the kernel");
  }

 private:
  /// A queue that has faulted never signals, so this does.
  static void onFault(StatusCode status, Queue* /*queue*/, void* context) {
    auto& self = *static_cast<Session*>(context);
    self.fault_ = status;
    self.hsa_.storeSignal(self.done_, 0);
  }

  std::optional<Handle> regionWith(uint32_t flag) const {
    for (const Handle region : regions_) {
      if (ask<uint32_t>(hsa_, hsa_.askRegion, region, kRegionSegment) == kSegmentIsGlobal &&
          ask<bool>(hsa_, hsa_.askRegion, region, kRegionAllowsAllocation) &&
          ask<uint32_t>(hsa_, hsa_.askRegion, region, kRegionFlags) & flag) {
        return region;
      }
    }
    return {};
  }

  const Library& hsa_;
  Handle agent_;
  std::vector<Handle> regions_;
  Handle done_;
  Queue* queue_ = nullptr;
  std::atomic<StatusCode> fault_ = kSuccess;
  Cleanup cleanup_;
};

}  // namespace

Device::Device(std::string_view name) : hsa_(std::make_unique<Library>()) {
  std::vector<Handle> agents;
  hsa_->check(hsa_->visitAgents(collect, &agents), "list the GPUs");
  std::string others;
  for (const Handle agent : agents) {
    if (ask<uint32_t>(*hsa_, hsa_->askAgent, agent, kAgentDevice) != kDeviceIsGpu) continue;
    // The runtime fills 64 bytes.
    const auto found = ask<std::array<char, 65>>(*hsa_, hsa_->askAgent, agent, kAgentName);
    if (name.empty() || name == found.data()) {
      agent_ = agent;
      name_ = found.data();
      return;
    }
    others += concat(others.empty() ? ", only " : ", ", found.data());
  }
  fail("this machine has no ", name.empty() ? "AMD GPU" : name, others);
}

void Device::launch(const CodeObject& object, std::string_view kernelName,
                    const Dispatch& dispatch) const {
  if (object.gpu != name_) fail("the code object is for ", object.gpu, ", not for ", name_);
  const Kernel& kernel = object.kernel(kernelName);
  Packet packet = packetFor(kernel, dispatch, kDefaultStackBytes);
  Session session(*hsa_, agent_);
  packet.descriptor = session.load(object, kernel);
  std::vector<std::pair<Buffer, void*>> buffers;
  const std::string arguments =
      layOutArguments(kernel, dispatch, session.queue(), [&](const Buffer& buffer) {
        buffers.emplace_back(buffer, session.place(buffer.contents, kRegionIsCoarseGrained));
        return reinterpret_cast<uintptr_t>(buffers.back().second);
      });
  packet.arguments = reinterpret_cast<uintptr_t>(session.place(arguments, kRegionHoldsArguments));
  session.run(packet);
  for (const auto& [buffer, address] : buffers) {
    if (buffer.copyBackTo) session.copy(buffer.copyBackTo, address, buffer.contents.size());
  }
}

}  // namespace lathe::runtime::hsa
