#include "charts/confusion.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "base/wording.h"
#include "charts/html.h"
#include "data/splits/split.h"

namespace tightfit {
namespace {

constexpr size_t kMostInMatrix = 24;
// More names than this do not fit side by side, so they are written vertically.
constexpr size_t kMostLevelNames = 7;
constexpr size_t kMostInTable = 200;
constexpr size_t kLongestInMatrix = 32;

struct ClassCounts {
  int64_t rows = 0;
  int64_t predicted = 0;
  int64_t hits = 0;

  int64_t mistakes() const { return rows + predicted - 2 * hits; }
  double f1() const { return static_cast<double>(2 * hits) / static_cast<double>(rows + predicted); }
};

double share(int64_t part, int64_t whole) {
  return whole == 0 ? NAN : static_cast<double>(part) / static_cast<double>(whole);
}

template <class Visit>
void visit_classes(const ScoredRows& set, Visit visit) {
  for (size_t index = 0; index < set.rows.size(); ++index) {
    if (!std::isnan(set.target(index, 0))) visit(set.true_class(index), set.predicted_class(index));
  }
}

std::vector<ClassCounts> count_classes(const ScoredRows& set) {
  std::vector<ClassCounts> counts(set.scheme().classes.size());
  visit_classes(set, [&](size_t actual, size_t predicted) {
    ++counts[actual].rows;
    ++counts[predicted].predicted;
    if (actual == predicted) ++counts[actual].hits;
  });
  return counts;
}

// Returns the classes with the most mistakes, in their original order.
std::vector<uint32_t> classes_to_name(const ScoredRows& set) {
  const std::vector<ClassCounts> counts = count_classes(set);
  std::vector<uint32_t> classes = all_rows(counts.size());
  std::ranges::stable_sort(classes, std::greater{}, [&](uint32_t one) { return counts[one].mistakes(); });
  classes.resize(std::min(classes.size(), kMostInMatrix));
  std::ranges::sort(classes);
  return classes;
}

std::string matrix_cell(int64_t count, int64_t row_total, std::string_view kind) {
  if (count == 0) return element("td", "0", "none");
  const double part = share(count, row_total);
  return fmt::format(R"(<td class="{}" style="--share:{:.2f}" title="{:.1f}% of its row">{}</td>)", kind, part,
                     100 * part, with_commas(count));
}

}  // namespace

std::string confusion_card(const ScoredRows& set) {
  const std::vector<std::string>& classes = set.scheme().classes;
  const std::vector<uint32_t> named = classes_to_name(set);
  std::vector<std::string> names;
  names.reserve(named.size() + 1);
  std::vector<size_t> place(classes.size(), named.size());
  for (const uint32_t one : named) {
    place[one] = names.size();
    names.push_back(escaped(classes[one], kLongestInMatrix));
  }
  const bool pools = named.size() < classes.size();
  if (pools) names.push_back(element("i", counted(std::ssize(classes) - std::ssize(named), "other")));

  const size_t size = names.size();
  std::vector<int64_t> cells(size * size);
  std::vector<int64_t> totals(size);
  visit_classes(set, [&](size_t actual, size_t predicted) {
    ++cells[place[actual] * size + place[predicted]];
    ++totals[place[actual]];
  });

  std::string titles = element("th", "true ↓ predicted&nbsp;→", "corner");
  for (const std::string& name : names) titles += element("th", element("span", name));
  std::string rows;
  for (size_t actual = 0; actual < size; ++actual) {
    std::string row = element("th", names[actual]);
    for (size_t predicted = 0; predicted < size; ++predicted) {
      const char* kind = actual != predicted ? "miss" : actual < named.size() ? "hit" : "pooled";
      row += matrix_cell(cells[actual * size + predicted], totals[actual], kind);
    }
    rows += element("tr", row);
  }
  const std::string table = element("table", element("thead", element("tr", titles)) + element("tbody", rows),
                                    size > kMostLevelNames ? "matrix dense" : "matrix");
  const std::string detail = set.width() == 1 ? "at a probability of 0.5"
                             : pools          ? fmt::format("the {} classes with the most mistakes", named.size())
                                              : "shaded by the share of each row";
  return card("Confusion matrix", detail, element("div", table, "scroll"), "confusion");
}

std::string class_table(const ScoredRows& set) {
  const std::vector<ClassCounts> counts = count_classes(set);
  std::vector<uint32_t> classes = all_rows(counts.size());
  std::erase_if(classes, [&](uint32_t one) { return counts[one].rows + counts[one].predicted == 0; });
  std::ranges::stable_sort(classes, {}, [&](uint32_t one) { return counts[one].f1(); });
  HtmlTable table({{"class, weakest first", "name"}, {"rows"}, {"precision"}, {"recall"}, {"f1"}});
  const size_t shown = std::min(classes.size(), kMostInTable);
  for (const uint32_t number : std::span(classes).first(shown)) {
    const ClassCounts& one = counts[number];
    table.add_row(std::array{escaped(set.scheme().classes[number]), with_commas(one.rows),
                             shown_number(share(one.hits, one.predicted)), shown_number(share(one.hits, one.rows)),
                             shown_number(one.f1())});
  }
  return element("div", table.html() + remark_on_rest(shown, classes.size(), "classes"), "classes");
}

}  // namespace tightfit
