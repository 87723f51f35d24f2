#include "service/symbols/symbolication.h"

#include <array>
#include <charconv>
#include <map>

#include "base/json_writer.h"
#include "base/path.h"

namespace fwk::service {
namespace {

constexpr std::string_view kUnknownModule = "<unknown>";

/// A job's modules, with the symbols of those that its frames use.
class JobModules {
 public:
  JobModules(const SymbolicationJob& job, locate::Locator& locator) : known_(job.modules.size()) {
    for (const SymbolicationJob::Frame& frame : job.frames) {
      if (frame.module >= 0) known_[frame.module].is_used = true;
    }
    std::vector<const stack::Module*> used;
    for (size_t i = 0; i < known_.size(); ++i) {
      known_[i].module = {.debug_file = job.modules[i].debug_file,
                          .debug_id = job.modules[i].debug_id};
      if (known_[i].is_used) used.push_back(&known_[i].module);
    }
    if (locator.has_servers()) locator.prefetch(used);
    for (Known& one : known_) {
      if (one.is_used) one.symbols = locator.find(one.module).symbols;
      const std::string_view code_file =
          one.symbols ? base_name(one.symbols->header().module.code_file) : "";
      one.name = code_file.empty() ? one.module.debug_file : code_file;
    }
  }

  std::string_view name_of(const SymbolicationJob::Frame& frame) const {
    return frame.module < 0 ? kUnknownModule : known_[frame.module].name;
  }

  bool resolve(const SymbolicationJob::Frame& frame, symbols::Resolution& result) const {
    if (frame.module < 0 || !frame.has_offset) return false;
    const auto& symbols = known_[frame.module].symbols;
    return symbols && symbols->resolve(stack::ModuleOffset{frame.offset}, result);
  }

  /// Makes a start on those of the next few `frames` that are in the first one's module.
  void prefetch(std::span<const SymbolicationJob::Frame> frames) const {
    const auto module = frames.front().module;
    if (module < 0 || !known_[module].symbols) return;
    std::array<stack::ModuleOffset, symbols::kPrefetchBatch> offsets{};
    size_t count = 0;
    for (const auto& frame : frames.first(std::min(frames.size(), offsets.size()))) {
      if (frame.module == module) offsets[count++] = stack::ModuleOffset{frame.offset};
    }
    known_[module].symbols->prefetch(std::span(offsets).first(count));
  }

  /// None for a module that no frame uses.
  std::optional<bool> was_found(size_t position) const {
    const Known& one = known_[position];
    return one.is_used ? std::optional(one.symbols != nullptr) : std::nullopt;
  }

 private:
  struct Known {
    stack::Module module;
    bool is_used = false;
    std::shared_ptr<const symbols::SymbolFile> symbols;
    std::string name;
  };

  std::vector<Known> known_;
};

std::string offset_text(const SymbolicationJob::Frame& frame) {
  return frame.has_offset ? fmt::format("{:#x}", frame.offset) : "-0x1";
}

// Frames are most of a reply, and JsonWriter would take longer over one than its lookup does.

void append_number(std::string& out, std::string_view before, uint64_t number, int base = 10) {
  std::array<char, 20> digits{};
  out.append(before).append(digits.data(),
                            std::to_chars(digits.begin(), digits.end(), number, base).ptr);
}

void append_source(std::string& out, const symbols::SourceFrame& source) {
  append_json_string(out.append(R"("function":)"), source.function);
  if (!source.file.empty()) append_json_string(out.append(R"(,"file":)"), source.file);
  if (source.line) append_number(out, R"(,"line":)", *source.line);
}

void append_frame(std::string& out, size_t number, const SymbolicationJob::Frame& frame,
                  const JobModules& modules, symbols::Resolution& found) {
  append_number(out, R"({"frame":)", number);
  append_json_string(out.append(R"(,"module":)"), modules.name_of(frame));
  out += R"(,"module_offset":")";
  append_number(out, frame.has_offset ? "0x" : "-0x", frame.has_offset ? frame.offset : 1, 16);
  if (!modules.resolve(frame, found)) {
    out += R"("})";
    return;
  }
  append_number(out, R"(","function_offset":"0x)", frame.offset - to_number(found.outer.start), 16);
  append_source(out.append(R"(",)"), found.outer);
  for (size_t i = 0; i < found.inlines.size(); ++i) {
    append_source(out.append(i == 0 ? R"(,"inlines":[{)" : "},{"), found.inlines[i]);
  }
  out += found.inlines.empty() ? "}" : "}]}";
}

void append_result(std::string& out, const SymbolicationJob& job, locate::Locator& locator) {
  constexpr size_t kUsualFrameSize = 600;
  out.reserve(out.size() + job.frames.size() * kUsualFrameSize);
  const JobModules modules(job, locator);
  symbols::Resolution found;
  auto frame = job.frames.begin();
  for (size_t stack = 0; stack < job.stack_sizes.size(); ++stack) {
    out += stack == 0 ? R"({"stacks":[[)" : "],[";
    for (size_t i = 0; i < job.stack_sizes[stack]; ++i) {
      if (i > 0) out += ',';
      if ((frame - job.frames.begin()) % symbols::kPrefetchBatch == 0)
        modules.prefetch({frame, job.frames.end()});
      append_frame(out, i, *frame++, modules, found);
    }
  }

  std::map<std::string, std::optional<bool>> by_key;  // A module may be listed twice.
  for (size_t i = 0; i < job.modules.size(); ++i) {
    auto& known = by_key[job.modules[i].debug_file + "/" + job.modules[i].debug_id];
    if (!known) known = modules.was_found(i);
  }
  JsonWriter json;
  json.object([&] {
    for (const auto& [key, known] : by_key) json.member(key, known);
  });
  out.append(R"(]],"found_modules":)").append(json.text()).append("}");
}

}  // namespace

std::string symbolicate_v5(std::span<const SymbolicationJob> jobs, locate::Locator& locator) {
  std::string out = R"({"results":[)";
  for (const SymbolicationJob& job : jobs) {
    if (&job != jobs.data()) out += ',';
    append_result(out, job, locator);
  }
  out += "]}";
  return out;
}

std::string symbolicate_v4(const SymbolicationJob& job, locate::Locator& locator) {
  const JobModules modules(job, locator);
  symbols::Resolution found;
  auto frame = job.frames.begin();
  JsonWriter json;
  json.object([&] {
    json.key("symbolicatedStacks").array(job.stack_sizes, [&](size_t size) {
      json.array(std::span(std::exchange(frame, frame + size), size), [&](const auto& one) {
        const std::string name =
            modules.resolve(one, found) ? std::string(found.outer.function) : offset_text(one);
        json.value(fmt::format("{} (in {})", name, modules.name_of(one)));
      });
    });
    json.key("knownModules").array(job.modules, [&](const SymbolicationJob::Module& module) {
      json.value(modules.was_found(&module - job.modules.data()));
    });
  });
  return std::string(json.text());
}

}  // namespace fwk::service
