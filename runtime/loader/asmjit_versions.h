// What differs between the versions of asmjit, from 1.9 on. 1.18 renamed nearly everything.
#pragma once

#include <asmjit/core.h>

/// A name of asmjit's as it was spelt before 1.18, and since.
#if ASMJIT_LIBRARY_VERSION >= 0x011200
#define LATHE_ASMJIT(before, since) since
#else
#define LATHE_ASMJIT(before, since) before
#endif

/// 1.17 made one class of all general registers, and one of all vector registers.
#if ASMJIT_LIBRARY_VERSION >= 0x011100
#define LATHE_ASMJIT_CLASS(before, since) since
#else
#define LATHE_ASMJIT_CLASS(before, since) before
#endif

namespace lathe::runtime {

inline constexpr asmjit::Error kEncoded = asmjit::LATHE_ASMJIT(kErrorOk, Error::kOk);
inline constexpr asmjit::Error kOutOfMemory =
    asmjit::LATHE_ASMJIT(kErrorOutOfMemory, Error::kOutOfMemory);
inline constexpr asmjit::Error kInvalidInstruction =
    asmjit::LATHE_ASMJIT(kErrorInvalidInstruction, Error::kInvalidInstruction);
inline constexpr asmjit::Error kInvalidImmediate =
    asmjit::LATHE_ASMJIT(kErrorInvalidImmediate, Error::kInvalidImmediate);
inline constexpr asmjit::Error kInvalidDisplacement =
    asmjit::LATHE_ASMJIT(kErrorInvalidDisplacement, Error::kInvalidDisplacement);

inline asmjit::Error rewind(asmjit::BaseAssembler& assembler) {
  return assembler.LATHE_ASMJIT(setOffset, set_offset)(0);
}
inline uint8_t* bytesOf(const asmjit::BaseAssembler& assembler) {
  return assembler.LATHE_ASMJIT(bufferData, buffer_data)();
}

/// For an AArch64 vector. 1.13 gave the types of lanes an enumeration of their own.
template <typename Vector>
void setLaneSize(Vector& vector, unsigned log2Bytes) {
#if ASMJIT_LIBRARY_VERSION >= 0x010d00
  using LaneType = decltype(vector.LATHE_ASMJIT(elementType, element_type)());
  vector.LATHE_ASMJIT(setElementType, set_element_type)(
      static_cast<LaneType>(static_cast<unsigned>(LaneType::kB) + log2Bytes));
#else
  vector.setElementType(Vector::kElementTypeB + log2Bytes);
#endif
}

}  // namespace lathe::runtime
