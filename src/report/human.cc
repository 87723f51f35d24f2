#include "report/human.h"

#include "base/json_tree.h"
#include "base/path.h"
#include "report/human_parts.h"
#include "report/names.h"
#include "wire/minidump_codes.h"

namespace fwk::report {
namespace {

using snapshot::LoadedModule;

void write_range(const LoadedModule& module, Output& out) {
  out << Hex(module.base, 8) << " - " << Hex(module.base + module.size - 1, 8) << "  "
      << Shown{base_name(module.identity.code_file)};
}

void end_module_line(const Report& report, const LoadedModule& module, Output& out) {
  if (const std::string* signer = signer_of(report, module)) out << " (" << Shown{*signer} << ')';
  out << '\n';
}

void write_loaded_modules(const Report& report, const HumanOptions& options, Output& out) {
  out << "\nLoaded modules:\n";
  for (const LoadedModule* each : breakpad_modules(report.snapshot)) {
    const LoadedModule& module = *each;
    const std::string version = module_version(report.snapshot.system, module, options.dialect);
    write_range(module, out);
    out << "  " << (version.empty() ? "???" : version) << (module.is_main ? "  (main)" : "");
    const SymbolStatus symbols = symbol_status(report, module);
    const bool warns = options.explains || options.dialect == Dialect::kBreakpad;
    if (warns && (symbols.missing || symbols.corrupt)) {
      out << "  (WARNING: " << (symbols.missing ? "No" : "Corrupt") << " symbols, "
          << Shown{module.identity.debug_file} << ", "
          << Shown{debug_id_of(module, Dialect::kBreakpad)} << ')';
    }
    end_module_line(report, module, out);
  }
}

void write_unloaded_modules(const Report& report, Output& out) {
  const auto modules = sorted_by(report.snapshot.unloaded_modules, [](const auto& module) {
    return std::pair(module.base, module.size);
  });
  out << "\nUnloaded modules:\n";
  for (const LoadedModule* module : modules) {
    write_range(*module, out);
    end_module_line(report, *module, out);
  }
}

std::string_view vendor_of(uint32_t stream_type) {
  switch (stream_type >> 16) {
    case 0: return "Official";
    case 0x4767: return "Google Extension";
    case 0x4d7a: return "Mozilla Extension";
    default: return "Unknown Extension";
  }
}

void write_unread_streams(const snapshot::Snapshot& snapshot, bool named, Output& out) {
  std::string_view heading =
      named ? "\nUnimplemented streams encountered:\n" : "\nUnknown streams encountered:\n";
  for (const snapshot::UnreadStream& stream : snapshot.unread_streams) {
    const std::string_view name = wire::stream_name(stream.type);
    // rust-minidump has readers for these two, so it does not list them.
    const bool is_implemented = name == "LinuxEnviron" || name == "ThreadInfoListStream";
    if (name.empty() == named || is_implemented) continue;
    out << std::exchange(heading, "") << "Stream " << Hex(stream.type, 8) << ' ' << name
        << (named ? " (" : "(") << vendor_of(stream.type) << ") @ " << Hex(stream.offset, 8)
        << '\n';
  }
}

void write_soft_errors(const snapshot::Snapshot& snapshot, Output& out) {
  if (!snapshot.soft_errors) return;
  const Result<JsonTree> errors = JsonTree::parse(*snapshot.soft_errors);
  if (!errors || errors->items().empty()) return;
  JsonWriter json(JsonWriter::Style::kPretty);
  errors->write(json);
  out << "\nSoft errors were encountered when minidump was written:\n";
  out << Lines{json.text()} << '\n';
}

void write_annotations(const snapshot::Snapshot& snapshot, Output& out) {
  if (!snapshot.annotations.empty()) out << "\nAnnotations:\n";
  for (const auto& [name, value] : snapshot.annotations)
    out << Shown{name} << " = " << Shown{value} << '\n';
}

class HumanWriter {
 public:
  HumanWriter(const Report& report, const HumanOptions& options, Output& out)
      : report_(report),
        options_(options),
        out_(out),
        stacks_(report, options, out),
        breakpad_threads_(report.snapshot) {}

  Status write() {
    const snapshot::Snapshot& snapshot = report_.snapshot;
    const size_t count =
        is_breakpad() ? breakpad_threads_.positions.size() : snapshot.threads.size();
    const auto requesting =
        is_breakpad() ? breakpad_threads_.requesting : snapshot.requesting_thread;
    if (options_.thread >= count) {
      return invalid("there is no thread {}: the dump has {}, numbered from 0", *options_.thread,
                     count);
    }
    if (options_.extent == Extent::kCrashFrames) {
      if (requesting) write_thread(*requesting, true);
      if (!requesting) out_ << " <no crashing or requesting dump thread identified>\n";
      return {};
    }
    if (options_.explains) write_opening(report_, out_);
    write_heading(report_, options_, out_);
    if (requesting) write_thread(*requesting, true);
    if (options_.thread) write_thread(*options_.thread, false);
    if (options_.thread || options_.extent == Extent::kCrash) return {};
    for (size_t number = 0; number < count && options_.extent == Extent::kAll; ++number) {
      if (number != requesting && !snapshot.threads[position_of(number)].wrote_dump)
        write_thread(number, false);
    }
    write_loaded_modules(report_, options_, out_);
    if (is_breakpad()) return {};
    write_unloaded_modules(report_, out_);
    if (options_.explains) write_annotations(snapshot, out_);
    write_unread_streams(snapshot, true, out_);
    write_unread_streams(snapshot, false, out_);
    write_soft_errors(snapshot, out_);
    return {};
  }

 private:
  bool is_breakpad() const { return options_.dialect == Dialect::kBreakpad; }
  size_t position_of(size_t number) const {
    return is_breakpad() ? breakpad_threads_.positions[number] : number;
  }

  void write_thread(size_t number, bool is_requesting) {
    const snapshot::Snapshot& snapshot = report_.snapshot;
    const size_t position = position_of(number);
    const bool stands_alone = options_.extent == Extent::kCrashFrames;
    out_ << (is_breakpad() && !stands_alone ? "\nThread " : "Thread ") << number;
    if (!is_breakpad()) out_ << ' ' << Shown{thread_name(report_, position).value_or("")};
    if (is_requesting) {
      const bool crashed = snapshot.exception || snapshot.format == snapshot::Format::kMicrodump;
      out_ << (crashed ? " (crashed)" : " (requested dump, did not crash)");
    }
    if (!is_breakpad()) out_ << " - tid: " << snapshot.threads[position].id;
    out_ << '\n';
    stacks_.write(position);
    if (is_requesting && !is_breakpad() && !stands_alone) out_ << '\n';
  }

  const Report& report_;
  const HumanOptions& options_;
  Output& out_;
  StackWriter stacks_;
  const BreakpadThreads breakpad_threads_;
};

}  // namespace

Status write_human(const Report& report, const HumanOptions& options, Output& out) {
  return HumanWriter(report, options, out).write();
}

}  // namespace fwk::report
