#include "tools/repl/scope.h"

#include <algorithm>
#include <set>

#include "mir/text/inst_printer.h"
#include "mir/text/phrases.h"
#include "tools/common/text.h"

namespace lathe::tools::repl {
namespace {

using mir::text::Lexer;

/// Each line has a prototype, and then the other functions that share it.
constexpr std::string_view kLibrary = R"(
  i32 printf(ptr, ...)
  i32 sprintf(ptr, ptr, ...) sscanf fprintf
  i32 snprintf(ptr, i64, ptr, ...)
  i32 puts(ptr) atoi fflush system
  i32 putchar(i32) abs toupper tolower isalpha isdigit isspace raise sleep usleep
  i32 getchar() rand getpid
  void exit(i32) srand
  void abort()
  i64 strlen(ptr) atol time
  i64 labs(i64)
  i64 clock()
  i64 strtol(ptr, ptr, i32) strtoul
  double atof(ptr)
  i32 strcmp(ptr, ptr)
  i32 strncmp(ptr, ptr, i64) memcmp
  ptr strcpy(ptr, ptr) strcat strstr
  ptr strchr(ptr, i32) strrchr
  ptr strdup(ptr) getenv
  ptr memcpy(ptr, ptr, i64) memmove strncpy
  ptr memset(ptr, i32, i64) memchr
  ptr malloc(i64)
  ptr calloc(i64, i64)
  ptr realloc(ptr, i64)
  void free(ptr)
  void qsort(ptr, i64, i64, ptr)
  double sqrt(double) cbrt sin cos tan asin acos atan sinh cosh tanh exp exp2 log log2 log10
  double fabs(double) floor ceil round trunc
  double pow(double, double) atan2 fmod hypot fmin fmax
  float sqrtf(float) sinf cosf tanf expf logf fabsf floorf ceilf
  float powf(float, float) fmodf
)";

struct Mention {
  std::string name;
  std::string spelling;
  bool isIntroduced = false;
  bool isCalled = false;
};

std::vector<Mention> mentionsIn(std::string_view text) {
  const std::string code = withoutStringsAndComments(text);
  std::vector<Mention> mentions;
  bool awaitsName = false;
  for (size_t at = 0, end = 0; at < code.size(); at = end) {
    const bool isQuoted = code.compare(at, 2, "@\"") == 0;
    const bool startsName = code[at] == '@' || code[at] == '%' || mir::text::isNameByte(code[at]);
    end = isQuoted ? code.find('"', at + 2) + 1 : startsName ? endOfName(code, at + 1) : at + 1;
    if (end == 0) break;
    const std::string_view word = text.substr(at, end - at);
    awaitsName |= word == "define" || word == "declare";
    if (code[at] != '@' || word.size() == 1) continue;

    const std::string_view rest = trimmed(std::string_view(code).substr(end));
    const Result<std::string> name = guarded([&] {
      const Lexer lexer(word);
      return isQuoted ? lexer.unquote(lexer.peek()) : std::string(word.substr(1));
    });
    const bool isIntroduced = std::exchange(awaitsName, false) || rest.starts_with('=');
    if (name) mentions.push_back({*name, std::string(word), isIntroduced, rest.starts_with('(')});
  }
  return mentions;
}

std::string declarationOf(const Mention& mention, const Name& name, InputFormat format) {
  const std::string_view storage = name.isThreadLocal ? "thread_local " : "";
  if (format == InputFormat::Mir) {
    if (name.signature) return "declare " + prototypeOf(mention.name, *name.signature);
    return concat("declare ", storage, name.isFunction ? "" : "global ", mention.spelling);
  }
  if (!name.isFunction) {
    return concat(mention.spelling, " = external ", storage, "addrspace(", name.addressSpace,
                  ") global i8");
  }
  // A call in IR carries its own type. It is checked later, against the real signature.
  const bool returnsTwice =
      mention.name.ends_with("setjmp") || mention.name == "vfork" || mention.name == "getcontext";
  return concat("declare void ", mention.spelling, returnsTwice ? "() returns_twice" : "()");
}

/// The nodes that they name come later in a pasted module, and are only hints.
void blankMetadata(std::string& text) {
  const std::string code = withoutStringsAndComments(text);
  const auto blank = [&](size_t from, size_t to) { text.replace(from, to - from, to - from, ' '); };
  for (size_t at = code.find("#dbg_"); at != std::string::npos; at = code.find("#dbg_", at + 1)) {
    const size_t end = std::min(code.find('\n', at), code.size());
    blank(std::exchange(at, end), end);
  }
  for (size_t at = code.find(" !"); at != std::string::npos; at = code.find(" !", at + 1)) {
    const size_t node = endOfName(code, at + 2);
    if (node == at + 2 || code.compare(node, 2, " !") != 0 || !mir::text::isDigit(code[node + 2]))
      continue;
    blank(at > 0 && code[at - 1] == ',' ? at - 1 : at, endOfName(code, node + 2));
  }
}

/// Whether it is there, other than as the start of a longer name.
bool holdsName(std::string_view text, std::string_view name) {
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const size_t end = at + name.size();
    if (end == text.size() || !mir::text::isNameByte(text[end])) return true;
  }
  return false;
}

}  // namespace

std::string spellingOf(std::string_view name) {
  const bool isPlain =
      !name.empty() && endOfName(name, 0) == name.size() && !mir::text::isNumeral(name);
  return isPlain ? concat('@', name) : concat('@', mir::text::Quoted{name});
}

std::string prototypeOf(std::string_view name, const mir::Signature& signature) {
  return mir::text::InstPrinter::print(signature, spellingOf(name));
}

Scope::Scope(const Host& host) : host_(host) {
  for (Lexer lexer(kLibrary); !lexer.at(mir::text::Token::Kind::End); lexer.expectLineEnd()) {
    mir::Signature signature = mir::text::parseResults(lexer);
    const std::string_view first = lexer.take().text;
    mir::text::parseParameters(lexer, signature, [] {});
    library.emplace(first, Name{.signature = signature});
    while (!lexer.atLineEnd()) library.emplace(lexer.take().text, Name{.signature = signature});
  }
}

const Name* Scope::find(std::string_view name) const {
  for (const Names* each : {&names, &library}) {
    if (const auto found = each->find(name); found != each->end()) return &found->second;
  }
  return nullptr;
}

Unit Scope::complete(std::string text, InputFormat format) const {
  std::string preamble;
  if (format == InputFormat::IrText) {
    blankMetadata(text);
    preamble = preambleFor(text);
  }
  return {.source = {concat(preamble, text, declarationsFor(text, format)), format},
          .addedLines = static_cast<unsigned>(std::ranges::count(preamble, '\n'))};
}

std::string Scope::declarationsFor(std::string_view text, InputFormat format) const {
  const std::vector<Mention> mentions = mentionsIn(text);
  std::set<std::string_view> declared;
  for (const Mention& mention : mentions) {
    if (mention.isIntroduced) declared.insert(mention.name);
  }
  std::string declarations;
  for (const Mention& mention : mentions) {
    // LLVM's reader declares its intrinsics itself.
    if (mention.name.starts_with("llvm.") || declared.contains(mention.name)) continue;
    // What is called may yet be defined.
    if (!mention.isCalled && !exists(mention.name)) continue;
    const Name* const known = find(mention.name);
    declarations += declarationOf(mention, known != nullptr ? *known : Name(), format) + '\n';
    declared.insert(mention.name);
  }
  return declarations;
}

void Scope::addPreamble(const std::string& text) {
  std::string_view name =
      trimmed(std::string_view(text).substr(0, withoutStringsAndComments(text).find('=')));
  // A function joins the comdat of its own name without naming it.
  if (name.starts_with('$')) name.remove_prefix(1);
  preambles_[std::string(name)] = text;
}

/// Only what is used, so that a faulty type spoils no other entry.
std::string Scope::preambleFor(std::string_view text) const {
  std::string preamble;
  std::set<std::string_view> added;
  std::vector<std::string_view> users = {text};
  while (!users.empty()) {
    const std::string_view user = users.back();
    users.pop_back();
    for (const auto& [name, definition] : preambles_) {
      if (!holdsName(user, name) || !added.insert(name).second) continue;
      preamble.insert(0, definition);
      users.emplace_back(definition);
    }
  }
  return preamble;
}

}  // namespace lathe::tools::repl
