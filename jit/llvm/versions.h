// What differs between LLVM 19, 20, 21 and 22. No other file tests LLVM's macros for it. The
// functions are templates, so that this header need not include what they use.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/TargetParser/Triple.h>

// NOLINTBEGIN(bugprone-macro-parentheses): these name headers.
#if LLVM_VERSION_MAJOR >= 20
#define LATHE_EH_FRAME_PLUGIN_HEADER <llvm/ExecutionEngine/Orc/EHFrameRegistrationPlugin.h>
#else
#define LATHE_EH_FRAME_PLUGIN_HEADER <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#endif
#if LLVM_VERSION_MAJOR >= 21
#define LATHE_EH_FRAME_REGISTRAR_HEADER LATHE_EH_FRAME_PLUGIN_HEADER
#else
#define LATHE_EH_FRAME_REGISTRAR_HEADER <llvm/ExecutionEngine/Orc/EPCEHFrameRegistrar.h>
#endif
// NOLINTEND(bugprone-macro-parentheses)

namespace llvm::orc {
class EPCEHFrameRegistrar;
}

namespace lathe::jit {

inline constexpr unsigned kLlvmVersion = LLVM_VERSION_MAJOR;

/// LLVM's intrinsics by their newest names. One that this version lacks has a number that no call
/// has.
namespace id {

using namespace llvm::Intrinsic;

// NOLINTBEGIN(readability-identifier-naming, performance-enum-size): these stand in for LLVM's.
enum Missing : unsigned {
  firstMissing = num_intrinsics,
#if LLVM_VERSION_MAJOR < 20
  minimumnum,
  maximumnum,
  atan2,
  sincos,
  fake_use,
  experimental_vector_extract_last_active,
#endif
#if LLVM_VERSION_MAJOR < 21
  modf,
  vector_interleave3,
  vector_interleave4,
  vector_interleave5,
  vector_interleave6,
  vector_interleave7,
  vector_interleave8,
  vector_deinterleave3,
  vector_deinterleave4,
  vector_deinterleave5,
  vector_deinterleave6,
  vector_deinterleave7,
  vector_deinterleave8,
#endif
#if LLVM_VERSION_MAJOR < 22
  vector_partial_reduce_fadd,
  vector_splice_right,
  vector_partial_reduce_add = experimental_vector_partial_reduce_add,
  /// A negative count is from the right.
  vector_splice_left = vector_splice,
#endif
#if LLVM_VERSION_MAJOR < 20
  stepvector = experimental_stepvector,
#endif
};
// NOLINTEND(readability-identifier-naming, performance-enum-size)

}  // namespace id

/// The same for the operations of `atomicrmw`.
namespace update {
#if LLVM_VERSION_MAJOR >= 20
inline constexpr unsigned kUSubCond = llvm::AtomicRMWInst::USubCond,
                          kUSubSat = llvm::AtomicRMWInst::USubSat;
#else
inline constexpr unsigned kUSubCond = 100, kUSubSat = 101;
#endif
#if LLVM_VERSION_MAJOR >= 21
inline constexpr unsigned kFMaximum = llvm::AtomicRMWInst::FMaximum,
                          kFMinimum = llvm::AtomicRMWInst::FMinimum;
#else
inline constexpr unsigned kFMaximum = 102, kFMinimum = 103;
#endif
}  // namespace update

#if LLVM_VERSION_MAJOR >= 22
inline constexpr unsigned kPtrToAddr = llvm::Instruction::PtrToAddr;
/// What the parts of the assembler take a triple as.
using McTripleArgument = llvm::Triple;
#else
inline constexpr unsigned kPtrToAddr = llvm::Instruction::PtrToInt;
using McTripleArgument = std::string;
#endif

/// What a module takes a triple as.
#if LLVM_VERSION_MAJOR >= 21
using TripleArgument = llvm::Triple;
#else
using TripleArgument = std::string;
#endif

inline id::ID intrinsicWithName(llvm::StringRef name) {
#if LLVM_VERSION_MAJOR >= 20
  return llvm::Intrinsic::lookupIntrinsicID(name);
#else
  return llvm::Function::lookupIntrinsicID(name);
#endif
}

inline std::string defaultDataLayoutOf(const llvm::Triple& triple) {
#if LLVM_VERSION_MAJOR >= 22
  return triple.computeDataLayout();
#else
  // Only the code generators know these.
  if (triple.isAMDGCN()) {
    return std::string(
               "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:"
               "32-") +
           (kLlvmVersion >= 21 ? "p8:128:128:128:48" : "p8:128:128") +
           "-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-"
           "v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";
  }
  const std::string mixedPointers = "p270:32:32-p271:32:32-p272:64:64-";
  if (!triple.isAArch64())
    return "e-m:e-" + mixedPointers + "i64:64-i128:128-f80:128-n8:16:32:64-S128";
  return (triple.isOSDarwin() ? "e-m:o-" : "e-m:e-") + (kLlvmVersion >= 20 ? mixedPointers : "") +
         (triple.isOSDarwin() ? "" : "i8:8:32-i16:16:32-") + "i64:64-i128:128-n32:64-S128-Fn32";
#endif
}

/// Numbers a function's blocks densely. `Map` is needed only where LLVM has no numbers of its own.
template <typename Map>
class BlockNumbers {
 public:
#if LLVM_VERSION_MAJOR >= 20
  /// Gives a bound for the numbers.
  size_t reset(const llvm::Function& function) { return function.getMaxBlockNumber(); }
  uint32_t of(const llvm::BasicBlock& block) const { return block.getNumber(); }
#else
  size_t reset(const llvm::Function& function) {
    const size_t count = function.size();
    numbers_.reset(count);
    for (uint32_t number = 0; const llvm::BasicBlock& block : function)
      numbers_.insert(&block, number++);
    return count;
  }
  uint32_t of(const llvm::BasicBlock& block) const { return *numbers_.find(&block); }

 private:
  Map numbers_;
#endif
};

/// Calls `check` with the name and the value of each target option that older versions lack.
void checkNewerOptions([[maybe_unused]] const auto& options, [[maybe_unused]] const auto& check) {
#if LLVM_VERSION_MAJOR >= 22
  check("EmitCallGraphSection", options.EmitCallGraphSection);
  check("EmitSFrameUnwind", options.MCOptions.EmitSFrameUnwind);
#endif
}

template <typename LinkGraph, typename Features>
auto makeLinkGraph(std::string name, [[maybe_unused]] auto& session, llvm::Triple triple,
                   auto edgeNames) {
#if LLVM_VERSION_MAJOR >= 20
  return std::make_unique<LinkGraph>(std::move(name), session.getSymbolStringPool(),
                                     std::move(triple), Features(), edgeNames);
#else
  return std::make_unique<LinkGraph>(std::move(name), triple, edgeNames);
#endif
}

/// `unwrap` takes an llvm::Expected apart.
template <typename Plugin, typename Registrar = llvm::orc::EPCEHFrameRegistrar>
std::unique_ptr<Plugin> makeEhFramePlugin(auto& session, const auto& unwrap) {
#if LLVM_VERSION_MAJOR >= 21
  return unwrap(Plugin::Create(session));
#else
  return std::make_unique<Plugin>(session, unwrap(Registrar::Create(session)));
#endif
}

}  // namespace lathe::jit
