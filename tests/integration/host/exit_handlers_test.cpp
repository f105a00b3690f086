// No handler that code leaves with the C library outlives the code. This file is also built for
// AArch64.

#include <cstdlib>
#include <thread>

#include "tests/integration/host/host_test.h"

namespace lathe {
namespace {

std::string noted;

void note(char letter) { noted += letter; }

int countInstead(void* /*handler*/) {
  note('!');
  return 0;
}

class ExitHandlers : public testing::Test {
 protected:
  ExitHandlers() { noted.clear(); }

  /// Its `f` makes `calls`, whose handlers `@a` and `@b` note their names.
  Module registering(const std::string& calls,
                     const std::string& handle = "declare global @__dso_handle") const {
    Module module = jit.parse(handle + R"(
      declare void @note(i8 signext)
      declare i32 @atexit(ptr)
      declare i32 @at_quick_exit(ptr)
      declare i32 @on_exit(ptr, ptr)
      declare i32 @pthread_atfork(ptr, ptr, ptr)
      declare i32 @__cxa_atexit(ptr, ptr, ptr)
      declare i32 @__cxa_thread_atexit(ptr, ptr, ptr)
      @letter = global i8 99
      define void @a() {
        G_CALL @note(97)
        G_RETURN
      }
      define void @b() {
        G_CALL @note(98)
        G_RETURN
      }
      define void @withStatus(i32 %status, ptr %place) {
        %letter:s8 = G_LOAD %place
        G_CALL @note(%letter)
        G_RETURN
      }
      define void @f() {
      )" + calls + "\nG_RETURN\n}");
    latheModuleBind(module.handle(), "note", reinterpret_cast<const void*>(&note));
    return module;
  }

  static Code started(Module module) {
    Code code = required(module.compile());
    run<void>(code);
    return code;
  }

  Jit jit;
};

TEST_F(ExitHandlers, RunLastFirstWhenTheirOwnCodeIsDropped) {
  Code first = started(registering(R"(
    G_CALL @atexit(@a)
    G_CALL @__cxa_atexit(@b, null, null)
    G_CALL @on_exit(@withStatus, @letter)
    G_CALL @__cxa_atexit(@a, null, @__dso_handle))"));
  Code second = started(registering("G_CALL @atexit(@b)"));
  EXPECT_EQ(noted, "");
  first = {};
  EXPECT_EQ(noted, "acba");
  second = {};
  EXPECT_EQ(noted, "acbab");
}

TEST_F(ExitHandlers, RunForCodeWithAHandleOfItsOwn) {
  started(
      registering("G_CALL @__cxa_atexit(@a, null, @__dso_handle)", "@__dso_handle = global i64 0"));
  EXPECT_EQ(noted, "a");
}

TEST_F(ExitHandlers, RunOnceAtExitIfTheCodeIsStillLoaded) {
  inChild([&] {
    static Code code;
    std::atexit([] {
      code = {};
      _exit(noted == "ba" ? 0 : 1);
    });
    started(registering("G_CALL @atexit(@b)"));
    code = started(registering("G_CALL @atexit(@a)"));
    std::exit(1);
  });
}

TEST_F(ExitHandlers, ThoseForForksAndQuickExitsAreForgotten) {
  Code code =
      started(registering("G_CALL @pthread_atfork(@a, @b, null)\nG_CALL @at_quick_exit(@a)"));
  inChild([] {});
  EXPECT_EQ(noted, "ab");
  code = {};
  inChild([] {
    std::at_quick_exit([] {});
    std::quick_exit(0);
  });
  EXPECT_EQ(noted, "ab");
}

TEST_F(ExitHandlers, TheDroppingThreadDestroysItsObjectsAndAnotherThreadKeepsTheCode) {
  const std::string calls = "G_CALL @__cxa_thread_atexit(@a, null, null)\nG_CALL @atexit(@b)";
  started(registering(calls));
  EXPECT_EQ(noted, "ab");

  noted.clear();
  std::thread([&] {
    Code code = started(registering(calls));
    std::thread([&] { code = {}; }).join();
    EXPECT_EQ(noted, "");
  }).join();
  EXPECT_EQ(noted, "ab");
}

TEST_F(ExitHandlers, AHostMayBindItsOwn) {
  Module module = registering("G_CALL @atexit(@a)");
  module.bind("atexit", &countInstead);
  started(std::move(module));
  EXPECT_EQ(noted, "!");
}

}  // namespace
}  // namespace lathe
