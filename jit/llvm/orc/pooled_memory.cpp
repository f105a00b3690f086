#include "jit/llvm/orc/pooled_memory.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <typeinfo>
#include <unordered_map>

#include <llvm/ExecutionEngine/JITLink/JITLink.h>

#include "runtime/loader/code_heap.h"
#include "support/error.h"

namespace lathe::jit {
namespace {

namespace orc = llvm::orc;
using llvm::jitlink::BasicLayout;
using llvm::jitlink::JITLinkMemoryManager;
using llvm::jitlink::LinkGraph;
using runtime::Block;
using runtime::Protection;

/// Of the segment in a Block. None for memory that is both writable and executable.
std::optional<size_t> segmentFor(orc::AllocGroup group) {
  using enum orc::MemProt;
  using llvm::operator|;
  const orc::MemProt wanted = group.getMemProt();
  if (wanted == (Read | Exec)) return static_cast<size_t>(Protection::Executable);
  if (wanted == (Read | Write)) return static_cast<size_t>(Protection::Writable);
  return wanted == Read ? std::optional(static_cast<size_t>(Protection::ReadOnly)) : std::nullopt;
}

/// Gives the offset of the part within the extent, which grows to hold it.
uint64_t append(Block::Extent& extent, const BasicLayout::Segment& part) {
  const Align align(part.Alignment.value());
  const uint64_t offset = align.roundUp(extent.size);
  extent = {offset + part.ContentSize + part.ZeroFillSize, std::max(extent.align, align)};
  return offset;
}

/// None for a module that should have pages of its own. A client patches the code of one with stack
/// maps, and changes the protection of its pages to do so.
std::optional<Block::Request> requestFor(BasicLayout& layout) {
  if (layout.getGraph().findSectionByName(".llvm_stackmaps") != nullptr) return std::nullopt;
  Block::Request request = {.packing = runtime::Packing::SharedPages};
  for (const auto& [group, part] : layout.segments()) {
    const std::optional<size_t> segment = segmentFor(group);
    if (!segment || part.Alignment.value() > runtime::Mapping::pageAlign().bytes())
      return std::nullopt;
    append(request.segments[*segment], part);
  }
  const auto& [code, constants, variables] = request.segments;
  if (code.size + constants.size + variables.size > Block::kSmallBytes) return std::nullopt;
  return request;
}

struct Allocation {
  /// Last first.
  llvm::Error runUndoing() {
    llvm::Error errors = llvm::Error::success();
    for (; !undoing.empty(); undoing.pop_back())
      errors = llvm::joinErrors(std::move(errors), undoing.back().runWithSPSRetErrorMerged());
    return errors;
  }

  Block block;
  std::vector<orc::shared::WrapperFunctionCall> undoing;
};

class PooledMemory final : public JITLinkMemoryManager {
 public:
  explicit PooledMemory(JITLinkMemoryManager& usual) : usual_(usual) {}

  void allocate(const llvm::jitlink::JITLinkDylib* dylib, LinkGraph& graph,
                OnAllocatedFunction done) override {
    BasicLayout layout(graph);
    const std::optional<Block::Request> request = requestFor(layout);
    auto pending = std::make_unique<Pending>(*this, graph);
    if (!request || !guarded([&] { pending->place(layout, *request); }))
      return usual_.allocate(dylib, graph, std::move(done));
    if (llvm::Error error = layout.apply()) return done(std::move(error));
    done(std::move(pending));
  }

  void deallocate(std::vector<FinalizedAlloc> all, OnDeallocatedFunction done) override {
    llvm::Error errors = llvm::Error::success();
    for (; !all.empty(); all.pop_back()) {
      const std::unique_ptr<Allocation> own = take(all.back().getAddress());
      if (own) all.back().release();
      errors = llvm::joinErrors(std::move(errors),
                                own ? own->runUndoing() : usual_.deallocate(std::move(all.back())));
    }
    done(std::move(errors));
  }

 private:
  class Pending final : public InFlightAlloc {
   public:
    Pending(PooledMemory& pool, LinkGraph& graph) : pool_(pool), graph_(graph) {}

    void place(BasicLayout& layout, const Block::Request& request) {
      const Block::Segments segments = allocation_->block.allocate(request, staged_);
      std::array<Block::Extent, 3> filled;
      for (auto& [group, part] : layout.segments()) {
        const size_t at = *segmentFor(group);
        const uint64_t offset = append(filled[at], part);
        part.Addr = orc::ExecutorAddr::fromPtr(segments[at].address + offset);
        part.WorkingMem = reinterpret_cast<char*>(segments[at].bytes + offset);
      }
    }

    void abandon(OnAbandonedFunction done) override {
      allocation_.reset();
      done(llvm::Error::success());
    }

    void finalize(OnFinalizedFunction done) override {
      // ORC tells the unwinder of the frames, by one of the actions.
      auto isSealed = guarded([&] { return allocation_->block.seal(staged_, {}); });
      if (!isSealed || !*isSealed)
        return done(
            llvm::createStringError("lathe: the system refuses to make the code executable"));
      for (auto& [action, undoing] : std::exchange(graph_.allocActions(), {})) {
        if (llvm::Error error = action ? action.runWithSPSRetErrorMerged() : llvm::Error::success())
          return done(llvm::joinErrors(std::move(error), allocation_->runUndoing()));
        if (undoing) allocation_->undoing.push_back(std::move(undoing));
      }
      done(pool_.keep(std::move(allocation_)));
    }

   private:
    PooledMemory& pool_;
    LinkGraph& graph_;
    std::unique_ptr<Allocation> allocation_ = std::make_unique<Allocation>();
    std::vector<uint8_t> staged_;
  };

  FinalizedAlloc keep(std::unique_ptr<Allocation> allocation) {
    const auto name = orc::ExecutorAddr::fromPtr(allocation.get());
    const std::scoped_lock lock(mutex_);
    live_.emplace(name.getValue(), std::move(allocation));
    return FinalizedAlloc(name);
  }

  /// Null for one of the usual manager's.
  std::unique_ptr<Allocation> take(orc::ExecutorAddr name) {
    const std::scoped_lock lock(mutex_);
    auto node = live_.extract(name.getValue());
    return node ? std::move(node.mapped()) : nullptr;
  }

  JITLinkMemoryManager& usual_;
  runtime::CodeHeapLease lease_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, std::unique_ptr<Allocation>> live_;
};

}  // namespace

std::unique_ptr<JITLinkMemoryManager> makePooledMemory(
    [[maybe_unused]] JITLinkMemoryManager& usual) {
#ifdef __cpp_rtti
  if (typeid(usual) == typeid(llvm::jitlink::InProcessMemoryManager))
    return std::make_unique<PooledMemory>(usual);
#endif
  return nullptr;
}

}  // namespace lathe::jit
