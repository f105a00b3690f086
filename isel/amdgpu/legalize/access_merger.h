// Joins loads, or stores, of neighbouring memory within a block into one of up to 128 bits. A load
// takes the place of the first, and a store that of the last.
#pragma once

#include "isel/amdgpu/machine.h"
#include "mir/edit/editor.h"

namespace lathe::amdgpu {

class AccessMerger {
 public:
  void run(mir::Function& function);

 private:
  struct Member {
    /// Equal for the accesses whose addresses differ by a constant.
    uint64_t root = 0;
    int64_t offset = 0;
    uint32_t position = 0;
    mir::InstId id;
    uint32_t bytes = 0;
    Spaces spaces;
  };

  struct Group {
    /// In `members_`, by their offsets.
    uint32_t first = 0;
    uint32_t count = 0;
    uint32_t bytes = 0;
    /// Every member is a whole number of these.
    mir::Type unit;
    /// The one whose place the whole takes.
    Member leader;
  };

  mir::Function& function() const { return editor_.function(); }

  void planBlock(mir::BlockId block);
  std::optional<Member> memberFor(mir::InstId id, uint32_t position) const;
  void close(Vector<Member>& open, Spaces spaces);
  size_t addGroup(std::span<const Member> run, uint32_t bytes);
  void load(const Group& group);
  void store(const Group& group);
  std::pair<mir::Value, mir::Access> placeOf(const Group& group);

  mir::Editor editor_;
  /// The accesses that a later one may still join.
  Vector<Member> loads_;
  Vector<Member> stores_;
  Vector<Member> members_;
  Vector<Group> groups_;
  /// Counted from 1.
  Table<mir::InstId, uint32_t> groupOf_;
};

}  // namespace lathe::amdgpu
