#include "tools/cli/executor.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>

#include <llvm/ExecutionEngine/Orc/EPCDynamicLibrarySearchGenerator.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SimpleRemoteEPC.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include "jit/llvm/versions.h"
#include "runtime/loader/process_symbols.h"
#include "runtime/object_file.h"
#include "support/error.h"
#include "tools/cli/start_up.h"
#include "tools/common/process.h"

#include LATHE_EH_FRAME_PLUGIN_HEADER
#include LATHE_EH_FRAME_REGISTRAR_HEADER

namespace lathe::tools {
namespace {

namespace orc = llvm::orc;

void check(llvm::Error error) {
  if (error) fail(llvm::toString(std::move(error)));
}

template <typename T>
T take(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

std::vector<std::string> wordsOf(const std::string& command) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(command, saver, words);
  if (words.empty()) fail("'--executor' needs a command");
  return {words.begin(), words.end()};
}

/// Of a pipe whose other end the next child inherits.
struct PipeEnds {
  int ours = -1;
  int theirs = -1;
};

PipeEnds openPipe(bool weRead) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) fail("cannot make a pipe for the executor");
  const PipeEnds pipe = {ends[weRead ? 0 : 1], ends[weRead ? 1 : 0]};
  fcntl(pipe.ours, F_SETFD, FD_CLOEXEC);
  return pipe;
}

std::unique_ptr<orc::ObjectLinkingLayer::Plugin> unwindPlugin(orc::ExecutionSession& session) {
  return jit::makeEhFramePlugin<orc::EHFrameRegistrationPlugin>(
      session, [](auto made) { return take(std::move(made)); });
}

}  // namespace

struct Executor::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { end(); }

  /// Gives the exit status.
  int end() {
    if (session) llvm::consumeError(session->endSession());
    linker.reset();
    session.reset();
    return process == 0 ? 0 : waitFor(std::exchange(process, 0));
  }

  pid_t process = 0;
  std::unique_ptr<orc::ExecutionSession> session;
  std::unique_ptr<orc::ObjectLinkingLayer> linker;
  orc::ExecutorAddr start;

  std::mutex mutex;
  /// A lookup only tells that linking failed. The reason comes here, on another thread.
  std::string firstError;
};

Executor::Executor(const std::string& command) : state_(std::make_unique<State>()) {
  std::vector<std::string> words = wordsOf(command);
  const PipeEnds requests = openPipe(/*weRead=*/false);
  const PipeEnds replies = openPipe(/*weRead=*/true);
  words.push_back(concat("filedescs=", requests.theirs, ',', replies.theirs));
  state_->process = startProcess(words);
  close(requests.theirs);
  close(replies.theirs);
  std::signal(SIGPIPE, SIG_IGN);

  auto control = orc::SimpleRemoteEPC::Create<orc::FDSimpleRemoteEPCTransport>(
      std::make_unique<orc::DynamicThreadPoolTaskDispatcher>(std::nullopt),
      orc::SimpleRemoteEPC::Setup(), replies.ours, requests.ours);
  if (!control) {
    llvm::consumeError(control.takeError());
    fail("'", words.front(), "' did not answer as an ORC executor, and ended with status ",
         state_->end());
  }
  state_->session = std::make_unique<orc::ExecutionSession>(std::move(*control));
  state_->session->setErrorReporter([state = state_.get()](llvm::Error error) {
    const std::string message = llvm::toString(std::move(error));
    const std::scoped_lock lock(state->mutex);
    if (state->firstError.empty()) state->firstError = message;
  });
}

Executor::~Executor() = default;

Arch Executor::arch() const { return parseTarget(state_->session->getTargetTriple().str()); }

void Executor::load(std::vector<runtime::Object> objects,
                    const std::vector<std::string>& libraries) {
  orc::ExecutionSession& session = *state_->session;
  state_->linker = std::make_unique<orc::ObjectLinkingLayer>(session);
  state_->linker->addPlugin(unwindPlugin(session));

  orc::JITDylib& program = session.createBareJITDylib("program");
  program.addGenerator(take(orc::EPCDynamicLibrarySearchGenerator::GetForTargetProcess(session)));
  for (const std::string& library : libraries) {
    program.addGenerator(
        take(orc::EPCDynamicLibrarySearchGenerator::Load(session, library.c_str())));
  }
  for (const char* library : runtime::kSupportLibraries) {
    auto generator =
        llvm::expectedToOptional(orc::EPCDynamicLibrarySearchGenerator::Load(session, library));
    if (generator) program.addGenerator(std::move(*generator));
  }
  addStartUp(objects);
  for (const runtime::Object& object : objects) {
    if (!object.indirectFunctions.empty()) fail("an executor cannot link an ifunc");
    check(state_->linker->add(program,
                              llvm::MemoryBuffer::getMemBufferCopy(runtime::writeElf(object))));
  }
  auto start = session.lookup({&program}, kStartUpSymbol);
  if (!start) {
    const std::string message = llvm::toString(start.takeError());
    const std::scoped_lock lock(state_->mutex);
    fail("cannot link in the executor: ",
         state_->firstError.empty() ? message : state_->firstError);
  }
  state_->start = start->getAddress();
}

int Executor::run(const std::vector<std::string>& words) {
  // The program ends the executor as it would end a process of its own, so no reply ever comes.
  llvm::consumeError(
      state_->session->getExecutorProcessControl().runAsMain(state_->start, words).takeError());
  return state_->end();
}

}  // namespace lathe::tools
