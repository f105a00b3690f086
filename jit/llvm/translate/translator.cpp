#include "jit/llvm/translate/translator.h"

#include <llvm/IR/Module.h>

#include "jit/llvm/translate/body.h"
#include "jit/llvm/translate/data.h"
#include "jit/llvm/translate/instructions/instructions.h"
#include "jit/llvm/translate/module_settings.h"

namespace lathe::jit {

namespace {

constexpr Features kAvxFamily = {Feature::Avx, Feature::Avx2, Feature::Fma, Feature::F16c};

}  // namespace

struct Translator::State {
  translate::Context context;
  translate::AttributeReader attributes;
  translate::BodyTranslator body{context};
  std::optional<translate::DebugTypes> debugTypes;

  void translateFunction(const llvm::Function& source, const TranslateOptions& options,
                         const mir::Module& module, mir::Function& function) {
    translate::FunctionSettings settings = attributes.settingsOf(source);
    const Features own = settings.attributes.features;
    Features added = options.features - settings.turnedOff;
    // Lathe has no other use for AVX-512 than to know where the longest vectors are passed.
    if (settings.attributes.hasFixedFeatures) added.erase(Feature::Avx512);
    settings.attributes.features |= added;
    settings.attributes.optimize &= options.optimize;
    const auto build = [&] {
      function.reset(module, context.symbols.of(source), context.signatures.of(source));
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

void Translator::translate(const llvm::Module& source, const TranslateOptions& options,
                           mir::Module& module, const FunctionSink& sink) {
  if (!llvm::StringRef(source.getModuleInlineAsm()).trim().empty())
    module.assembly = source.getModuleInlineAsm();
  module.library = translate::libraryOf(source);
  translate::Context& context = state_->context;
  context.layouts.begin(source.getDataLayout());
  context.symbols.begin(source, module);
  context.signatures.begin(context.layouts, module);
  context.mayFuseMultiplyAdd = options.machine.fusesMultiplyAdd;
  state_->attributes.begin(source, module.machine().arch, options.machine.spec);
  translate::translateData(source, context.layouts, context.symbols, module);
  translate::translateSettings(source, options.forJit, context.symbols, module);
  state_->debugTypes.reset();
  if (!source.debug_compile_units().empty() && !module.machine().isGpu()) {
    state_->debugTypes.emplace(source, context.symbols, module);
  }

  for (const llvm::Function& function : source) {
    if (!translate::isEmitted(function)) continue;
    mir::Function& body = sink.lend();
    try {
      if (function.empty()) fail("its body has not been loaded");
      state_->translateFunction(function, options, module, body);
    } catch (const Error& error) {
      throw error.within(concat("in function '", std::string_view(function.getName()), "'"));
    }
    sink.consume(body);
  }
}

}  // namespace lathe::jit
