// What a debugger is told of the source. It lies beside the instructions and never among them, so
// that it cannot change the code.
//
// Each instruction has the *point* that was current when it was made, and a stage that rewrites one
// makes its point current first. Points are numbered in the order of the source's block.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mir/function.h"

namespace lathe::mir {

using FileId = Index<struct FileTag>;
using DebugTypeId = Index<struct DebugTypeTag>;
using ScopeId = Index<struct ScopeTag>;
using PointId = Index<struct PointTag>;
using DebugVariableId = Index<struct DebugVariableTag>;

struct DebugType {
  enum class Kind : uint8_t {
    // clang-format off
    Signed, Unsigned, Boolean, Character, Float,
    Pointer, Reference, Constant, Alias, Array, Structure, Union, Enumeration,
    // clang-format on
  };

  struct Member {
    /// Empty for a base class.
    std::string name;
    DebugTypeId type;
    /// In bits, or an enumerator's value.
    int64_t offset = 0;
    /// Of a bit field.
    uint32_t bits = 0;
    bool isBase = false;
  };

  Kind kind = Kind::Signed;
  std::string name;
  uint64_t bytes = 0;
  /// What it points to, qualifies, names or repeats. None is void.
  DebugTypeId base;
  /// Of an array's elements.
  uint64_t count = 0;
  std::vector<Member> members;
};

struct DebugGlobal {
  std::string name;
  DebugTypeId type;
  SymbolId symbol;
};

struct ModuleDebugInfo {
  /// Added if it is new.
  FileId fileNamed(std::string_view path);
  /// A number or a pointer. Added if it is new.
  DebugTypeId plainType(DebugType::Kind kind, uint64_t bytes);

  Table<FileId, std::string> files;
  Table<DebugTypeId, DebugType> types;
  std::vector<DebugGlobal> globals;
  bool isCxx = false;

 private:
  std::map<std::string, FileId, std::less<>> filesByPath_;
};

struct SourceLine {
  FileId file;
  /// 0 if it is not known.
  uint32_t line = 0;
  uint32_t column = 0;

  bool operator==(const SourceLine&) const = default;
};

/// The function itself, a block in it, or a function that was inlined.
struct DebugScope {
  ScopeId parent;
  /// Empty for a block.
  std::string name;
  /// Where the function is defined, or if it was inlined, called.
  SourceLine place;
  DebugTypeId result;
};

struct DebugPoint {
  SourceLine place;
  ScopeId scope;
};

struct DebugVariable {
  std::string name;
  ScopeId scope;
  DebugTypeId type;
  /// Counted from 1; 0 for a local.
  uint32_t argument = 0;
};

/// From here on a variable has this value.
struct DebugValue {
  DebugVariableId variable;
  /// A Value, a number, the address of a local Slot, or None if it is gone. In allocated code, a
  /// Reg or a spill Slot stands for the Value.
  Operand place;
  /// `place` is the variable's address. That of a local slot holds throughout the function.
  bool isAddress = false;
  /// Into a local slot.
  int32_t offset = 0;
  BlockId block;
  /// It comes before the first instruction of its block that has this point or a later one.
  PointId point;
  /// In allocated code, that instruction's place in the block.
  uint32_t before = 0;
};

class FunctionDebugInfo {
 public:
  static constexpr ScopeId kOutermost{0};

  /// Gives the function debug information, and its module too, unless they have it.
  static FunctionDebugInfo& of(Function& function, Module& module);

  explicit FunctionDebugInfo(const Function& function) : function_(function) {}

  /// Instructions that are made from now on have this point.
  void locate(PointId point);
  void locateLike(InstId inst) { locate(pointOf(inst)); }
  /// The same, for a new point.
  void moveTo(const DebugPoint& point) { locate(points.add(point)); }
  /// The same in the outermost scope, which starts at the first such place.
  void moveToLine(SourceLine place);
  /// Gives an instruction that has moved the current point.
  void relocate(InstId inst) {
    locate(current_);
    pointsOf_[inst] = current_;
  }
  PointId pointOf(InstId inst) const {
    return pointsOf_.contains(inst) ? pointsOf_[inst] : current_;
  }

  /// Adds a variable to the outermost scope, unless that has an equal one.
  DebugVariableId variableNamed(std::string_view name, DebugTypeId type, uint32_t argument);
  /// The first that `variableNamed` added with this name, or none.
  DebugVariableId firstNamed(std::string_view name) const;
  /// At the end of `value.block`.
  void add(DebugValue value);
  /// After an instruction of `value.block`. `sortValues` must follow.
  void addAfter(InstId inst, DebugValue value);
  void sortValues();
  /// Puts `replacementOf(value)` in place of each Value.
  void replaceValues(auto replacementOf) {
    for (DebugValue& value : values) {
      if (value.place.isValue()) setPlace(value, replacementOf(value.place.value()));
    }
  }
  /// Drops the values of blocks that have no new number, and sorts the rest by block.
  void renumberBlocks(const Table<BlockId, BlockId>& numbers);
  std::span<DebugValue> valuesIn(BlockId block);
  /// Whether a value comes no later than the instruction at this place in its block.
  bool isDue(const DebugValue& value, size_t index) const;

  Table<ScopeId, DebugScope> scopes;
  Table<PointId, DebugPoint> points;
  Table<DebugVariableId, DebugVariable> variables;
  std::vector<DebugValue> values;

 private:
  void setPlace(DebugValue& value, Value held) const;

  const Function& function_;
  Table<InstId, PointId> pointsOf_;
  PointId current_;
  std::multimap<std::string, DebugVariableId, std::less<>> variablesByName_;
};

}  // namespace lathe::mir
