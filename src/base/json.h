#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/files.h"

namespace tightfit {

// A JSON value that can be edited and written, for configs and reports. Objects keep their order.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  // Of any JSON that is read.
  static constexpr size_t kMostDepth = 100;

  Json() = default;
  Json(bool value) : value_(value) {}
  template <std::integral Integer>
  Json(Integer value) : value_(static_cast<int64_t>(value)) {}
  Json(double value) : value_(value) {}
  Json(const char* value) : value_(std::string(value)) {}
  Json(std::string_view value) : value_(std::string(value)) {}
  Json(std::string value) : value_(std::move(value)) {}
  Json(Array value) : value_(std::move(value)) {}
  Json(Object value) : value_(std::move(value)) {}

  // `place` names the text in an error.
  static Json parse(std::string_view text, std::string_view place);
  static Json load(const Path& path);
  // On one line when `indent` is 0. A number that is not finite becomes null.
  std::string dump(int indent = 0) const;

  // The value if it is a T (bool, int64_t, double, std::string, Array or Object), else null.
  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&value_);
  }
  bool is_null() const { return value_.index() == 0; }

  // A null value when this is no object or lacks the key.
  const Json& operator[](std::string_view key) const;
  // A null value becomes an object first.
  void set(std::string_view key, Json value);
  void erase(std::string_view key);

 private:
  void dump_to(std::string& out, int indent, int depth) const;

  std::variant<std::monostate, bool, int64_t, double, std::string, Array, Object> value_;
};

inline Json list_of(std::span<const std::string> items) { return Json::Array(items.begin(), items.end()); }

// Typed access to the keys of a user's JSON file, with errors that name the file and the key.
// A key that is absent or null gives the fallback.
class JsonFields {
 public:
  JsonFields(Json object, std::string place);
  static JsonFields load(const Path& path) { return {Json::load(path), path.string()}; }

  const Json& json() const { return object_; }
  const std::string& place() const { return place_; }
  bool has(std::string_view key) const { return !object_[key].is_null(); }
  int64_t integer(std::string_view key, int64_t fallback) const;
  double number(std::string_view key, double fallback) const;
  bool flag(std::string_view key, bool fallback) const;
  std::string text(std::string_view key, std::string_view fallback) const;
  // These give an empty list or object for a key that is absent.
  std::span<const Json> list(std::string_view key) const;
  std::vector<std::string> strings(std::string_view key) const;
  JsonFields object(std::string_view key) const;

 private:
  template <class T>
  T field(std::string_view key, T fallback, std::string_view kind) const;

  Json object_;
  std::string place_;
};

}  // namespace tightfit
