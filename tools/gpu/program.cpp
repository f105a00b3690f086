#include "tools/gpu/program.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include "support/error.h"

namespace lathe::tools::gpu {
namespace {

using runtime::hsa::AddressField;
using runtime::hsa::CodeObject;
using runtime::hsa::Segment;

constexpr uint64_t kPageBytes = 4096;

void* createDisassembler(const Model& model, unsigned lanes) {
  static std::once_flag isRegistered;
  std::call_once(isRegistered, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
  });
  return LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", std::string(model.name).c_str(),
                                     concat("+wavefrontsize", lanes).c_str(), nullptr, 0, nullptr,
                                     nullptr);
}

uint64_t load(const CodeObject& object, Memory& memory) {
  std::string image(object.segments.back().address + object.segments.back().size, 0);
  uint64_t writableFrom = image.size();
  for (const Segment& segment : object.segments) {
    segment.contents.copy(image.data() + segment.address, segment.size);
    if (segment.isWritable) writableFrom = std::min(writableFrom, segment.address);
  }
  const uint64_t address = memory.add("the code object", image, writableFrom, kPageBytes);
  for (const AddressField& field : object.addressFields) {
    const uint64_t value = (address + field.target) >> field.shift;
    std::memcpy(memory.at(address + field.address, field.bytes, Access::Read), &value, field.bytes);
  }
  return address;
}

}  // namespace

Program::Program(const CodeObject& object, const Model& model, unsigned lanes, Memory& memory)
    : object_(object),
      model_(model),
      address_(load(object, memory)),
      disassembler_(createDisassembler(model, lanes), LLVMDisasmDispose) {
  if (!disassembler_) fail("LLVM has no disassembler for ", model.name);
  for (const Segment& segment : object.segments) {
    if (segment.isExecutable) instructions_.resize((segment.address + segment.contents.size()) / 4);
  }
}

void Program::run(Wave& wave, unsigned count) {
  uint64_t pc = wave.pc;
  try {
    for (; count > 0 && wave.state == Wave::State::Running; --count) {
      pc = wave.pc;
      const Instruction& instruction = fetch(pc);
      wave.pc += instruction.size;
      ++wave.executed;
      instruction.action(wave);
      if (wave.pc != pc + instruction.size && codeAt(wave.pc).empty()) {
        fail("the jump to ", hex(wave.pc), " leaves the code");
      }
    }
  } catch (const Error& error) {
    throw error.within(describe(pc));
  }
}

std::string Program::describe(uint64_t pc) {
  const std::string_view code = codeAt(pc);
  return concat("at ", hex(pc - address_), code.empty() ? "" : concat(" (", list(code).text, ')'));
}

const Program::Instruction& Program::fetch(uint64_t pc) {
  const uint64_t index = (pc - address_) / 4;
  if (index < instructions_.size() && instructions_[index]) return *instructions_[index];
  const std::string_view code = codeAt(pc);
  if (code.empty()) fail("the wave has run past the end of the code");
  const Listing listing = list(code);
  if (listing.size == 0) fail("unknown instruction");
  instructions_[index] =
      std::make_unique<Instruction>(Instruction{listing.size, actionFor(listing)});
  return *instructions_[index];
}

std::string_view Program::codeAt(uint64_t pc) const {
  for (const Segment& segment : object_.segments) {
    const uint64_t offset = pc - address_ - segment.address;
    if (!segment.isExecutable || offset >= segment.contents.size()) continue;
    if (pc % 4 == 0 && segment.contents.size() - offset >= 4)
      return segment.contents.substr(offset);
  }
  return {};
}

Program::Listing Program::list(std::string_view code) const {
  std::array<uint8_t, 16> bytes{};
  const size_t available = code.copy(reinterpret_cast<char*>(bytes.data()), bytes.size());
  std::array<char, 512> line{};
  Listing listing;
  std::memcpy(&listing.firstWord, bytes.data(), 4);
  listing.size = LLVMDisasmInstruction(disassembler_.get(), bytes.data(), available, 0, line.data(),
                                       line.size());
  listing.text = listing.size == 0 ? ".long " + hex(listing.firstWord) : line.data();
  listing.text.erase(0, listing.text.find_first_not_of(" \t"));
  listing.text.erase(listing.text.find_last_not_of(' ') + 1);
  return listing;
}

Action Program::actionFor(const Listing& listing) const {
  const std::string_view text = listing.text;
  const size_t join = text.find("::");
  Statement statement(text.substr(0, join), listing.firstWord);
  if (join != std::string_view::npos) {
    Statement second(text.substr(join + 2), listing.firstWord);
    Action action = dualAction(statement, second, model_);
    statement.finish();
    second.finish();
    return action;
  }
  for (const auto family :
       {vectorAction, scalarAction, transferAction, crossLaneAction, controlAction, atomicAction}) {
    if (Action action = family(statement, model_)) {
      statement.finish();
      return action;
    }
  }
  fail("the simulator does not know this instruction");
}

}  // namespace lathe::tools::gpu
