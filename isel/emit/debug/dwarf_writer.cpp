#include "isel/emit/debug/dwarf_writer.h"

#include <algorithm>

#include "isel/emit/object_builder.h"

namespace lathe::isel {

using namespace mir;
using namespace dwarf;

namespace {

constexpr std::string_view kInfo = ".debug_info";
constexpr std::string_view kAbbreviations = ".debug_abbrev";
constexpr std::string_view kLines = ".debug_line";
constexpr std::string_view kLocations = ".debug_loc";
constexpr std::string_view kRanges = ".debug_ranges";
constexpr uint16_t kVersion = 4;
/// Deeper scopes are left out, which bounds the recursion and the work for each instruction.
constexpr unsigned kDeepestScope = 200;

void endList(DebugBytes& list) { list.put<uint64_t>(0).put<uint64_t>(0); }

}  // namespace

void DwarfWriter::addFunction(const CompiledFunction::Debug& debug,
                              const runtime::UnwindEntry& code, Linkage linkage) {
  functions_.push_back({{code.section, code.offset}, code.size});
  addLines(*debug.info, debug.insts);
  gatherContents(*debug.info, debug.insts);
  addScope(debug, FunctionDebugInfo::kOutermost, linkage);
}

void DwarfWriter::addLines(const FunctionDebugInfo& debug, std::span<const PlacedInst> placed) {
  const auto& [start, size] = functions_.back();
  SourceLine last = {FileId(0), 1};
  uint32_t lastOffset = 0;
  const auto addRow = [&](uint32_t offset, SourceLine place) {
    if (place.file != last.file) lines_.put(kLineSetFile).putUnsigned(place.file.index() + 1);
    if (place.column != last.column) lines_.put(kLineSetColumn).putUnsigned(place.column);
    if (place.line != last.line)
      lines_.put(kLineAdvanceLine).putSigned(int64_t{place.line} - last.line);
    lines_.put(kLineAdvancePc).putUnsigned(offset - lastOffset).put(kLineCopy);
    last = place;
    lastOffset = offset;
  };
  const SourceLine head = debug.scopes[FunctionDebugInfo::kOutermost].place;
  if (head.line == 0) return;
  lines_.append({0, 9, kLineSetAddress});
  lines_.putAddress(start);
  addRow(0, head);
  bool isInPrologue = true;
  for (size_t at = 0; at < placed.size(); ++at) {
    const PointId point = debug.pointOf(placed[at].inst);
    const bool hasCode =
        placed[at].offset < (at + 1 < placed.size() ? placed[at + 1].offset : size);
    if (!hasCode || !point || debug.points[point].place.line == 0) continue;
    if (isInPrologue) lines_.put(kLinePrologueEnd);
    if (std::exchange(isInPrologue, false) || debug.points[point].place != last) {
      addRow(placed[at].offset, debug.points[point].place);
    }
  }
  lines_.put(kLineAdvancePc).putUnsigned(size - lastOffset).append({0, 1, kLineEndSequence});
}

void DwarfWriter::gatherContents(const FunctionDebugInfo& debug,
                                 std::span<const PlacedInst> placed) {
  contents_.assign(debug.scopes.size());
  Table<ScopeId, unsigned> depths;
  Table<ScopeId, ScopeId> shownAs;
  for (const ScopeId id : debug.scopes.ids()) {
    const ScopeId parent = debug.scopes[id].parent;
    depths.add(parent ? depths[parent] + 1 : 0);
    shownAs.add(depths[id] > kDeepestScope ? shownAs[parent] : id);
    if (parent && shownAs[id] == id) contents_[parent].scopes.push_back(id);
  }
  ScopeId current = FunctionDebugInfo::kOutermost;
  for (size_t at = 0; at < placed.size(); ++at) {
    const PointId point = debug.pointOf(placed[at].inst);
    if (point && debug.points[point].place.line != 0) current = shownAs[debug.points[point].scope];
    const Run run = {placed[at].offset,
                     at + 1 < placed.size() ? placed[at + 1].offset : functions_.back().second};
    for (ScopeId id = current; id && run.start < run.end; id = debug.scopes[id].parent) {
      std::vector<Run>& runs = contents_[id].runs;
      if (runs.empty() || runs.back().end != run.start) runs.push_back(run);
      runs.back().end = run.end;
    }
  }
  for (const DebugVariableId id : debug.variables.ids())
    contents_[debug.variables[id].scope].variables.push_back(id);
  // Arguments come first, in their order.
  for (Contents& contents : contents_) {
    std::ranges::sort(contents.variables, {}, [&](DebugVariableId id) {
      return std::pair(debug.variables[id].argument - 1, id);
    });
  }
}

/// The addresses in the list count from the start of the current function.
void DwarfWriter::startList(DebugBytes& list) const {
  list.put(~uint64_t{0});
  list.putAddress(functions_.back().first);
}

void DwarfWriter::addScope(const CompiledFunction::Debug& debug, ScopeId id, Linkage linkage) {
  const DebugScope& scope = debug.info->scopes[id];
  const Contents& contents = contents_[id];
  if (scope.parent && contents.runs.empty()) return;
  Entry entry(!scope.parent        ? Tag::Function
              : scope.name.empty() ? Tag::Block
                                   : Tag::InlinedFunction,
              true);
  entry.name(scope.name).type(scope.result);
  if (scope.place.line != 0) {
    entry.number(scope.parent ? Attribute::CallFile : Attribute::DeclaredFile,
                 scope.place.file.index() + 1);
    entry.number(scope.parent ? Attribute::CallLine : Attribute::DeclaredLine, scope.place.line);
  }
  if (scope.parent) {
    entry.add(Attribute::Ranges, Form::SectionOffset).putOffset(kRanges, ranges_.size());
    startList(ranges_);
    for (const Run& run : contents.runs) ranges_.put<uint64_t>(run.start).put<uint64_t>(run.end);
    endList(ranges_);
  } else {
    entry.add(Attribute::LowPc, Form::Address).putAddress(functions_.back().first);
    entry.number(Attribute::HighPc, functions_.back().second);
    if (linkage != Linkage::Internal) {
      entry.add(Attribute::IsExternal, Form::Present);
    }
  }
  entries_.add(entry);
  for (const DebugVariableId variable : contents.variables) {
    addVariable(debug.info->variables[variable], debug.ranges[variable]);
  }
  for (const ScopeId inner : contents.scopes) addScope(debug, inner, linkage);
  entries_.endChildren();
}

void DwarfWriter::addVariable(const DebugVariable& variable,
                              std::span<const VariableRange> ranges) {
  Entry entry(variable.argument != 0 ? Tag::Parameter : Tag::Variable);
  entry.name(variable.name).type(variable.type);
  if (ranges.size() == 1 && ranges[0].start == 0 && ranges[0].end == functions_.back().second) {
    entry.add(Attribute::Location, Form::Expression)
        .putUnsigned(ranges[0].location.size())
        .append(ranges[0].location);
  } else if (!ranges.empty()) {
    entry.add(Attribute::Location, Form::SectionOffset).putOffset(kLocations, locations_.size());
    startList(locations_);
    for (const VariableRange& range : ranges) {
      locations_.put<uint64_t>(range.start).put<uint64_t>(range.end);
      locations_.put<uint16_t>(range.location.size()).append(range.location);
    }
    endList(locations_);
  }
  entries_.add(entry);
}

DebugBytes DwarfWriter::unitOf(ObjectBuilder& builder) {
  const ModuleDebugInfo& module = *builder.module_->debug;
  for (const DebugGlobal& global : module.globals) {
    const runtime::Symbol& symbol = builder.object_.symbols[global.symbol];
    if (!symbol.section) continue;
    Entry entry(Tag::Variable);
    DebugBytes& location =
        entry.name(global.name).type(global.type).add(Attribute::Location, Form::Expression);
    location.append({9, kOpAddr});
    location.putAddress({symbol.section, symbol.offset});
    entries_.add(entry);
  }
  Entry head(Tag::Unit, true);
  head.add(Attribute::Producer, Form::String).putString("Lathe");
  head.name(module.files.empty() ? "" : module.files[FileId(0)]);
  head.number(Attribute::Language, module.isCxx ? kLanguageCxx : kLanguageC99);
  head.add(Attribute::Lines, Form::SectionOffset).putOffset(kLines, 0);
  head.add(Attribute::LowPc, Form::Address).put<uint64_t>(0);
  head.add(Attribute::Ranges, Form::SectionOffset).putOffset(kRanges, ranges_.size());
  for (const auto& [start, size] : functions_) {
    ranges_.putAddress(start);
    ranges_.putAddress({start.section, start.offset + size});
  }
  endList(ranges_);

  DebugBytes unit;
  unit.put<uint32_t>(0).put(kVersion);
  unit.putOffset(kAbbreviations, 0);
  unit.put<uint8_t>(8);
  const DebugBytes children = std::exchange(entries_.bytes, {});
  entries_.add(head);
  entries_.bytes.splice(children);
  entries_.addTypes(module, unit.size());
  entries_.endChildren();
  unit.splice(entries_.bytes);
  unit.putAt<uint32_t>(0, unit.size() - 4);
  return unit;
}

DebugBytes DwarfWriter::lineTableOf(const ModuleDebugInfo& module) const {
  constexpr size_t kHeaderLengthField = 6;
  DebugBytes table;
  table.put<uint32_t>(0).put(kVersion).put<uint32_t>(0);
  // Steps of one byte, every row a statement, and the parameters of special opcodes, which go
  // unused.
  table.append({1, 1, 1, 0, 1, 13});
  // The operands of each standard opcode, and no directories.
  table.append({0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0});
  for (const std::string& file : module.files)
    table.putString(file.empty() ? "?" : file).append({0, 0, 0});
  table.put<uint8_t>(0);
  table.putAt<uint32_t>(kHeaderLengthField, table.size() - kHeaderLengthField - 4);
  table.splice(lines_);
  table.putAt<uint32_t>(0, table.size() - 4);
  return table;
}

void DwarfWriter::finish(ObjectBuilder& builder) {
  runtime::Object& object = builder.object_;
  std::map<runtime::SectionId, SymbolId> starts;
  const auto startOf = [&](runtime::SectionId section) {
    SymbolId& symbol = starts[section];
    if (!symbol) symbol = builder.addPrivateSymbol({section, 0});
    return symbol;
  };
  const auto sectionNamed = [&](std::string_view name) {
    return object.sectionNamed(name, runtime::SectionKind::Debug);
  };
  const auto add = [&](std::string_view name, const DebugBytes& contents) {
    std::vector<runtime::Relocation> relocations;
    relocations.reserve(contents.addresses.size());
    for (const auto& [field, place] : contents.addresses) {
      relocations.push_back({field, static_cast<int64_t>(place.offset), startOf(place.section)});
    }
    // Only a linker joins these sections to those of other objects.
    for (const auto& [field, target] :
         builder.options_.forJit ? std::span<const DebugBytes::Offset>() : contents.offsets) {
      uint32_t offset = 0;
      std::memcpy(&offset, &contents.bytes[field], sizeof offset);
      relocations.push_back(
          {field, offset, startOf(sectionNamed(target)), runtime::RelocationKind::Absolute32});
    }
    runtime::Section& section = object.sections[sectionNamed(name)];
    section.bytes = contents.bytes;
    section.relocations = std::move(relocations);
  };
  add(kInfo, unitOf(builder));
  add(kAbbreviations, DebugBytes{{entries_.abbreviations()}});
  add(kLines, lineTableOf(*builder.module_->debug));
  add(kLocations, locations_);
  add(kRanges, ranges_);
}

}  // namespace lathe::isel
