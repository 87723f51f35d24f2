#include "http/multipart.h"

#include <cstring>

#include "base/text.h"
#include "http/message.h"

namespace fwk::http {
namespace {

constexpr size_t kMaxBoundary = 256;
constexpr size_t kMaxPartHeaders = 16 << 10;

Error bad_structure(std::string_view problem) {
  return invalid("invalid_payload_structure: {}", problem);
}

/// Where `delimiter` starts in `text`, or else where a piece of it may start at the end.
size_t find_delimiter(std::string_view text, std::string_view delimiter) {
  if (const void* found = memmem(text.data(), text.size(), delimiter.data(), delimiter.size())) {
    return static_cast<const char*>(found) - text.data();
  }
  size_t start = text.size() - std::min(text.size(), delimiter.size() - 1);
  while (!delimiter.starts_with(text.substr(start))) ++start;
  return start;
}

}  // namespace

// The first delimiter need not follow a line, so the reader supplies one.
MultipartReader::MultipartReader(Source& body, std::string_view boundary)
    : body_(body), delimiter_(fmt::format("\r\n--{}", boundary)), window_("\r\n") {}

Result<MultipartReader> MultipartReader::open(std::string_view content_type, Source& body) {
  if (content_type.empty()) return invalid("no_content_type: the request has no Content-Type");
  const std::string type = media_type(content_type);
  if (type != "multipart/form-data" && type != "multipart/mixed") {
    return invalid("wrong_content_type: the Content-Type must be multipart/form-data");
  }
  const std::string boundary = header_parameter(content_type, "boundary").value_or("");
  if (boundary.empty() || boundary.size() > kMaxBoundary) {
    return invalid("no_boundary: the Content-Type needs a boundary of 1 to {} bytes", kMaxBoundary);
  }
  return MultipartReader(body, boundary);
}

Result<bool> MultipartReader::fill() {
  if (window_.empty()) {
    FWK_TRY(window_, body_.next());
    return !window_.empty();
  }
  joined_ = std::string(window_);
  window_ = joined_;
  FWK_TRY(const std::string_view piece, body_.next());
  window_ = joined_.append(piece);
  return !piece.empty();
}

Status MultipartReader::fill_or_fail() {
  FWK_TRY(const bool has_more, fill());
  return has_more ? Status() : bad_structure("the body ends before its closing boundary");
}

std::string_view MultipartReader::take(size_t size) {
  const std::string_view taken = window_.substr(0, size);
  window_.remove_prefix(size);
  return taken;
}

Result<std::string_view> MultipartReader::next() {
  while (in_part_) {
    const size_t end = window_.empty() ? 0 : find_delimiter(window_, delimiter_);
    if (end > 0) return take(end);
    in_part_ = !take_prefix(window_, delimiter_);
    if (in_part_) FWK_CHECK(fill_or_fail());
  }
  return std::string_view();
}

Result<std::string> MultipartReader::read_line() {
  while (!contains(window_, "\n")) {
    if (window_.size() > kMaxPartHeaders) return bad_structure("a part's headers are too long");
    FWK_CHECK(fill_or_fail());
  }
  return std::string(take_line(window_));
}

Result<std::optional<Part>> MultipartReader::next_part() {
  const auto skip = [](std::string_view) { return Status(); };
  FWK_CHECK(for_each(skip));
  while (window_.size() < 2) FWK_CHECK(fill_or_fail());
  if (window_.starts_with("--")) {
    // This also checks a compressed body's checksum.
    window_ = "--";
    FWK_CHECK(body_.for_each(skip));
    return std::nullopt;
  }
  FWK_TRY(const std::string padding, read_line());
  if (!trim(padding).empty()) return bad_structure("the boundary appears inside a part");
  Part part;
  for (size_t size = 0;;) {
    FWK_TRY(const std::string line, read_line());
    if (line.empty()) break;
    size += line.size();
    if (size > kMaxPartHeaders) return bad_structure("a part's headers are too long");
    std::string_view value = line;
    const std::string_view name = trim(take_until(value, ':'));
    if (equal_ignoring_case(name, "Content-Type")) part.type = media_type(value);
    if (equal_ignoring_case(name, "Content-Disposition")) {
      part.name = header_parameter(value, "name").value_or("");
      part.file_name = header_parameter(value, "filename");
    }
  }
  in_part_ = true;
  return part;
}

Status read_form(std::string_view content_type, Source& body,
                 const std::function<Status(const Part&, Source&)>& read) {
  FWK_TRY(MultipartReader form, MultipartReader::open(content_type, body));
  while (true) {
    FWK_TRY(const std::optional<Part> part, form.next_part());
    if (!part) return {};
    if (!part->name.empty()) FWK_CHECK(read(*part, form));
  }
}

}  // namespace fwk::http
