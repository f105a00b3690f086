#include "mir/text/spelling.h"

#include "support/error.h"

namespace lathe::mir::text {
namespace {

std::string spell(std::string_view name, SymbolId symbol) {
  if (name.empty()) return concat('@', symbol.index());
  const bool isPlain = !isNumeral(name) && std::ranges::all_of(name, [](char c) {
    return isNameByte(c) && static_cast<unsigned char>(c) < 0x80;
  });
  return isPlain ? concat('@', name) : concat('@', Quoted{name});
}

}  // namespace

void appendTo(std::string& text, DataType data) {
  const Type type = data.type;
  if (type.isVector()) {
    text += concat('<', type.lanes(), " x ", DataType{type.element(), data.isFloat}, '>');
  } else if (type.isPointer()) {
    text += type == p0 ? "ptr" : concat(type);
  } else if (!data.isFloat) {
    text += concat('i', type.bits());
  } else {
    const auto* named = std::ranges::find(kFloatWords, type.bits(), &FloatWord::bits);
    text += named == kFloatWords.end() ? concat('f', type.bits()) : concat(named->word);
  }
}

void appendTo(std::string& text, Quoted quoted) {
  constexpr std::string_view kHexDigits = "0123456789ABCDEF";
  text += '"';
  for (const char c : quoted.bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\n') {
      text += "\\n";
    } else if (c == '"' || c == '\\') {
      text += {'\\', c};
    } else if (byte < ' ' || byte > '~') {
      text += {'\\', kHexDigits[byte >> 4], kHexDigits[byte & 15]};
    } else {
      text += c;
    }
  }
  text += '"';
}

std::string nameOf(const Module& module, SymbolId symbol) {
  return module.symbols().contains(symbol) ? spell(module.symbol(symbol).name, symbol) : "@?";
}

std::string nameOf(const Function& function, SymbolId symbol) {
  return function.hasSymbol(symbol) ? spell(function.symbolOf(symbol).name, symbol) : "@?";
}

std::string offsetText(int64_t offset) {
  if (offset == 0) return {};
  return offset > 0 ? concat(" + ", offset) : concat(" - ", -static_cast<uint64_t>(offset));
}

std::string linkageText(const Module& module, const Symbol& symbol) {
  std::string text;
  for (const std::string_view word :
       {symbol.isCommon ? "common" : kLinkages[symbol.linkage], kVisibilities[symbol.visibility],
        std::string_view(symbol.isFinal ? "dso_local" : "")}) {
    if (!word.empty()) text += concat(word, ' ');
  }
  if (symbol.isThreadLocal()) {
    const std::string_view model = kThreadModels[symbol.threadModel];
    text += model.empty() ? "thread_local " : concat("thread_local(", model, ") ");
  }
  if (!symbol.comdat.empty()) {
    text +=
        symbol.comdat == symbol.name ? "comdat " : concat("comdat(", Quoted{symbol.comdat}, ") ");
  }
  for (const auto& [word, field] : kSymbolWords) {
    if (symbol.*field) text += concat(word, ' ');
  }
  if (symbol.associated) text += concat("associated(", nameOf(module, symbol.associated), ") ");
  if (symbol.callBan != CallBan::None) {
    text += concat(kCallBans[symbol.callBan], '(', Quoted{symbol.callBanReason}, ") ");
  }
  return text;
}

}  // namespace lathe::mir::text
