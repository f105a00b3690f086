#include "tools/cli/launch_options.h"

#include <charconv>
#include <cmath>

#include "support/bits.h"
#include "tools/common/diagnostic.h"
#include "tools/common/files.h"
#include "tools/simulator/numbers.h"
#include "tools/simulator/statement.h"

namespace lathe::tools::gpu {
namespace {

namespace hsa = runtime::hsa;

constexpr std::string_view kHelp =
    R"(Runs a kernel on an AMD GPU, or in a strict simulator if there is none.

Usage:
  lathe launch FILE --kernel NAME --grid X[,Y,Z] --block X[,Y,Z] [OPTIONS] [--arg ARG]...

FILE is a code object, or MIR text, LLVM IR text or bitcode to compile. '-' is standard input.

Options:
  --kernel NAME        The kernel to run
  --grid X[,Y,Z]       The number of work-items, not of groups
  --block X[,Y,Z]      The size of a work-group
  --target T           The GPU to compile for, such as gfx1100 (default: the module's)
  -O0 to -O2, --verify As for 'lathe compile'
  --simulate           Use the simulator even if there is a GPU
  --lds BYTES          Dynamic LDS for each group (default: 0)
  --stack BYTES        Stack for each work-item, if the kernel's use of it is not fixed
                       (default: 16384 on a GPU, 131072 in the simulator)

Give one --arg for each of the kernel's arguments, in order:
  in:PATH              A buffer that holds the file
  inout:PATH           The same, and the file is written back
  u8:N ... u64:N       An unsigned integer, in decimal or as 0x...
  i8:N ... i64:N       A signed integer
  f16:N, f32:N, f64:N  A floating-point number
  bytes:PATH           A structure or vector by value, which the file holds
  local:BYTES          An OpenCL 'local' pointer to that much LDS
)";

template <typename Number, typename... Base>
std::optional<Number> parsed(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// The bits of the number, if it is one that `type` can hold.
std::optional<uint64_t> bitsOf(std::string_view text, Type type) {
  if (type.kind == Type::Float) {
    // Going by way of a double would round twice.
    const std::optional<double> real =
        type == kF32 ? std::optional<double>(parsed<float>(text)) : parsed<double>(text);
    if (!real || std::isinf(roundTo(type, *real)) != std::isinf(*real)) return {};
    return toBits(*real, type);
  }
  const bool isSigned = type.kind == Type::Signed;
  const bool isNegative = isSigned && text.starts_with('-');
  text.remove_prefix(isNegative);
  const std::optional<uint64_t> size =
      text.starts_with("0x") ? parsed<uint64_t>(text.substr(2), 16) : parsed<uint64_t>(text);
  if (!size || *size > lowBits(type.bits - isSigned) + isNegative) return {};
  return isNegative ? -*size : *size;
}

uint32_t parseCount(std::string_view option, std::string_view text) {
  const std::optional<uint64_t> count = bitsOf(text, kU32);
  if (!count) fail("'", option, "' takes a number of bytes, not '", text, "'");
  return *count;
}

hsa::Extent parseExtent(std::string_view option, std::string_view text) {
  const std::vector<std::string_view> words = wordsOf(text, ',');
  hsa::Extent extent = {1, 1, 1};
  for (size_t axis = 0; axis < words.size(); ++axis) {
    const uint64_t size = bitsOf(words[axis], kU32).value_or(0);
    if (size == 0 || axis >= extent.size())
      fail("'", option, "' takes one to three positive numbers, as in 64,4, not '", text, "'");
    extent[axis] = size;
  }
  return extent;
}

/// Each buffer has a copy of its own, and the last one to be written back would undo the others.
void refuseSecondWriter(const std::string& path, const std::list<BufferFile>& files) {
  for (const BufferFile& file : files) {
    if (file.isWrittenBack && (isSameFile(file.path, path) || (path == "-" && file.path == path))) {
      fail("'inout:", path, "' is the same file as 'inout:", file.path,
           "', and would undo its writes");
    }
  }
}

hsa::Argument parseArgument(const std::string& text, std::list<BufferFile>& files) {
  const size_t colon = text.find(':');
  if (colon == std::string::npos || colon + 1 == text.size())
    fail("'--arg' takes KIND:VALUE, as in u32:5 or in:PATH, not '", text, "'");
  const std::string kind = text.substr(0, colon);
  const std::string value = text.substr(colon + 1);
  const auto contents = [&] { return inFile(value, [&] { return readFile(value); }); };
  if (kind == "local") return hsa::LdsBlock{parseCount("local:", value)};
  if (kind == "bytes") return hsa::Value{contents()};
  if (kind == "inout") refuseSecondWriter(value, files);
  if (kind == "in" || kind == "inout") {
    BufferFile& file = files.emplace_back(BufferFile{value, contents(), kind == "inout"});
    return file.isWrittenBack ? hsa::inOut(file.contents) : hsa::Buffer{file.contents};
  }
  const std::optional<Type> type = typeNamed(kind);
  if (!type || kind[0] == 'b' || !std::has_single_bit(type->bits) || type->bits > 64 ||
      type->bits < (type->kind == Type::Float ? 16 : 8)) {
    fail("unknown kind of argument '", kind, "'; try --help");
  }
  const std::optional<uint64_t> bits = bitsOf(value, *type);
  if (!bits) fail("'", value, "' is not a number of the type ", kind);
  return hsa::Value{hsa::valueOf(*bits).bytes.substr(0, type->bits / 8)};
}

bool takeOption(Arguments& arguments, LaunchOptions& options) {
  hsa::Dispatch& dispatch = options.dispatch;
  if (const auto kernel = arguments.takeValueOf("--kernel")) {
    options.kernel = *kernel;
  } else if (const auto grid = arguments.takeValueOf("--grid")) {
    dispatch.grid = parseExtent("--grid", *grid);
  } else if (const auto block = arguments.takeValueOf("--block")) {
    dispatch.group = parseExtent("--block", *block);
  } else if (const auto argument = arguments.takeValueOf("--arg")) {
    dispatch.arguments.push_back(parseArgument(*argument, options.files));
  } else if (const auto lds = arguments.takeValueOf("--lds")) {
    dispatch.dynamicLdsBytes = parseCount("--lds", *lds);
  } else if (const auto stack = arguments.takeValueOf("--stack")) {
    dispatch.dynamicStackBytes = parseCount("--stack", *stack);
  } else if (const auto target = arguments.takeValueOf("--target")) {
    options.target = *target;
  } else if (arguments.takeIf("--simulate")) {
    options.simulates = true;
  } else if (arguments.takeIf("--verify")) {
    options.verify = true;
  } else if (arguments.takeIf("-O0")) {
    options.level = OptLevel::O0;
  } else if (arguments.takeIf("-O1")) {
    options.level = OptLevel::O1;
  } else if (arguments.takeIf("-O2")) {
    options.level = OptLevel::O2;
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::optional<LaunchOptions> parseLaunchOptions(Arguments arguments) {
  LaunchOptions options = {.dispatch = {.grid = {}, .group = {}}};
  while (!arguments.empty()) {
    if (arguments.takeHelp()) return {};
    if (takeOption(arguments, options)) continue;
    const std::string file = arguments.takeFile();
    if (!options.input.empty()) fail("'launch' takes one file, and '", file, "' is a second");
    options.input = file;
  }
  if (options.input.empty()) fail("no input file; try --help");
  if (options.kernel.empty()) fail("no kernel; name one with '--kernel'");
  if (options.dispatch.grid[0] == 0) fail("no grid; give its size with '--grid'");
  if (options.dispatch.group[0] == 0) fail("no block; give its size with '--block'");
  return options;
}

std::string_view launchHelp() { return kHelp; }

}  // namespace lathe::tools::gpu
