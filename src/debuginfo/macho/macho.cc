#include "debuginfo/macho/macho.h"

#include "base/text.h"
#include "debuginfo/unwind/tables.h"

namespace fwk::debuginfo::macho {
namespace {

// With its lowest bit set, each is the magic of the 64-bit form.
constexpr uint32_t kThinMagic = 0xfeedface;
constexpr uint32_t kFatMagic = 0xcafebabe;
/// A Java class has the fat magic too, and then its version, which is above this.
constexpr uint32_t kMaxSlices = 32;

/// LC_*
enum LoadCommand : uint32_t {
  kSegment32 = 0x01,
  kSymbols = 0x02,
  kSegment64 = 0x19,
  kUuid = 0x1b,
  kFunctionStarts = 0x26,
};

std::optional<std::endian> byte_order_of(Bytes file) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    if ((ByteReader(file, order).u32() & ~1U) == kThinMagic) return order;
  }
  return std::nullopt;
}

std::pair<stack::Cpu, std::string_view> processor_of(uint32_t type, uint32_t subtype) {
  using enum stack::Cpu;
  subtype &= 0xffffff;
  switch (type) {
    case 0x00000007: return {kX86, "x86"};
    case 0x01000007: return {kAmd64, subtype == 8 ? "x86_64h" : "x86_64"};
    case 0x0000000c: return {kArm, "arm"};
    case 0x0100000c: return {kArm64, subtype == 2 ? "arm64e" : "arm64"};
    case 0x0200000c: return {kArm64, "arm64_32"};
    case 0x00000012: return {kPpc, "ppc"};
    case 0x01000012: return {kPpc64, "ppc64"};
    default: return {kUnknown, "unknown"};
  }
}

class MachObject final : public Object {
 public:
  Status read_headers(Bytes file, std::string_view name) {
    const std::optional<std::endian> order = byte_order_of(file);
    if (!order) return invalid("a slice of this fat file is not a linked Mach-O file");
    bytes = file;
    ByteReader reader(file, *order);
    layout = {static_cast<uint8_t>((reader.u32() & 1) != 0 ? 8 : 4), *order};
    identity = {.format = Format::kMachO, .os = "mac"};
    identity.module.code_file = identity.module.debug_file = name;
    const uint32_t type = reader.u32();
    std::tie(identity.cpu, identity.arch) = processor_of(type, reader.u32());
    reader.skip(8);
    const uint32_t commands_size = reader.u32();
    reader.skip(layout.address_size);
    ByteReader commands = reader.section(commands_size);
    while (!commands.at_end()) {
      const uint32_t command = commands.u32();
      FWK_CHECK(read_command(command, commands.section(commands.u32() - uint64_t{8})));
    }
    if (!commands.ok()) return invalid("its load commands are cut short or damaged");
    finish_sections();
    identity.holds.symbol_table = !symbols_.empty();
    return {};
  }

  void read_symbols(SymbolTable& table, Workspace& workspace) override {
    constexpr uint8_t kExternal = 0x01;
    constexpr uint8_t kKindMask = 0xee;
    constexpr uint8_t kInSection = 0x0e;
    for (ByteReader reader(symbols_, layout.order); !reader.at_end();) {
      std::string_view name = text_at(names_, reader.u32());
      const uint8_t type = reader.u8();
      reader.skip(3);
      const uint64_t address = reader.word(layout.address_size);
      const Span span = code_span({address, address + 2});
      if (!workspace.spend(name.size())) return;
      if ((type & kKindMask) != kInSection || span.empty() || name.starts_with("ltmp")) continue;
      take_prefix(name, "_");
      using enum Symbol::Binding;
      table.add({span.start, 0, name, (type & kExternal) != 0 ? kGlobal : kLocal});
    }
    // Stripping leaves the starts, so a name need not pass for the unnamed functions after it.
    if (function_starts_.empty()) return;
    ByteReader starts(function_starts_);
    uint64_t offset = 0;
    while (const uint64_t distance = starts.uleb128()) {
      offset += distance;
      table.add_boundary(identity.cpu == stack::Cpu::kArm ? offset & ~uint64_t{1} : offset);
    }
    for (const Section& section : sections) {
      if (section.is_code) table.add_boundary(section.address + section.size - base);
    }
  }

  void read_unwind_tables(unwind::Records& records, Workspace& workspace) const override {
    unwind::read_compact_unwind(*this, records, workspace);
  }

 private:
  Status read_command(uint32_t command, ByteReader reader) {
    bool is_whole = true;
    const auto table = [&](uint64_t entry_size) {
      const uint32_t offset = reader.u32();
      const std::optional<Bytes> stored = slice(bytes, offset, reader.u32() * entry_size);
      is_whole &= stored.has_value();
      return stored.value_or(Bytes());
    };
    if (command == kSegment32 || command == kSegment64) return read_segment(reader);
    if (command == kSymbols) {
      symbols_ = table(8 + layout.address_size);
      names_ = table(1);
    } else if (command == kFunctionStarts) {
      function_starts_ = table(1);
    } else if (command == kUuid && reader.remaining() >= 16) {
      identity.module.code_id = to_hex(reader.bytes(16));
      identity.module.debug_id = ascii_upper(identity.module.code_id) + '0';
    }
    if (!is_whole) return invalid("the file is cut short: it lacks its symbols");
    return {};
  }

  Status read_segment(ByteReader reader) {
    constexpr uint32_t kHoldsInstructions = 0x80000400;
    const unsigned word = layout.address_size;
    const std::string_view segment = text_at(reader.bytes(16), 0);
    const uint64_t address = reader.word(word);
    if (segment == "__TEXT") base = address;
    reader.skip(3 * word + 16);
    while (reader.remaining() >= 32 + 3 * word + 24) {
      Section section{.name = text_at(reader.bytes(16), 0)};
      take_prefix(section.name, "__");
      reader.skip(16);
      section.address = reader.word(word);
      section.size = reader.word(word);
      const uint32_t offset = reader.u32();
      reader.skip(12);
      section.is_code = (reader.u32() & kHoldsInstructions) != 0;
      reader.skip(4 + word);
      // The offset is 0 where there is nothing stored, as for the code in a dSYM.
      const std::optional<Bytes> stored =
          offset == 0 ? Bytes() : slice(bytes, offset, section.size);
      if (!stored) {
        return invalid("the file is cut short: it lacks section __{}", printable(section.name));
      }
      section.stored = *stored;
      read_gnu_compression_header(section);
      sections.push_back(section);
    }
    return {};
  }

  Bytes symbols_;
  Bytes names_;
  Bytes function_starts_;
};

Result<std::vector<Bytes>> slices_of(Bytes file) {
  if (byte_order_of(file)) return std::vector{file};
  ByteReader reader(file, std::endian::big);
  const unsigned word = (reader.u32() & 1) != 0 ? 8 : 4;
  std::vector<Bytes> slices(reader.u32());
  for (Bytes& part : slices) {
    reader.skip(8);
    const uint64_t offset = reader.word(word);
    const std::optional<Bytes> stored = slice(file, offset, reader.word(word));
    reader.skip(word);
    if (!stored || !reader.ok()) return invalid("the file is cut short: it lacks a slice");
    part = *stored;
  }
  return slices;
}

}  // namespace

bool has_magic(Bytes start) {
  ByteReader reader(start, std::endian::big);
  return byte_order_of(start) ||
         ((reader.u32() & ~1U) == kFatMagic && reader.u32() - 1 < kMaxSlices);
}

Result<Objects> parse(Bytes file, std::string_view name) {
  FWK_TRY(const std::vector<Bytes> slices, slices_of(file));
  Objects objects;
  for (const Bytes part : slices) {
    auto object = std::make_unique<MachObject>();
    FWK_CHECK(object->read_headers(part, name));
    objects.push_back(std::move(object));
  }
  return objects;
}

}  // namespace fwk::debuginfo::macho
