#include "jit/llvm/import/ir_screening.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/IR/AutoUpgrade.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include "jit/llvm/import/syntax.h"
#include "jit/llvm/translate/limits.h"
#include "jit/llvm/versions.h"

namespace lathe::jit::llvm_mir {
namespace {

constexpr unsigned kMostBrackets = 256;

constexpr Text kIntrinsicPrefix = "llvm.";
/// Under this prefix the parser takes an intrinsic for a function like any other.
constexpr Text kDisguise = "llvm$";

bool isInWord(char each) { return llvm::isAlnum(each) || Text("-$._").contains(each); }

/// Reads just enough of the text to bound what the parser will do with it.
class Scanner {
 public:
  explicit Scanner(const TextBlock& ir) : ir_(ir), text_(ir.text), disguised_(ir.text) {}

  /// Gives the text with its intrinsics disguised, and everything in its old place.
  std::string scan() && {
    while (at_ < text_.size()) {
      const Text token = tokenOf(text_.substr(at_));
      if (!isBlank(token)) {
        check(token);
        previous_ = token;
      }
      at_ += token.size();
    }
    return std::move(disguised_);
  }

 private:
  /// A word keeps the colon that makes it a label.
  static Text tokenOf(Text rest) {
    const auto through = [&](Text end, size_t from) {
      return rest.take_front(std::min(rest.find(end, from), rest.size()) + end.size());
    };
    if (rest.starts_with(";")) return rest.take_front(rest.find_first_of("\r\n"));
    if (rest.starts_with("/*")) return through("*/", 2);
    if (rest.starts_with("\"")) return through("\"", 1);
    const size_t length = rest.take_while(isInWord).size();
    return rest.take_front(length + (length == 0 || rest.substr(length).starts_with(":") ? 1 : 0));
  }

  static bool isBlank(Text token) {
    return token[0] == ';' || token[0] == '\0' || llvm::isSpace(token[0]) ||
           token.starts_with("/*");
  }

  void check(Text token) {
    if (previous_ == "@") return disguise(token);
    if (previous_ == "%" || previous_ == "!" || token.ends_with(":")) return;
    if (Text("([{<").contains(token[0]) && ++depth_ > kMostBrackets) {
      refuse(concat("brackets are nested more than ", kMostBrackets, " deep"));
    }
    if (Text(")]}>").contains(token[0]) && depth_ > 0) --depth_;
    if (isInWord(token[0])) checkWord(token);
  }

  void checkWord(Text word) const {
    if (word.size() > translate::kLongestNumber) refuse("the number has too many digits");
    if (word == "no_cfi" && previous_ == word) refuse("expected a global after 'no_cfi'");
    if (word[0] == 'i' && exceeds(word.drop_front(), mir::kMaxIntegerBits)) {
      refuse(concat("an integer has more than ", mir::kMaxIntegerBits, " bits"));
    }
    // The number of lanes follows "<" or "<vscale x".
    if (previous_ != "<" && previous_ != "x") return;
    if (word.starts_with("u0x")) refuse("expected a decimal number of lanes");
    if (exceeds(word, mir::Type::kMaxLanes)) {
      refuse(concat("a vector has more than ", mir::Type::kMaxLanes, " lanes"));
    }
  }

  /// Whether `word` starts with a number above `most`.
  static bool exceeds(Text word, unsigned most) {
    const Text digits = word.take_while(llvm::isDigit);
    unsigned number = 0;
    return !digits.empty() && (digits.getAsInteger(10, number) || number > most);
  }

  void disguise(Text name) {
    if (!Text(unquoted(name)).starts_with(kIntrinsicPrefix)) return;
    const size_t start = name.starts_with("\"") ? 1 : 0;
    if (!name.substr(start).starts_with(kIntrinsicPrefix)) refuse("'llvm.' must have no escapes");
    disguised_.replace(at_ + start, kDisguise.size(), kDisguise);
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    const Text before = text_.take_front(at_);
    const auto line = static_cast<unsigned>(before.count('\n'));
    const auto column = static_cast<unsigned>(at_ - (before.rfind('\n') + 1));
    throw Error(reason, TextPosition{ir_.start.line + line, ir_.start.column + column});
  }

  const TextBlock& ir_;
  Text text_;
  std::string disguised_;
  size_t at_ = 0;
  Text previous_;
  unsigned depth_ = 0;
};

std::string undisguised(Text text) {
  const size_t at = text.find(kDisguise);
  return at == Text::npos ? text.str() : text.str().replace(at, kDisguise.size(), kIntrinsicPrefix);
}

void parse(const std::string& text, TextPosition start, llvm::Module& module) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  llvm::SMDiagnostic fault;
  llvm::LLParser parser(text, sources, fault, &module, nullptr, module.getContext());
  if (!parser.Run(/*UpgradeDebugInfo=*/false)) return;
  throw Error(undisguised(fault.getMessage()),
              TextPosition{start.line + std::max(fault.getLineNo() - 1, 0),
                           start.column + std::max(fault.getColumnNo(), 0)});
}

/// The verifier looks at an intrinsic's type only where the IR calls it, and a MIR body may use one
/// that the IR does not.
bool isCurrent(llvm::Function& intrinsic) {
  const auto callsIt = [&](const llvm::Use& use) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
    return call && call->isCallee(&use) && call->getFunctionType() == intrinsic.getFunctionType();
  };
  llvm::SmallVector<llvm::Type*> overloads;
  llvm::Function* upgraded = nullptr;
  return intrinsic.isDeclaration() && llvm::all_of(intrinsic.uses(), callsIt) &&
         llvm::Intrinsic::getIntrinsicSignature(&intrinsic, overloads) &&
         !llvm::UpgradeIntrinsicFunction(&intrinsic, upgraded);
}

}  // namespace

void screenIr(const TextBlock& ir) {
  llvm::LLVMContext context;
  llvm::Module module("", context);
  parse(Scanner(ir).scan(), ir.start, module);
  for (llvm::Function& function : module) {
    if (!function.getName().starts_with(kDisguise)) continue;
    const std::string name = undisguised(function.getName());
    function.setName(name);
    if (isCurrent(function)) continue;
    throw Error(
        concat("'", name, "' is not declared and called as an intrinsic of LLVM ", kLlvmVersion),
        ir.start);
  }
}

}  // namespace lathe::jit::llvm_mir
