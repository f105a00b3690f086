// Lathe's JIT for C++17 and later: build or parse a module, compile it, and call its functions. It
// needs no LLVM. It is a thin layer over <lathe/jit_c.h>, and `handle` leads to that.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <lathe/expected.h>
#include <lathe/function.h>
#include <lathe/jit_c.h>
#include <lathe/options.h>

namespace lathe {
namespace detail {

struct Free {
  void operator()(LatheError* error) const { latheErrorFree(error); }
  void operator()(LatheJit* jit) const { latheJitFree(jit); }
  void operator()(LatheModule* module) const { latheModuleFree(module); }
  void operator()(LatheCode* code) const { latheCodeFree(code); }
};

template <typename T>
using Owned = std::unique_ptr<T, Free>;

inline Failure take(LatheError* error) {
  const Owned<LatheError> owned(error);
  return {latheErrorMessage(error), latheErrorLine(error), latheErrorColumn(error)};
}

}  // namespace detail

/// A module's code and data in this process. Dropping it frees them, so no thread may then be
/// running the code. Any number of threads may look things up in it.
class Code {
 public:
  Code() = default;
  explicit Code(LatheCode* handle) : handle_(handle) {}
  /// Code that could not be made. Every lookup in it gives the cause.
  explicit Code(Failure cause) : cause_(std::move(cause)) {}

  LatheCode* handle() const { return handle_.get(); }

  /// As in `function<int(int, int)>("add")`. Fails unless the function has this signature.
  template <typename F>
  Expected<F*> function(const std::string& name) const {
    if (cause_) return *cause_;
    LatheFunctionPointer found = nullptr;
    LatheError* const error =
        latheCodeFunction(handle(), name.c_str(), &detail::SignatureOf<F>::kValue, &found);
    if (error) return detail::take(error);
    return reinterpret_cast<F*>(found);
  }

  /// The address of data or of a function, with no check of its type.
  Expected<void*> address(const std::string& name) const {
    if (cause_) return *cause_;
    void* found = nullptr;
    LatheError* const error = latheCodeAddress(handle(), name.c_str(), &found);
    if (error) return detail::take(error);
    return found;
  }

  /// A function's machine code, where it is loaded.
  Expected<std::string_view> bytes(const std::string& name) const {
    if (cause_) return *cause_;
    const void* start = nullptr;
    size_t size = 0;
    LatheError* const error = latheCodeBytes(handle(), name.c_str(), &start, &size);
    if (error) return detail::take(error);
    return std::string_view(static_cast<const char*>(start), size);
  }

 private:
  detail::Owned<LatheCode> handle_;
  std::optional<Failure> cause_;
};

/// Functions and data that are compiled, and freed, together. It keeps the first mistake that is
/// made in building it, and ignores every later step. One thread at a time may use it.
class Module {
 public:
  Module() = default;
  explicit Module(LatheModule* handle) : handle_(handle) {}

  LatheModule* handle() const { return handle_.get(); }

  /// Starts a function in its entry block. With an empty name, only this module sees it.
  Function define(const std::string& name, const Signature& signature) {
    const LatheSignature view = detail::viewOf(signature);
    return Function(latheModuleDefine(handle(), name.c_str(), &view));
  }
  template <typename F>
  Function define(const std::string& name) {
    return Function(latheModuleDefine(handle(), name.c_str(), &detail::SignatureOf<F>::kValue));
  }

  /// A function that is defined later, bound, or found among the process's libraries.
  Symbol declare(const std::string& name, const Signature& signature) {
    const LatheSignature view = detail::viewOf(signature);
    return latheModuleDeclare(handle(), name.c_str(), &view);
  }
  template <typename F>
  Symbol declare(const std::string& name) {
    return latheModuleDeclare(handle(), name.c_str(), &detail::SignatureOf<F>::kValue);
  }

  /// A function that all the Jit's modules share by its name. Any of them may define it, before or
  /// after this one is compiled, and calls go to the latest definition. Until there is one they
  /// trap.
  Symbol declareShared(const std::string& name, const Signature& signature) {
    const LatheSignature view = detail::viewOf(signature);
    return latheModuleDeclareShared(handle(), name.c_str(), &view);
  }
  template <typename F>
  Symbol declareShared(const std::string& name) {
    return latheModuleDeclareShared(handle(), name.c_str(), &detail::SignatureOf<F>::kValue);
  }
  /// Starts a definition of such a function, which takes over once the module is compiled. Other
  /// threads may be running the one before. The Jit keeps the code of both.
  Function defineShared(const std::string& name, const Signature& signature) {
    const LatheSignature view = detail::viewOf(signature);
    return Function(latheModuleDefineShared(handle(), name.c_str(), &view));
  }
  template <typename F>
  Function defineShared(const std::string& name) {
    return Function(
        latheModuleDefineShared(handle(), name.c_str(), &detail::SignatureOf<F>::kValue));
  }

  /// Gives a name the address of host data, or of a host function, which it also declares.
  template <typename T>
  Symbol bind(const std::string& name, T* address) {
    if constexpr (std::is_function_v<T>) declare<T>(name);
    return latheModuleBind(handle(), name.c_str(), reinterpret_cast<const void*>(address));
  }

  /// Copies `bytes`, or takes zeros if that is null. The name may be empty.
  Symbol addConstant(const std::string& name, const void* bytes, size_t size,
                     size_t alignment = 16) {
    return latheModuleAddData(handle(), name.c_str(), bytes, size, alignment, 0);
  }
  /// The same, but code may write to it.
  Symbol addGlobal(const std::string& name, const void* bytes, size_t size, size_t alignment = 16) {
    return latheModuleAddData(handle(), name.c_str(), bytes, size, alignment, LATHE_WRITABLE);
  }
  /// A constant that ends in a zero byte.
  Symbol addString(const std::string& text) {
    return addConstant("", text.c_str(), text.size() + 1, 1);
  }

  /// A list such as "+bmi2,-avx". It changes this machine's features for `compile`, and the
  /// target's baseline for `emitObject`.
  void setFeatures(const std::string& features) {
    latheModuleSetFeatures(handle(), features.c_str());
  }

  /// The first mistake so far.
  std::optional<Failure> check() const {
    LatheError* const error = latheModuleCheck(handle());
    return error ? std::optional(detail::take(error)) : std::nullopt;
  }

  /// The module as MIR text. It ends the building of the functions so far.
  Expected<std::string> print() {
    const char* text = nullptr;
    if (LatheError* const error = latheModulePrint(handle(), &text)) return detail::take(error);
    return std::string(text);
  }

  /// Lets `print` and `mirAfter` work after compiling too, by keeping the text.
  void keepMir() { latheModuleKeepMir(handle()); }
  /// A function's MIR after a stage such as "optimize", "select" or "regalloc", as `compile` makes
  /// it.
  Expected<std::string> mirAfter(const std::string& stage, const std::string& function) {
    const char* text = nullptr;
    LatheError* const error = latheModuleMirAfter(handle(), stage.c_str(), function.c_str(), &text);
    if (error) return detail::take(error);
    return std::string(text);
  }

  /// Loads the module into this process. A module is compiled once, by this call or the next.
  Expected<Code> compile() {
    LatheCode* code = nullptr;
    if (LatheError* const error = latheModuleCompile(handle(), &code)) return detail::take(error);
    return Code(code);
  }

  /// The bytes of the file that `lathe compile` would write.
  Expected<std::string> emitObject() {
    const void* bytes = nullptr;
    size_t size = 0;
    LatheError* const error = latheModuleEmitObject(handle(), &bytes, &size);
    if (error) return detail::take(error);
    return std::string(static_cast<const char*>(bytes), size);
  }

 private:
  detail::Owned<LatheModule> handle_;
};

/// Settings, and working memory that is reused: keep one for the life of the program. Any number of
/// threads may share it. Its modules and their code may outlive it.
class Jit {
 public:
  Jit() : Jit(JitOptions()) {}
  explicit Jit(const JitOptions& options)
      : handle_(latheJitCreate(
            (options.optLevel == OptLevel::O0 ? LATHE_NO_OPTIMIZE : 0) |
            (options.optLevel == OptLevel::O1 ? LATHE_BACK_END_ONLY : 0) |
            (options.verify ? LATHE_VERIFY : 0) | (options.perfMap ? LATHE_PERF_MAP : 0) |
            (options.debugger ? 0 : LATHE_NO_DEBUGGER) |
            (options.unwindTables ? 0 : LATHE_NO_UNWIND_TABLES) | LATHE_THREADS(options.threads))) {
  }

  LatheJit* handle() const { return handle_.get(); }

  /// `target` is a name such as "aarch64", a triple, or empty for this machine.
  Module createModule(const std::string& target = "") const {
    return Module(latheModuleCreate(handle(), target.c_str()));
  }
  /// Reads MIR text. An empty `target` is the one that the text names, or else this machine.
  Module parse(std::string_view text, const std::string& target = "") const {
    return Module(latheModuleParse(handle(), text.data(), text.size(), target.c_str()));
  }

  /// A pointer that always runs the latest definition of a shared function. It lasts as long as the
  /// Jit, or any code that it made.
  template <typename F>
  Expected<F*> sharedFunction(const std::string& name) const {
    LatheFunctionPointer found = nullptr;
    LatheError* const error =
        latheJitSharedFunction(handle(), name.c_str(), &detail::SignatureOf<F>::kValue, &found);
    if (error) return detail::take(error);
    return reinterpret_cast<F*>(found);
  }
  /// Lets go of the definitions that have been replaced. No thread may be running one.
  void releaseReplaced() const { latheJitReleaseReplaced(handle()); }

 private:
  detail::Owned<LatheJit> handle_;
};

}  // namespace lathe
