#include "store/index.h"

#include "base/json_writer.h"
#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"

namespace fwk::store {
namespace {

std::string stack_as_json(const stack::Stack& stack) {
  JsonWriter json;
  json.object([&] {
    json.key("modules").array(stack.modules, [&](const stack::Module& module) {
      json.object([&] {
        json.member("code_file", base_name(module.code_file));
        json.member("code_id", module.code_id);
        json.member("debug_file", module.debug_file);
        json.member("debug_id", module.debug_id);
        if (module.file_id) json.member("file_id", to_hex(module.file_id->bytes));
      });
    });
    json.key("frames").array(stack.frames, [&](const stack::Frame& frame) {
      json.begin_array();
      json.value(frame.type);
      if (const auto* native = std::get_if<stack::NativeLocation>(&frame.location)) {
        json.value(native->module);
        json.value(native->module ? to_number(native->offset) : 0);
      } else {
        const auto& named = std::get<stack::NamedLocation>(frame.location);
        json.value(named.function);
        json.value(named.file);
        json.value(named.line);
      }
      json.end_array();
    });
  });
  return std::string(json.text());
}

std::string indexed_text(std::string_view text) {
  return to_valid_utf8(text.substr(0, kMaxIndexedText));
}

}  // namespace

IndexedEvent to_indexed(const stack::Event& event, query::Record fields) {
  IndexedEvent indexed;
  fields["kind"] = std::string(name_of(event.kind));
  fields["date"] = event.time.time_since_epoch().count();
  fields["weight"] = event.weight;
  fields["unit"] = event.unit;
  if (!event.key.empty()) fields["key"] = event.key;
  if (!event.stack.frames.empty()) {
    fields["stack_id"] = to_hex(key_of(event.stack).bytes);
    indexed.stack = stack_as_json(event.stack);
  }
  for (auto& [name, value] : fields) {
    if (auto* text = std::get_if<std::string>(&value)) *text = indexed_text(*text);
    if (auto* list = std::get_if<query::Texts>(&value)) {
      for (std::string& item : *list) item = indexed_text(item);
    }
  }
  for (const auto& [name, value] : event.annotations) {
    indexed.annotation_names.push_back(indexed_text(name));
    indexed.annotation_values.push_back(indexed_text(value));
  }
  indexed.fields = std::move(fields);
  return indexed;
}

}  // namespace fwk::store
