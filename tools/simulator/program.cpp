#include "tools/simulator/program.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include "support/error.h"
#include "tools/simulator/addressing.h"
#include "tools/simulator/mnemonics.h"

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
  const uint64_t size = object.segments.back().address + object.segments.back().size;
  const auto writable = std::ranges::find_if(object.segments, &Segment::isWritable);
  const uint64_t address =
      memory.addZeros("the code object", size,
                      writable == object.segments.end() ? size : writable->address, kPageBytes);
  for (const Segment& segment : object.segments)
    memory.load(address + segment.address, segment.contents);
  for (const AddressField& field : object.addressFields) {
    // In the order of AddressField::Origin.
    const std::array<uint64_t, 3> origins = {address, 0, kScratchAddress | kDescriptorIsSwizzled};
    const uint64_t value =
        (origins[static_cast<size_t>(field.origin)] + field.target) >> field.shift;
    memory.load(address + field.address, {reinterpret_cast<const char*>(&value), field.bytes});
  }
  return address;
}

}  // namespace

Program::Program(const CodeObject& object, const Model& model, unsigned lanes, Memory& memory)
    : model_(model), lanes_(lanes), address_(load(object, memory)) {
  for (const Segment& segment : object.segments) {
    if (!segment.isExecutable) continue;
    // As it is in memory, with its relocations applied.
    const uint64_t start = address_ + segment.address;
    const size_t size = segment.contents.size();
    Code& code = code_.emplace_back(Code{start, {memory.at(start, size, Access::Read), size}});
    code.instructions.resize(segment.contents.size() / 4);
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
      if (wave.pc != pc + instruction.size && !codeAt(wave.pc)) {
        fail("the jump to ", hex(wave.pc), " leaves the code");
      }
    }
  } catch (const Error& error) {
    throw error.within(describe(pc));
  }
}

std::string Program::describe(uint64_t pc) {
  const Code* code = codeAt(pc);
  return concat("at ", hex(pc - address_), code ? concat(" (", list(*code, pc).text, ')') : "");
}

const Program::Instruction& Program::fetch(uint64_t pc) {
  Code* code = codeAt(pc);
  if (!code) fail("the wave has run past the end of the code");
  std::unique_ptr<Instruction>& known = code->instructions[(pc - code->address) / 4];
  if (known) return *known;
  const Listing listing = list(*code, pc);
  if (listing.size == 0) fail("unknown instruction");
  known = std::make_unique<Instruction>(Instruction{listing.size, actionFor(listing)});
  return *known;
}

Program::Code* Program::codeAt(uint64_t pc) {
  for (Code& code : code_) {
    const uint64_t offset = pc - code.address;
    if (pc % 4 == 0 && offset < code.bytes.size() && code.bytes.size() - offset >= 4) return &code;
  }
  return nullptr;
}

Program::Listing Program::list(const Code& code, uint64_t pc) {
  if (!disassembler_) disassembler_ = {createDisassembler(model_, lanes_), LLVMDisasmDispose};
  if (!disassembler_) fail("LLVM has no disassembler for ", model_.name);
  std::array<uint8_t, 16> bytes{};
  const size_t available =
      code.bytes.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), pc - code.address);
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
  useCommonName(statement.mnemonic, model_);
  if (join != std::string_view::npos) {
    Statement second(text.substr(join + 2), listing.firstWord);
    useCommonName(second.mnemonic, model_);
    Action action = dualAction(statement, second, model_);
    statement.finish();
    second.finish();
    return action;
  }
  for (const auto family : {vectorAction, scalarAction, scalarFloatAction, matrixAction,
                            transferAction, crossLaneAction, controlAction, atomicAction}) {
    if (Action action = family(statement, model_)) {
      statement.finish();
      return action;
    }
  }
  fail("the simulator does not know this instruction");
}

}  // namespace lathe::tools::gpu
