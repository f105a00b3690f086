// What Lathe does about each thing that a module can ask of LLVM's back end beyond its
// instructions. treatments.def is the one table of them, and nothing in it is dropped in silence.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace lathe::jit {

enum class Subject : uint8_t {
  /// An attribute that concerns only a definition. On a call or a declaration it means nothing.
  BodyAttribute,
  /// An attribute of a function, call, parameter or result that both sides of a call must obey.
  InterfaceAttribute,
  GlobalAttribute,
  X86Feature,
  ArmFeature,
  GpuFeature,
  ModuleFlag,
  /// What is attached to an instruction or a global.
  Metadata,
  NamedMetadata,
  /// A field of llvm::TargetOptions or llvm::MCTargetOptions.
  TargetOption,
};

enum class Treatment : uint8_t {
  /// The code does what it asks. A value that Lathe cannot follow is refused where it is read.
  Honoured,
  /// It permits, promises or advises. Code that ignores it behaves the same.
  Hint,
  /// Refused by name when it is turned on.
  Refused,
};

/// None for what LLVM's back end never reads, such as a front end's own attribute. This searches
/// the whole table.
std::optional<Treatment> treatmentOf(Subject subject, std::string_view name);

/// The same question, answered quickly.
bool isRefused(Subject subject, std::string_view name);

}  // namespace lathe::jit
