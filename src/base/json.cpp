#include "base/json.h"

#include <simdjson.h>

#include <cmath>

#include "base/error.h"

namespace tightfit {
namespace {

Json convert(simdjson::dom::element element) {
  using Kind = simdjson::dom::element_type;
  switch (element.type()) {
    case Kind::ARRAY: {
      Json::Array items;
      for (const auto item : simdjson::dom::array(element)) items.push_back(convert(item));
      return items;
    }
    case Kind::OBJECT: {
      Json::Object members;
      for (const auto member : simdjson::dom::object(element)) members.emplace_back(member.key, convert(member.value));
      return members;
    }
    case Kind::INT64:
      return static_cast<int64_t>(element);
    case Kind::UINT64:
    case Kind::DOUBLE:
      return static_cast<double>(element);
    case Kind::BIGINT:  // Transformers writes 1e30 in full for "no limit".
      return std::strtod(std::string(element.get_bigint().value()).c_str(), nullptr);
    case Kind::STRING:
      return static_cast<std::string_view>(element);
    case Kind::BOOL:
      return static_cast<bool>(element);
    default:
      return {};
  }
}

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    // JSON may go to a terminal, which also obeys U+007F to U+009F.
    const bool ends_a_control = byte >= 0x80 && byte < 0xa0 && out.back() == '\xc2';
    if (ends_a_control) out.pop_back();
    if (letter == '"' || letter == '\\') out += '\\';
    if (byte < 0x20 || byte == 0x7f || ends_a_control) {
      out += letter == '\n' ? "\\n" : fmt::format("\\u{:04x}", static_cast<int>(byte));
    } else {
      out += letter;
    }
  }
  out += '"';
}

void append_number(std::string& out, double number) {
  const std::string digits = std::isfinite(number) ? fmt::format("{}", number) : "null";
  out += digits;
  // Transformers checks the types of config values, so 0.0 must not come back as an integer.
  if (digits.find_first_of(".en") == std::string::npos) out += ".0";
}

void start_line(std::string& out, int indent, int depth) {
  if (indent > 0) out.append("\n").append(static_cast<size_t>(indent) * static_cast<size_t>(depth), ' ');
}

}  // namespace

Json Json::parse(std::string_view text, std::string_view place) {
  simdjson::dom::parser parser;
  parser.number_as_string(true);
  const simdjson::padded_string padded(text);
  simdjson::dom::element root;
  simdjson::error_code error = parser.allocate(text.size(), kMostDepth + 1);
  if (error == simdjson::SUCCESS) error = parser.parse(padded).get(root);
  if (error == simdjson::DEPTH_ERROR)
    refuse("{}: the JSON is nested more than {} deep, which is the limit.\nCorrect it, or download it again.", place,
           kMostDepth);
  if (error != simdjson::SUCCESS) {
    refuse("{}: is not valid JSON ({}).\nCorrect it, or download it again.", place, simdjson::error_message(error));
  }
  return convert(root);
}

Json Json::load(const Path& path) { return parse(read_file(path), path.string()); }

std::string Json::dump(int indent) const {
  std::string out;
  dump_to(out, indent, 0);
  return out;
}

void Json::dump_to(std::string& out, int indent, int depth) const {
  const auto append_all = [&](char open, const auto& items, char close, auto append_item) {
    out += open;
    for (const auto& item : items) {
      if (&item != items.data()) out += indent > 0 ? "," : ", ";
      start_line(out, indent, depth + 1);
      append_item(item);
    }
    if (!items.empty()) start_line(out, indent, depth);
    out += close;
  };
  if (const auto* flag = get_if<bool>()) {
    out += *flag ? "true" : "false";
  } else if (const auto* integer = get_if<int64_t>()) {
    out += std::to_string(*integer);
  } else if (const auto* number = get_if<double>()) {
    append_number(out, *number);
  } else if (const auto* text = get_if<std::string>()) {
    append_quoted(out, *text);
  } else if (const auto* items = get_if<Array>()) {
    append_all('[', *items, ']', [&](const Json& item) { item.dump_to(out, indent, depth + 1); });
  } else if (const auto* members = get_if<Object>()) {
    append_all('{', *members, '}', [&](const auto& member) {
      append_quoted(out, member.first);
      out += ": ";
      member.second.dump_to(out, indent, depth + 1);
    });
  } else {
    out += "null";
  }
}

const Json& Json::operator[](std::string_view key) const {
  static const Json null;
  if (const auto* members = get_if<Object>()) {
    for (const auto& [name, value] : *members) {
      if (name == key) return value;
    }
  }
  return null;
}

void Json::set(std::string_view key, Json value) {
  if (is_null()) value_ = Object{};
  auto& members = std::get<Object>(value_);
  for (auto& member : members) {
    if (member.first == key) {
      member.second = std::move(value);
      return;
    }
  }
  members.emplace_back(key, std::move(value));
}

void Json::erase(std::string_view key) {
  if (auto* members = std::get_if<Object>(&value_)) {
    std::erase_if(*members, [&](const auto& member) { return member.first == key; });
  }
}

JsonFields::JsonFields(Json object, std::string place) : object_(std::move(object)), place_(std::move(place)) {
  if (object_.get_if<Json::Object>() == nullptr) {
    refuse("{}: is not a JSON object.\nCorrect it, or download it again.", place_);
  }
}

template <class T>
T JsonFields::field(std::string_view key, T fallback, std::string_view kind) const {
  const Json& value = object_[key];
  if (value.is_null()) return fallback;
  if (const T* typed = value.get_if<T>()) return *typed;
  refuse("{}: \"{}\" is {:.60}, and must be {}.\nCorrect the file.", place_, key, value.dump(), kind);
}

int64_t JsonFields::integer(std::string_view key, int64_t fallback) const {
  return field(key, fallback, "a whole number");
}

double JsonFields::number(std::string_view key, double fallback) const {
  if (const auto* whole = object_[key].get_if<int64_t>()) return static_cast<double>(*whole);
  return field(key, fallback, "a number");
}

bool JsonFields::flag(std::string_view key, bool fallback) const { return field(key, fallback, "true or false"); }

std::span<const Json> JsonFields::list(std::string_view key) const {
  const auto* items = object_[key].get_if<Json::Array>();
  if (items == nullptr && has(key)) refuse("{}: \"{}\" must be a list.\nCorrect the file.", place_, key);
  return items == nullptr ? std::span<const Json>() : *items;
}

std::vector<std::string> JsonFields::strings(std::string_view key) const {
  std::vector<std::string> strings;
  for (const Json& item : list(key)) {
    const auto* text = item.get_if<std::string>();
    if (text == nullptr) refuse("{}: \"{}\" must be a list of strings.\nCorrect the file.", place_, key);
    strings.push_back(*text);
  }
  return strings;
}

JsonFields JsonFields::object(std::string_view key) const {
  return {has(key) ? object_[key] : Json(Json::Object{}), fmt::format("{}, \"{}\"", place_, key)};
}

std::string JsonFields::text(std::string_view key, std::string_view fallback) const {
  return field(key, std::string(fallback), "a string");
}

}  // namespace tightfit
