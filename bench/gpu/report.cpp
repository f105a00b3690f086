#include "bench/gpu/report.h"

#include <algorithm>
#include <cmath>

#include <llvm/Config/llvm-config.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/JSON.h>
#include <llvm/TargetParser/Host.h>

#include "support/version.h"

namespace lathe::bench::gpu {
namespace {

struct Cell {
  /// Heads the column, and is the key in JSON.
  std::string_view column;
  double value = 0;
  int decimals = 0;
};
using Cells = std::vector<Cell>;

double microseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

Cells compileTimes(const Figures& figures) {
  Cells cells;
  for (const BackendKind kind : kBackendKinds)
    cells.push_back({kBackendNames[kind], microseconds(figures.compileTimes[kind])});
  cells.push_back({"llvm-O0/lathe", cells[kLlvmO0].value / cells[kLathe].value, 1});
  cells.push_back({"llvm-O2/lathe", cells[kLlvmO2].value / cells[kLathe].value, 1});
  return cells;
}

Cells stageTimes(const Figures& figures) {
  Cells cells;
  for (size_t stage = 0; stage < mir::kStageNames.size(); ++stage)
    cells.push_back({mir::kStageNames[stage], microseconds(figures.stageTimes[stage]), 1});
  return cells;
}

template <auto kCount>
Cells costs(const Figures& figures) {
  const double ours = figures.lathe.*kCount;
  const double theirs = figures.llvm.*kCount;
  return {{"lathe", ours}, {"llvm-O2", theirs}, {"lathe/llvm-O2", ours / theirs, 2}};
}

struct Topic {
  std::string_view key;
  std::string_view title;
  Cells (*cellsOf)(const Figures&);
};

constexpr std::array kTopics = {
    Topic{"compile_us", "IR to object, microseconds (LLVM's without linking)", compileTimes},
    Topic{"stage_us", "Lathe's stages, microseconds", stageTimes},
    Topic{"vgprs", "VGPRs", costs<&Cost::vgprs>},
    Topic{"instructions", "Instructions executed", costs<&Cost::instructions>}};

/// Measurements that share a line of the report.
struct Group {
  std::string_view name;
  std::vector<const Figures*> members;

  /// The geometric means.
  Cells cellsOf(const Topic& topic) const {
    Cells means = topic.cellsOf(*members.front());
    for (Cell& mean : means) mean.value = 1;
    for (const Figures* member : members) {
      const Cells cells = topic.cellsOf(*member);
      for (size_t at = 0; at < cells.size(); ++at)
        means[at].value *= std::pow(cells[at].value, 1.0 / members.size());
    }
    return means;
  }
};

/// A group for each GPU that has figures, and then one of all.
std::vector<Group> groupsForMeans(std::span<const Measurement> measurements) {
  std::vector<Group> groups;
  Group all = {"all"};
  for (const Arch gpu : kGpus) {
    Group some = {nameOf(gpu)};
    for (const Measurement& each : measurements) {
      if (each.gpu != gpu || !each.figures) continue;
      some.members.push_back(&*each.figures);
      all.members.push_back(&*each.figures);
    }
    groups.push_back(some);
  }
  groups.push_back(all);
  std::erase_if(groups, [](const Group& group) { return group.members.empty(); });
  return groups;
}

void printTable(llvm::raw_ostream& out, const Topic& topic,
                std::span<const Measurement> measurements) {
  constexpr std::string_view kMean = "geometric mean";
  constexpr unsigned kGpuWidth = 7;
  size_t kernelWidth = kMean.size();
  for (const Measurement& each : measurements)
    kernelWidth = std::max(kernelWidth, each.kernel.size());
  const auto widthOf = [](const Cell& cell) { return std::max<int>(cell.column.size(), 9) + 2; };
  const auto startLine = [&](std::string_view kernel, std::string_view gpu) {
    out << "\n  " << llvm::left_justify(kernel, kernelWidth + 2)
        << llvm::left_justify(gpu, kGpuWidth);
  };
  const auto printLine = [&](std::string_view kernel, std::string_view gpu, const Cells& cells) {
    startLine(kernel, gpu);
    for (const Cell& cell : cells)
      out << llvm::format("%*.*f", widthOf(cell), cell.decimals, cell.value);
  };

  const std::vector<Group> groups = groupsForMeans(measurements);
  if (groups.empty()) return;
  out << '\n' << topic.title;
  startLine("", "");
  for (const Cell& cell : groups.back().cellsOf(topic))
    out << llvm::right_justify(cell.column, widthOf(cell));
  for (const Measurement& each : measurements) {
    if (each.figures) printLine(each.kernel, nameOf(each.gpu), topic.cellsOf(*each.figures));
  }
  for (const Group& group : groups) printLine(kMean, group.name, group.cellsOf(topic));
  out << '\n';
}

void addTopics(llvm::json::Object& object, const Group& group) {
  for (const Topic& topic : kTopics) {
    llvm::json::Object values;
    for (const Cell& cell : group.cellsOf(topic)) values[llvm::StringRef(cell.column)] = cell.value;
    object[llvm::StringRef(topic.key)] = std::move(values);
  }
}

}  // namespace

std::string tablesOf(std::span<const Measurement> measurements) {
  std::string text = concat(kProducer, " and LLVM " LLVM_VERSION_STRING ", on ",
                            llvm::sys::getHostCPUName().str(), '\n');
  llvm::raw_string_ostream out(text);
  for (const Topic& topic : kTopics) printTable(out, topic, measurements);
  for (const Measurement& each : measurements) {
    if (each.figures) continue;
    out << "\nFailed: " << each.kernel << " on " << nameOf(each.gpu) << ": "
        << each.figures.error().message() << '\n';
  }
  return text;
}

std::string jsonOf(std::span<const Measurement> measurements, unsigned rounds) {
  llvm::json::Array kernels;
  for (const Measurement& each : measurements) {
    llvm::json::Object kernel{{"name", llvm::json::fixUTF8(each.kernel)},
                              {"gpu", std::string(nameOf(each.gpu))}};
    if (each.figures) {
      addTopics(kernel, {.members = {&*each.figures}});
    } else {
      kernel["error"] = llvm::json::fixUTF8(each.figures.error().message());
    }
    kernels.push_back(std::move(kernel));
  }
  llvm::json::Object means;
  for (const Group& group : groupsForMeans(measurements)) {
    llvm::json::Object mean;
    addTopics(mean, group);
    means[llvm::StringRef(group.name)] = std::move(mean);
  }
  const llvm::json::Value report = llvm::json::Object{
      {"lathe", std::string(kProducer)},    {"llvm", LLVM_VERSION_STRING},
      {"cpu", llvm::sys::getHostCPUName()}, {"rounds", rounds},
      {"kernels", std::move(kernels)},      {"geometric_mean", std::move(means)}};
  return llvm::formatv("{0:2}\n", report);
}

}  // namespace lathe::bench::gpu
