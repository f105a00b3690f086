#include "tests/integration/amdgpu/review.h"

#include <algorithm>

#include "support/error.h"
#include "tools/common/process.h"
#include "tools/common/text.h"

namespace lathe::amdgpu {
namespace {

/// The functions get numbers, since those of several code objects may share a name.
std::string moduleOf(std::span<const LlvmFunction> functions) {
  std::string declarations = "--- |\n";
  std::string bodies;
  for (size_t number = 0; const LlvmFunction& function : functions) {
    declarations += concat("  define ", function.isKernel ? "amdgpu_kernel " : "", "void @f",
                           number, "() { ret void }\n");
    bodies += concat("---\nname: f", number++, "\nmachineFunctionInfo: {isEntryFunction: ",
                     function.isKernel ? "true" : "false", "}\nbody: |\n");
    for (const std::string& line : function.lines) bodies += concat("  ", line, '\n');
  }
  return declarations + bodies;
}

/// The labels and instructions of each function in llc's output.
std::vector<std::vector<std::string_view>> bodiesIn(std::string_view module) {
  std::vector<std::vector<std::string_view>> bodies;
  bool isInBody = false;
  for (const std::string_view line : tools::linesOf(module)) {
    const std::string_view text = tools::trimmed(line);
    if (text.empty() || text.starts_with("successors:")) continue;
    if (line[0] != ' ') {
      isInBody = line.starts_with("body:");
      if (isInBody) bodies.emplace_back();
    } else if (isInBody) {
      bodies.back().push_back(text);
    }
  }
  return bodies;
}

bool isWait(std::string_view line) { return line.starts_with("S_WAIT"); }

/// LLVM prints operands in its own way, and changes only those of waits and nops.
std::string_view essenceOf(std::string_view line) {
  if (isWait(line) || line.starts_with("S_NOP")) return line.substr(0, line.find(", implicit"));
  if (const size_t sign = line.find(" = "); sign != std::string_view::npos)
    line.remove_prefix(sign + 3);
  return line.substr(0, line.find(' '));
}

std::string firstAddition(const LlvmFunction& ours, std::span<const std::string_view> theirs) {
  constexpr size_t kContext = 12;
  auto next = ours.lines.begin();
  for (size_t at = 0; at < theirs.size(); ++at) {
    const auto matches = [&](std::string_view line) {
      return essenceOf(line) == essenceOf(theirs[at]);
    };
    // LLVM may drop a wait that it has no use for.
    next = std::find_if(next, ours.lines.end(),
                        [&](std::string_view line) { return matches(line) || !isWait(line); });
    if (next != ours.lines.end() && matches(*next)) {
      ++next;
      continue;
    }
    std::string text = concat("in ", ours.name, ":\n");
    for (size_t shown = at - std::min(at, kContext); shown < std::min(at + 3, theirs.size());
         ++shown)
      text += concat(shown == at ? "+ " : "  ", theirs[shown], '\n');
    return text;
  }
  return "";
}

}  // namespace

std::string whatLlvmAddsTo(std::span<const LlvmFunction> functions, Arch gpu) {
  // At -O0, the passes add only what is needed.
  const tools::ProcessResult result = tools::runProcess(
      {concat(LATHE_LLVM_TOOLS, "/llc"), "-mtriple=amdgcn-amd-amdhsa",
       concat("-mcpu=", nameOf(gpu)), "-O0",
       "-run-pass=si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards", "-x=mir"},
      moduleOf(functions));
  if (result.status != 0) {
    const size_t verdict = result.errors.find("*** Bad machine code");
    fail("llc: ", result.errors.substr(verdict == std::string::npos ? 0 : verdict, 600));
  }
  const auto bodies = bodiesIn(result.output);
  if (bodies.size() != functions.size()) fail("llc has left functions out");
  std::string additions;
  for (size_t at = 0; at < bodies.size(); ++at)
    additions += firstAddition(functions[at], bodies[at]);
  return additions;
}

}  // namespace lathe::amdgpu
