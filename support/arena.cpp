#include "support/arena.h"

#include <bit>

namespace lathe {

void Arena::openChunk(size_t atLeast) {
  // Chunks start small for the sake of tiny functions, and double up to a huge page.
  constexpr size_t kFirstChunkBytes = 4096;
  constexpr size_t kMostDoublings = std::countr_zero(kHugePageBytes / kFirstChunkBytes);
  if (chunksInUse_ == chunks_.size()) chunks_.emplace_back();
  Chunk& chunk = chunks_[chunksInUse_];
  if (sizeOf(chunk) < atLeast)
    chunk =
        makeChunk(std::max(atLeast, kFirstChunkBytes << std::min(chunksInUse_, kMostDoublings)));
  ++chunksInUse_;
  next_ = chunk.get();
  end_ = next_ + sizeOf(chunk);
}

}  // namespace lathe
