#include "isel/amdgpu/legalize/access_merger.h"

#include <algorithm>
#include <vector>

#include "mir/effects.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

/// So that each access is compared with only so many others.
constexpr size_t kMostOpen = 256;

Value pointerOf(Inst access) { return access.first[1].value(); }
Value dataOf(Inst access) { return access.first[0].value(); }

/// Those through which it may be written.
Spaces spacesOf(const Function& function, Inst access) {
  const Type pointer = function.typeOf(pointerOf(access));
  if (pointer == p4 || access.has(kUnclobbered)) return {};
  if (pointer == p0) return kAllSpaces;
  return {pointer == p3 ? Space::Shared : pointer == p5 ? Space::Private : Space::Global};
}

}  // namespace

void AccessMerger::run(Function& function) {
  editor_.begin(function);
  groupOf_.assign(function.insts.size());
  for (const BlockId block : function.blocks.ids()) {
    planBlock(block);
    if (groups_.empty()) continue;
    editor_.rewrite(block, [&](InstId id) {
      if (groupOf_[id] == 0) return editor_.keep(id);
      const Group& group = groups_[groupOf_[id] - 1];
      if (group.leader.id == id) function.insts[id].opcode == G_LOAD ? load(group) : store(group);
    });
  }
  // Until now, a later block could ask where a pointer came from.
  for (const InstId id : groupOf_.ids()) {
    if (groupOf_[id] != 0) editor_.erase(id);
  }
  editor_.commit();
}

std::optional<AccessMerger::Member> AccessMerger::memberFor(InstId id, uint32_t position) const {
  const Inst access = function().insts[id];
  if ((access.opcode != G_LOAD && access.opcode != G_STORE) || !access.access().isPlain())
    return std::nullopt;
  Value root = pointerOf(access);
  Member member = {.position = position,
                   .id = id,
                   .bytes = function().typeOf(dataOf(access)).bytes(),
                   .spaces = spacesOf(function(), access)};
  Inst def = function().defOf(root);
  if (def.opcode == G_PTR_ADD && fitsInt32(function().constantOf(def.use(1)).value_or(INT64_MAX))) {
    member.offset = *function().constantOf(def.use(1));
    def = function().defOf(root = def.use(0));
  }
  const bool isNamed = def.opcode == G_GLOBAL_VALUE || def.opcode == G_FRAME_INDEX;
  if (isNamed) member.offset += def.input(1).imm();
  member.root = std::bit_cast<uint64_t>(isNamed ? def.input(0) : Operand(root));
  return member;
}

void AccessMerger::planBlock(BlockId block) {
  members_.clear();
  groups_.clear();
  uint32_t position = 0;
  for (const InstId id : function().blocks[block].insts) {
    const Inst inst = function().insts[id];
    const std::optional<Member> member = memberFor(id, position++);
    if (!member || loads_.size() + stores_.size() == kMostOpen) {
      const Effects effects = effectsOf(function(), inst);
      if (!effects.readsMemory && !effects.isPinned) continue;
      close(loads_, kAllSpaces);
      close(stores_, kAllSpaces);
      if (!member) continue;
    }
    const auto mayOverlap = [&](const Member& store) {
      const bool isApart =
          store.root == member->root && (store.offset + store.bytes <= member->offset ||
                                         member->offset + member->bytes <= store.offset);
      return !(store.spaces & member->spaces).empty() && !isApart;
    };
    if (std::ranges::any_of(stores_, mayOverlap)) close(stores_, member->spaces);
    if (inst.opcode == G_STORE) close(loads_, member->spaces);
    (inst.opcode == G_STORE ? stores_ : loads_).push_back(*member);
  }
}

/// Groups the open accesses of these spaces. No later one joins them.
void AccessMerger::close(Vector<Member>& open, Spaces spaces) {
  const auto closed = std::ranges::partition(open, [&](const Member& member) {
    return spaces != kAllSpaces && (member.spaces & spaces).empty();
  });
  std::ranges::sort(closed, {}, [](const Member& member) {
    return std::tuple(member.root, member.spaces.word(0), member.offset, member.position);
  });
  for (std::span<const Member> rest = closed; !rest.empty();) {
    size_t count = 0;
    for (uint32_t bytes = 16; bytes >= 4 && count == 0; bytes /= 2) count = addGroup(rest, bytes);
    rest = rest.subspan(std::max<size_t>(count, 1));
  }
  open.erase(closed.begin(), closed.end());
}

/// Of the first few that fill so many bytes, if they do and one access can cover them. Gives how
/// many.
size_t AccessMerger::addGroup(std::span<const Member> run, uint32_t bytes) {
  const Inst first = function().insts[run[0].id];
  const Type pointer = function().typeOf(pointerOf(first));
  if (first.access().align.bytes() < (pointer == p3 ? bytes : 4)) return 0;
  if (pointer == p5 && bytes > 4 && gpuOf(function()).hasScratchBuffer()) return 0;
  Group group = {.first = static_cast<uint32_t>(members_.size()), .bytes = bytes, .leader = run[0]};
  uint32_t sizes = 4;
  int64_t end = 0;
  for (const Member& member : run) {
    const int64_t start = member.offset - run[0].offset;
    const Inst access = function().insts[member.id];
    // A scalar load does not mind words between its members.
    const bool follows = start == end || (start > end && pointer == p4);
    if (member.root != run[0].root || member.spaces != run[0].spaces || !follows ||
        start + member.bytes > bytes || function().typeOf(dataOf(access)).bits() % 16 != 0 ||
        function().typeOf(pointerOf(access)) != pointer) {
      break;
    }
    sizes |= member.bytes | start;
    end = start + member.bytes;
    ++group.count;
    if ((member.position > group.leader.position) == (first.opcode == G_STORE))
      group.leader = member;
  }
  if (group.count < 2 || end != bytes || sizes % 2 != 0) return 0;
  group.unit = sizes % 4 == 0 ? s32 : s16;
  groups_.push_back(group);
  for (const Member& member : run.first(group.count)) {
    members_.push_back(member);
    groupOf_[member.id] = groups_.size();
  }
  return group.count;
}

std::pair<Value, Access> AccessMerger::placeOf(const Group& group) {
  const Member& lowest = members_[group.first];
  return {editor_.pointerAdd(pointerOf(function().insts[group.leader.id]),
                             lowest.offset - group.leader.offset),
          function().insts[lowest.id].access()};
}

void AccessMerger::load(const Group& group) {
  const auto [pointer, access] = placeOf(group);
  std::vector<Value> lanes(group.bytes / group.unit.bytes());
  const Value whole = editor_.load(Type::vector(lanes.size(), group.unit), pointer, access);
  editor_.latest().addFlags(function().insts[group.leader.id].flags());
  editor_.unmerge(whole, lanes);
  for (const Member& member : std::span(members_).subspan(group.first, group.count)) {
    const std::span<const Value> own = std::span(lanes).subspan(
        (member.offset - members_[group.first].offset) / group.unit.bytes(),
        member.bytes / group.unit.bytes());
    const Value result = dataOf(function().insts[member.id]);
    editor_.replace(result,
                    editor_.castBits(editor_.typeOf(result),
                                     editor_.merge(Type::vector(own.size(), group.unit), own)));
  }
}

void AccessMerger::store(const Group& group) {
  std::vector<Value> lanes(group.bytes / group.unit.bytes());
  std::span<Value> rest = lanes;
  for (const Member& member : std::span(members_).subspan(group.first, group.count)) {
    const size_t count = member.bytes / group.unit.bytes();
    editor_.unmerge(
        editor_.castBits(Type::vector(count, group.unit), dataOf(function().insts[member.id])),
        rest.first(count));
    rest = rest.subspan(count);
  }
  const Value whole = editor_.merge(Type::vector(lanes.size(), group.unit), lanes);
  const auto [pointer, access] = placeOf(group);
  editor_.store(whole, pointer, access);
}

}  // namespace lathe::amdgpu
