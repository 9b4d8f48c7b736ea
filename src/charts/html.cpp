#include "charts/html.h"

#include <fmt/format.h>

#include <cmath>

#include "base/wording.h"

namespace tightfit {
namespace {

std::string_view cut(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return text;
  while (most_bytes > 0 && (static_cast<unsigned char>(text[most_bytes]) & 0xc0U) == 0x80) --most_bytes;
  return text.substr(0, most_bytes);
}

// Returns the code of the first character of `text` if it overrides the direction of writing, and else 0.
unsigned direction_control(std::string_view text) {
  if (text.size() < 3 || text[0] != '\xe2') return 0;
  const auto bits = [&](size_t at) { return static_cast<unsigned char>(text[at]) & 0x3fU; };
  const unsigned code = 0x2000U | bits(1) << 6U | bits(2);
  return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ? code : 0;
}

void append_escaped(std::string& html, std::string_view text) {
  const std::string shown = printable(text);
  for (size_t at = 0; at < shown.size(); ++at) {
    if (const unsigned code = direction_control(std::string_view(shown).substr(at))) {
      html += fmt::format("\\u{:04x}", code);
      at += 2;
    } else if (std::string_view("&<>\"'").find(shown[at]) != std::string_view::npos) {
      html += fmt::format("&#{};", static_cast<int>(shown[at]));
    } else {
      html += shown[at];
    }
  }
}

}  // namespace

std::string escaped(std::string_view text, size_t most_bytes) {
  std::string html;
  append_escaped(html, cut(text, most_bytes));
  if (text.size() > most_bytes) html += "…";
  return html;
}

std::string escaped_lines(std::string_view text, size_t most_bytes) {
  std::string html;
  for (size_t end = text.find('\n'); end < most_bytes; end = text.find('\n')) {
    append_escaped(html, text.substr(0, end));
    html += '\n';
    text.remove_prefix(end + 1);
    most_bytes -= end + 1;
  }
  return html + escaped(text, most_bytes);
}

std::string shown_number(double value) { return shown_number(value, FigureFormat({&value, 1})); }

std::string shown_number(double value, const FigureFormat& format) { return std::isnan(value) ? "–" : format(value); }

std::string element(std::string_view tag, std::string_view content, std::string_view style) {
  if (style.empty()) return fmt::format("<{0}>{1}</{0}>", tag, content);
  return fmt::format(R"(<{0} class="{2}">{1}</{0}>)", tag, content, style);
}

std::string remark(std::string_view content) { return element("p", content, "remark"); }

std::string remark_on_rest(size_t shown, size_t all, std::string_view what) {
  if (shown >= all) return "";
  return remark(fmt::format("These are the first {} of {} {}.", shown, with_commas(static_cast<int64_t>(all)), what));
}

std::string section(std::string_view id, std::string_view title, std::string_view content) {
  if (content.empty()) return "";
  return fmt::format("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, title, content);
}

std::string card(std::string_view title, std::string_view detail, std::string_view content, std::string_view style) {
  const std::string caption = element("figcaption", element("b", title) + element("span", detail));
  return element("figure", caption + std::string(content), style) + '\n';
}

void HtmlTable::add_row(std::span<const std::string> cells) {
  rows_ += "<tr>";
  for (size_t i = 0; i < cells.size(); ++i) rows_ += element("td", cells[i], columns_.at(i).style);
  rows_ += "</tr>\n";
}

std::string HtmlTable::html() const {
  std::string titles;
  for (const Column& column : columns_) titles += element("th", column.title, column.style);
  return element("div", element("table", element("thead", element("tr", titles)) + element("tbody", rows_)), "sheet");
}

}  // namespace tightfit
