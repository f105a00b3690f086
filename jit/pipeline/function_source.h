// A front end as the pipeline sees it. The pipeline asks for the bodies in its own order, callees
// first, and never for one that nothing needs.
#pragma once

#include <span>
#include <vector>

#include "mir/text/text.h"

namespace lathe::jit {

struct Definition {
  SymbolId symbol;
  mir::Inlining inlining = mir::Inlining::Default;
  /// No optimiser has been through it, and Lathe's may.
  bool isNaive = true;
};

class FunctionSource {
 public:
  virtual ~FunctionSource() = default;

  /// In the order of the source.
  virtual std::span<const Definition> definitions() const = 0;
  /// Adds the index of a function for each use that it makes of this one. False if this one must
  /// stay whatever they do with it, for a reason that the module does not show.
  virtual bool listUsers(size_t index, std::vector<uint32_t>& users) = 0;
  /// In `spare`, or in memory of its own.
  virtual mir::Function& build(size_t index, mir::Function& spare) = 0;
};

/// For bodies that exist already, from MIR text or the builder. The passes change them in place.
class BuiltFunctions final : public FunctionSource {
 public:
  /// `features` are added to each function's.
  BuiltFunctions(const mir::Module& module, std::vector<mir::Function*> functions,
                 Features features);
  explicit BuiltFunctions(const mir::Program& program, Features features = {});

  std::span<const Definition> definitions() const override { return definitions_; }
  bool listUsers(size_t index, std::vector<uint32_t>& users) override;
  mir::Function& build(size_t index, mir::Function& /*spare*/) override {
    return *functions_[index];
  }

 private:
  std::vector<mir::Function*> functions_;
  std::vector<Definition> definitions_;
  /// Each symbol with the index of a function, once for each use. It is filled by the first
  /// question.
  std::optional<std::vector<std::pair<SymbolId, uint32_t>>> uses_;
};

}  // namespace lathe::jit
