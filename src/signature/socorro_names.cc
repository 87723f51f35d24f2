#include "signature/socorro_names.h"

#include <algorithm>
#include <array>

#include "signature/python_text.h"

namespace fwk::signature {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kAnonymous = "(anonymous namespace)";
constexpr int kMaxTraitDepth = 300;  // About where Python runs out of stack.

/// The path inside "git:repository:path:revision" or "c:path"; empty for a relative one.
std::string_view source_path(std::string_view file) {
  const auto colons = std::ranges::count(file, ':');
  if (colons != 1 && colons != 3) return file.starts_with('/') ? file : "";
  take_until(file, ':');
  if (colons == 3) take_until(file, ':');
  return take_until(file, ':');
}

/// Rust 1.34 wrote these functions without their modules.
std::string_view with_rust_module(std::string_view function, std::string_view path) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kBare = {{
      {"src/libcore/panicking.rs", "core::panicking::panic"},
      {"src/libcore/panicking.rs", "core::panicking::panic_fmt"},
      {"src/libcore/panicking.rs", "core::panicking::panic_bounds_check"},
      {"src/libstd/panicking.rs", "std::panicking::begin_panic_fmt"},
      {"src/libstd/panicking.rs", "std::panicking::continue_panic_fmt"},
      {"src/libstd/panicking.rs", "std::panicking::rust_panic_with_hook"},
      {"src/libcore/option.rs", "core::option::expect_failed"},
      {"src/libcore/slice/mod.rs", "core::slice::slice_index_order_fail"},
      {"src/liballoc/raw_vec.rs", "alloc::raw_vec::capacity_overflow"},
  }};
  for (const auto& [file, whole] : kBare) {
    if (path == file && function == whole.substr(whole.rfind(':') + 1)) return whole;
  }
  return function;
}

/// For a character that opens a bracket, the one that closes it; for others of note, 1.
constexpr std::array<char, 256> kClosers = [] {
  std::array<char, 256> closers{};
  constexpr std::string_view kPairs = "(){}[]<>`'";
  for (size_t i = 0; i < kPairs.size(); i += 2) {
    closers[kPairs[i]] = kPairs[i + 1];
    closers[kPairs[i + 1]] = 1;
  }
  closers[' '] = 1;
  return closers;
}();

/// What follows the last space outside brackets, unless that is arguments or a clone's label.
std::string_view last_token(std::string_view name, std::string& awaited) {
  if (name.find(' ') == kNowhere) return name;
  awaited.clear();
  size_t start = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    const char closer = kClosers[static_cast<uint8_t>(name[i])];
    if (closer == 0) continue;
    if (closer != 1) {
      awaited += closer;
    } else if (!awaited.empty()) {
      if (name[i] == awaited.back()) awaited.pop_back();
    } else if (name[i] == ' ') {
      const std::string_view next = name.substr(i + 1);
      if (next.empty()) return name.substr(start, i - start);
      if (!next.starts_with('(') && !next.starts_with("[clone")) start = i + 1;
    }
  }
  return name.substr(start);
}

/// Copies `text` to `out`, but calls `replace(lead, span)` for each outermost pair of brackets.
template <char kOpen, char kClose, typename Replace>
void replace_spans(std::string_view text, std::string& out, const Replace& replace) {
  for (size_t start = 0; (start = text.find(kOpen)) != kNowhere;) {
    size_t end = start + 1;
    for (int depth = 1; depth > 0 && end < text.size(); ++end) {
      depth += int{text[end] == kOpen} - int{text[end] == kClose};
    }
    out += text.substr(0, start);
    replace(text.substr(0, start), text.substr(start, end - start));
    text.remove_prefix(end);
  }
  out += text;
}

bool collapse_cpp_types(std::string_view name, std::string& out, int depth = 0) {
  bool ok = depth < kMaxTraitDepth;
  replace_spans<'<', '>'>(name, out, [&](std::string_view lead, std::string_view span) {
    if (span == "<name omitted>" || lead.ends_with("operator") || contains(span, " as ") ||
        contains(span, " in ")) {
      out += span;
    } else if (ok && lead.ends_with("IPC::ParamTraits")) {
      out += '<';
      ok = collapse_cpp_types(without_last_character(span.substr(1)), out, depth + 1);
      out += '>';
    } else {
      out += "<T>";
    }
  });
  return ok;
}

void respell_anonymous_namespaces(std::string_view name, std::string& out) {
  constexpr std::string_view kMicrosoft = "`anonymous namespace'";
  for (size_t at = 0; (at = name.find(kMicrosoft)) != kNowhere;) {
    out.append(name, 0, at).append(kAnonymous);
    name.remove_prefix(at + kMicrosoft.size());
  }
  out += name;
}

void drop_lambda_numbers(std::string_view name, std::string& out) {
  for (size_t at = 0; (at = name.find("::$_")) != kNowhere;) {
    out.append(name, 0, at + 3);
    name.remove_prefix(at + 3);
    const size_t end = name.find_first_not_of("0123456789", 1);
    if (end == 1 || end == kNowhere || !name.substr(end).starts_with("::")) continue;
    out += "::";
    name.remove_prefix(end + 2);
  }
  out += name;
}

/// No space before `*`, `&` or a comma, and one after a comma.
void append_respaced(std::string_view name, std::string& out) {
  if (name.find(' ') == kNowhere && name.find(',') == kNowhere) {
    out += name;
    return;
  }
  const auto is_dropped = [&](size_t i) {
    return name[i] == ' ' && i + 1 < name.size() && contains("*&,", name.substr(i + 1, 1));
  };
  for (size_t i = 0; i < name.size(); ++i) {
    if (!is_dropped(i)) out += name[i];
    if (name[i] != ',') continue;
    if (i + 1 == name.size() || name[i + 1] != ' ' || is_dropped(i + 1)) out += ' ';
  }
}

void drop_rust_hash(std::string& out, size_t start) {
  std::string_view name = std::string_view(out).substr(start);
  if (name.ends_with('\n')) name.remove_suffix(1);  // Python's `$` allows one.
  const size_t digits = name.find_last_not_of("0123456789abcdefABCDEF") + 1;
  if (digits < name.size() && name.substr(0, digits).ends_with("::h")) {
    out.erase(start + digits - 3, name.size() - digits + 3);
  }
}

/// A name on its way through the steps, each of which writes to the buffer that it is not in.
class Rewriter {
 public:
  std::string_view name;

  std::string& spare() { return buffers_[next_]; }

  template <typename Step>
  void apply(const Step& step) {
    spare().clear();
    step(name, spare());
    name = spare();
    next_ ^= 1;
  }

 private:
  std::array<std::string, 2> buffers_;
  size_t next_ = 0;
};

bool rewrite_cpp(Rewriter& text) {
  std::string_view& name = text.name;
  for (const std::string_view qualifier : {"const", "const&", "const &", "&&", "&"}) {
    if (name.ends_with(qualifier)) {
      name = python_strip(name.substr(0, name.size() - qualifier.size()));
    }
  }
  if (name.empty()) return false;
  if (!contains(name, "::operator")) name = last_token(name, text.spare());
  if (name.find('`') != kNowhere) text.apply(respell_anonymous_namespaces);
  if (name.find('$') != kNowhere) text.apply(drop_lambda_numbers);
  bool ok = true;
  text.apply([&](std::string_view in, std::string& out) { ok = collapse_cpp_types(in, out); });
  text.apply([](std::string_view in, std::string& out) {
    replace_spans<'(', ')'>(in, out, [&](std::string_view lead, std::string_view span) {
      if (span == kAnonymous || lead.ends_with("operator")) out += span;
    });
  });
  if (name.find('[') != kNowhere && contains(name, "clone .cold")) {
    text.apply([](std::string_view in, std::string& out) {
      replace_spans<'[', ']'>(in, out, [](auto, auto) {});
    });
  }
  return ok;
}

void rewrite_rust(Rewriter& text) {
  text.name = last_token(text.name, text.spare());
  text.apply([](std::string_view in, std::string& out) {
    replace_spans<'<', '>'>(in, out, [&](auto, std::string_view span) {
      out += contains(span, " as ") ? span : "<T>";
    });
  });
  text.apply([](std::string_view in, std::string& out) {
    replace_spans<'(', ')'>(in, out, [](auto, auto) {});
  });
}

}  // namespace

bool append_socorro_name(const Source& source, const PatternList& with_line_numbers,
                         std::string& out) {
  thread_local Rewriter text;
  const std::string_view path = contains(source.file, ".rs") ? source_path(source.file) : "";
  const bool is_rust = path.ends_with(".rs");
  text.name = with_rust_module(source.function, path);
  if (is_rust) {
    rewrite_rust(text);
  } else if (!rewrite_cpp(text)) {
    return false;
  }
  if (with_line_numbers.matches(text.name)) {
    text.apply([&](std::string_view in, std::string& numbered) {
      numbered.append(in).append(":").append(source.line ? std::to_string(*source.line) : "None");
    });
  }
  const size_t start = out.size();
  append_respaced(text.name, out);
  if (is_rust) drop_rust_hash(out, start);
  return true;
}

}  // namespace fwk::signature
