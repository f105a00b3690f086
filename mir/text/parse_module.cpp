// Parses a whole text. A first pass reads all but the function bodies and declares every symbol;
// only then are references resolved and the bodies parsed.

#include <functional>

#include "mir/builtins.h"
#include "mir/text/parse_function.h"
#include "mir/text/phrases.h"
#include "mir/text/text.h"

namespace lathe::mir {
namespace {

using namespace text;
using enum Token::Kind;

/// Zeros take memory only if something follows them, and then no more than this.
constexpr uint64_t kMaxFilledSize = uint64_t{1} << 30;
constexpr uint64_t kMaxGlobalSize = uint64_t{1} << 47;

/// The lines that may start a text.
struct Preamble {
  unsigned version = 1;
  std::string target;
};

Preamble parsePreamble(Lexer& lexer) {
  Preamble preamble;
  if (lexer.accept("mir")) {
    const Token version = lexer.peek();
    preamble.version = parseInteger(lexer, 1, INT32_MAX);
    if (preamble.version > kFormatVersion) {
      lexer.failAt(version, "this is MIR version ", version.text, "; Lathe reads up to version ",
                   kFormatVersion);
    }
    lexer.expectLineEnd();
  }
  if (!lexer.accept("target")) return preamble;
  if (!lexer.at(Word)) lexer.failExpecting("the name of a target");
  preamble.target = lexer.takeUpToBlank();
  lexer.expectLineEnd();
  return preamble;
}

struct WrittenAlias {
  Token name;
  Token target;
  int64_t offset = 0;
};

class ModuleParser {
 public:
  ModuleParser(std::string_view text, Module& module)
      : lexer_(text), module_(module), scope_(module, lexer_) {}

  std::vector<std::unique_ptr<Function>> parse() {
    const Preamble preamble = parsePreamble(lexer_);
    scope_.version = preamble.version;
    module_.gpuAbi = parseGpuAbi(preamble.target).value_or(GpuAbi::Hsa);
    while (!lexer_.at(End)) {
      parseItem();
      lexer_.expectLineEnd();
    }
    scope_.addSymbols();
    if (!scope_.hasFlags()) forbidBuiltins();
    // First, since an alias has no kind until then.
    resolveAliases();
    for (const std::function<void()>& resolve : unresolved_) resolve();

    std::vector<std::unique_ptr<Function>> functions;
    functions.reserve(outlines_.size());
    ControlFlowAnalysis analysis;
    for (const FunctionOutline& outline : outlines_) {
      functions.push_back(parseFunction(outline, scope_, analysis));
    }
    return functions;
  }

 private:
  void forbidBuiltins() {
    for (const SymbolId id : module_.symbols().ids()) {
      Symbol& symbol = module_.symbol(id);
      symbol.isNoBuiltin |= !symbol.isDefined && builtinNamed(symbol.name) != kNoOpcode;
    }
  }

  void parseItem() {
    if (lexer_.accept("declare")) return parseDeclaration();
    if (lexer_.accept("define")) return parseDefinition();
    if (lexer_.accept("libc")) {
      const std::optional<CLibrary> library = lexer_.acceptOneOf(kLibraries);
      if (!library) lexer_.failExpecting("'gnu', 'android', 'bsd' or 'other'");
      module_.library = *library;
      return;
    }
    if (lexer_.accept("asm")) {
      module_.assembly += lexer_.unquote(lexer_.expect(Token::Kind::String, "the text in quotes"));
      if (!module_.assembly.ends_with('\n')) module_.assembly += '\n';
      return;
    }
    if (lexer_.accept("constructor")) return parseInitializer(module_.constructors);
    if (lexer_.accept("destructor")) return parseInitializer(module_.destructors);
    if (acceptSetting()) return;
    if (!lexer_.at(Token::Kind::Global)) {
      lexer_.failExpecting("'define', 'declare', '@name =', 'constructor' or 'destructor'");
    }
    Declaration declaration{.name = lexer_.take(), .symbol = {.isDefined = true}};
    lexer_.expect("=");
    parseLinkage(declaration);
    refuseAvailableExternally(declaration);
    declaration.symbol.isIndirect = lexer_.accept("ifunc");
    if (declaration.symbol.isIndirect && module_.machine().isGpu())
      lexer_.failAt(declaration.name, "a GPU has no ifuncs");
    if (declaration.symbol.isIndirect || lexer_.accept("alias")) {
      parseAlias(declaration.name);
    } else {
      parseGlobal(declaration);
    }
    scope_.declare(std::move(declaration));
  }

  bool acceptSetting() {
    if (lexer_.accept("program")) {
      module_.isProgram = true;
    } else if (lexer_.accept("abi")) {
      const std::optional<GpuAbi> abi = lexer_.acceptOneOf(kGpuAbis);
      if (!abi) lexer_.failExpecting("amdhsa, amdpal, mesa3d or none");
      module_.gpuAbi = *abi;
    } else if (lexer_.accept("protection")) {
      const std::optional<Protection> protection = lexer_.acceptOneOf(kProtections);
      if (!protection) lexer_.failExpecting("branch_targets, signed_returns or shadow_stack");
      module_.protections.insert(*protection);
    } else if (!lexer_.accept("stackguard")) {
      return false;
    } else if (lexer_.accept("thread")) {
      module_.stackGuard = {.threadOffset = static_cast<int32_t>(acceptOffset(lexer_))};
    } else {
      unresolved_.emplace_back(
          [this, name = parseSymbol()] { module_.stackGuard = {scope_.symbolNamed(name)}; });
    }
    return true;
  }

  Token parseSymbol() { return lexer_.expect(Token::Kind::Global, "a symbol such as @name"); }

  void parseLinkage(Declaration& declaration) {
    Symbol& symbol = declaration.symbol;
    for (;;) {
      if (const auto linkage = lexer_.acceptOneOf(kLinkages)) {
        symbol.linkage = *linkage;
      } else if (const auto visibility = lexer_.acceptOneOf(kVisibilities)) {
        symbol.visibility = *visibility;
      } else if (lexer_.accept("dso_local")) {
        symbol.isFinal = true;
      } else if (lexer_.accept("common")) {
        symbol.linkage = Linkage::Weak;
        symbol.isCommon = true;
      } else if (!module_.machine().isGpu() && lexer_.accept("thread_local")) {
        symbol.threadModel = parseThreadModel();
      } else if (lexer_.accept("comdat")) {
        declaration.comdat.emplace();
        if (!lexer_.accept("(")) continue;
        declaration.comdat = parseQuotedName("comdat");
        lexer_.expect(")");
      } else if (!acceptLinkerNote(declaration)) {
        return;
      }
    }
  }

  bool acceptLinkerNote(Declaration& declaration) {
    for (const auto& [word, field] : kSymbolWords) {
      if (lexer_.accept(word)) return declaration.symbol.*field = true;
    }
    if (lexer_.accept("associated")) {
      lexer_.expect("(");
      declaration.associated = parseSymbol();
    } else if (const std::optional<CallBan> ban = lexer_.acceptOneOf(kCallBans)) {
      declaration.symbol.callBan = *ban;
      lexer_.expect("(");
      declaration.callBanReason = lexer_.unquote(lexer_.expect(String, "the reason in quotes"));
    } else {
      return false;
    }
    lexer_.expect(")");
    return true;
  }

  Reg parseReservedRegister() {
    const Token name = lexer_.expect(Register, "a register");
    const Machine& machine = module_.machine();
    const auto found = std::ranges::find(machine.registerNames, name.name());
    const auto reg = static_cast<Reg>(found - machine.registerNames.begin());
    if (found == machine.registerNames.end() || !machine.reservable.contains(reg)) {
      lexer_.failAt(name, name, " cannot be reserved");
    }
    return reg;
  }

  ThreadModel parseThreadModel() {
    if (!lexer_.accept("(")) return ThreadModel::Dynamic;
    const std::optional<ThreadModel> model = lexer_.acceptOneOf(kThreadModels);
    if (!model) lexer_.failExpecting("'initialexec' or 'localexec'");
    lexer_.expect(")");
    return *model;
  }

  std::string parseQuotedName(std::string_view owner) {
    const Token token = lexer_.expect(String, concat("a ", owner, "'s name in quotes"));
    std::string name = lexer_.unquote(token);
    if (name.find('\0') != std::string::npos) {
      lexer_.failAt(token, "a ", owner, "'s name cannot hold a zero byte");
    }
    return name;
  }

  void parseDeclaration() {
    Declaration declaration;
    parseLinkage(declaration);
    if (lexer_.accept("global")) declaration.symbol.kind = SymbolKind::Data;
    if (declaration.symbol.kind == SymbolKind::Data || lexer_.at(Token::Kind::Global)) {
      declaration.name = parseSymbol();
    } else {
      Signature signature = parseResults(lexer_);
      declaration.name = parseSymbol();
      parseParameters(lexer_, signature, [&] {
        if (signature.isVariadic()) lexer_.failAt(declaration.name, "'...' must come last");
        if (lexer_.at(Local)) lexer_.take();
      });
      declaration.signature = module_.addSignature(signature);
    }
    if (declaration.symbol.linkage == Linkage::Internal) {
      lexer_.failAt(declaration.name, "an internal symbol needs a definition");
    }
    if (declaration.symbol.isLinkOnce)
      lexer_.failAt(declaration.name, "a linkonce symbol needs a definition");
    refuseAvailableExternally(declaration);
    scope_.declare(std::move(declaration));
  }

  void refuseAvailableExternally(const Declaration& declaration) const {
    if (!declaration.symbol.isAvailableExternally) return;
    lexer_.failAt(declaration.name, "only a function with a body can be available_externally");
  }

  void parseDefinition() {
    Declaration declaration{.symbol = {.isDefined = true}};
    FunctionOutline outline{.body = lexer_};
    parseLinkage(declaration);
    Signature signature = parseResults(lexer_);
    outline.name = declaration.name = parseSymbol();
    parseParameters(lexer_, signature, [&] {
      outline.parameters.push_back(lexer_);
      if (!lexer_.at(Local)) return;
      lexer_.take();
      if (lexer_.accept(":") && !lexer_.acceptOneOf(banksOf(module_.machine()))) {
        lexer_.failExpecting("a bank");
      }
    });
    if (declaration.symbol.isThreadLocal() || declaration.symbol.isCommon) {
      lexer_.failAt(declaration.name, "a function cannot be thread_local or common");
    }
    if (declaration.symbol.isAvailableExternally) {
      if (declaration.symbol.linkage != Linkage::External)
        lexer_.failAt(declaration.name, "available_externally goes with no other linkage");
      declaration.symbol.isDefined = false;
    }
    declaration.signature = module_.addSignature(signature);
    lexer_.skipNewline();
    while (!lexer_.accept("{")) {
      parseAttribute(declaration, outline);
      lexer_.skipNewline();
    }
    scope_.declare(std::move(declaration));
    skipBody(lexer_, outline, scope_);
    outlines_.push_back(std::move(outline));
  }

  void parseAttribute(Declaration& declaration, FunctionOutline& outline) {
    for (const AttributeWord& attribute : kAttributeWords) {
      if (!lexer_.accept(attribute.word)) continue;
      outline.attributes.*attribute.field = attribute.value;
      return;
    }
    if (lexer_.accept("align")) {
      declaration.symbol.align = parseAlignment(lexer_);
    } else if (lexer_.accept("section")) {
      declaration.section = parseQuotedName("section");
    } else if (lexer_.accept("prefix")) {
      declaration.prefix = lexer_.unquote(lexer_.expect(String, "bytes in quotes"));
    } else if (const std::optional<StackProtector> level = lexer_.acceptOneOf(kStackProtectors)) {
      outline.attributes.stackProtector = *level;
    } else if (const std::optional<ReturnSigning> signing = lexer_.acceptOneOf(kReturnSignings)) {
      outline.attributes.returnSigning = *signing;
    } else if (const std::optional<Inlining> inlining = lexer_.acceptOneOf(kInlinings)) {
      outline.attributes.inlining = *inlining;
    } else if (lexer_.accept("reserve")) {
      outline.attributes.reservedRegisters.insert(parseReservedRegister());
    } else if (lexer_.accept("alignstack")) {
      outline.attributes.stackAlign = parseAlignment(lexer_);
    } else if (lexer_.accept("groupsize")) {
      outline.attributes.largestGroup = parseInteger(lexer_, 1, kLargestWorkGroup);
    } else if (lexer_.accept("groupshape")) {
      for (uint16_t& size : outline.attributes.requiredGroup)
        size = parseInteger(lexer_, 1, kLargestWorkGroup);
    } else if (lexer_.accept("pal_table_high")) {
      outline.attributes.palTableHigh = parseInteger(lexer_, 0, UINT32_MAX);
    } else if (lexer_.accept("features")) {
      const Token list = lexer_.expect(String, R"(a list such as "+bmi2,+popcnt")");
      outline.attributes.features =
          applyFeatureList(outline.attributes.features, lexer_.unquote(list));
    } else if (lexer_.accept("after")) {
      const std::optional<Stage> stage = stageNamed(lexer_.peek().text);
      if (!stage || *stage == Stage::Emit) {
        lexer_.failExpecting("translate, optimize, legalize, regbank, select or regalloc");
      }
      outline.stage = *stage;
      lexer_.take();
    } else {
      lexer_.failExpecting("an attribute or '{'");
    }
  }

  void parseInitializer(std::vector<Initializer>& list) {
    const Token name = parseSymbol();
    uint32_t priority = Initializer::kDefaultPriority;
    std::optional<Token> key;
    while (lexer_.accept(",")) {
      if (lexer_.accept("key")) {
        key = parseSymbol();
        continue;
      }
      lexer_.expect("priority");
      priority = static_cast<uint32_t>(parseInteger(lexer_, 0, UINT32_MAX));
    }
    unresolved_.emplace_back([this, &list, name, priority, key] {
      list.push_back(
          {scope_.symbolNamed(name), priority, key ? scope_.symbolNamed(*key) : SymbolId()});
      if (module_.symbol(list.back().function).kind == SymbolKind::Function) return;
      lexer_.failAt(name, name, " is not a function");
    });
  }

  void parseAlias(const Token& name) {
    const Token target = parseSymbol();
    aliases_.push_back({name, target, acceptOffset(lexer_, 64)});
  }

  void resolveAliases() {
    std::vector<bool> isAlias(module_.symbols().size());
    for (const WrittenAlias& alias : aliases_)
      isAlias[scope_.symbolNamed(alias.name).index()] = true;
    for (const auto& [name, target, offset] : aliases_) {
      const Alias alias{scope_.symbolNamed(name), scope_.symbolNamed(target), offset};
      if (!module_.symbol(alias.target).isDefined || isAlias[alias.target.index()]) {
        lexer_.failAt(target, "an alias must name a function or a global that is defined here");
      }
      module_.symbol(alias.symbol).kind = module_.symbol(alias.target).kind;
      module_.symbol(alias.symbol).threadModel = module_.symbol(alias.target).threadModel;
      module_.aliases.push_back(alias);
    }
  }

  void parseGlobal(Declaration& declaration) {
    const bool isConstant = lexer_.accept("constant");
    if (!isConstant && !lexer_.accept("global")) {
      lexer_.failExpecting("'global', 'constant' or 'alias'");
    }
    const size_t index = module_.globals.size();
    module_.globals.push_back({.isConstant = isConstant});
    unresolved_.emplace_back([this, index, name = declaration.name] {
      module_.globals[index].symbol = scope_.symbolNamed(name);
    });

    std::optional<Align> align;
    DataType type;
    lexer_.parseList([&] {
      if (lexer_.accept("align")) {
        align = parseAlignment(lexer_);
      } else if (lexer_.accept("section")) {
        declaration.section = parseQuotedName("section");
      } else {
        parseDatum(type);
      }
    });
    declaration.symbol.kind = SymbolKind::Data;
    declaration.symbol.align = align.value_or(alignmentForSize(module_.globals.back().size));
  }

  /// Adds to the last global. A number or a reference that names no type has the last one's.
  void parseDatum(DataType& type) {
    const Token start = lexer_.peek();
    if (lexer_.accept("zero")) return grow(start, parseSize(lexer_));
    if (lexer_.at(String) || lexer_.at(RawString)) {
      return append(start, scope_.bytesOf(lexer_.take()));
    }
    if (atType(lexer_)) type = parseDataType(lexer_);
    if (!type.type) lexer_.failExpecting("a string, 'zero', or a type and a value");
    if (type.type.isVector()) lexer_.failAt(start, "write a vector in a global lane by lane");
    if (lexer_.at(Token::Kind::Global)) return parseReference(type);
    if (!atNumeric(lexer_)) lexer_.failExpecting("a number or a symbol");

    const Bits words = bitsOf(lexer_, lexer_.take(), type);
    std::string bytes;
    for (unsigned at = 0; at < type.type.bytes(); ++at) {
      bytes += static_cast<char>(words[at / 8] >> at % 8 * 8);
    }
    append(start, bytes);
  }

  void parseReference(DataType type) {
    const Token name = lexer_.take();
    const unsigned bits = type.type.bits();
    if (type.isFloat || bits < 8 || bits > 64 || !std::has_single_bit(bits)) {
      lexer_.failAt(name, "an address does not fit a field of type ", type);
    }
    std::optional<Token> base;
    if (lexer_.at("-") && lexer_.peekSecond().kind == Token::Kind::Global) {
      lexer_.take();
      base = lexer_.take();
    }
    const DataReference reference{.offset = module_.globals.back().size,
                                  .addend = acceptOffset(lexer_, 64),
                                  .size = static_cast<uint8_t>(bits / 8)};
    grow(name, reference.size);
    unresolved_.emplace_back([this, index = module_.globals.size() - 1, reference, name, base] {
      DataReference& added = module_.globals[index].references.emplace_back(reference);
      added.symbol = scope_.symbolNamed(name);
      if (base) added.relativeTo = scope_.symbolNamed(*base);
    });
  }

  void grow(const Token& datum, uint64_t bytes, uint64_t limit = kMaxGlobalSize) {
    uint64_t& size = module_.globals.back().size;
    size += bytes;
    if (size > limit) lexer_.failAt(datum, "the global is too large");
  }

  void append(const Token& datum, std::string_view bytes) {
    grow(datum, bytes.size(), kMaxFilledSize);
    mir::Global& global = module_.globals.back();
    global.bytes.resize(global.size - bytes.size());
    global.bytes.insert(global.bytes.end(), bytes.begin(), bytes.end());
  }

  Lexer lexer_;
  Module& module_;
  ModuleScope scope_;
  /// What must wait until all symbols are declared.
  std::vector<std::function<void()>> unresolved_;
  std::vector<WrittenAlias> aliases_;
  std::vector<FunctionOutline> outlines_;
};

}  // namespace

std::string targetNamedIn(std::string_view text) {
  Lexer lexer(text);
  return parsePreamble(lexer).target;
}

Program parse(std::string_view text, const Machine& machine) {
  Program program{std::make_unique<Module>(machine)};
  program.functions = ModuleParser(text, *program.module).parse();
  return program;
}

}  // namespace lathe::mir
