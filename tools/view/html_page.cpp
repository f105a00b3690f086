#include "tools/view/html_page.h"

#include <set>

#include "mir/text/spelling.h"
#include "runtime/debug/printable.h"
#include "support/error.h"

namespace lathe::tools {
namespace {

constexpr std::string_view kStyle = R"css(
:root {
  color-scheme: light dark;
  --paper: #fff; --panel: #f6f7f9; --rule: #d5d9e0; --ink: #1c2128; --faint: #5d6673;
  --bank1: #0b5cd5; --bank2: #b84700; --bank3: #12793a; --chosen: #ffe36e;
}
@media (prefers-color-scheme: dark) {
  :root {
    --paper: #14171c; --panel: #1c2027; --rule: #363d48; --ink: #e3e7ec; --faint: #9aa4b2;
    --bank1: #79b4ff; --bank2: #ffa657; --bank3: #6fdd8b; --chosen: #5c4d00;
  }
}
body { margin: 16px; background: var(--paper); color: var(--ink); font: 14px system-ui, sans-serif; }
h1 { margin: 0 0 4px; font-size: 18px; }
h2 { margin: 20px 0 8px; font: bold 15px ui-monospace, monospace; }
p, nav { margin: 4px 0; color: var(--faint); }
nav { max-height: 6em; overflow: auto; }
nav a { margin-right: 8px; color: inherit; }
section { content-visibility: auto; contain-intrinsic-size: auto 500px; }
summary { padding: 6px 10px; font-weight: 600; cursor: pointer; white-space: nowrap; }
details { border: 1px solid var(--rule); border-radius: 6px; background: var(--panel); }
pre {
  position: relative; max-height: 75vh; margin: 0; padding: 4px 10px 10px; overflow: auto;
  color: var(--faint); font: 12px/1.45 ui-monospace, monospace;
}
.stages { display: flex; gap: 8px; margin-bottom: 8px; overflow-x: auto; }
.stages details { flex: none; max-width: 520px; }
.stages details:not([open]) summary { padding: 10px 6px; writing-mode: vertical-lr; }
.opcode, .label, .bank0 { color: var(--ink); }
.label { font-weight: bold; }
.bank1 { color: var(--bank1); }
.bank2 { color: var(--bank2); }
.bank3 { color: var(--bank3); }
[data-value] { border-radius: 3px; cursor: pointer; }
[data-value]:hover { text-decoration: underline; }
.chosen { background: var(--chosen); box-shadow: 0 0 0 2px var(--chosen); }
)css";

constexpr std::string_view kScript = R"js(
document.addEventListener("click", (event) => {
  if (event.target.closest("summary")) return;
  const clicked = event.target.closest("[data-value]");
  const isNew = clicked && !clicked.classList.contains("chosen");
  for (const span of document.querySelectorAll(".chosen")) span.classList.remove("chosen");
  if (!isNew) return;
  for (const listing of clicked.closest("section").querySelectorAll("pre")) {
    const spans = listing.querySelectorAll(`[data-value="${clicked.dataset.value}"]`);
    for (const span of spans) span.classList.add("chosen");
    if (spans.length > 0 && !listing.contains(clicked)) {
      listing.scrollTop = spans[0].offsetTop - listing.clientHeight / 3;
    }
  }
});
)js";

struct Escaped {
  std::string_view text;
};

void appendTo(std::string& page, Escaped escaped) {
  for (const char byte : escaped.text) {
    switch (byte) {
      case '&': page += "&amp;"; break;
      case '<': page += "&lt;"; break;
      case '>': page += "&gt;"; break;
      case '"': page += "&quot;"; break;
      default: page += byte;
    }
  }
}

std::string classOf(mir::Bank bank) { return concat("bank", static_cast<unsigned>(bank)); }

std::string markupOf(const Span& span) {
  const auto element = [&](const std::string& attributes) {
    return concat("<span ", attributes, '>', Escaped{span.text}, "</span>");
  };
  switch (span.kind) {
    case Span::Kind::Plain: break;
    case Span::Kind::Opcode: return element("class=opcode");
    case Span::Kind::Label: return element("class=label");
    case Span::Kind::Value:
      return element(concat("class=", classOf(span.bank),
                            span.value ? concat(" data-value=", span.value.index()) : ""));
  }
  return concat(Escaped{span.text});
}

std::string sectionOf(const History& history) {
  std::string text = concat("<section id=f", history.symbol.index(), ">\n<h2>",
                            Escaped{history.name}, "</h2>\n<div class=stages>\n");
  std::string before;
  for (const History::Step& step : history.steps) {
    std::string code;
    for (const Span& span : step.listing) code += markupOf(span);
    // A pass that did nothing starts folded.
    const bool isIdle = code == before && step.remarks.empty();
    text +=
        concat(isIdle ? "<details>" : "<details open>", "<summary>", step.pass, "</summary><pre>",
               Escaped{step.remarks}, step.remarks.empty() ? "" : "\n", code, "</pre></details>\n");
    before = std::move(code);
  }
  text += "</div>\n";
  if (!history.bankExplanation.empty()) {
    text += concat("<details><summary>Why these banks</summary><pre>",
                   Escaped{history.bankExplanation}, "</pre></details>\n");
  }
  return text + "</section>\n";
}

std::string legendOf(const mir::Machine& machine, std::span<const History> histories) {
  std::set<mir::Bank> banks;
  for (const History& history : histories) {
    for (const History::Step& step : history.steps) {
      for (const Span& span : step.listing) banks.insert(span.bank);
    }
  }
  banks.erase(mir::Bank::None);
  std::string text = banks.empty() ? "" : " Banks:";
  for (const mir::Bank bank : banks) {
    text += concat(" <b class=", classOf(bank), '>', mir::text::banksOf(machine)[bank], "</b>");
  }
  return text;
}

}  // namespace

std::string htmlPage(std::string_view title, const mir::Machine& machine,
                     std::span<const History> histories) {
  const std::string heading = concat(Escaped{runtime::printable(title)});
  std::string page = concat(
      "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n<title>",
      heading, "</title>\n<style>", kStyle, "</style>\n<h1>", heading, "</h1>\n<p>",
      histories.empty()
          ? "It defines no function."
          : "Click a value to follow it through the stages, or a stage's name to fold it away.",
      legendOf(machine, histories), "</p>\n");
  if (histories.size() > 1) {
    page += "<nav>\n";
    for (const History& history : histories) {
      page += concat("<a href=#f", history.symbol.index(), '>', Escaped{history.name}, "</a>\n");
    }
    page += "</nav>\n";
  }
  for (const History& history : histories) page += sectionOf(history);
  return concat(page, "<script>", kScript, "</script>\n</html>\n");
}

}  // namespace lathe::tools
