#include "http/message.h"

#include <algorithm>

#include "base/text.h"

namespace fwk::http {

std::string_view Request::header(std::string_view name) const {
  for (const auto& [given, value] : headers) {
    if (equal_ignoring_case(given, name)) return value;
  }
  return {};
}

std::string_view Request::parameter(std::string_view name) const {
  std::string_view last;
  for (const auto& [given, value] : query) {
    if (given == name) last = value;
  }
  return last;
}

Result<int64_t> Request::number_parameter(std::string_view name, int64_t otherwise,
                                          int64_t most) const {
  if (parameter(name).empty()) return otherwise;
  const int64_t number = parse_integer<int64_t>(parameter(name)).value_or(-1);
  if (number < 0 || number > most) return invalid("{}: must be a number from 0 to {}", name, most);
  return number;
}

Result<JsonTree> Request::json() const {
  FWK_TRY(const std::string text, body->read_all(SIZE_MAX, "the body"));
  return JsonTree::parse(text);
}

Result<query::Parameters> Request::form() const {
  FWK_TRY(const std::string text, body->read_all(SIZE_MAX, "the body"));
  return parse_query(text);
}

Response json_object(const std::function<void(JsonWriter&)>& write_members, int status) {
  JsonWriter json;
  json.object([&] { write_members(json); });
  return {.status = status, .body = std::string(json.text())};
}

int status_for(const Error& error) {
  switch (error.kind) {
    case ErrorKind::kInvalid: return 400;
    case ErrorKind::kDenied: return 403;
    case ErrorKind::kNotFound: return 404;
    case ErrorKind::kTooLarge: return 413;
    default: return 503;
  }
}

Response error_response(const Error& error, int status) {
  return json_object([&](JsonWriter& json) { json.member("error", error.message); },
                     status != 0 ? status : status_for(error));
}

Result<Response> file_response(const std::string& path, std::string content_type) {
  FWK_TRY(InputFile file, open_regular_file(path));
  const uint64_t size = file.stamp.size;
  return Response{.content_type = std::move(content_type),
                  .file = service::FileRange{std::move(file), 0, size}};
}

std::string url_unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = text[i] == '%' && i + 2 < text.size()
                          ? parse_integer<uint8_t>(text.substr(i + 1, 2), 16)
                          : std::nullopt;
    plain += byte ? static_cast<char>(*byte) : text[i];
    if (byte) i += 2;
  }
  return plain;
}

query::Parameters parse_query(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  query::Parameters parameters;
  for (std::string_view value : split(spaced, '&')) {
    const std::string_view name = take_until(value, '=');
    if (!name.empty()) parameters.emplace_back(url_unescape(name), url_unescape(value));
  }
  return parameters;
}

std::string media_type(std::string_view header) {
  return ascii_lower(trim(take_until(header, ';')));
}

std::optional<std::string> header_parameter(std::string_view header, std::string_view name) {
  take_until(header, ';');
  while (!header.empty()) {
    const size_t equals = header.find_first_of("=;");
    if (equals == std::string_view::npos || header[equals] == ';') {
      take_until(header, ';');
      continue;
    }
    const std::string_view given = trim(take_until(header, '='));
    header = trim(header);
    std::string value;
    if (take_prefix(header, "\"")) {
      // Clients leave a path's backslashes as they are, so only a quote can be escaped.
      while (!header.empty() && !take_prefix(header, "\"")) {
        if (header.starts_with("\\\"")) header.remove_prefix(1);
        value += header.front();
        header.remove_prefix(1);
      }
      take_until(header, ';');
    } else {
      value = trim(take_until(header, ';'));
    }
    if (equal_ignoring_case(given, name)) return value;
  }
  return std::nullopt;
}

}  // namespace fwk::http
