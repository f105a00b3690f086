#include "support/arena.h"

namespace lathe {

void Arena::openChunk(size_t atLeast) {
  // Chunks start small for the sake of tiny functions, and double up to a megabyte.
  constexpr size_t kFirstChunkBytes = 4096;
  constexpr size_t kMostDoublings = 8;
  if (chunksInUse_ == chunks_.size()) chunks_.emplace_back();
  Chunk& chunk = chunks_[chunksInUse_];
  if (chunk.size < atLeast) {
    const size_t size =
        std::max(atLeast, kFirstChunkBytes << std::min(chunksInUse_, kMostDoublings));
    chunk = {std::make_unique_for_overwrite<std::byte[]>(size), size};
  }
  ++chunksInUse_;
  next_ = chunk.memory.get();
  end_ = next_ + chunk.size;
}

}  // namespace lathe
