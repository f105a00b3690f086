#include "jit/llvm/translate/translator.h"

#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

#include "jit/llvm/translate/body.h"
#include "jit/llvm/translate/data.h"
#include "jit/llvm/translate/instructions/instructions.h"
#include "jit/llvm/translate/module_settings.h"

namespace lathe::jit {

namespace {

constexpr Features kAvxFamily = {Feature::Avx, Feature::Avx2, Feature::Fma, Feature::F16c};

/// LLVM's optimiser marks each global whose address does not matter, and no front end does that.
bool hasMarkOfOptimizer(const llvm::GlobalValue& global) {
  return global.getUnnamedAddr() == llvm::GlobalValue::UnnamedAddr::Local;
}

/// For a module that has such marks. A naive function may still have been linked into it. A wrong
/// answer costs only time.
bool seemsOptimized(const llvm::Function& function) {
  return function.hasAtLeastLocalUnnamedAddr() || function.hasAddressTaken();
}

}  // namespace

struct Translator::State {
  translate::Context context;
  translate::AttributeReader attributes;
  translate::BodyTranslator body{context};
  std::optional<translate::DebugTypes> debugTypes;

  TranslateOptions options;
  std::vector<const llvm::Function*> sources;
  std::vector<Definition> definitions;
  /// Filled by the first question about users.
  translate::FlatMap<const llvm::Function*, uint32_t> indices;
  bool hasIndices = false;

  void listDefinitions(const llvm::Module& source) {
    sources.clear();
    definitions.clear();
    hasIndices = false;
    const bool hasMarks = llvm::any_of(source, hasMarkOfOptimizer);
    for (const llvm::Function& function : source) {
      const bool isBorrowed =
          function.hasAvailableExternallyLinkage() && !function.empty() && !function.use_empty() &&
          (!options.hasOverriddenBodies || function.hasFnAttribute(llvm::Attribute::AlwaysInline));
      if (!translate::isEmitted(function) && !isBorrowed) continue;
      const SymbolId symbol = context.symbols.of(function);
      context.module().symbol(symbol).isAvailableExternally = isBorrowed;
      const llvm::AttributeSet set = function.getAttributes().getFnAttrs();
      sources.push_back(&function);
      definitions.push_back({symbol, translate::inliningOf(set),
                             !(hasMarks && seemsOptimized(function)) &&
                                 !set.hasAttribute(llvm::Attribute::OptimizeNone)});
    }
  }

  void translateFunction(size_t index, mir::Function& function) {
    const llvm::Function& source = *sources[index];
    if (source.empty()) fail("its body has not been loaded");
    translate::FunctionSettings settings = attributes.settingsOf(source);
    settings.attributes.isOptimized = settings.attributes.optimize && !definitions[index].isNaive;
    const Features own = settings.attributes.features;
    Features added = options.features - settings.turnedOff;
    // Lathe has no other use for AVX-512 than to know where the longest vectors are passed.
    if (settings.attributes.hasFixedFeatures) added.erase(Feature::Avx512);
    settings.attributes.features |= added;
    settings.attributes.optimize &= options.level != OptLevel::O0;
    const auto build = [&] {
      function.reset(context.module(), definitions[index].symbol, context.signatures.of(source));
      body.translate(source, settings, debugTypes ? &*debugTypes : nullptr, function);
    };
    build();
    // A call of setjmp changes how the code before it is translated. Starting over in this rare
    // case spares every other function a pass that looks for one.
    if (function.attributes.callsReturnsTwice) {
      settings.attributes.callsReturnsTwice = true;
      build();
    }
    // Likewise, few functions pass a vector that AVX would move to other registers.
    if (settings.attributes.hasFixedFeatures && !((added - own) & kAvxFamily).empty() &&
        context.signatures.passesWideVectors(function)) {
      settings.attributes.features = own | (added - kAvxFamily);
      build();
    }
  }
};

Translator::Translator() : state_(std::make_unique<State>()) {}
Translator::~Translator() = default;

void Translator::begin(const llvm::Module& source, const TranslateOptions& options,
                       mir::Module& module) {
  state_->options = options;
  if (!llvm::StringRef(source.getModuleInlineAsm()).trim().empty())
    module.assembly = source.getModuleInlineAsm();
  translate::Context& context = state_->context;
  context.beginModule(source, module);
  context.isForJit = options.forJit;
  context.runsOptimizer = options.level == OptLevel::O2;
  context.mayFuseMultiplyAdd = options.machine.fusesMultiplyAdd;
  state_->attributes.begin(source, module.machine().arch, options.machine.spec);
  translate::translateData(source, context.layouts, context.symbols, module);
  translate::translateSettings(source, options.forJit, context.symbols, module);
  state_->debugTypes.reset();
  if (!source.debug_compile_units().empty() && !module.machine().isGpu()) {
    state_->debugTypes.emplace(source, context.symbols, module);
  }
  state_->listDefinitions(source);
}

std::span<const Definition> Translator::definitions() const { return state_->definitions; }

bool Translator::listUsers(size_t index, std::vector<uint32_t>& users) {
  State& state = *state_;
  if (!std::exchange(state.hasIndices, true)) {
    state.indices.reset(state.sources.size());
    for (uint32_t at = 0; at < state.sources.size(); ++at)
      state.indices.insert(state.sources[at], at);
  }
  const llvm::Function& function = *state.sources[index];
  bool isOnlyInCode = function.getCallingConv() != llvm::CallingConv::AMDGPU_KERNEL &&
                      function.getCallingConv() != llvm::CallingConv::AMDGPU_CS;
  for (const llvm::User* const user : function.users()) {
    const auto* const instruction = llvm::dyn_cast<llvm::Instruction>(user);
    isOnlyInCode &= instruction != nullptr;
    if (instruction == nullptr || instruction->getParent() == nullptr) continue;
    if (const uint32_t* const found = state.indices.find(instruction->getFunction()))
      users.push_back(*found);
  }
  // The address of a block is no use of its function.
  return isOnlyInCode && llvm::none_of(function, [](const llvm::BasicBlock& block) {
           return block.hasAddressTaken();
         });
}

mir::Function& Translator::build(size_t index, mir::Function& spare) {
  try {
    state_->translateFunction(index, spare);
  } catch (const Error& error) {
    throw error.within(
        concat("in function '", std::string_view(state_->sources[index]->getName()), "'"));
  }
  return spare;
}

}  // namespace lathe::jit
