// The functions of a loaded .eh_frame, and the way to tell unwinders of them where the system
// allows no SearchTable. It puts each module into a list that unwinders lock and search.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace lathe::runtime {

/// A function's FDE.
struct FrameDescription {
  const uint8_t* function = nullptr;
  const uint8_t* record = nullptr;
};

/// An .eh_frame as `encodeUnwindTable` writes it, linked, and ended by a zero word.
struct FrameTable {
  /// Where it is written; null for no table.
  const uint8_t* bytes = nullptr;
  /// Where it is used.
  const uint8_t* address = nullptr;

  /// With the zero word.
  size_t size() const;
  /// In the order of their code, without the functions that have none.
  std::vector<FrameDescription> descriptions() const;
};

/// libgcc and LLVM's libunwind, whichever the process has, know the functions while this lives.
class FrameRegistration {
 public:
  FrameRegistration(const uint8_t* table, std::vector<FrameDescription> functions);
  ~FrameRegistration();
  FrameRegistration(const FrameRegistration&) = delete;
  FrameRegistration& operator=(const FrameRegistration&) = delete;

 private:
  const uint8_t* table_;
  std::vector<FrameDescription> functions_;
  /// libgcc's, and as large as programs' start-up files make it. Left to allocate one itself,
  /// libgcc crashes if there is no memory.
  std::array<void*, 8> record_{};
};

}  // namespace lathe::runtime
