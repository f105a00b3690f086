// The legalizer gives each lane of a vector phi a register of its own. Lanes that packed
// instructions compute would have to be taken apart and put together in each round of a loop.

#include <algorithm>
#include <vector>

#include "isel/amdgpu/legalize/lowerings.h"
#include "isel/amdgpu/legalize/preparer.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

/// Halves always travel in pairs. Floats do if some input, by way of a few phis, is computed so.
bool staysInPairs(const Function& function, Inst phi, int depth = 3) {
  const Type type = function.typeOf(phi.def());
  if (type.lanes() % 2 != 0 || !hasRow(gpuOf(function), v_pk_add_f16)) return false;
  if (type.element() != s32) return type.element() == s16;
  constexpr size_t kInputsTried = 4;
  return std::ranges::any_of(
      phi.inputs().first(std::min(phi.inputs().size(), kInputsTried)), [&](Operand input) {
        const Inst def = function.defOf(input.value());
        return def.opcode == G_PHI ? depth > 0 && staysInPairs(function, def, depth - 1)
                                   : isPacked(function, def);
      });
}

}  // namespace

void packVectorPhis(Function& function, Editor& editor) {
  std::vector<std::pair<BlockId, InstId>> phis;
  for (const BlockId block : function.blocks.ids()) {
    for (const InstId id : function.phisOf(block)) {
      if (staysInPairs(function, function.insts[id])) phis.emplace_back(block, id);
    }
  }
  if (phis.empty()) return;
  editor.begin(function);
  const auto pairsOf = [](Type type) {
    return Type::vector(type.lanes() / 2, Type::scalar(2 * type.elementBits()));
  };
  for (const auto& [block, id] : phis) {
    const Inst phi = function.insts[id];
    for (size_t at = 0; at < phi.inputs().size(); ++at) {
      const InstId terminator =
          editor.takeTerminator(function.blocks[block].predecessors[at].block);
      editor.setBlock(function.blocks[block].predecessors[at].block);
      editor.setInput(phi.input(at),
                      editor.cast(G_BITCAST, pairsOf(editor.typeOf(phi.def())), phi.use(at)));
      editor.keep(terminator);
    }
  }
  for (const auto& [block, id] : phis) {
    const Value lanes = function.insts[id].def();
    const Value pairs =
        function.values.add({.type = pairsOf(editor.typeOf(lanes)), .def = id, .opcode = G_PHI});
    function.insts[id].first[0] = pairs;
    editor.insert(block, function.phisOf(block).size(),
                  function.addInst(G_BITCAST, 1, std::array<Operand, 2>{lanes, pairs}));
  }
  editor.commit();
}

}  // namespace lathe::amdgpu
