#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/json_writer.h"
#include "base/result.h"

namespace fwk {

/// A JSON document in memory, for settings and requests. Asking for what is not there gives null
/// or nothing, so lookups can be chained.
class JsonTree {
 public:
  struct Member;
  using Array = std::vector<JsonTree>;
  using Object = std::vector<Member>;
  using Content = std::variant<std::monostate, bool, int64_t, double, std::string, Array, Object>;

  static constexpr size_t kMaxDepth = 100;

  /// Takes a byte order mark, and repairs text that is not UTF-8.
  static Result<JsonTree> parse(std::string_view json);

  JsonTree();
  explicit JsonTree(Content content);
  JsonTree(const JsonTree&);
  JsonTree(JsonTree&&) noexcept;
  JsonTree& operator=(const JsonTree&);
  JsonTree& operator=(JsonTree&&) noexcept;
  ~JsonTree();

  /// The content if it is a `T`, or null.
  template <typename T>
  const T* as() const {
    return std::get_if<T>(&content_);
  }

  bool is_null() const { return content_.index() == 0; }
  std::string_view text() const;
  double number(double otherwise = 0) const;
  int64_t integer(int64_t otherwise = 0) const;
  const Array& items() const;
  const Object& members() const;
  /// The last member of that name.
  const JsonTree& operator[](std::string_view name) const;

  void write(JsonWriter& json) const;
  std::string to_json() const;
  /// A string as it is, and anything else as JSON.
  std::string to_text() const;

 private:
  class Builder;
  Content content_;
};

struct JsonTree::Member {
  std::string name;
  JsonTree value;
};

}  // namespace fwk
