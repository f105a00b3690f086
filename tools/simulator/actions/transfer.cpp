// Loads and stores. A load takes effect at once, and the scoreboard hides it until its wait.

#include <algorithm>
#include <cstring>

#include "support/bits.h"
#include "support/error.h"
#include "tools/simulator/action.h"
#include "tools/simulator/addressing.h"
#include "tools/simulator/operation.h"

namespace lathe::tools::gpu {
namespace {

constexpr unsigned kMostWords = 4;

/// What the words of a mnemonic after its verb say.
struct Shape {
  unsigned bytes = 0;
  bool isSigned = false;
  /// Only one half of the register takes part.
  bool isHalf = false;
  unsigned shift = 0;
  /// For an LDS access at two offsets, how many elements a unit of offset is.
  unsigned pairStride = 0;

  unsigned words() const { return (bytes + 3) / 4; }
};

std::optional<Shape> shapeOf(std::span<const std::string_view> words) {
  Shape shape;
  for (const std::string_view word : words) {
    if (word == "d16") {
      shape.isHalf = true;
    } else if (word == "hi") {
      shape.shift = 16;
    } else if (word == "2addr" || word == "stride64") {
      shape.pairStride = word == "2addr" ? 1 : 64;
    } else if (word.starts_with("dword")) {
      shape.bytes = 4 * (word == "dword" ? 1 : std::stoi(std::string(word.substr(6))));
    } else if (isOneOf(word, "{,u,s}{byte,short}")) {
      shape.bytes = word.ends_with("byte") ? 1 : 2;
      shape.isSigned = word == "sbyte" || word == "sshort";
    } else if (isOneOf(word, "{b,u,i}{8,16} b{32,64,96,128,256,512}")) {
      shape.bytes = std::stoi(std::string(word.substr(1))) / 8;
      shape.isSigned = word[0] == 'i';
    } else {
      return {};
    }
  }
  return shape.bytes == 0 ? std::nullopt : std::optional(shape);
}

/// A run of registers, and where in memory it goes.
struct Piece {
  unsigned firstRegister;
  uint64_t displacement;
};

struct Transfer {
  Addressing addressing;
  Shape shape;
  std::vector<Piece> pieces;
  Operand result;
  bool clearsOtherHalf = false;

  void load(Wave& wave) const {
    const Locator locator(addressing, wave);
    const uint64_t exec = wave.exec();
    const unsigned count = shape.words();
    wave.scoreboard.issue(locator.counting(), result);
    for (const Piece& piece : pieces) {
      uint32_t* registers[kMostWords] = {};
      for (unsigned word = 0; word < count; ++word)
        registers[word] = wave.loadTarget(piece.firstRegister + word);
      for (const unsigned lane : LanesIn(exec)) {
        uint32_t words[kMostWords] = {};
        const char* place = locator.at(lane, piece.displacement, shape.bytes, Access::Read);
        if (place) std::memcpy(words, place, shape.bytes);
        if (shape.isSigned) words[0] = signExtend(words[0], 8 * shape.bytes);
        if (shape.isHalf) {
          const uint32_t other =
              clearsOtherHalf ? 0 : registers[0][lane] & 0xffff0000 >> shape.shift;
          words[0] = (words[0] & 0xffff) << shape.shift | other;
        }
        for (unsigned word = 0; word < count; ++word) registers[word][lane] = words[word];
      }
    }
  }

  void store(Wave& wave) const {
    const Locator locator(addressing, wave);
    const unsigned count = shape.words();
    for (const Piece& piece : pieces) {
      const uint32_t* registers[kMostWords] = {};
      for (unsigned word = 0; word < count; ++word)
        registers[word] = wave.vector(piece.firstRegister + word);
      for (const unsigned lane : LanesIn(wave.exec())) {
        uint32_t words[kMostWords] = {};
        for (unsigned word = 0; word < count; ++word)
          words[word] = registers[word][lane] >> shape.shift;
        char* place = locator.at(lane, piece.displacement, shape.bytes, Access::Write);
        if (place) wave.memory.store(place, words, shape.bytes);
      }
    }
    wave.scoreboard.issue(locator.counting());
  }
};

Action vectorTransfer(Statement& statement, Space space, Shape shape, bool loads,
                      const Model& model) {
  Transfer transfer = {Addressing::takeFrom(statement, space, loads, model), shape};
  const Operand data = statement.operand(0);
  if (data.kind != Operand::Vector) fail("the data must be in vector registers");
  if (shape.pairStride != 0) {
    const auto displacement = [&](std::string_view name) -> uint64_t {
      return statement.takeNumber(name).value_or(0) * shape.pairStride * shape.bytes;
    };
    transfer.pieces = {
        {data.index, displacement("offset0")},
        {loads ? data.index + shape.words() : statement.operand(1).index, displacement("offset1")}};
  } else if (space == Space::Buffer && shape.bytes > 4) {
    // A descriptor's range is checked word by word.
    for (unsigned word = 0; word < shape.words(); ++word)
      transfer.pieces.push_back({data.index + word, 4 * word});
    transfer.shape.bytes = 4;
  } else {
    transfer.pieces = {{data.index, 0}};
  }
  transfer.result = data;
  transfer.clearsOtherHalf = model.hasEcc;
  if (loads) return [=](Wave& wave) { transfer.load(wave); };
  return [=](Wave& wave) { transfer.store(wave); };
}

Action scalarLoad(Statement& statement, const Shape& shape) {
  const unsigned bytes = shape.bytes;
  const Operand result = statement.operand(0);
  const Operand base = statement.operand(1);
  const Operand offset = statement.operand(2);
  const int64_t displacement = statement.takeNumber("offset").value_or(0);
  if (result.kind != Operand::Scalar) fail("the result must go to a scalar register");
  for (const std::string_view cachePolicy : {"glc", "dlc", "th", "scope"})
    statement.take(cachePolicy);
  return [=](Wave& wave) {
    const uint64_t address = wave.read(base) + wave.read(offset) + displacement;
    if (address % std::min(bytes, 4U) != 0)
      fail("the scalar load at ", hex(address), " is misaligned");
    const char* place = wave.memory.at(address, bytes, Access::ScalarRead);
    for (unsigned word = 0; word < shape.words(); ++word) {
      uint32_t value = 0;
      std::memcpy(&value, place + 4 * word, std::min(bytes, 4U));
      wave.scalar(result.index + word) = shape.isSigned ? signExtend(value, 8 * bytes) : value;
    }
    wave.scoreboard.issueScalar(result);
  };
}

}  // namespace

Action transferAction(Statement& statement, const Model& model) {
  const std::vector<std::string_view> words = wordsOf(statement.mnemonic, '_');
  if (words.size() < 3) return {};
  const std::string_view verb = words[1];
  const bool loads = verb == "load" || verb.starts_with("read");
  if (!loads && verb != "store" && !verb.starts_with("write")) return {};
  std::optional<Shape> shape = shapeOf(std::span(words).subspan(2));
  if (!shape) return {};
  if (words[0] == "s" && loads) return scalarLoad(statement, *shape);
  const std::optional<Space> space = spaceNamed(words[0]);
  if (!space) return {};
  if (verb.ends_with('2') || verb.ends_with("2st64"))
    shape->pairStride = verb.ends_with('2') ? 1 : 64;
  return vectorTransfer(statement, *space, *shape, loads, model);
}

}  // namespace lathe::tools::gpu
