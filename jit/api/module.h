// A module that a client builds or has parsed: its symbols, and its way to code or to an object.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jit/api/code.h"
#include "jit/api/context.h"
#include "jit/api/errors.h"
#include "mir/text/text.h"

namespace lathe::api {

class Module {
 public:
  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  /// One of these two comes first. An empty `target` leaves the choice to the text, or the host.
  void create(std::shared_ptr<Context> context, std::string_view target);
  void parse(std::shared_ptr<Context> context, std::string_view text, std::string_view target);

  void setFeatures(std::string_view list) { featureList_ = list; }
  LatheSymbol declare(std::string_view name, Prototype prototype);
  LatheSymbol bind(std::string_view name, const void* address);
  LatheFunction* define(std::string_view name, Prototype prototype);
  LatheSymbol declareShared(std::string_view name, Prototype prototype);
  LatheFunction* defineShared(std::string_view name, Prototype prototype);
  LatheSymbol addData(std::string_view name, const void* bytes, size_t size, size_t alignment,
                      uint64_t flags);

  void keepMir() {
    requireUncompiled();
    keepsMir_ = true;
  }
  /// The three texts last until the next is made.
  const std::string& print();
  const std::string& mirAfter(std::string_view stage, std::string_view function);
  const std::string& emitObject();
  Code compile();

  // For bodies.
  mir::Module& mir() const { return *program_.module; }
  LatheSymbol handleOf(SymbolId symbol) const { return {identity_, symbol.index()}; }
  SymbolId idOf(LatheSymbol symbol) const;
  const Prototype& prototypeOf(SymbolId symbol) const;
  /// For a shared function, the symbol of the pointer that a call loads. Else none.
  SymbolId sharedEntryOf(SymbolId symbol) const { return symbols_[symbol].entrySymbol; }

  /// The first mistake. Once it is set, nothing else of the module may be used.
  OwnedError error;

 private:
  struct SymbolInfo {
    std::optional<Prototype> prototype;
    /// Of a function that the text defines.
    mir::SignatureId parsedSignature;
    const void* hostAddress = nullptr;
    SharedFunctions::Entry* entry = nullptr;
    SymbolId entrySymbol;
  };

  void adopt(std::shared_ptr<Context> context, mir::Program program);
  void requireUncompiled() const;
  SymbolInfo& infoOf(SymbolId symbol);
  SymbolId findOrAdd(std::string_view name);
  SymbolId declareFunction(SymbolId symbol, Prototype prototype);
  std::vector<mir::Function*> finishFunctions();
  Features featuresFor(bool forJit) const;
  runtime::Object runPipeline(bool forJit);
  void* resolve(const std::string& name);

  /// It comes first, since it must outlive the loans.
  std::shared_ptr<Context> context_;
  uint64_t identity_ = 0;
  mir::Program program_;
  std::vector<jit::Pool<LatheFunction>::Loan> bodies_;
  Table<SymbolId, SymbolInfo> symbols_;
  std::string featureList_;
  std::string output_;
  /// Unlike a text, it lasts as long as the module.
  std::string object_;
  std::vector<SharedFunctions::Entry*> sharedDefinitions_;
  /// The module as it was before it was compiled.
  std::string keptText_;
  bool keepsMir_ = false;
  bool usesSharedFunctions_ = false;
  bool isCompiled_ = false;
};

/// The address of a function that jumps to the entry's latest definition.
void* forwarderOf(const std::shared_ptr<Context>& context, SharedFunctions::Entry& entry);

}  // namespace lathe::api

struct LatheModule : lathe::api::Module {};
