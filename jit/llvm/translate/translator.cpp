#include "jit/llvm/translator.h"

#include <llvm/IR/Module.h>

#include "jit/llvm/translate/body.h"
#include "jit/llvm/translate/data.h"

namespace lathe::jit {

struct Translator::State {
  translate::Context context;
  translate::AttributeReader attributes;
  translate::BodyTranslator body{context};
  mir::Function function;
  std::optional<translate::DebugTypes> debugTypes;

  void translateFunction(const llvm::Function& source, const TranslateOptions& options,
                         mir::Module& module) {
    translate::FunctionSettings settings = attributes.settingsOf(source);
    settings.attributes.features |= options.features;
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
  }
};

Translator::Translator() : state_(std::make_unique<State>()) {}
Translator::~Translator() = default;

void Translator::translate(const llvm::Module& source, const TranslateOptions& options,
                           mir::Module& module,
                           const std::function<void(mir::Function&)>& consume) {
  if (!llvm::StringRef(source.getModuleInlineAsm()).trim().empty())
    module.assembly = source.getModuleInlineAsm();
  translate::Context& context = state_->context;
  context.layouts.begin(source.getDataLayout());
  context.symbols.begin(source, module);
  context.signatures.begin(context.layouts, module);
  state_->attributes.begin(module.machine().arch);
  translate::translateData(source, context.layouts, context.symbols, module);
  state_->debugTypes.reset();
  if (!source.debug_compile_units().empty() && !module.machine().isGpu()) {
    state_->debugTypes.emplace(source, context.symbols, module);
  }

  for (const llvm::Function& function : source) {
    if (!translate::isEmitted(function)) continue;
    try {
      if (function.empty()) fail("its body has not been loaded");
      state_->translateFunction(function, options, module);
    } catch (const Error& error) {
      throw error.within(concat("in function '", std::string_view(function.getName()), "'"));
    }
    consume(state_->function);
  }
}

}  // namespace lathe::jit
