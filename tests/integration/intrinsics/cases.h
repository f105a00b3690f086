// Small functions that read operands from memory and write a result there, and their comparison.
#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Function.h>
#include <llvm/Support/raw_ostream.h>

#include "tests/integration/intrinsics/differential_test.h"

namespace lathe::tools {

inline std::string nameOf(const llvm::Type& type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

/// IR in the form that driver.c calls.
class Cases {
 public:
  explicit Cases(std::string attributes) : attributes_(std::move(attributes)) {}

  /// `body` reads from %in and writes to %out.
  void add(const std::string& name, const std::string& body, unsigned floatBits, bool runs = true) {
    const size_t number = names_++;
    text_ +=
        concat("define void @f", number, "(ptr %out, ptr %in) #0 {\n", body, "  ret void\n}\n@n",
               number, " = private constant [", name.size() + 1, " x i8] c\"", name, "\\00\"\n");
    if (!runs) return;
    table_ += concat("%Case { ptr @n", number, ", ptr @f", number, ", i64 ", floatBits, " }, ");
    ++rows_;
  }

  /// Every `immarg` gets `immediate`.
  void addCall(const llvm::Function& callee, int immediate, bool runs = true) {
    const std::string name = callee.getName().str();
    std::string body;
    std::vector<std::string> arguments;
    for (const llvm::Argument& each : callee.args()) {
      const unsigned at = each.getArgNo();
      const std::string type = nameOf(*each.getType());
      std::string value = concat("%v", at);
      body += concat("  %p", at, " = getelementptr i8, ptr %in, i64 ", 64 * at, "\n  ", value,
                     " = load ", type, ", ptr %p", at, "\n");
      if (each.hasAttribute(llvm::Attribute::ImmArg)) value = concat(immediate);
      if (type == "ptr") value = callee.getReturnType()->isVoidTy() ? "%out" : "%in";
      const bool isIndex = name.find("gather") != std::string::npos && at == 2;
      const bool isDivisor = name.find("div.fix") != std::string::npos && at == 1;
      if (isIndex || isDivisor) {
        const std::string lane = nameOf(*each.getType()->getScalarType());
        const std::string constant = isIndex ? "63" : "34";
        body += concat(
            "  %fit = ", isIndex ? "and " : "or ", type, ' ', value, ", ",
            each.getType()->isVectorTy() ? concat("splat (", lane, ' ', constant, ')') : constant,
            "\n");
        value = "%fit";
      }
      arguments.push_back(concat(type, ' ', value));
    }
    const llvm::Type& result = *callee.getReturnType();
    const std::string call =
        concat("call ", nameOf(result), " @", name, '(', llvm::join(arguments, ", "), ")\n");
    body += result.isVoidTy()
                ? call
                : concat("  %r = ", call, "  store ", nameOf(result), " %r, ptr %out\n");
    add(concat(name, '/', immediate), body,
        result.isFPOrFPVectorTy() ? result.getScalarSizeInBits() : 0, runs);
  }

  std::string text() const {
    return concat("%Case = type { ptr, ptr, i64 }\n", text_, "@cases = constant [", rows_ + 1,
                  " x %Case] [", table_, "%Case zeroinitializer]\nattributes #0 = { nounwind ",
                  attributes_, " }\n");
  }

 private:
  std::string attributes_;
  std::string text_;
  std::string table_;
  size_t names_ = 0;
  size_t rows_ = 0;
};

/// Runs them as Lathe and as llc compile them.
class CasesTest : public DifferentialTest {
 protected:
  void expectAgreement(const std::string& source, size_t fewestCases,
                       const std::string& level = "-O1") const {
    const std::string driver = LATHE_SOURCE_DIR "/tests/integration/intrinsics/driver.c";
    const std::string expected = outputOf({byLlc(source, level), driver});
    const std::string actual = outputOf({byLathe(source), driver});
    const llvm::SmallVector<llvm::StringRef> wanted(llvm::split(expected, '\n'));
    const llvm::SmallVector<llvm::StringRef> got(llvm::split(actual, '\n'));
    ASSERT_GT(wanted.size(), fewestCases);
    ASSERT_EQ(got.size(), wanted.size());
    std::string differing;
    for (size_t at = 0; at < got.size(); ++at) {
      if (got[at] != wanted[at]) differing += got[at].split(' ').first.str() + ' ';
    }
    EXPECT_EQ(differing, "");
  }
};

}  // namespace lathe::tools
