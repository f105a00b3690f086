// What an object is made for, which decides its sections and how it reaches thread-local variables.
#pragma once

namespace lathe::isel {

class Assembler;

/// What a system linker's user may ask of the sections.
struct SectionOptions {
  /// Each function, or each global, is in a section that the linker can drop by itself.
  bool separatesFunctions = false;
  bool separatesData = false;
  /// Globals that are all zero have their bytes in the file too.
  bool fillsZeros = false;
};

struct ObjectOptions {
  /// No system linker will see it, so it has no groups, and leaves no symbol for one to make.
  bool forJit = false;
  /// See `runtime::kThreadRecordPrefix`.
  bool emulatesThreadLocals = false;
  /// Without one, asm that has text is refused.
  const Assembler* assembler = nullptr;
  SectionOptions sections;
};

}  // namespace lathe::isel
