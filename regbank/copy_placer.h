// Adds a COPY wherever an input is in another bank than its instruction needs: one for each value
// and bank, right after the definition, or before the uses if they share a block that is colder.
#pragma once

#include <array>
#include <compare>
#include <cstdint>

#include "regbank/demands.h"

namespace lathe::regbank {

class CopyPlacer {
 public:
  /// Gives the number of copies.
  uint32_t run(mir::Function& function, const Demands& demands);

 private:
  using CopyId = Index<struct CopyTag>;

  /// Just before an instruction.
  struct Place {
    mir::BlockId block;
    uint32_t index = 0;

    auto operator<=>(const Place&) const = default;
  };

  struct Source {
    Place afterDefinition;
    std::array<CopyId, mir::kBankCount> copies;
  };

  struct Copy {
    mir::Value source;
    mir::Value result;
    /// The first use, until `choosePlaces`.
    Place place;
    bool isUsedInOneBlock = true;
  };

  void redirectInputs(mir::BlockId block, const Demands& demands);
  void redirect(mir::Operand& input, mir::Bank bank, Place use);
  void choosePlaces();
  void insertCopies();

  mir::Function* function_ = nullptr;
  Table<mir::Value, Source> sources_;
  Table<CopyId, Copy> copies_;
};

}  // namespace lathe::regbank
