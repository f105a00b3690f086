// The table of treatments must have a row for everything that this LLVM knows.

#include "jit/llvm/treatments.h"

#include <regex>
#include <set>

#include <gmock/gmock.h>
#include <llvm/IR/Attributes.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/TargetSelect.h>

#include "support/error.h"
#include "tools/common/files.h"

namespace lathe::jit {
namespace {

using Names = std::set<std::string>;
using enum Subject;

constexpr std::array kAttributes = {BodyAttribute, InterfaceAttribute, GlobalAttribute};

void expectRows(const Names& names, std::span<const Subject> subjects, size_t leastExpected) {
  EXPECT_GE(names.size(), leastExpected) << "LLVM's list was not found";
  for (const std::string& name : names) {
    const auto hasRow = [&](Subject subject) { return treatmentOf(subject, name).has_value(); };
    EXPECT_TRUE(std::ranges::any_of(subjects, hasRow)) << "no row for '" << name << "'";
  }
}

TEST(Treatments, CoverEveryAttribute) {
  const Names names = {
#define GET_ATTR_NAMES
#define ATTRIBUTE_ALL(id, name) #name,
#include <llvm/IR/Attributes.inc>
  };
  expectRows(names, kAttributes, 100);
}

TEST(Treatments, CoverEveryKindOfMetadata) {
  llvm::SmallVector<llvm::StringRef> names;
  const llvm::LLVMContext context;
  context.getMDKindNames(names);
  expectRows({names.begin(), names.end()}, std::array{Metadata}, 40);
}

TEST(Treatments, CoverEveryFeature) {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargetMCs();
  for (const auto& [name, subject] : {std::pair("x86_64-linux", X86Feature),
                                      {"aarch64-linux", ArmFeature},
                                      {"amdgcn-amd-amdhsa", GpuFeature}}) {
    const llvm::Triple triple(name);
    std::string fault;
    const std::unique_ptr<llvm::MCSubtargetInfo> info(
        llvm::TargetRegistry::lookupTarget(triple, fault)->createMCSubtargetInfo(triple, "", ""));
    Names names;
    for (const llvm::SubtargetFeatureKV& feature : info->getAllProcessorFeatures())
      names.insert(feature.Key);
    expectRows(names, std::array{subject}, 150);
  }
}

TEST(Treatments, CoverEveryTargetOption) {
  const std::regex field(R"(\n +(?!return)[\w:<>, ]+ ([A-Z]\w+)( : \d+| =\s[^;]*|\{.*\})?;)");
  Names names;
  for (const auto& [folder, type] :
       {std::pair("Target", "TargetOptions"), {"MC", "MCTargetOptions"}}) {
    const std::string header =
        tools::readFile(concat(LATHE_LLVM_TOOLS "/../include/llvm/", folder, '/', type, ".h"));
    const std::string body = header.substr(header.find(concat("class ", type, " {")));
    for (std::sregex_iterator at(body.begin(), body.end(), field), end; at != end; ++at)
      names.insert((*at)[1]);
  }
  expectRows(names, std::array{TargetOption}, 90);
}

/// The text of the string literal that a relocation refers to, if it refers to one.
std::optional<std::string> literalAt(const llvm::object::ELFRelocationRef& relocation) {
  const llvm::object::symbol_iterator symbol = relocation.getSymbol();
  const llvm::object::section_iterator section = llvm::cantFail(symbol->getSection());
  if (section == relocation.getObject()->section_end() ||
      (llvm::object::ELFSectionRef(*section).getFlags() & llvm::ELF::SHF_STRINGS) == 0) {
    return std::nullopt;
  }
  constexpr int kFieldBytes = 4;
  const uint64_t offset =
      llvm::cantFail(symbol->getValue()) + llvm::cantFail(relocation.getAddend()) + kFieldBytes;
  return std::string(llvm::cantFail(section->getContents()).substr(offset).split('\0').first);
}

/// Adds each literal that x86-64 code loads just before it calls a function that looks up a name.
void addNamesLookedUp(const llvm::object::ObjectFile& object, Names& names) {
  constexpr uint64_t kJustBefore = 48;
  constexpr std::array kLookUps = {"FnAttr", "hasAttribute", "getModuleFlag", "getNamedMetadata"};
  for (const llvm::object::SectionRef& section : object.sections()) {
    std::string literal;
    uint64_t loadedAt = 0;
    for (const llvm::object::ELFRelocationRef relocation : section.relocations()) {
      if (relocation.getSymbol() == object.symbol_end()) continue;
      if (const std::optional<std::string> text = literalAt(relocation)) {
        literal = *text;
        loadedAt = relocation.getOffset();
        continue;
      }
      const llvm::StringRef callee = llvm::cantFail(relocation.getSymbol()->getName());
      const bool looksUp =
          callee.contains("StringRef") &&
          std::ranges::any_of(kLookUps, [&](auto part) { return callee.contains(part); });
      if (looksUp && !literal.empty() && relocation.getOffset() - loadedAt < kJustBefore)
        names.insert(literal);
      literal.clear();
    }
  }
}

// LLVM has no list of the string attributes and module flags that its back end reads, so they are
// taken from its code.
TEST(Treatments, CoverEveryNameThatTheBackEndLooksUp) {
#ifndef __x86_64__
  GTEST_SKIP() << "It reads x86-64 code.";
#endif
  Names names;
  for (const char* library : {"CodeGen", "SelectionDAG", "AsmPrinter", "GlobalISel", "Target",
                              "X86CodeGen", "AArch64CodeGen", "AMDGPUCodeGen", "AMDGPUUtils"}) {
    const std::string bytes =
        tools::readFile(concat(LATHE_LLVM_TOOLS "/../lib/libLLVM", library, ".a"));
    const auto archive = llvm::cantFail(llvm::object::Archive::create({bytes, library}));
    llvm::Error fault = llvm::Error::success();
    for (const llvm::object::Archive::Child& member : archive->children(fault)) {
      addNamesLookedUp(llvm::cast<llvm::object::ObjectFile>(*llvm::cantFail(member.getAsBinary())),
                       names);
    }
    llvm::cantFail(std::move(fault));
  }
  // These are loaded at such a place for another purpose.
  for (const char* other : {"1,1", "__fini_array_start", "all", "true"}) names.erase(other);
  expectRows(
      names,
      std::array{BodyAttribute, InterfaceAttribute, GlobalAttribute, ModuleFlag, NamedMetadata},
      120);
}

TEST(Treatments, LeaveAFrontEndsOwnNamesAlone) {
  for (const Subject subject : {BodyAttribute, InterfaceAttribute, ModuleFlag, NamedMetadata}) {
    EXPECT_EQ(treatmentOf(subject, "julia.fsig"), std::nullopt);
  }
  EXPECT_EQ(treatmentOf(BodyAttribute, "sanitize_address"), Treatment::Hint);
  EXPECT_EQ(treatmentOf(BodyAttribute, "sanitize_memtag"), Treatment::Refused);
}

}  // namespace
}  // namespace lathe::jit
