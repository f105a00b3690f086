#include "tests/fuzz/trial.h"

#include <algorithm>
#include <iostream>

#include "isel/backend.h"
#include "jit/pipeline/ports.h"
#include "support/error.h"
#include "tests/fuzz/runner.h"
#include "tools/common/files.h"

namespace lathe::fuzz {
namespace {

/// More in one batch are most likely the same fault.
constexpr unsigned kMostFailures = 3;

std::string hexOf(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    text += {"0123456789abcdef"[byte >> 4 & 15], "0123456789abcdef"[byte & 15], ' '};
  }
  return text;
}

std::string difference(std::string_view found, std::string_view expected, unsigned bytesEachRun) {
  const size_t at = (std::ranges::mismatch(found, expected).in1 - found.begin()) / 16 * 16;
  return concat("run ", at / bytesEachRun, " at offset ", at % bytesEachRun, "\n  wrote    ",
                hexOf(found.substr(at, 16)), "\n  expected ", hexOf(expected.substr(at, 16)));
}

Outputs referenceFor(const Batch& batch) {
  if (batch.language == Language::Mir) return interpret(batch);
  Result<Outputs> outputs = guarded([&] { return runWithLlvm(batch, Arch::X86_64); });
  if (outputs) return std::move(*outputs);
  // Now and then llc crashes.
  if (!hasEmulator()) fail(outputs.error().message());
  return runWithLlvm(batch, Arch::AArch64);
}

class Trial {
 public:
  Trial(Batch batch, Outputs expected) : batch_(std::move(batch)), expected_(std::move(expected)) {}
  explicit Trial(const Batch& batch) : Trial(batch, referenceFor(batch)) {}

  /// Empty if there is none.
  std::string faultOf(const Batch& part, const Way& way) {
    const Result<Outputs> outputs = guarded([&] { return runWithLathe(part, way); });
    if (!outputs) return outputs.error().message();
    for (const auto& [name, bytes] : *outputs) {
      if (bytes == expected_[name] || bytes == secondOpinionOn(name)) continue;
      return difference(bytes, expected_[name], bytes.size() / batch_.inputs.runs);
    }
    return "";
  }

 private:
  /// LLVM has faults too, as with a bit cast of an i12 to a vector on x86-64. Two of its back ends
  /// seldom share one.
  const std::string& secondOpinionOn(const std::string& name) {
    if (batch_.language == Language::Ir && hasEmulator() && !onAArch64_.contains(name)) {
      const auto function = std::ranges::find(batch_.functions, name, &TestFunction::name);
      Result<Outputs> outputs = guarded(
          [&] { return runWithLlvm({Language::Ir, batch_.inputs, {*function}}, Arch::AArch64); });
      if (outputs) onAArch64_.merge(*outputs);
    }
    return onAArch64_[name];
  }

  Batch batch_;
  Outputs expected_;
  Outputs onAArch64_;
};

/// A GPU spills scalars to lanes of vector registers and no further.
bool isPastALimit(std::string_view fault) {
  return fault.find("scalar values do not fit") != std::string_view::npos;
}

/// By halving.
TestFunction findFailing(Trial& trial, Batch batch, const Way& way) {
  while (batch.functions.size() > 1) {
    Batch half = batch;
    half.functions.resize(half.functions.size() / 2);
    if (trial.faultOf(half, way).empty()) {
      batch.functions.erase(batch.functions.begin(),
                            batch.functions.begin() + half.functions.size());
    } else {
      batch = std::move(half);
    }
  }
  return batch.functions[0];
}

/// Those without which the fault is gone. The first is most often the one to blame.
std::string suspectPasses(Trial& trial, const Batch& batch, Way way) {
  std::string names;
  const std::unique_ptr<isel::Backend> backend = jit::makeBackend(way.arch);
  for (const isel::Pass& pass : backend->passes()) {
    way.disabledPass = pass.name;
    if (pass.need != isel::Pass::Need::Required && trial.faultOf(batch, way).empty())
      names += concat(names.empty() ? "\n  it passes without any one of: " : ", ", pass.name);
  }
  return names;
}

/// Simplifies every part of the batch's one function that the failure can do without.
void reduceAndReport(Batch least, const Way& way) {
  for (size_t at = least.functions[0].body.size(); at-- > 0;) {
    Batch smaller = least;
    TestFunction::Part& part = smaller.functions[0].body[at];
    if (!part.simpler) continue;
    part.text = *part.simpler;
    if (!Trial(smaller).faultOf(smaller, way).empty()) least = std::move(smaller);
  }
  constexpr std::array kExtensions = {".ll", ".mir", ".c"};
  const std::string path =
      least.functions[0].name + kExtensions[static_cast<size_t>(least.language)];
  tools::writeFile(path, least.text(way.caller));
  Trial trial(least);
  std::cout << concat(path, " for ", way, ": ", trial.faultOf(least, way),
                      suspectPasses(trial, least, way), '\n')
            << std::flush;
}

/// For a batch in which each of LLVM's back ends crashes on some function.
unsigned countFailuresInHalves(const Batch& batch, std::span<const Way> ways, const Error& error) {
  if (error.message().find("Stack dump") == std::string::npos) fail(error.message());
  if (batch.functions.size() == 1) {
    std::cout << batch.functions[0].name << " is skipped, since llc crashes on it\n";
    return 0;
  }
  const auto middle = batch.functions.begin() + batch.functions.size() / 2;
  return countFailures({batch.language, batch.inputs, {batch.functions.begin(), middle}}, ways) +
         countFailures({batch.language, batch.inputs, {middle, batch.functions.end()}}, ways);
}

}  // namespace

unsigned countFailures(const Batch& batch, std::span<const Way> ways) {
  Result<Outputs> expected = guarded([&] { return referenceFor(batch); });
  if (!expected) return countFailuresInHalves(batch, ways, expected.error());
  Trial trial(batch, std::move(*expected));
  Batch rest = batch;
  unsigned failures = 0;
  for (const Way& way : ways) {
    while (failures < kMostFailures && !trial.faultOf(rest, way).empty()) {
      const TestFunction failing = findFailing(trial, rest, way);
      std::erase_if(rest.functions, [&](const auto& each) { return each.name == failing.name; });
      const Batch alone = {batch.language, batch.inputs, {failing}};
      const std::string fault = trial.faultOf(alone, way);
      if (isPastALimit(fault)) continue;
      // The batch's reference was the second choice, and the first one agrees with Lathe.
      if (!fault.empty() && Trial(alone).faultOf(alone, way).empty()) continue;
      reduceAndReport(alone, way);
      ++failures;
    }
  }
  return failures;
}

}  // namespace lathe::fuzz
