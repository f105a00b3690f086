#include "jit/llvm/large_stack.h"

#include <pthread.h>

#include <exception>

#include "support/error.h"

namespace lathe::jit {
namespace {

struct Task {
  const std::function<void()>& work;
  std::exception_ptr thrown;
};

void* run(void* argument) {
  Task& task = *static_cast<Task*>(argument);
  try {
    task.work();
  } catch (...) {
    task.thrown = std::current_exception();
  }
  return nullptr;
}

}  // namespace

void onStackOf(size_t bytes, const std::function<void()>& work) {
  Task task{work};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread{};
  const int status = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (status != 0) fail("a thread with a stack of ", bytes, " bytes cannot be started");
  pthread_join(thread, nullptr);
  if (task.thrown) std::rethrow_exception(task.thrown);
}

}  // namespace lathe::jit
