// What the tests of the public API share.
#pragma once

#include <deque>
#include <stdexcept>
#include <utility>

#include <gmock/gmock.h>
#include <lathe/jit.h>

namespace lathe {

/// Ends the test if there is no value.
template <typename T>
T valueOf(Expected<T> expected) {
  if (!expected) throw std::logic_error(expected.error().message);
  return std::move(*expected);
}

class ApiTest : public testing::Test {
 protected:
  /// Compiles `module`, starts another, and keeps the code until the test ends.
  const Code& compile() {
    return codes_.emplace_back(valueOf(std::exchange(module, jit.createModule()).compile()));
  }

  template <typename F>
  F* compile(const std::string& name) {
    return valueOf(compile().function<F>(name));
  }

  Jit jit{{.verify = true}};
  Module module = jit.createModule();

 private:
  std::deque<Code> codes_;
};

}  // namespace lathe
