#include "jit/llvm/import/documents.h"

#include <bit>
#include <optional>

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>

#include "jit/llvm/import/ir_screening.h"

namespace lathe::jit::llvm_mir {
namespace {

namespace yaml = llvm::yaml;

/// Of the first line that is not blank.
size_t indentOf(llvm::StringRef lines) {
  const llvm::StringRef blanks = lines.take_front(lines.find_first_not_of(" \n"));
  return blanks.size() - blanks.rtrim(' ').size();
}

class Reader {
 public:
  explicit Reader(llvm::StringRef text) : stream_(text, sources_) {
    sources_.setDiagHandler(noteFault, this);
  }

  Documents read() {
    Documents documents;
    bool isFirst = true;
    for (yaml::Document& document : stream_) {
      yaml::Node* root = document.getRoot();
      if (std::exchange(isFirst, false)) {
        documents.ir = blockOf(root, "the IR module of LLVM's MIR, after '--- |'");
      } else if (!llvm::isa_and_nonnull<yaml::NullNode>(root)) {
        documents.functions.push_back(functionOf(root));
      }
    }
    check();
    return documents;
  }

 private:
  static void noteFault(const llvm::SMDiagnostic& fault, void* reader) {
    std::optional<Error>& first = static_cast<Reader*>(reader)->fault_;
    if (first) return;
    first.emplace(concat("invalid YAML: ", fault.getMessage().str()),
                  TextPosition{static_cast<unsigned>(fault.getLineNo()),
                               static_cast<unsigned>(fault.getColumnNo() + 1)});
  }

  void check() const {
    if (fault_) throw Error(*fault_);
  }

  TextPosition positionOf(const yaml::Node* node) const {
    const llvm::SMLoc start = node ? node->getSourceRange().Start : llvm::SMLoc();
    if (sources_.FindBufferContainingLoc(start) == 0) return {1, 1};
    const auto [line, column] = sources_.getLineAndColumn(start);
    return {line, column};
  }

  template <typename Kind>
  Kind& expect(yaml::Node* node, std::string_view what) const {
    check();
    auto* found = llvm::dyn_cast_or_null<Kind>(node);
    if (!found) throw Error(concat("expected ", what), positionOf(node));
    return *found;
  }

  std::string stringOf(yaml::Node* node) const {
    llvm::SmallString<32> storage;
    return expect<yaml::ScalarNode>(node, "a word").getValue(storage).str();
  }

  bool flagOf(yaml::Node* node) const { return stringOf(node) == "true"; }

  uint32_t numberOf(yaml::Node* node) const {
    uint32_t number = 0;
    if (llvm::StringRef(stringOf(node)).getAsInteger(10, number) || number > INT32_MAX) {
      throw Error("expected a number from 0 to 2^31 - 1", positionOf(node));
    }
    return number;
  }

  TextBlock blockOf(yaml::Node* node, std::string_view what) const {
    const llvm::StringRef text = expect<yaml::BlockScalarNode>(node, what).getValue();
    const llvm::SMRange range = node->getSourceRange();
    const llvm::StringRef indented(range.Start.getPointer(),
                                   range.End.getPointer() - range.Start.getPointer());
    const auto indent = static_cast<unsigned>(indentOf(indented) - indentOf(text));
    return {text.str(), {positionOf(node).line, indent + 1}};
  }

  /// Reads past a value. LLVM's parser would do that itself, but with no limit on its recursion.
  void skip(yaml::Node* node, unsigned depth = 0) const {
    constexpr unsigned kDeepest = 32;
    if (depth > kDeepest)
      throw Error(concat("the YAML is nested more than ", kDeepest, " deep"), positionOf(node));
    if (auto* list = llvm::dyn_cast_or_null<yaml::SequenceNode>(node)) {
      for (yaml::Node& entry : *list) skip(&entry, depth + 1);
    } else if (auto* mapping = llvm::dyn_cast_or_null<yaml::MappingNode>(node)) {
      for (yaml::KeyValueNode& field : *mapping) {
        skip(field.getKey(), depth + 1);
        skip(field.getValue(), depth + 1);
      }
    }
  }

  /// `visit` must read or skip each value that is a list or a mapping.
  void forEachField(yaml::Node* node, const auto& visit) const {
    for (yaml::KeyValueNode& field : expect<yaml::MappingNode>(node, "a mapping")) {
      const std::string key = stringOf(field.getKey());
      visit(key, field.getValue());
    }
    check();
  }

  void readFrameObjects(yaml::Node* list, std::map<uint32_t, FrameObject>& objects) const {
    for (yaml::Node& entry : expect<yaml::SequenceNode>(list, "a list")) {
      uint32_t id = 0;
      FrameObject object;
      forEachField(&entry, [&](std::string_view key, yaml::Node* value) {
        if (key == "id") id = numberOf(value);
        if (key == "offset") object.offset = numberOf(value);
        if (key == "size") object.size = numberOf(value);
        if (key == "alignment") object.align = numberOf(value);
        skip(value);
      });
      if (!std::has_single_bit(object.align)) {
        throw Error("an alignment must be a power of two", positionOf(&entry));
      }
      objects[id] = object;
    }
  }

  void readJumpTables(yaml::Node* list, FunctionDocument& function) const {
    for (yaml::Node& entry : expect<yaml::SequenceNode>(list, "a list")) {
      uint32_t id = 0;
      std::vector<std::string> blocks;
      forEachField(&entry, [&](std::string_view key, yaml::Node* value) {
        if (key == "id") id = numberOf(value);
        if (key != "blocks") return skip(value);
        for (yaml::Node& block : expect<yaml::SequenceNode>(value, "a list")) {
          blocks.push_back(stringOf(&block));
        }
      });
      function.jumpTables[id] = std::move(blocks);
    }
  }

  FunctionDocument functionOf(yaml::Node* root) const {
    FunctionDocument function{.position = positionOf(root)};
    const auto readInner = [&](std::string_view key, yaml::Node* value) {
      if (key == "entries") return readJumpTables(value, function);
      if (key == "hasMustTailInVarArgFunc") function.forwardsArguments = flagOf(value);
      skip(value);
    };
    forEachField(root, [&](std::string_view key, yaml::Node* value) {
      if (key == "name") function.name = stringOf(value);
      if (key == "failedISel") function.hasFailed = flagOf(value);
      if (key == "legalized" || key == "selected") function.isLowered |= flagOf(value);
      if (key == "exposesReturnsTwice") function.callsReturnsTwice = flagOf(value);
      if (key == "stack") return readFrameObjects(value, function.stack);
      if (key == "fixedStack") return readFrameObjects(value, function.fixedStack);
      if (key == "jumpTable" || key == "frameInfo") return forEachField(value, readInner);
      if (key == "body") function.body = blockOf(value, "a block of text, after '|'");
      skip(value);
    });
    return function;
  }

  llvm::SourceMgr sources_;
  yaml::Stream stream_;
  std::optional<Error> fault_;
};

}  // namespace

Documents readDocuments(std::string_view text) {
  // LLVM's printer escapes every carriage return, so those in the file can only end lines.
  std::string plain(text);
  std::erase(plain, '\r');
  Documents documents = Reader(plain).read();
  screenIr(documents.ir);
  return documents;
}

}  // namespace lathe::jit::llvm_mir
