// The loops that `LoopExpansion` builds. Each leaves the editor in the block after its loop, with
// the instruction's results replaced.
#pragma once

#include "mir/edit/ssa_editor.h"

namespace lathe::opt {

/// An update, as a compare-exchange that is tried until it succeeds.
void expandAtomicUpdate(mir::SsaEditor& editor, mir::Inst update);
/// An update or compare-exchange of 8 or 16 bits, as a compare-exchange of the word around them.
void expandNarrowAtomic(mir::SsaEditor& editor, mir::Inst atomic);

/// A G_MEMCPY_INLINE or G_MEMSET_INLINE, in chunks of at most `longestInlineCopy` bytes.
void expandInChunks(mir::SsaEditor& editor, mir::Inst inst, uint64_t longestInlineCopy);
/// Any copy, move or fill, a byte or a word at a time, between any address spaces.
void expandByWords(mir::SsaEditor& editor, mir::Inst inst);

/// A G_MUL, or a division or remainder, of integers or of vectors of them.
void expandHugeArithmetic(mir::SsaEditor& editor, mir::Inst inst);

/// The opcode that may call the library, for one that may not.
constexpr mir::Opcode plainFormOf(mir::Opcode bulk) {
  if (bulk == mir::G_MEMCPY_INLINE) return mir::G_MEMCPY;
  return bulk == mir::G_MEMSET_INLINE ? mir::G_MEMSET : bulk;
}

}  // namespace lathe::opt
