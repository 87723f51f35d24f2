#include "snapshot/describe.h"
#include "snapshot/listing/listers.h"
#include "snapshot/minidump/crashpad_stream.h"

namespace fwk::snapshot::listing {
namespace {

using wire::MiscInfo;

constexpr std::string_view kNotSet = "(invalid)";
constexpr size_t kMiscWidth = 28;

bool is_set(const MiscInfo& info, std::string_view name) {
  const auto has = [&](uint32_t flag) { return (info.flags1 & flag) != 0; };
  if (name == "process_id") return has(MiscInfo::kHasProcessId);
  if (name.ends_with("_time")) return has(MiscInfo::kHasTimes);
  if (name.starts_with("processor_")) return has(MiscInfo::kHasPower);
  if (name == "process_integrity_level") return has(MiscInfo::kHasIntegrity);
  if (name == "process_execute_flags") return has(MiscInfo::kHasExecuteFlags);
  if (name == "protected_process") return has(MiscInfo::kHasProtection);
  if (name.starts_with("time_zone")) return has(MiscInfo::kHasTimeZone);
  if (name == "build_string" || name == "dbg_bld_str") return has(MiscInfo::kHasBuild);
  if (name == "xstate_data") return info.size_of_info >= wire::kSize<MiscInfo>;
  return name != "process_cookie" || has(MiscInfo::kHasCookie);
}

void list_xstate(Printer& out, const wire::XstateLayout& layout) {
  // The components of Intel's XSAVE area, by number.
  const auto names = split(
      "LEGACY_FLOATING_POINT LEGACY_SSE GSSE_AND_AVX MPX_BNDREGS MPX_BNDCSR AVX512_KMASK "
      "AVX512_ZMM_H AVX512_ZMM XSTATE_IPT",
      ' ');
  for (size_t i = 0; i < layout.features.size(); ++i) {
    if ((layout.enabled_features >> i & 1) == 0) continue;
    out.print("    feature {:2} - {:{}}:  offset {:4}, size {:4}\n", i,
              i < names.size() ? names[i] : "(unknown)", i < names.size() ? 22 : 20,
              layout.features[i].offset, layout.features[i].size);
  }
}

void list_annotations(Printer& out, std::string_view group,
                      std::vector<minidump::CrashpadAnnotation> annotations) {
  std::ranges::sort(annotations, {}, &minidump::CrashpadAnnotation::name);
  for (const auto& [name, value, type] : annotations) {
    const std::string_view other = type == 0                                      ? "<invalid>"
                                   : type >= wire::CrashpadObject::kFirstUserType ? "<user defined>"
                                                                                  : "<unsupported>";
    out.print("  {}[\"{}\"] = {}\n", group, to_valid_utf8(name),
              to_valid_utf8(type == wire::CrashpadObject::kText ? value : other));
  }
}

}  // namespace

Status list_system_info(const Listing& listing, Bytes stream) {
  FWK_TRY(const auto info, listing.file.record<wire::SystemInfo>(stream));
  const System& system = listing.snapshot.system;
  const Style style = {
      42,
      "processor_level number_of_processors product_type major_version minor_version build_number",
      "cpu"};
  listing.out.print("MINIDUMP_SYSTEM_INFO\n");
  listing.out.fields(info, style);
  listing.out.field("(version)",
                    fmt::format("{}.{}.{} {}", info.major_version, info.minor_version,
                                info.build_number, system.os_extra.value_or("")),
                    style);
  listing.out.field("(cpu_info)", describe_cpu(system), style);
  listing.out.print("\n");
  return {};
}

Status list_misc_info(const Listing& listing, Bytes stream) {
  FWK_TRY(const auto info, listing.file.record<MiscInfo>(stream, MiscInfo::kShortestSize));
  Printer& out = listing.out;
  const auto adjust = [&](std::string& name, std::string& value) {
    if (name == "flags1") value = fmt::format("{:x}", info.flags1);
    if (name == "process_execute_flags") value = fmt::format("{:x}", info.process_execute_flags);
    if (!is_set(info, name)) value = kNotSet;
  };
  const Style style = {kMiscWidth, "*", "time_zone", adjust};
  out.print("MINIDUMP_MISC_INFO\n");
  out.fields(info, style);
  out.field("time_zone", "", style);
  if (is_set(info, "time_zone")) out.fields(info.time_zone, {.width = 13, .indent = "    "});
  out.field("build_string", minidump::text_of(info.build_string), style);
  out.field("dbg_bld_str", minidump::text_of(info.dbg_bld_str), style);
  out.field("xstate_data", "", style);
  list_xstate(out, info.xstate_data);
  out.field("process_cookie", std::to_string(info.process_cookie), style);
  out.print("\n");
  return {};
}

Status list_handles(const Listing& listing, Bytes stream) {
  using wire::HandleDescriptor;
  FWK_TRY(const auto handles,
          listing.file.sized_list<HandleDescriptor>(stream, HandleDescriptor::kShortestSize));
  const bool is_short = listing.file.record<wire::SizedListHeader>(stream)->size_of_entry <
                        wire::kSize<HandleDescriptor>;
  const Style style = {.width = 17,
                       .decimal = "handle_count pointer_count",
                       .adjust = [&](std::string& name, std::string& value) {
                         if (is_short && name == "object_info_rva") value = kNotSet;
                       }};
  Printer& out = listing.out;
  listing.entries(
      "MinidumpHandleDataStream", "handle_count", "handle", handles,
      [&](const HandleDescriptor& handle) {
        out.print("MINIDUMP_HANDLE_DESCRIPTOR\n");
        out.fields(handle, style);
        out.field("(type_name)", listing.file.utf16_at(handle.type_name_rva).value_or("(null)"),
                  style);
        out.field("(object_name)", listing.file.utf16_at(handle.object_name_rva).value_or("(null)"),
                  style);
        if (handle.object_info_rva == 0) out.field("(object_info)", "(null)", style);
        out.print("\n");
      });
  return {};
}

Status list_assertion(const Listing& listing, Bytes stream) {
  FWK_TRY(const auto info, listing.file.record<wire::AssertionInfo>(stream));
  listing.out.print("MDAssertion\n");
  listing.out.fields(info, {42, "*"});
  listing.out.print("\n");
  return {};
}

Status list_crashpad_info(const Listing& listing, Bytes stream) {
  FWK_TRY(const minidump::CrashpadStream crashpad,
          minidump::decode_crashpad_stream(listing.file, stream));
  Printer& out = listing.out;
  out.print("MDRawCrashpadInfo\n");
  out.fields(crashpad.info, {.decimal = "version", .until = "simple_annotations"});
  list_annotations(out, "simple_annotations", crashpad.simple);
  for (size_t i = 0; i < crashpad.modules.size(); ++i) {
    const minidump::CrashpadModuleAnnotations& module = crashpad.modules[i];
    const std::string name = fmt::format("module_list[{}]", i);
    out.print("  {0}.minidump_module_list_index = {1}\n  {0}.version = {2}\n", name,
              module.module_index, module.version);
    for (size_t line = 0; line < module.unnamed.size(); ++line) {
      out.print("  {}.list_annotations[{}] = {}\n", name, line,
                to_valid_utf8(module.unnamed[line]));
    }
    list_annotations(out, name + ".simple_annotations", module.simple);
    list_annotations(out, name + ".annotation_objects", module.objects);
  }
  out.print("\n");
  return crashpad.status();
}

Status list_mac_crash_info(const Listing& listing, Bytes stream) {
  Snapshot holder;
  Status status = minidump::read_mac_crash_info(listing.file, stream, holder);
  if (!holder.process.mac_crash_info) return status;
  listing.out.print("MINIDUMP_MAC_CRASH_INFO\n  num_records = {}\n",
                    holder.process.mac_crash_info->size());
  for (size_t i = 0; const MacCrashRecord& record : *holder.process.mac_crash_info) {
    const auto show = [&](std::string name, std::string value) {
      listing.out.field(std::move(name), std::move(value), {.width = 17, .indent = "    "});
    };
    const auto hex_or_none = [](uint64_t number) {
      return number == 0 ? "" : fmt::format("{:x}", number);
    };
    listing.out.print("\n  RECORD[{}] \n", i++);
    show("version", std::to_string(record.version));
    show("thread", record.thread == 0 ? "" : std::to_string(record.thread));
    show("dialog_mode", hex_or_none(record.dialog_mode));
    show("module_path", record.module);
    show("message", record.message);
    show("signature_string", record.signature);
    show("backtrace", record.backtrace);
    show("message2", record.message2);
    show("abort_cause", hex_or_none(record.abort_cause));
  }
  listing.out.print("\n");
  return status;
}

Status list_mac_boot_args(const Listing& listing, Bytes stream) {
  FWK_TRY(const auto args, listing.file.record<wire::MacBootArgs>(stream));
  listing.out.print("mac_boot_args = {}\n\n", listing.file.utf16_at(args.text_rva).value_or(""));
  return {};
}

}  // namespace fwk::snapshot::listing
