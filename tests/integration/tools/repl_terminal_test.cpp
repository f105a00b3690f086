// Drives `lathe repl` through a pseudo-terminal.

#include <poll.h>
#include <pty.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "support/error.h"
#include "tests/integration/tools/tool_test.h"

namespace lathe::tools {
namespace {

using testing::HasSubstr;
using testing::Not;

class ReplOnTerminal : public ToolTest {
 protected:
  void TearDown() override {
    if (process_ == 0) return;
    kill(process_, SIGKILL);
    finish();
  }

  void start(const char* noColour = "") {
    Words words = {"env",
                   "TERM=xterm",
                   concat("NO_COLOR=", noColour),
                   "HOME=" + pathOf(""),
                   "XDG_STATE_HOME=",
                   kLathe,
                   "repl"};
    const std::vector<char*> argv = argumentVectorOf(words);
    const winsize size = {.ws_row = 24, .ws_col = 400};
    process_ = forkpty(&terminal_, nullptr, nullptr, &size);
    if (process_ < 0) fail("cannot make a terminal");
    if (process_ == 0) _exit(execvp(argv[0], argv.data()));
    unread_.clear();
    awaitPrompt();
  }

  int finish() {
    const int status = waitFor(std::exchange(process_, 0));
    close(terminal_);
    return status;
  }

  void press(std::string_view keys) const {
    if (write(terminal_, keys.data(), keys.size()) < 0) fail("cannot type");
  }

  /// Gives all that was shown up to the end of `text`.
  std::string await(std::string_view text) {
    constexpr int kPatienceMs = 60000;
    while (unread_.find(text) == std::string::npos) {
      std::array<char, 4096> chunk{};
      pollfd ready = {terminal_, POLLIN, 0};
      const ssize_t count =
          poll(&ready, 1, kPatienceMs) == 1 ? read(terminal_, chunk.data(), chunk.size()) : 0;
      if (count <= 0) fail("expected '", text, "' after '", unread_, "'");
      unread_.append(chunk.data(), count);
    }
    const std::string shown = unread_.substr(0, unread_.find(text) + text.size());
    unread_.erase(0, shown.size());
    return shown;
  }

  /// The editor shows its prompt before it takes the terminal over.
  std::string awaitPrompt(std::string_view prompt = "lathe>") {
    const std::string shown = await(prompt);
    termios modes = {};
    while (tcgetattr(terminal_, &modes) == 0 && (modes.c_lflag & ICANON) != 0) usleep(1000);
    return shown;
  }

  std::string enter(std::string_view keys) {
    press(concat(keys, '\n'));
    await("\n");
    return awaitPrompt();
  }

 private:
  pid_t process_ = 0;
  int terminal_ = -1;
  std::string unread_;
};

constexpr std::string_view kTriple =
    "define i32 @triple(i32 %x) { %r = mul i32 %x, 3  ret i32 %r }";

TEST_F(ReplOnTerminal, EditsCompletesAndRemembers) {
  start();
  enter(kTriple);
  EXPECT_THAT(enter("tri\t(11)"), HasSubstr("33\r\n"));
  EXPECT_THAT(enter("\033[A\033[D\033[D\1772"), HasSubstr("63\r\n"));
  file("answer.ll", "define i32 @answer() { ret i32 42 }");
  EXPECT_THAT(enter(":lo\t~/ans\t"), HasSubstr("compiled answer"));
  EXPECT_THAT(enter(":asm triple aa\t"), HasSubstr("w0"));
  EXPECT_THAT(enter(":target x\t"), HasSubstr("target x86_64"));
  press(":l\t");
  await(":list  :load");
  enter("\025abs(-777)");
  press("\004");
  EXPECT_EQ(finish(), 0);

  start();
  EXPECT_THAT(enter("\033[A"), HasSubstr("777\r\n"));
}

TEST_F(ReplOnTerminal, TakesPastedCodeWithTabs) {
  start();
  press("define i32 @f(i32 %x) {\n\t%y = G_MUL\t%x, 111\n\tG_RETURN %y\n}\nf(9)\n");
  EXPECT_THAT(await("999\r\n"), Not(HasSubstr("error")));
}

TEST_F(ReplOnTerminal, CtrlCEndsACallOrAnEntryAndNoMore) {
  start();
  enter(kTriple);
  enter(
      "define void @spin() { call i32 @putchar(i32 126)  br label %again  again: br label %again "
      "}");
  press("spin()\n");
  await("~");
  press("\003");
  EXPECT_THAT(awaitPrompt(), HasSubstr("the call was interrupted"));
  EXPECT_THAT(enter("triple(5)"), HasSubstr("15\r\n"));

  press("define i32 @triple() {\n");
  awaitPrompt("...");
  press("ret");
  await("ret");
  press("\003");
  awaitPrompt();
  EXPECT_THAT(enter("triple(7)"), HasSubstr("21\r\n"));
  press(":quit\n");
  EXPECT_EQ(finish(), 0);
}

/// The editor has just shown a key or a prompt, and may not be waiting for the next yet.
TEST_F(ReplOnTerminal, NoCtrlCIsLostWhileTheEditorIsBusy) {
  start();
  enter(kTriple);
  for (int round = 0; round < 100; ++round) {
    press("define i32 @triple() {\n");
    await("...");
    if (round % 2 == 0) {
      press("ret");
      await("ret");
    }
    press("\003");
    awaitPrompt();
  }
  EXPECT_THAT(enter("triple(7)"), HasSubstr("21\r\n"));
}

TEST_F(ReplOnTerminal, HasColourUnlessAskedNotTo) {
  start();
  enter(kTriple);
  EXPECT_THAT(enter(":stages"), HasSubstr("\033[34m%0\033[0m"));
  EXPECT_THAT(enter("nothing()"), HasSubstr("\033[1;31merror:"));
  press("\004");
  EXPECT_EQ(finish(), 0);

  start("1");
  enter(kTriple);
  EXPECT_THAT(enter(":stages"), Not(HasSubstr("\033[0m")));
}

}  // namespace
}  // namespace lathe::tools
