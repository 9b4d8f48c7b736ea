#include "data/labels/tag_set.h"

#include <algorithm>
#include <array>
#include "data/cells/label_cells.h"

namespace tightfit {

namespace {

// Without an O, it is the only tag that has no prefix, or else 0 or false.
std::string_view name_of_outside(std::span<const std::string> names) {
  if (std::ranges::count(names, "O") > 0) return "O";
  const auto is_plain = [](const std::string& name) { return !parse_tag(name).has_prefix; };
  const auto is_nothing = [](const std::string& name) { return name == "0" || parse_truth(name) == 0.0; };
  const auto found = std::ranges::count_if(names, is_plain) == 1 ? std::ranges::find_if(names, is_plain)
                                                                 : std::ranges::find_if(names, is_nothing);
  return found != names.end() ? std::string_view(*found) : "O";
}

}  // namespace

TagSet::TagSet(std::span<const std::string> names)
    : outside_name_(name_of_outside(names)),
      has_bare_prefixes_(std::ranges::count(names, "B") > 0 && std::ranges::count(names, "O") > 0 &&
                         std::ranges::all_of(names, [](const std::string& name) {
                           return name.size() == 1 && name.find_first_of("BIOES") == 0;
                         })) {
  for (const std::string& name : names) {
    tags_.push_back(parse(name));
    if (tags_.back().position == TagPosition::outside) outside_ = tags_.size() - 1;
    if (tags_.back().position != TagPosition::outside) types_.push_back(tags_.back().type);
  }
  std::ranges::sort(types_);
  types_.erase(std::ranges::unique(types_).begin(), types_.end());
  type_numbers_.resize(size());
  tags_of_type_.resize(types_.size());
  for (size_t number = 0; number < size(); ++number) {
    if (tags_[number].position == TagPosition::outside) continue;
    type_numbers_[number] = find_type(tags_[number].type).value_or(0);
    tags_of_type_[type_numbers_[number]].push_back(number);
  }
}

Tag TagSet::parse(std::string_view name) const {
  if (name == outside_name_) return {};
  if (!has_bare_prefixes_ || name.size() != 1 || name.find_first_of("BIES") != 0) return parse_tag(name);
  return {parse_tag(std::string(name) + "-x").position, "entity", true};
}

std::optional<size_t> TagSet::find_type(std::string_view type) const {
  const auto found = std::ranges::lower_bound(types_, type);
  return found != types_.end() && *found == type ? std::optional<size_t>(found - types_.begin()) : std::nullopt;
}

size_t TagSet::tag_for(size_t type, bool is_first, bool is_last) const {
  using enum TagPosition;
  const TagPosition exact = is_first ? (is_last ? single : begin) : (is_last ? end : inside);
  const std::vector<size_t>& own = tags_of_type_[type];
  for (const TagPosition wanted : {exact, is_first ? begin : inside, inside}) {
    const auto found = std::ranges::find(own, wanted, [&](size_t number) { return tags_[number].position; });
    if (found != own.end()) return *found;
  }
  return own.front();
}

}  // namespace tightfit
