// What LLVM's types become: a MIR type, or for an aggregate a list of leaves, and their places in
// memory. Each type is worked out once for a module.
#pragma once

#include <cstdint>
#include <span>

#include "jit/llvm/translate/flat_map.h"
#include "mir/type.h"
#include "support/arena.h"
#include "support/bits.h"
#include "support/target.h"

namespace llvm {
class DataLayout;
class Module;
class Type;
}  // namespace llvm

namespace lathe::jit::translate {

struct Layout;

/// A scalar, pointer or vector within a value. A value that is no aggregate is its own only leaf.
struct Leaf {
  mir::Type type;
  bool isFloat = false;
  uint64_t offset = 0;
  /// It is a vector of one lane, which `type` does not show.
  bool isOneLane = false;
};

/// A member of a structure, array or vector.
struct Member {
  const Layout* layout = nullptr;
  uint64_t offset = 0;
  uint64_t firstLeaf = 0;
};

struct Layout {
  /// None for an aggregate, for void, and for what may be in memory but not in a value.
  mir::Type type;
  bool isFloat = false;
  bool isAggregate = false;
  Align align;
  uint8_t depth = 1;
  /// The distance between two of them in an array.
  uint64_t size = 0;
  /// It stops counting a little past the most that a value may have.
  uint64_t leafCount = 1;
  /// Of an array or vector; null for anything else.
  const Layout* element = nullptr;
  uint64_t stride = 0;
  std::span<const Member> fields;
  llvm::Type* source = nullptr;
  /// Filled on first use, since most aggregates are only ever in memory.
  mutable std::span<const Leaf> leaves;

  Member member(uint64_t index) const {
    return element ? Member{element, index * stride, index * element->leafCount} : fields[index];
  }
  /// One of a row of them, as the first index of a `getelementptr` picks it.
  Member nth(uint64_t index) const { return {this, index * size}; }
};

class Layouts {
 public:
  /// Forgets the types of the last module.
  void begin(const llvm::Module& source, Arch arch);

  /// How many times longer a scalable vector is than its type says: the least that the
  /// `vscale_range`s of all the module's functions allow. No code outside the module can tell.
  unsigned vscale();
  bool hasMetScalableVectors() const { return vscale_ != 0; }

  const Layout& of(llvm::Type* type) {
    const Layout* const* known = layouts_.find(type);
    return known ? **known : add(type, 1);
  }
  /// Fails for an aggregate.
  mir::Type typeOf(llvm::Type* type) { return typeOf(of(type)); }
  static mir::Type typeOf(const Layout& layout) {
    if (!layout.type) refuse(layout.source);
    return layout.type;
  }
  /// In the order of their offsets. Void has none.
  std::span<const Leaf> leavesOf(const Layout& layout) {
    return layout.leaves.size() == layout.leafCount ? layout.leaves : flatten(layout);
  }

 private:
  [[noreturn]] static void refuse(llvm::Type* type);
  const Layout& add(llvm::Type* type, unsigned level);
  const Layout& addInner(Layout& outer, llvm::Type* type, unsigned level);
  void layOutStruct(Layout& layout, unsigned level);
  void layOutArray(Layout& layout, unsigned level);
  mir::Type scalarTypeOf(llvm::Type* type, uint64_t bits) const;
  void layOutPrimitive(Layout& layout, unsigned level);
  std::span<const Leaf> flatten(const Layout& layout);

  const llvm::Module* source_ = nullptr;
  const llvm::DataLayout* dataLayout_ = nullptr;
  Arch arch_ = Arch::X86_64;
  /// 0 until it is first needed.
  unsigned vscale_ = 0;
  FlatMap<llvm::Type*, const Layout*> layouts_;
  Arena arena_;
};

}  // namespace lathe::jit::translate
