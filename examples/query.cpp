// Compiles a filter-and-aggregate query over columns into one loop, and races it against an
// interpreter of the same expression trees. Run: example-query [ROWS]

#include <algorithm>
#include <array>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <random>

#include <lathe/jit.h>

namespace {

using lathe::Op;
using lathe::Type;

enum Column : uint8_t { kShipDay, kQuantity, kPrice, kDiscount, kTax, kColumnCount };
using Table = std::array<std::vector<int64_t>, kColumnCount>;

struct Expression {
  enum class Kind : uint8_t { Column, Number, Operation };

  Expression(Column column) : kind(Kind::Column), number(column) {}
  Expression(int number) : kind(Kind::Number), number(number) {}
  Expression(Expression lhs, Op op, Expression rhs)
      : kind(Kind::Operation), op(op), operands{std::move(lhs), std::move(rhs)} {}

  Kind kind;
  int64_t number = 0;
  Op op = Op::Add;
  std::vector<Expression> operands;
};

/// A sum with Op::Add, or a maximum of numbers that are not negative with Op::Max.
struct Aggregate {
  Op op;
  Expression input;
};

struct Query {
  /// A row counts if all of them hold.
  std::vector<Expression> filters;
  std::vector<Aggregate> aggregates;
};

using Results = std::vector<int64_t>;

// The interpreter.

int64_t apply(Op op, int64_t lhs, int64_t rhs) {
  switch (op) {
    case Op::Add: return lhs + rhs;
    case Op::Sub: return lhs - rhs;
    case Op::Mul: return lhs * rhs;
    case Op::Max: return std::max(lhs, rhs);
    case Op::Lt: return lhs < rhs;
    case Op::Ge: return lhs >= rhs;
    default: std::abort();
  }
}

int64_t evaluate(const Expression& expression, const Table& table, size_t row) {
  if (expression.kind == Expression::Kind::Column) return table[expression.number][row];
  if (expression.kind == Expression::Kind::Number) return expression.number;
  return apply(expression.op, evaluate(expression.operands[0], table, row),
               evaluate(expression.operands[1], table, row));
}

Results interpret(const Query& query, const Table& table) {
  Results results(query.aggregates.size());
  for (size_t row = 0; row < table[0].size(); ++row) {
    const auto holds = [&](const Expression& filter) { return evaluate(filter, table, row) != 0; };
    if (!std::ranges::all_of(query.filters, holds)) continue;
    for (size_t at = 0; at < results.size(); ++at) {
      const Aggregate& aggregate = query.aggregates[at];
      results[at] = apply(aggregate.op, results[at], evaluate(aggregate.input, table, row));
    }
  }
  return results;
}

// The compiler.

using Scan = void(const int64_t* const* columns, size_t rows, int64_t* results);

class QueryCompiler {
 public:
  explicit QueryCompiler(lathe::Module& module) : f_(module.define<Scan>("scan")) {}

  void compile(const Query& query) {
    for (size_t at = 0; at < kColumnCount; ++at) {
      columns_[at] = f_.load(Type::Ptr, f_.parameter(0), at * sizeof(void*));
    }
    std::vector<lathe::Variable> totals(query.aggregates.size());
    for (lathe::Variable& total : totals) total = f_.variable(Type::I64);
    const lathe::Block scan = f_.block("scan");
    const lathe::Block match = f_.block("match");
    const lathe::Block next = f_.block("next");
    const lathe::Block done = f_.block("done");
    f_.branch(f_.parameter(1) != 0, scan, done);

    // One branch for all the filters is mispredicted less often than one for each.
    f_.setBlock(scan);
    lathe::Value holds = f_.constant(Type::Bool, true);
    for (const Expression& filter : query.filters) holds = holds & emit(filter);
    f_.branch(holds, match, next);

    f_.setBlock(match);
    for (size_t at = 0; at < totals.size(); ++at) {
      const Aggregate& aggregate = query.aggregates[at];
      f_.set(totals[at], f_.binary(aggregate.op, totals[at], emit(aggregate.input)));
    }
    f_.jump(next);

    f_.setBlock(next);
    f_.set(row_, row_ + 1);
    f_.branch(row_ < f_.parameter(1), scan, done);

    f_.setBlock(done);
    for (size_t at = 0; at < totals.size(); ++at) {
      f_.store(totals[at], f_.parameter(2), at * sizeof(int64_t));
    }
    f_.ret();
  }

 private:
  lathe::Value emit(const Expression& expression) const {
    if (expression.kind == Expression::Kind::Column) {
      return f_.load(Type::I64, columns_[expression.number] + row_ * sizeof(int64_t));
    }
    if (expression.kind == Expression::Kind::Number)
      return f_.constant(Type::I64, expression.number);
    const lathe::Value lhs = emit(expression.operands[0]);
    return f_.binary(expression.op, lhs, emit(expression.operands[1]));
  }

  lathe::Function f_;
  lathe::Variable row_ = f_.variable(Type::U64);
  std::array<lathe::Value, kColumnCount> columns_;
};

Results run(Scan* scan, const Query& query, const Table& table) {
  std::array<const int64_t*, kColumnCount> columns;
  for (size_t at = 0; at < kColumnCount; ++at) columns[at] = table[at].data();
  Results results(query.aggregates.size());
  scan(columns.data(), table[0].size(), results.data());
  return results;
}

// The race.

/// SELECT count(*), sum(price * (100 - discount) * (100 + tax)), max(price * quantity)
/// WHERE shipDay >= 365 AND shipDay < 730 AND discount >= 5 AND quantity < 24
Query makeQuery() {
  const Expression discounted = {kPrice, Op::Mul, {100, Op::Sub, kDiscount}};
  return {{{kShipDay, Op::Ge, 365},
           {kShipDay, Op::Lt, 730},
           {kDiscount, Op::Ge, 5},
           {kQuantity, Op::Lt, 24}},
          {{Op::Add, 1},
           {Op::Add, {discounted, Op::Mul, {100, Op::Add, kTax}}},
           {Op::Max, {kPrice, Op::Mul, kQuantity}}}};
}

Table makeTable(size_t rows) {
  constexpr std::array<unsigned, kColumnCount> kLimits = {2500, 50, 100000, 11, 9};
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): every run has the same rows.
  Table table;
  for (size_t at = 0; at < kColumnCount; ++at) {
    table[at].resize(rows);
    for (int64_t& cell : table[at]) cell = random() % kLimits[at];
  }
  return table;
}

/// The least of a few runs.
double millisecondsFor(const auto& work) {
  using Clock = std::chrono::steady_clock;
  Clock::duration least = Clock::duration::max();
  for (int round = 0; round < 5; ++round) {
    const Clock::time_point start = Clock::now();
    work();
    least = std::min(least, Clock::now() - start);
  }
  return std::chrono::duration<double, std::milli>(least).count();
}

}  // namespace

int main(int argc, char** argv) {
  const Table table = makeTable(argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 2'000'000);
  const Query query = makeQuery();
  const lathe::Jit jit;

  lathe::Expected<lathe::Code> code = lathe::Code();
  const double compiling = millisecondsFor([&] {
    lathe::Module module = jit.createModule();
    QueryCompiler(module).compile(query);
    code = module.compile();
  });
  if (!code) {
    std::fprintf(stderr, "%s\n", code.error().message.c_str());
    return 1;
  }

  Scan* const scan = *code->function<Scan>("scan");
  Results expected;
  Results actual;
  const double interpreting = millisecondsFor([&] { expected = interpret(query, table); });
  const double running = millisecondsFor([&] { actual = run(scan, query, table); });
  std::printf("count %" PRId64 ", sum %" PRId64 ", max %" PRId64 ": %s\n", actual[0], actual[1],
              actual[2], actual == expected ? "as the interpreter has it" : "WRONG");
  std::printf("interpreter %.3f ms\ncompiling   %.3f ms\nrunning     %.3f ms\n", interpreting,
              compiling, running);
  std::printf("speed-up    %.1f, with compiling\n", interpreting / (compiling + running));
  return actual == expected ? 0 : 1;
}
