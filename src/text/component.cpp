#include "text/component.h"

#include "base/error.h"

namespace tightfit::text {
namespace {

// Pre-tokenizer steps call one another, so their number bounds the depth of the stack.
constexpr size_t kMaxSteps = 256;

void collect_steps(const JsonFields& component, std::string_view members_key, std::vector<JsonFields>& steps) {
  if (component.text("type", "") == "Sequence") {
    for (const JsonFields& member : objects_at(component, members_key)) collect_steps(member, members_key, steps);
  } else {
    if (steps.size() == kMaxSteps) refuse_damaged(component.place(), fmt::format("has over {} steps", kMaxSteps));
    steps.push_back(component);
  }
}

}  // namespace

void refuse_damaged(std::string_view place, std::string_view fault) {
  refuse("{}: {}.\nCorrect the file, or download it again.", place, fault);
}

void refuse_unsupported(std::string_view place, std::string_view name, std::string_view known) {
  refuse("{}: {:?} is not supported.\nChoose a tokenizer that uses only {}.", place, name, known);
}

std::string required_text(const JsonFields& fields, std::string_view key) {
  if (!fields.has(key)) refuse_damaged(fields.place(), fmt::format("\"{}\" is missing", key));
  return fields.text(key, "");
}

JsonFields object_at(const JsonFields& fields, std::string_view key) {
  return {fields.json()[key], fmt::format("{}, {}", fields.place(), key)};
}

const Json::Array& list_at(const JsonFields& fields, std::string_view key) {
  static const Json::Array empty;
  if (!fields.has(key)) return empty;
  const auto* items = fields.json()[key].get_if<Json::Array>();
  if (items == nullptr) refuse_damaged(fields.place(), fmt::format("\"{}\" is not a list", key));
  return *items;
}

std::vector<JsonFields> objects_at(const JsonFields& fields, std::string_view key) {
  std::vector<JsonFields> objects;
  for (const Json& item : list_at(fields, key)) objects.emplace_back(item, fmt::format("{}, {}", fields.place(), key));
  return objects;
}

std::vector<JsonFields> steps_at(const JsonFields& fields, std::string_view key, std::string_view members_key) {
  std::vector<JsonFields> steps;
  if (fields.has(key)) collect_steps(object_at(fields, key), members_key, steps);
  return steps;
}

int32_t token_id(const Json& value, std::string_view place) {
  const auto* id = value.get_if<int64_t>();
  if (id == nullptr || *id < 0 || *id > kMaxTokenId) {
    refuse_damaged(place, fmt::format("{:.60} is not a token id", value.dump()));
  }
  return static_cast<int32_t>(*id);
}

}  // namespace tightfit::text
