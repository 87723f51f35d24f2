#include "signature/signature.h"

#include <algorithm>

#include "base/unicode.h"
#include "signature/java.h"
#include "signature/overflow.h"
#include "signature/python_text.h"
#include "signature/rules.h"
#include "signature/shutdown_timeout.h"
#include "signature/stack_signature.h"

namespace fwk::signature {
namespace {

constexpr size_t kMaxLength = 255;
constexpr int64_t kLargestSmallAllocation = 256 << 10;

bool is_control(char c) {
  return static_cast<uint8_t>(c) < ' ' || c == 0x7f;
}

bool is_outside_ascii(char c) {
  return static_cast<uint8_t>(c) >= 0x80;
}

/// At most `length` characters, the last three of them dots if any were cut.
bool shorten(std::string& text, size_t length) {
  if (first_characters(text, length).size() == text.size()) return false;
  text.resize(first_characters(text, length - 3).size());
  text += "...";
  return true;
}

std::string cleaned_abort_message(std::string_view message) {
  constexpr std::string_view kMarker = "###!!! ABORT:";
  if (const size_t at = message.find(kMarker); at != std::string_view::npos) {
    message.remove_prefix(at + kMarker.size());
  }
  message = message.substr(0, message.find(": file "));
  std::string text(message);
  if (contains(message, "unable to find a usable font") && contains(message, "(") &&
      contains(message, ")")) {
    text.resize(message.find('('));
    text += message.substr(message.rfind(')') + 1);
  }
  std::erase_if(text, [](char c) { return is_control(c) || is_outside_ascii(c); });
  text = std::string(trim(text));
  shorten(text, 80);
  return text;
}

/// Socorro's pipeline: a signature from the stack, then each rule in its turn.
class Pipeline {
 public:
  Pipeline(const Rules& rules, const Crash& crash)
      : rules_(rules),
        dialect_(rules.dialect),
        crash_(crash),
        thread_(crash.crashing_thread < crash.threads.size() ? &crash.threads[crash.crashing_thread]
                                                             : nullptr) {}

  Signature run() && {
    const bool overflowed = dialect_.is_stable && thread_ != nullptr
                                ? ran_out_of_stack(crash_, *thread_)
                                : crash_.reason == "EXCEPTION_STACK_OVERFLOW";
    sign(crash_.crashing_thread, overflowed);
    add_walk_status();
    if (contains(crash_.reason, "STATUS_DEVICE_DATA_ERROR")) prepend("bad hardware");
    if (is_out_of_memory()) mark_out_of_memory();
    if (!overflowed || !dialect_.is_stable) mark_abort();
    if (!dialect_.is_public) apply_firefox_rules();
    if (overflowed) prepend("stackoverflow");
    if (crash_.hang) prepend(dialect_.is_public ? "hang" : fmt::format("hang: {}", *crash_.hang));
    tidy();
    return std::move(result_);
  }

 private:
  bool sign(size_t thread, bool overflowed) {
    if (sign_java(dialect_, crash_, result_)) return true;
    if (sign_stack(rules_, crash_, thread, overflowed, result_)) return true;
    result_.notes.emplace_back("Socorro fails on these frames, and so signs none");
    return false;
  }

  void prepend(std::string_view label) { text_ = fmt::format("{} | {}", label, text_); }

  void replace(std::string text) {
    text_ = std::move(text);
    result_.notes.emplace_back("an annotation replaced the stack's signature");
  }

  void add_walk_status() {
    const std::string_view status = crash_.mdsw_status_string;
    if (!text_.starts_with("EMPTY") || status.empty()) return;
    // A status of one word is a code, such as EmptyMinidump. Any other may quote the dump.
    const auto in_code = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_'; };
    if (dialect_.is_public && (status == "OK" || !std::ranges::all_of(status, in_code))) return;
    text_.append("; ").append(status);
  }

  bool is_out_of_memory() const {
    if (crash_.oom_allocation_size.value_or(0) != 0) return true;
    if (text_.empty()) return false;
    for (const std::string_view function :
         {"NS_ABORT_OOM", "mozalloc_handle_oom", "CrashAtUnhandlableOOM",
          "AutoEnterOOMUnsafeRegion", "alloc::oom::oom"}) {
      if (contains(text_, function)) return true;
    }
    const std::string_view last_error = thread_ == nullptr ? "" : thread_->last_error_value;
    return last_error == "ERROR_COMMITMENT_LIMIT" || last_error == "ERROR_NOT_ENOUGH_MEMORY" ||
           crash_.reason == "STATUS_FATAL_MEMORY_EXHAUSTION" ||
           crash_.reason == "STATUS_NO_MEMORY" || crash_.js_large_allocation_failure == "Reporting";
  }

  void mark_out_of_memory() {
    const std::optional<int64_t> size = crash_.oom_allocation_size;
    if (crash_.js_large_allocation_failure == "Reporting" || size > kLargestSmallAllocation) {
      prepend("OOM | large");
    } else if (size) {
      text_ = "OOM | small";
    } else {
      prepend("OOM | unknown");
    }
  }

  void mark_abort() {
    const std::string_view message = crash_.abort_message;
    if (dialect_.is_public) {
      // The reason says so whether or not libc has symbols.
      if (!message.empty() || contains(crash_.reason, "SIGABRT") ||
          contains(crash_.reason, "FATAL_APP_EXIT")) {
        prepend("abort");
      }
    } else if (!message.empty()) {
      if (!contains(message, "###!!! ABORT: file ")) prepend(cleaned_abort_message(message));
      prepend("Abort");
    }
  }

  void apply_firefox_rules() {
    if (!crash_.async_shutdown_timeout.empty()) {
      if (auto text = shutdown_timeout_signature(crash_.async_shutdown_timeout)) {
        replace(*std::move(text));
      }
    }
    // The watchdog crashes because the first thread is stuck.
    if (contains(text_, "RunWatchdog") && sign(0, false)) prepend("shutdownhang");
    if (!crash_.ipc_channel_error.empty()) {
      replace(fmt::format("IPCError-{} | {}", crash_.has_browser_minidump ? "browser" : "content",
                          first_characters(crash_.ipc_channel_error, 100)));
    }
    if (!crash_.ipc_message_name.empty()) {
      text_.append(" | IPC_Message_Name=").append(crash_.ipc_message_name);
    }
  }

  void tidy() {
    if (dialect_.keeps_unicode && std::ranges::any_of(text_, is_outside_ascii)) {
      text_ = to_valid_utf8(text_);
    }
    size_t kept = 0;
    for (const char c : text_) {
      const bool is_extra_space = c == ' ' && (kept == 0 || text_[kept - 1] == ' ');
      if (is_extra_space || is_control(c) || (is_outside_ascii(c) && !dialect_.keeps_unicode)) {
        continue;
      }
      text_[kept++] = c;
    }
    text_.resize(kept > 0 && text_[kept - 1] == ' ' ? kept - 1 : kept);
    if (text_.empty() && dialect_.is_stable) text_ = "EMPTY: no usable name";
    if (shorten(text_, kMaxLength)) result_.notes.emplace_back("the signature was cut short");
  }

  const Rules& rules_;
  const Dialect& dialect_;
  const Crash& crash_;
  const Thread* thread_;
  Signature result_;
  std::string& text_ = result_.text;
};

}  // namespace

Generator::Generator() {
  static const auto built_in = std::make_shared<const Rules>(*load_built_in_rules(""));
  rules_ = built_in;
}

Result<Generator> Generator::extended_by(const std::string& folder) {
  FWK_TRY(Rules rules, load_built_in_rules(folder));
  return Generator(std::make_shared<const Rules>(std::move(rules)));
}

Result<Generator> Generator::like_socorro(const std::string& folder) {
  FWK_TRY(Rules rules, load_socorro_rules(folder));
  return Generator(std::make_shared<const Rules>(std::move(rules)));
}

Signature Generator::generate(const Crash& crash) const {
  return Pipeline(*rules_, crash).run();
}

}  // namespace fwk::signature
