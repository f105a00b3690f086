// What `lathe launch` was asked to do. Options that parse are complete, and their files are read.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <string_view>

#include <lathe/options.h>

#include "runtime/gpu/hsa/dispatch.h"
#include "tools/common/arguments.h"

namespace lathe::tools::gpu {

struct BufferFile {
  std::string path;
  std::string contents;
  bool isWrittenBack = false;
};

struct LaunchOptions {
  std::string input;
  std::string kernel;
  std::string target;
  OptLevel level = OptLevel::O2;
  bool verify = false;
  bool simulates = false;
  /// Its buffers point into `files`.
  runtime::hsa::Dispatch dispatch;
  std::list<BufferFile> files;
};

/// Nothing if the user asks for help.
std::optional<LaunchOptions> parseLaunchOptions(Arguments arguments);
std::string_view launchHelp();

}  // namespace lathe::tools::gpu
