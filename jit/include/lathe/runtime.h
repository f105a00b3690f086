// Stack maps, patch points, inline machine code, lifetimes and debug information, for C++17.
// <lathe/runtime_c.h> says what each does.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <lathe/jit.h>
#include <lathe/runtime_c.h>

namespace lathe {

namespace detail {

inline std::vector<LatheValue> handlesOf(const std::vector<Operand>& operands) {
  std::vector<LatheValue> handles;
  handles.reserve(operands.size());
  for (const Operand& operand : operands) handles.push_back(operand.handle);
  return handles;
}

inline std::optional<Failure> failureOf(LatheError* error) {
  return error ? std::optional(take(error)) : std::nullopt;
}

}  // namespace detail

inline void stackMap(Function function, uint64_t id, size_t size,
                     const std::vector<Operand>& values) {
  latheStackMap(function.handle(), id, size, detail::handlesOf(values).data(), values.size());
}

struct PatchPoint {
  uint64_t id = 0;
  /// Enough for a call on every CPU.
  size_t size = 16;
  const void* target = nullptr;
  bool isAnyRegister = false;
};

/// As in `patchPoint<int(int)>(f, {id}, {argument}, {recorded})`.
template <typename F>
Value patchPoint(Function function, const PatchPoint& point, const std::vector<Operand>& arguments,
                 const std::vector<Operand>& values = {}) {
  const LathePatchPoint view = {point.id, point.size, point.target, &detail::SignatureOf<F>::kValue,
                                point.isAnyRegister ? uint64_t{LATHE_ANY_REGISTER} : 0};
  return {function.handle(),
          lathePatchPoint(function.handle(), &view, detail::handlesOf(arguments).data(),
                          arguments.size(), detail::handlesOf(values).data(), values.size())};
}

inline std::vector<Value> inlineCode(Function function, const std::string& constraints,
                                     LatheEmitter emit, void* context,
                                     const std::vector<Type>& results,
                                     const std::vector<Operand>& inputs) {
  std::vector<LatheType> types;
  types.reserve(results.size());
  for (const Type type : results) types.push_back(static_cast<LatheType>(type));
  const LatheInlineCode code = {constraints.c_str(), emit, context, types.data(), types.size()};
  std::vector<LatheValue> handles(types.size());
  latheInlineCode(function.handle(), &code, detail::handlesOf(inputs).data(), inputs.size(),
                  handles.data());
  std::vector<Value> values;
  values.reserve(handles.size());
  for (const LatheValue handle : handles) values.push_back({function.handle(), handle});
  return values;
}

inline void startLifetime(Value stackSlot) {
  latheStartLifetime(stackSlot.function, stackSlot.handle);
}
inline void endLifetime(Value stackSlot) { latheEndLifetime(stackSlot.function, stackSlot.handle); }

inline void setLocation(Function function, const std::string& file, uint32_t line,
                        uint32_t column = 0) {
  latheSetLocation(function.handle(), file.c_str(), line, column);
}
inline void nameValue(Function function, const std::string& name, Operand value) {
  latheNameValue(function.handle(), name.c_str(), value.handle);
}

class Frame {
 public:
  explicit Frame(LatheFrame* handle) : handle_(handle) {}

  uint64_t value(size_t index) const { return latheFrameValue(handle_, index); }
  void setResult(uint64_t bits) const { latheFrameSetResult(handle_, bits); }
  void returnFromFunction(uint64_t bits) const { latheFrameReturn(handle_, bits); }

 private:
  LatheFrame* handle_;
};

/// It is good for as long as its code. The functions that patch give nothing, or why they failed.
class Site : public LatheSite {
 public:
  Site(const Code& code, size_t index)
      : LatheSite(latheCodeSite(code.handle(), index)), code_(code.handle()), index_(index) {}

  LathePlace placeOf(size_t value) const { return latheCodeSiteValue(code_, index_, value); }
  LathePlace placeOfResult() const { return latheCodeSiteResult(code_, index_); }

  [[nodiscard]] std::optional<Failure> patch(const std::vector<uint8_t>& bytes) const {
    return detail::failureOf(latheCodePatch(code_, index_, bytes.data(), bytes.size()));
  }
  [[nodiscard]] std::optional<Failure> patchCall(const void* target) const {
    return detail::failureOf(latheCodePatchCall(code_, index_, target));
  }
  /// `handler(Frame)` must outlive its use.
  template <typename Handler>
  [[nodiscard]] std::optional<Failure> patchHandler(Handler& handler) const {
    const LatheHandler call = [](LatheFrame* frame, void* context) {
      (*static_cast<Handler*>(context))(Frame(frame));
    };
    return detail::failureOf(latheCodePatchHandler(
        code_, index_, call, const_cast<std::remove_const_t<Handler>*>(&handler)));
  }

 private:
  const LatheCode* code_;
  size_t index_;
};

inline std::vector<Site> sitesOf(const Code& code) {
  std::vector<Site> sites;
  const size_t count = latheCodeSiteCount(code.handle());
  sites.reserve(count);
  for (size_t index = 0; index < count; ++index) sites.emplace_back(code, index);
  return sites;
}

}  // namespace lathe
