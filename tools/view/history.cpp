#include "tools/view/history.h"

#include <algorithm>
#include <map>

#include "mir/text/spelling.h"
#include "tools/common/disassembler.h"
#include "tools/view/bank_report.h"

namespace lathe::tools {
namespace {

using runtime::Object;

class Recorder final : public jit::Observer {
 public:
  explicit Recorder(std::optional<std::string_view> only) : only_(only) {}

  void observe(const mir::Function& function, std::string_view pass,
               const std::string& remarks) override {
    if (only_ && function.module().symbol(function.symbol).name != *only_) return;
    auto& [history, lister] = records[function.symbol];
    if (history.steps.empty())
      history = {function.symbol, mir::text::nameOf(function.module(), function.symbol)};
    const bool isMir = function.stage != mir::Stage::Emit;
    history.steps.push_back({pass, isMir ? lister.list(function) : Listing()});
    if (pass == nameOf(mir::Stage::RegBank)) {
      history.bankExplanation = bankExplanationOf(function, remarks);
    } else {
      history.steps.back().remarks = remarks;
    }
  }

  /// The passes on one function may be parted by those on its callers.
  std::map<SymbolId, std::pair<History, Lister>> records;

 private:
  std::optional<std::string_view> only_;
};

/// An object that holds one function's code, and declares what that refers to.
Object excerptOf(const Object& whole, SymbolId id) {
  runtime::Symbol function = whole.symbols[id];
  const runtime::Section& source = whole.sections[function.section];
  const auto start = source.bytes.begin() + function.offset;
  runtime::Section code = {.name = source.name, .bytes = {start, start + function.size}};

  Object excerpt = {.arch = whole.arch};
  std::map<SymbolId, SymbolId> declared;
  const auto declare = [&](SymbolId symbol) {
    const auto [entry, isNew] = declared.try_emplace(symbol);
    if (isNew) {
      const std::string& name = whole.symbols[symbol].name;
      entry->second =
          excerpt.symbols.add({.name = name.empty() ? concat(".Lprivate", symbol.index()) : name});
    }
    return entry->second;
  };
  for (runtime::Relocation relocation : source.relocations) {
    relocation.offset -= function.offset;
    if (relocation.offset >= function.size) continue;
    relocation.symbol = declare(relocation.symbol);
    code.relocations.push_back(relocation);
  }
  function.section = excerpt.sections.add(std::move(code));
  function.offset = 0;
  const SymbolId own = excerpt.symbols.add(function);
  for (const runtime::GpuFunction& gpuFunction : whole.gpuFunctions) {
    if (gpuFunction.symbol != id) continue;
    excerpt.gpuFunctions.push_back({.symbol = own, .references = gpuFunction.references});
    for (runtime::GpuReference& reference : excerpt.gpuFunctions.back().references) {
      if (reference.symbol) reference.symbol = declare(reference.symbol);
    }
  }
  return excerpt;
}

Listing assemblyOf(const Object& object, SymbolId function) {
  const std::string text = disassemble(excerptOf(object, function));
  // A blank line parts the section's directives from the function.
  const size_t blank = text.find("\n\n");
  return listAssembly(std::string_view(text).substr(blank == std::string::npos ? 0 : blank + 2));
}

}  // namespace

std::vector<History> recordHistories(Input& input, jit::CompileOptions options,
                                     HistoryOptions wanted) {
  Recorder recorder(wanted.only);
  recorder.seesEveryPass = wanted.showsPasses;
  options.pipeline.observer = &recorder;
  const Object object = compile(input, options).object;
  std::vector<History> histories;
  for (auto& [symbol, record] : recorder.records) {
    History& history = histories.emplace_back(std::move(record.first));
    History::Step& last = history.steps.back();
    if (last.isLast()) last.listing = assemblyOf(object, history.symbol);
  }
  return histories;
}

}  // namespace lathe::tools
