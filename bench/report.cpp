#include "bench/report.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iomanip>
#include <numeric>
#include <sstream>
#include <vector>

#include <llvm/Config/llvm-config.h>
#include <llvm/Support/JSON.h>
#include <llvm/TargetParser/Host.h>

#include "support/error.h"
#include "support/version.h"

namespace lathe::bench {
namespace {

using Figure = std::optional<double>;

struct Column {
  /// Heads the column, and is its key in JSON.
  std::string name;
  int decimals = 0;
  std::function<Figure(const Measurement&)> figureOf;
};

struct Topic {
  std::string_view key;
  std::string_view title;
  std::vector<Column> columns;
};

/// Indexed by Outcome.
constexpr std::array<std::string_view, 4> kOutcomeNames = {"ran", "compiled", "refused",
                                                           "outputs differ"};
constexpr double kKibibyte = 1024;

double milliseconds(Seconds time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

double nanosecondsPerInstruction(Seconds time, const Measurement& measurement) {
  return std::chrono::duration<double, std::nano>(time).count() / measurement.instructions;
}

struct Ratio {
  BackendKind dividend;
  BackendKind divisor;
};

/// A column for each back end, and one for each ratio.
std::vector<Column> compare(int decimals, std::initializer_list<Ratio> ratios,
                            Figure (*figureOf)(const Measurement&, const Figures&)) {
  std::vector<Column> columns;
  columns.reserve(kBackendKinds.size() + ratios.size());
  for (const BackendKind kind : kBackendKinds) {
    columns.push_back({std::string(kBackendNames[kind]), decimals,
                       [=](const Measurement& row) { return figureOf(row, row.figures[kind]); }});
  }
  for (const Ratio ratio : ratios) {
    columns.push_back({concat(kBackendNames[ratio.dividend], '/', kBackendNames[ratio.divisor]), 2,
                       [=](const Measurement& row) -> Figure {
                         const Figure dividend = figureOf(row, row.figures[ratio.dividend]);
                         const Figure divisor = figureOf(row, row.figures[ratio.divisor]);
                         if (!dividend || divisor <= 0) return std::nullopt;
                         return *dividend / *divisor;
                       }});
  }
  return columns;
}

std::vector<Column> stageColumns() {
  std::vector<Column> columns;
  columns.reserve(mir::kStageNames.size());
  for (size_t stage = 0; stage < mir::kStageNames.size(); ++stage) {
    columns.push_back({std::string(mir::kStageNames[stage]), 1, [=](const Measurement& row) {
                         return nanosecondsPerInstruction(row.profile.stages[stage], row);
                       }});
  }
  return columns;
}

std::vector<Column> threadColumns() {
  const auto ifTimed = [](auto figureOf) {
    return [=](const Measurement& row) -> Figure {
      if (!row.threadTimes) return std::nullopt;
      return figureOf((*row.threadTimes)[0], (*row.threadTimes)[1]);
    };
  };
  return {{"one", 2, ifTimed([](Seconds one, Seconds) { return milliseconds(one); })},
          {"several", 2, ifTimed([](Seconds, Seconds several) { return milliseconds(several); })},
          {"one/several", 2, ifTimed([](Seconds one, Seconds several) { return one / several; })}};
}

Figure compileTime(const Measurement&, const Figures& figures) {
  return milliseconds(figures.compileTime);
}
Figure compileRate(const Measurement& row, const Figures& figures) {
  return nanosecondsPerInstruction(figures.compileTime, row);
}
Figure runTime(const Measurement&, const Figures& figures) {
  return figures.runTime ? Figure(milliseconds(*figures.runTime)) : std::nullopt;
}
Figure codeSize(const Measurement&, const Figures& figures) { return figures.codeBytes; }
Figure peakMemory(const Measurement&, const Figures& figures) {
  return figures.peakBytes / kKibibyte;
}

std::vector<Topic> topics() {
  const Column instructions = {"instructions", 0,
                               [](const Measurement& row) { return row.instructions; }};
  std::vector<Column> rates = compare(0, {}, compileRate);
  rates.push_back(instructions);
  return {
      {"compile_ms", "Compile time, ms",
       compare(2, {{kLlvmO0, kLathe}, {kLlvmO2, kLathe}}, compileTime)},
      {"compile_ns_per_instruction", "Compile time, ns per IR instruction", rates},
      {"stage_ns_per_instruction", "Lathe's stages, ns per IR instruction", stageColumns()},
      {"threads_ms", "Lathe on one thread and on several, ms", threadColumns()},
      {"run_ms", "Run time, ms of CPU",
       compare(1, {{kLathe, kLlvmO2}, {kLlvmO0, kLlvmO2}}, runTime)},
      {"code_bytes", "Code size, bytes",
       compare(0, {{kLathe, kLlvmO2}, {kLlvmO0, kLlvmO2}}, codeSize)},
      {"peak_kib", "Peak memory while compiling, KiB", compare(0, {{kLathe, kLlvmO0}}, peakMemory)},
  };
}

/// The geometric mean; for one row, its own figure.
Figure meanOf(const Column& column, std::span<const Measurement> rows) {
  if (rows.size() == 1) return rows[0].hasFigures() ? column.figureOf(rows[0]) : std::nullopt;
  double logarithms = 0;
  unsigned count = 0;
  for (const Measurement& row : rows) {
    if (const Figure figure = meanOf(column, {&row, 1}); figure > 0) {
      logarithms += std::log(*figure);
      ++count;
    }
  }
  return count == 0 ? std::nullopt : Figure(std::exp(logarithms / count));
}

bool appliesTo(const Topic& topic, std::span<const Measurement> rows) {
  return meanOf(topic.columns.front(), rows).has_value();
}

void printTable(std::ostream& out, const Topic& topic, std::span<const Measurement> rows) {
  constexpr std::string_view kMean = "geometric mean";
  constexpr size_t kLeastWidth = 9;
  size_t nameWidth = kMean.size();
  for (const Measurement& row : rows) nameWidth = std::max(nameWidth, row.name.size());
  const auto printLine = [&](std::string_view name, const auto& printCell) {
    out << "  " << std::left << std::setw(nameWidth) << name << std::right;
    for (const Column& column : topic.columns) {
      out << "  " << std::setw(std::max(kLeastWidth, column.name.size()));
      printCell(column);
    }
    out << '\n';
  };
  const auto printMeans = [&](std::string_view name, std::span<const Measurement> some) {
    if (!appliesTo(topic, some)) return;
    printLine(name, [&](const Column& column) {
      out << std::fixed << std::setprecision(column.decimals) << meanOf(column, some).value_or(NAN);
    });
  };

  out << '\n' << topic.title << '\n';
  printLine("", [&](const Column& column) { out << column.name; });
  for (const Measurement& row : rows) printMeans(row.name, {&row, 1});
  printMeans(kMean, rows);
}

/// Each pass's share of Lathe's time for a module, and the mean of those over the modules. They are
/// too many for columns.
std::vector<std::pair<std::string_view, double>> passShares(std::span<const Measurement> rows) {
  std::vector<std::pair<std::string_view, double>> shares;
  const auto count = static_cast<double>(std::ranges::count_if(rows, &Measurement::hasFigures));
  for (const Measurement& row : rows) {
    const Seconds total = std::reduce(row.profile.stages.begin(), row.profile.stages.end());
    shares.resize(std::max(shares.size(), row.profile.passes.size()));
    for (size_t at = 0; row.hasFigures() && at < row.profile.passes.size(); ++at) {
      shares[at].first = row.profile.passes[at].name;
      shares[at].second += 100 * (row.profile.passes[at].time / total) / count;
    }
  }
  return shares;
}

std::string_view nameOf(Outcome outcome) { return kOutcomeNames[static_cast<size_t>(outcome)]; }

void writeMeans(llvm::json::OStream& json, std::span<const Measurement> rows) {
  for (const Topic& topic : topics()) {
    if (!appliesTo(topic, rows)) continue;
    json.attributeObject(topic.key, [&] {
      for (const Column& column : topic.columns) json.attribute(column.name, meanOf(column, rows));
    });
  }
  if (std::ranges::none_of(rows, &Measurement::hasFigures)) return;
  json.attributeObject("pass_percent", [&] {
    for (const auto& [name, share] : passShares(rows)) json.attribute(name, share);
  });
}

}  // namespace

std::string tablesOf(std::span<const Measurement> measurements) {
  std::ostringstream out;
  out << kProducer << " and LLVM " LLVM_VERSION_STRING ", on " << llvm::sys::getHostCPUName().str()
      << '\n';
  for (const Topic& topic : topics()) {
    if (appliesTo(topic, measurements)) printTable(out, topic, measurements);
  }
  std::string_view heading = "\nLathe's passes, mean percentage of its time\n";
  for (const auto& [name, share] : passShares(measurements)) {
    out << std::exchange(heading, "") << "  " << std::left << std::setw(22) << name << std::right
        << std::fixed << std::setprecision(1) << std::setw(5) << share << '\n';
  }
  heading = "\nLeft out of the means\n";
  for (const Measurement& row : measurements) {
    if (row.hasFigures()) continue;
    out << std::exchange(heading, "") << "  " << row.name << ": " << nameOf(row.outcome) << ": "
        << row.reason << '\n';
  }
  return out.str();
}

std::string jsonOf(std::span<const Measurement> measurements, const Settings& settings) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream, /*IndentSize=*/2);
  const auto writeModule = [&](const Measurement& row) {
    json.attribute("name", llvm::json::fixUTF8(row.name));
    json.attribute("outcome", llvm::StringRef(nameOf(row.outcome)));
    if (!row.hasFigures()) json.attribute("reason", llvm::json::fixUTF8(row.reason));
    writeMeans(json, {&row, 1});
  };
  json.object([&] {
    json.attribute("lathe", llvm::StringRef(kProducer));
    json.attribute("llvm", LLVM_VERSION_STRING);
    json.attribute("cpu", llvm::sys::getHostCPUName());
    json.attribute("rounds", settings.rounds);
    json.attributeArray("modules", [&] {
      for (const Measurement& row : measurements) json.object([&] { writeModule(row); });
    });
    json.attributeObject("geometric_mean", [&] { writeMeans(json, measurements); });
  });
  return text + '\n';
}

}  // namespace lathe::bench
