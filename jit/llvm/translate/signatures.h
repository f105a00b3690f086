// The MIR signatures of functions and calls, and what else a call's attributes say. An aggregate
// is passed as its leaves. Attributes that describe memory are never read.
#pragma once

#include "jit/llvm/translate/flat_map.h"
#include "jit/llvm/translate/layouts.h"
#include "mir/function.h"

namespace llvm {
class AttributeList;
class CallBase;
class Function;
class FunctionType;
}  // namespace llvm

namespace lathe::jit::translate {

struct CallFacts {
  mir::SignatureId signature;
  /// It is marked `cold`, or does not return.
  bool isCold = false;
  bool returnsTwice = false;
  /// It is marked `nocf_check`.
  bool isUntracked = false;
  /// `mir::CallFlag`s.
  uint8_t flags = 0;
};

class Signatures {
 public:
  /// Forgets the last module.
  void begin(Layouts& layouts, mir::Module& module);

  mir::SignatureId of(const llvm::Function& definition);
  CallFacts of(const llvm::CallBase& call);

  struct Summary {
    /// Some attribute changes how a parameter or the result is passed.
    bool shapesAbi = false;
    bool isCold = false;
    bool returnsTwice = false;
    bool isUntracked = false;
    uint8_t callFlags = 0;
  };
  Summary summaryOf(const llvm::Function& function);

  /// Whether the function takes, returns or hands to a callee a vector whose place depends on the
  /// CPU's features.
  bool passesWideVectors(const mir::Function& function) const;

 private:
  /// All that a signature without extra arguments depends on. A list that has no say is left out,
  /// so that calls which differ in `nonnull` and the like share an entry.
  struct Key {
    llvm::FunctionType* type = nullptr;
    const void* callAttributes = nullptr;
    const void* calleeAttributes = nullptr;
    mir::CallingConvention convention = mir::CallingConvention::C;

    uint64_t hash() const;
    bool operator==(const Key&) const = default;
  };

  class Attributes;

  Summary summaryOf(llvm::AttributeList list);
  /// `call` gives the types of the extra arguments, and is null if there are none.
  mir::SignatureId lookUp(llvm::FunctionType* type, const Attributes& attributes,
                          mir::CallingConvention convention, const llvm::CallBase* call);
  void describe(llvm::Type* type, const Attributes& attributes, unsigned index,
                std::vector<mir::Parameter>& described);

  Layouts* layouts_ = nullptr;
  mir::Module* module_ = nullptr;
  /// Of attribute lists and of functions.
  FlatMap<const void*, Summary> summaries_;
  FlatMap<Key, mir::SignatureId> signatures_;
  mir::Signature scratch_;
  /// Whether any of the module's signatures has one.
  bool hasWideVectors_ = false;
};

}  // namespace lathe::jit::translate
