#include "runtime/loader/dynamic_object.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "runtime/loader/process_locks.h"
#include "runtime/object/architecture.h"
#include "runtime/object/elf_header.h"
#include "support/bytes.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

using Segment = DynamicObject::Segment;

/// One page of headers and one for the dynamic section come before the segments.
constexpr unsigned kLeadingPages = 2;

template <typename T>
std::span<const uint8_t> bytesOf(std::span<const T> items) {
  return {reinterpret_cast<const uint8_t*>(items.data()), items.size_bytes()};
}

/// The least that a dynamic linker takes: a table with only the null symbol, and its hash table.
struct DynamicSection {
  std::array<Elf64_Dyn, 6> entries;
  Elf64_Sym nullSymbol = {};
  std::array<Elf64_Word, 4> hashTable = {1, 1};
  uint64_t strings = 0;

  explicit DynamicSection(uint64_t address)
      : entries{{{DT_HASH, {address + offsetof(DynamicSection, hashTable)}},
                 {DT_SYMTAB, {address + offsetof(DynamicSection, nullSymbol)}},
                 {DT_SYMENT, {sizeof nullSymbol}},
                 {DT_STRTAB, {address + offsetof(DynamicSection, strings)}},
                 {DT_STRSZ, {1}},
                 {DT_NULL}}} {}
};

class ImageWriter {
 public:
  explicit ImageWriter(DynamicObject::Binding binding) : binding_(binding) {}

  std::vector<uint8_t> write(std::span<const Segment> segments) && {
    strings_.put<uint8_t>(0);
    file_.bytes.resize(page_.bytes());
    programHeaders_.push_back(
        {PT_LOAD, PF_R, 0, 0, 0, page_.bytes(), page_.bytes(), page_.bytes()});
    const DynamicSection dynamic(address_);
    const Elf64_Phdr load =
        add({Protection::Writable, page_.bytes(), bytesOf(std::span(&dynamic, 1))});
    others_.push_back(partOf(load, PT_DYNAMIC, 0, sizeof dynamic.entries));
    for (const Segment& segment : segments) add(segment);
    // Without it, the dynamic linker would make every stack executable.
    others_.push_back({PT_GNU_STACK, PF_R | PF_W});
    programHeaders_.insert(programHeaders_.end(), others_.begin(), others_.end());
    addSymbolTable();
    finish();
    return std::move(file_.bytes);
  }

 private:
  struct Kind {
    std::string_view section;
    Elf64_Word segmentFlags;
    Elf64_Xword sectionFlags;
    uint8_t symbolType;
  };

  /// Indexed by Protection.
  static constexpr std::array<Kind, 3> kKinds = {{
      {".text", PF_R | PF_X, SHF_ALLOC | SHF_EXECINSTR, STT_FUNC},
      {".rodata", PF_R, SHF_ALLOC, STT_OBJECT},
      {".data", PF_R | PF_W, SHF_ALLOC | SHF_WRITE, STT_OBJECT},
  }};

  static Elf64_Phdr partOf(const Elf64_Phdr& load, Elf64_Word type, uint64_t offset,
                           uint64_t size) {
    const uint64_t address = load.p_vaddr + offset;
    return {type, load.p_flags, load.p_offset + offset, address, address, size, size, 4};
  }

  Elf64_Word addString(std::string_view text) {
    const size_t offset = strings_.size();
    strings_.putString(text);
    return offset;
  }

  Elf64_Phdr add(const Segment& segment) {
    const Kind* const kind =
        segment.protection ? &kKinds[static_cast<size_t>(*segment.protection)] : nullptr;
    const uint64_t offset = file_.size();
    const uint64_t size = segment.bytes.size();
    file_.append(segment.bytes).alignTo(page_);
    const Elf64_Phdr load = {.p_type = PT_LOAD,
                             .p_flags = kind ? kind->segmentFlags : 0,
                             .p_offset = offset,
                             .p_vaddr = address_,
                             .p_paddr = address_,
                             .p_filesz = file_.size() - offset,
                             .p_memsz = segment.size,
                             .p_align = page_.bytes()};
    programHeaders_.push_back(load);
    address_ += segment.size;
    if (!kind) return load;
    if (const std::optional<uint64_t> table = segment.searchTable) {
      others_.push_back(partOf(load, PT_GNU_EH_FRAME, *table, size - *table));
      others_.back().p_memsz = segment.size - *table;
    }
    if (!segment.symbol.empty()) {
      const int binding = binding_ == DynamicObject::Binding::Local ? STB_LOCAL : STB_GLOBAL;
      symbols_.push_back({addString(segment.symbol),
                          static_cast<uint8_t>(ELF64_ST_INFO(binding, kind->symbolType)),
                          STV_DEFAULT, static_cast<Elf64_Section>(sections_.size()), load.p_vaddr,
                          size});
    }
    sections_.push_back(
        {addString(kind->section), SHT_PROGBITS, kind->sectionFlags, load.p_vaddr, offset, size});
    return load;
  }

  void addSymbolTable() {
    const bool areLocal = binding_ == DynamicObject::Binding::Local;
    sections_.push_back({.sh_name = addString(".symtab"),
                         .sh_type = SHT_SYMTAB,
                         .sh_offset = file_.size(),
                         .sh_size = symbols_.size() * sizeof(Elf64_Sym),
                         .sh_link = static_cast<Elf64_Word>(sections_.size() + 1),
                         .sh_info = static_cast<Elf64_Word>(areLocal ? symbols_.size() : 1),
                         .sh_entsize = sizeof(Elf64_Sym)});
    file_.append(bytesOf<Elf64_Sym>(symbols_));
    const Elf64_Word name = addString(".strtab");
    sections_.push_back({name, SHT_STRTAB, 0, 0, file_.size(), strings_.size()});
    file_.append(strings_.bytes).alignTo(Align(8));
  }

  void finish() {
    const Elf64_Ehdr header = ElfHeader{.type = ET_DYN,
                                        .machine = infoOf(*hostArch()).elfMachine,
                                        .segmentCount = programHeaders_.size(),
                                        .sectionsOffset = file_.size(),
                                        .sectionCount = sections_.size(),
                                        .sectionOfNames = sections_.size() - 1}
                                  .encode();
    file_.append(bytesOf<Elf64_Shdr>(sections_));
    std::memcpy(file_.bytes.data(), &header, sizeof header);
    std::ranges::copy(bytesOf<Elf64_Phdr>(programHeaders_), &file_.bytes[sizeof header]);
  }

  const Align page_ = Mapping::pageAlign();
  DynamicObject::Binding binding_;
  uint64_t address_ = page_.bytes();
  ByteWriter file_;
  ByteWriter strings_;
  std::vector<Elf64_Phdr> programHeaders_;
  /// They come after those of the segments.
  std::vector<Elf64_Phdr> others_;
  std::vector<Elf64_Shdr> sections_ = {{}};
  std::vector<Elf64_Sym> symbols_ = {{}};
};

/// A file with no name: in memory, or else in a folder for temporary ones.
int openAnonymousFile() {
  int file = memfd_create("lathe", MFD_CLOEXEC);
  for (const char* const folder : {"/dev/shm", "/tmp"}) {
    if (file < 0) file = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR);
  }
  // The lowest numbers are those that programs close, redirect and count on.
  constexpr int kFirstQuietNumber = 32;
  if (file < 0) return -1;
  int moved = fcntl(file, F_DUPFD_CLOEXEC, kFirstQuietNumber);
  if (moved < 0) moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(file);
  return moved;
}

/// To a debugger, /proc/self is the debugger. And `getpid` may count in another namespace than
/// /proc.
std::string ownProcFolder() {
  std::array<char, 32> number{};
  const ssize_t size = readlink("/proc/self", number.data(), number.size());
  return concat("/proc/", std::string_view(number.data(), std::max<ssize_t>(size, 0)));
}

constinit std::atomic<bool> watchesForExit = false;
constinit std::atomic<bool> hasSeenExit = false;

}  // namespace

/// `exit` runs its handlers before the libraries' destructors, and `dlclose` runs them after.
bool isLatheBeingUnloaded() { return watchesForExit && !hasSeenExit; }

std::unique_ptr<DynamicObject> DynamicObject::load(std::span<const Segment> segments,
                                                   Binding symbols) {
  if (!watchesForExit.exchange(true)) std::atexit([] { hasSeenExit = true; });
  auto object = std::make_unique<DynamicObject>();
  if (!object->createFile(ImageWriter(symbols).write(segments)) || !object->open()) return nullptr;
  return object;
}

bool DynamicObject::createFile(std::span<const uint8_t> image) {
  if (!fitsFileSizeLimit(image.size())) return false;
  file_ = openAnonymousFile();
  struct stat status = {};
  if (file_ < 0 || fstat(file_, &status) != 0) return false;
  device_ = status.st_dev;
  inode_ = status.st_ino;
  return write(file_, image.data(), image.size()) == std::ssize(image);
}

/// Of the descriptor, if `path` is null.
bool DynamicObject::isOwnFile(const char* path) const {
  struct stat status = {};
  return (path ? stat(path, &status) : fstat(file_, &status)) == 0 && status.st_dev == device_ &&
         status.st_ino == inode_;
}

bool DynamicObject::open() {
  const ForkDelay delay;
  // The dynamic linker knows an object by its name, and a host that closes all descriptors frees
  // that name for its own objects and for Lathe's next. So each gets a spelling of its own.
  std::string folder = ownProcFolder() + "/fd/./";
  while (void* const namesake = dlopen(concat(folder, file_).c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    dlclose(namesake);
    folder += "./";
  }
  const std::string path = concat(folder, file_);
  if (isOwnFile(path.c_str())) handle_ = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  const link_map* map = nullptr;
  const bool isLoaded = handle_ && dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0;
  // The host's next `dlerror` is not to speak of this.
  dlerror();
  if (!isLoaded) return false;
  start_ = std::bit_cast<uint8_t*>(map->l_addr + kLeadingPages * Mapping::pageAlign().bytes());
  return true;
}

DynamicObject::~DynamicObject() {
  const ForkDelay delay;
  if (handle_) dlclose(handle_);
  if (file_ >= 0 && isOwnFile(nullptr)) close(file_);
}

}  // namespace lathe::runtime
