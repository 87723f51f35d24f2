#include "base/json_tree.h"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>

#include "base/text.h"
#include "base/unicode.h"

namespace fwk {

// NOLINTBEGIN(readability-identifier-naming): RapidJSON names the callbacks.
class JsonTree::Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  bool Null() { return add({}); }
  bool Bool(bool truth) { return add(truth); }
  bool Int(int number) { return Int64(number); }
  bool Uint(unsigned number) { return Int64(number); }
  bool Int64(int64_t number) { return add(number); }
  bool Uint64(uint64_t number) {
    return number > INT64_MAX ? Double(static_cast<double>(number))
                              : Int64(static_cast<int64_t>(number));
  }
  bool Double(double number) { return add(number); }
  bool String(const char* text, size_t size, bool /*copy*/) {
    return add(to_valid_utf8({text, size}));
  }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    std::get<Object>(open_.back().content_).push_back({to_valid_utf8({text, size}), {}});
    return true;
  }
  bool StartObject() { return open(Object()); }
  bool StartArray() { return open(Array()); }
  bool EndObject(size_t /*count*/) { return close(); }
  bool EndArray(size_t /*count*/) { return close(); }

  JsonTree root;

 private:
  bool open(Content content) {
    open_.emplace_back(std::move(content));
    return open_.size() <= kMaxDepth;
  }

  bool close() {
    Content content = std::move(open_.back().content_);
    open_.pop_back();
    return add(std::move(content));
  }

  bool add(Content content) {
    if (open_.empty()) {
      root.content_ = std::move(content);
    } else if (auto* items = std::get_if<Array>(&open_.back().content_)) {
      items->emplace_back(std::move(content));
    } else {
      std::get<Object>(open_.back().content_).back().value.content_ = std::move(content);
    }
    return true;
  }

  std::vector<JsonTree> open_;
};
// NOLINTEND(readability-identifier-naming)

JsonTree::JsonTree() = default;
JsonTree::JsonTree(Content content) : content_(std::move(content)) {}
JsonTree::JsonTree(const JsonTree&) = default;
JsonTree::JsonTree(JsonTree&&) noexcept = default;
JsonTree& JsonTree::operator=(const JsonTree&) = default;
JsonTree& JsonTree::operator=(JsonTree&&) noexcept = default;
JsonTree::~JsonTree() = default;

namespace {

/// JavaScript escapes half of a pair where it has cut a string short. This makes that U+FFFD.
std::string without_lone_surrogates(std::string_view json) {
  std::string text(json);
  const auto is_escape_in = [&](size_t at, uint16_t first) {
    if (at + 6 > json.size() || json.substr(at, 2) != "\\u") return false;
    return (parse_integer<uint16_t>(json.substr(at + 2, 4), 16).value_or(0) & 0xfc00) == first;
  };
  for (size_t at = json.find('\\'); at != std::string_view::npos; at = json.find('\\', at + 2)) {
    if (is_escape_in(at, 0xd800) && is_escape_in(at + 6, 0xdc00)) {
      at += 6;
    } else if (is_escape_in(at, 0xd800) || is_escape_in(at, 0xdc00)) {
      text.replace(at + 2, 4, "fffd");
    }
  }
  return text;
}

}  // namespace

Result<JsonTree> JsonTree::parse(std::string_view json) {
  json = without_bom(json);
  rapidjson::MemoryStream input(json.data(), json.size());
  Builder builder;
  const rapidjson::ParseResult parsed = rapidjson::Reader().Parse(input, builder);
  if (parsed.Code() == rapidjson::kParseErrorStringUnicodeSurrogateInvalid) {
    if (const std::string mended = without_lone_surrogates(json); mended != json)
      return parse(mended);
  }
  if (parsed.Code() == rapidjson::kParseErrorTermination) {
    return invalid("JSON is nested more than {} deep", kMaxDepth);
  }
  if (parsed.IsError()) {
    return invalid("bad JSON at byte {}: {}", parsed.Offset(), GetParseError_En(parsed.Code()));
  }
  return std::move(builder.root);
}

std::string_view JsonTree::text() const {
  const auto* text = as<std::string>();
  return text != nullptr ? *text : std::string_view();
}

double JsonTree::number(double otherwise) const {
  if (const auto* whole = as<int64_t>()) return static_cast<double>(*whole);
  return as<double>() != nullptr ? *as<double>() : otherwise;
}

int64_t JsonTree::integer(int64_t otherwise) const {
  return as<int64_t>() != nullptr ? *as<int64_t>() : otherwise;
}

const JsonTree::Array& JsonTree::items() const {
  static const Array none;
  return as<Array>() != nullptr ? *as<Array>() : none;
}

const JsonTree::Object& JsonTree::members() const {
  static const Object none;
  return as<Object>() != nullptr ? *as<Object>() : none;
}

const JsonTree& JsonTree::operator[](std::string_view name) const {
  static const JsonTree null;
  const auto last = std::ranges::find(members().rbegin(), members().rend(), name, &Member::name);
  return last != members().rend() ? last->value : null;
}

void JsonTree::write(JsonWriter& json) const {
  std::visit(
      [&]<typename T>(const T& content) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          json.value(nullptr);
        } else if constexpr (std::is_same_v<T, Array>) {
          json.array(content, [&](const JsonTree& item) { item.write(json); });
        } else if constexpr (std::is_same_v<T, Object>) {
          json.object([&] {
            for (const Member& member : content) member.value.write(json.key(member.name));
          });
        } else {
          json.value(content);
        }
      },
      content_);
}

std::string JsonTree::to_json() const {
  JsonWriter json;
  write(json);
  return std::string(json.text());
}

std::string JsonTree::to_text() const {
  return as<std::string>() != nullptr ? *as<std::string>() : to_json();
}

}  // namespace fwk
