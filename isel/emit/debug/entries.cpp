#include "isel/emit/debug/entries.h"

namespace lathe::isel {

using dwarf::Attribute;
using dwarf::Form;
using dwarf::Tag;
using mir::DebugType;

void DebugBytes::splice(const DebugBytes& more) {
  const auto moveOver = [&](auto& to, const auto& from) {
    for (auto each : from) {
      each.field += size();
      to.push_back(each);
    }
  };
  moveOver(addresses, more.addresses);
  moveOver(offsets, more.offsets);
  moveOver(typeUses, more.typeUses);
  append(more.bytes);
}

Entry& Entry::name(std::string_view name) {
  if (!name.empty()) add(Attribute::Name, Form::String).putString(name);
  return *this;
}

Entry& Entry::type(mir::DebugTypeId type) {
  if (!type) return *this;
  values_.typeUses.push_back({values_.size(), type});
  add(Attribute::Type, Form::Reference).put<uint32_t>(0);
  return *this;
}

void Entries::add(const Entry& entry) {
  bytes.putUnsigned(codes_.try_emplace(entry.shape_.bytes, codes_.size() + 1).first->second);
  bytes.splice(entry.values_);
}

std::vector<uint8_t> Entries::abbreviations() const {
  ByteWriter out;
  for (const auto& [shape, code] : codes_) out.putUnsigned(code).append(shape).put<uint16_t>(0);
  return out.put<uint8_t>(0).bytes;
}

void Entries::addType(const DebugType& type) {
  using enum DebugType::Kind;
  /// From Signed to Float.
  constexpr std::array<uint8_t, 5> kEncodings = {0x05, 0x07, 0x02, 0x06, 0x04};
  /// From Pointer on.
  constexpr std::array kTags = {Tag::Pointer, Tag::Reference, Tag::Constant, Tag::Typedef,
                                Tag::Array,   Tag::Structure, Tag::Union,    Tag::Enumeration};
  const auto kind = static_cast<size_t>(type.kind);
  const bool hasChildren = type.kind >= Array;
  Entry entry(type.kind < Pointer ? Tag::BaseType : kTags[kind - kEncodings.size()], hasChildren);
  entry.name(type.name).type(type.base);
  if (type.kind < Pointer) entry.number(Attribute::Encoding, kEncodings[kind]);
  if (type.bytes != 0 && (type.kind < Constant || type.kind > Array)) {
    entry.number(Attribute::ByteSize, type.bytes);
  } else if (type.kind > Array) {
    entry.add(Attribute::IsDeclaration, Form::Present);
  }
  add(entry);
  if (type.kind == Array) add(Entry(Tag::Subrange).number(Attribute::Count, type.count));
  for (const DebugType::Member& member : type.members) {
    Entry child(type.kind == Enumeration ? Tag::Enumerator
                : member.isBase          ? Tag::Inheritance
                                         : Tag::Member);
    child.name(member.name).type(member.type);
    if (type.kind == Enumeration) {
      child.add(Attribute::ConstantValue, Form::Signed).putSigned(member.offset);
    } else if (member.bits != 0) {
      child.number(Attribute::BitSize, member.bits).number(Attribute::BitOffset, member.offset);
    } else {
      child.number(Attribute::MemberOffset, member.offset / 8);
    }
    add(child);
  }
  if (hasChildren) endChildren();
}

void Entries::addTypes(const mir::ModuleDebugInfo& module, size_t unitHeaderBytes) {
  Table<mir::DebugTypeId, uint32_t> offsets;
  for (const DebugType& type : module.types) {
    offsets.add(unitHeaderBytes + bytes.size());
    addType(type);
  }
  for (const auto& [field, type] : bytes.typeUses) bytes.putAt(field, offsets[type]);
}

}  // namespace lathe::isel
