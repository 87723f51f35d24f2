#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace fwk {

/// Writes one JSON document into memory. Text that is not UTF-8 is repaired, so that the document
/// is valid whatever a report held.
class JsonWriter {
 public:
  enum class Style { kCompact, kPretty };

  explicit JsonWriter(Style style = Style::kCompact);
  ~JsonWriter();

  void begin_object();
  void end_object();
  void begin_array();
  void end_array();
  JsonWriter& key(std::string_view name);

  void value(std::nullptr_t);
  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  /// A number that is not finite is written as null.
  void value(double number);

  template <std::integral T>
  void value(T number) {
    if constexpr (std::same_as<T, bool>) {
      write_bool(number);
    } else if constexpr (std::signed_integral<T>) {
      write_signed(number);
    } else {
      write_unsigned(number);
    }
  }

  template <typename T>
  void value(const std::optional<T>& maybe) {
    maybe ? value(*maybe) : value(nullptr);
  }

  /// A value that is already JSON.
  void raw(std::string_view json);

  template <typename T>
  void member(std::string_view name, const T& content) {
    key(name).value(content);
  }

  /// An object whose members `write_members()` writes.
  template <typename Write>
  void object(Write&& write_members) {
    begin_object();
    write_members();
    end_object();
  }

  /// An array with one value, written by `write_item(item)`, for each item.
  template <typename Items, typename Write>
  void array(const Items& items, Write&& write_item) {
    begin_array();
    for (const auto& item : items) write_item(item);
    end_array();
  }

  /// What has been written; valid until the next write.
  std::string_view text() const;

  /// Empties `text()` and stays at the same place in the document, so that a large one can be sent
  /// on in pieces.
  void forget_text();

 private:
  void write_bool(bool truth);
  void write_signed(int64_t number);
  void write_unsigned(uint64_t number);

  struct State;
  std::unique_ptr<State> state_;
};

/// Appends `text` as a JSON string, for the few documents that are too large for JsonWriter's pace.
void append_json_string(std::string& out, std::string_view text);

}  // namespace fwk
