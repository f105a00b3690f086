// A small language of 64-bit integers, compiled as it is parsed. Run: example-language collatz.tiny
//
//   program    ("fn" NAME "(" NAME, ... ")" block)...
//   block      "{" statement... "}"
//   statement  ["let"] NAME "=" expression ";" | ["return"] expression ";"
//              | "while" expression block | "if" expression block ["else" (block | if-statement)]
//   expression numbers, names, calls and parentheses, with - * / % + - < <= > >= == !=

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <utility>

#include <lathe/jit.h>

namespace {

using lathe::Op;
using lathe::Type;
using lathe::Value;

class Lexer {
 public:
  explicit Lexer(std::string text) : text_(std::move(text)) { take(); }

  /// Empty at the end.
  const std::string& peek() const { return token_; }
  bool accept(std::string_view token) { return token_ == token && (take(), true); }
  void expect(const std::string& token) {
    if (!accept(token)) fail("expected '" + token + "'");
  }
  std::string takeName() {
    if (!std::isalpha(static_cast<unsigned char>(token_[0]))) fail("expected a name");
    return take();
  }

  std::string take() {
    for (bool inComment = false; next() && (inComment || std::isspace(next()) || next() == '#');
         ++at_) {
      inComment = next() == '#' || (inComment && next() != '\n');
    }
    const size_t start = at_;
    while (std::isalnum(next())) ++at_;
    if (at_ == start && next()) {
      const bool mayPair = std::string_view("<>=!").find(text_[at_++]) != std::string_view::npos;
      if (mayPair && next() == '=') ++at_;
    }
    return std::exchange(token_, text_.substr(start, at_ - start));
  }

  /// Whether the current token is followed by a lone "=".
  bool startsAssignment() const {
    const size_t sign = text_.find_first_not_of(" \t\r\n", at_);
    return sign != std::string::npos && text_[sign] == '=' && text_[sign + 1] != '=';
  }

  [[noreturn]] void fail(const std::string& reason) const {
    const auto line = 1 + std::count(text_.begin(), text_.begin() + at_, '\n');
    throw std::runtime_error("line " + std::to_string(line) + ": " + reason);
  }

 private:
  unsigned char next() const { return text_[at_]; }

  std::string text_;
  size_t at_ = 0;
  std::string token_;
};

struct Operator {
  std::string_view token;
  int precedence;
  Op op;
};

constexpr std::array<Operator, 11> kOperators = {{{"==", 1, Op::Eq},
                                                  {"!=", 1, Op::Ne},
                                                  {"<", 1, Op::Lt},
                                                  {"<=", 1, Op::Le},
                                                  {">", 1, Op::Gt},
                                                  {">=", 1, Op::Ge},
                                                  {"+", 2, Op::Add},
                                                  {"-", 2, Op::Sub},
                                                  {"*", 3, Op::Mul},
                                                  {"/", 3, Op::Div},
                                                  {"%", 3, Op::Rem}}};

int64_t print(int64_t number) {
  std::printf("%" PRId64 "\n", number);
  return number;
}

class Compiler {
 public:
  Compiler(lathe::Module& module, std::string text) : module_(module), lexer_(std::move(text)) {}

  void program() {
    module_.bind("print", &print);
    while (!lexer_.peek().empty()) function();
  }

 private:
  static lathe::Signature signatureFor(size_t count) {
    return {Type::I64, std::vector(count, Type::I64)};
  }

  /// Reads a list in parentheses, with `item` for each of its members.
  template <typename Item>
  auto list(const Item& item) {
    std::vector<decltype(item())> items;
    lexer_.expect("(");
    while (!lexer_.accept(")")) {
      if (!items.empty()) lexer_.expect(",");
      items.push_back(item());
    }
    return items;
  }

  void function() {
    lexer_.expect("fn");
    const std::string name = lexer_.takeName();
    const std::vector<std::string> parameters = list([&] { return lexer_.takeName(); });
    f_ = module_.define(name, signatureFor(parameters.size()));
    variables_.clear();
    for (size_t at = 0; at < parameters.size(); ++at) {
      f_.set(variables_[parameters[at]] = f_.variable(Type::I64), f_.parameter(at));
    }
    block();
    f_.ret(0);
  }

  void block() {
    lexer_.expect("{");
    while (!lexer_.accept("}")) statement();
  }

  void statement() {
    if (lexer_.accept("if")) return ifStatement();
    if (lexer_.accept("while")) return whileStatement();
    if (lexer_.accept("return")) {
      f_.ret(expression());
      // Whatever follows needs a block. Nothing leads to this one, so Lathe drops it.
      f_.setBlock(f_.block("after return"));
    } else if (const bool isNew = lexer_.accept("let"); isNew || lexer_.startsAssignment()) {
      const std::string name = lexer_.takeName();
      lexer_.expect("=");
      const Value value = expression();
      if (isNew) variables_[name] = f_.variable(Type::I64);
      f_.set(variableNamed(name), value);
    } else {
      expression();
    }
    lexer_.expect(";");
  }

  void ifStatement() {
    const lathe::Block then = f_.block("then");
    const lathe::Block otherwise = f_.block("else");
    const lathe::Block after = f_.block("after if");
    f_.branch(expression() != 0, then, otherwise);
    f_.setBlock(then);
    block();
    f_.jump(after);
    f_.setBlock(otherwise);
    if (lexer_.accept("else")) lexer_.accept("if") ? ifStatement() : block();
    f_.jump(after);
    f_.setBlock(after);
  }

  void whileStatement() {
    const lathe::Block test = f_.block("while");
    const lathe::Block body = f_.block("body");
    const lathe::Block after = f_.block("after while");
    f_.jump(test);
    f_.setBlock(test);
    f_.branch(expression() != 0, body, after);
    f_.setBlock(body);
    block();
    f_.jump(test);
    f_.setBlock(after);
  }

  Value expression(int leastPrecedence = 1) {
    for (Value lhs = primary();;) {
      const auto* const found = std::ranges::find(kOperators, lexer_.peek(), &Operator::token);
      if (found == kOperators.end() || found->precedence < leastPrecedence) return lhs;
      lexer_.take();
      // A comparison gives a bool, which the language has no type for.
      lhs = f_.convert(Type::I64, f_.binary(found->op, lhs, expression(found->precedence + 1)));
    }
  }

  Value primary() {
    if (lexer_.accept("-")) return -primary();
    if (lexer_.accept("(")) {
      const Value value = expression();
      lexer_.expect(")");
      return value;
    }
    const std::string& token = lexer_.peek();
    const char* const end = token.data() + token.size();
    int64_t number = 0;
    if (const auto [stop, error] = std::from_chars(token.data(), end, number);
        stop == end && error == std::errc()) {
      lexer_.take();
      return f_.constant(Type::I64, number);
    }
    const std::string name = lexer_.takeName();
    if (lexer_.peek() != "(") return f_.get(variableNamed(name));
    // The callee may come later. Lathe reports it if it never does, or takes other arguments.
    const std::vector<Value> arguments = list([&] { return expression(); });
    return f_.call(module_.declare(name, signatureFor(arguments.size())), arguments);
  }

  lathe::Variable variableNamed(const std::string& name) const {
    if (!variables_.contains(name)) lexer_.fail("unknown variable '" + name + "'");
    return variables_.at(name);
  }

  lathe::Module& module_;
  Lexer lexer_;
  lathe::Function f_;
  std::map<std::string, lathe::Variable> variables_;
};

void run(const char* path) {
  const std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot be read");
  std::ostringstream text;
  text << file.rdbuf();

  const lathe::Jit jit;
  lathe::Module module = jit.createModule();
  Compiler(module, text.str()).program();
  const lathe::Expected<lathe::Code> code = module.compile();
  if (!code) throw std::runtime_error(code.error().message);
  const auto entry = code->function<int64_t()>("main");
  if (!entry) throw std::runtime_error(entry.error().message);
  (*entry)();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: example-language FILE\n", stderr);
    return 2;
  }
  try {
    run(argv[1]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[1], error.what());
    return 1;
  }
}
