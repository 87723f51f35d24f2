#include "debuginfo/loaded_image.h"

#include "base/text.h"
#include "debuginfo/unwind/tables.h"

namespace fwk::debuginfo {
namespace {

/// Skips the records before the one for `offset`: the code around a function gets records too.
std::string_view from_record_at(std::string_view records, uint64_t offset) {
  for (std::string_view rest = records; !rest.empty();) {
    const std::string_view from_line = rest;
    std::string_view line = take_line(rest);
    if (!take_prefix(line, "STACK CFI INIT ")) continue;
    if (parse_integer<uint64_t>(take_until(line, ' '), 16) <= offset) records = from_line;
  }
  return records;
}

class PiecesOfImage final : public LoadedImage, public Object {
 public:
  PiecesOfImage(stack::Cpu cpu, uint64_t size, std::span<const Piece> pieces) {
    identity.cpu = cpu;
    for (const Piece& piece : pieces) {
      sections.push_back(
          {"", piece.offset, piece.bytes.size(), piece.bytes, Compression::kNone, true});
      workspace_.earn(piece.bytes.size());
    }
    // All of it counts as code, which need not have been saved for its tables to be of use.
    sections.push_back({.size = size, .is_code = true});
    finish_sections();
  }

  bool find_function_table() {
    constexpr uint32_t kSignature = 0x4550;
    constexpr uint64_t kExceptionDirectory = 4 + 20 + 112 + 3 * 8;
    ByteReader reader(from(0));
    reader.seek(0x3c);
    const uint64_t header = reader.u32();
    reader.seek(header);
    if (reader.u32() != kSignature) return false;
    reader.seek(header + kExceptionDirectory);
    const Bytes rest = from(reader.u32());
    table_ = slice(rest, 0, reader.u32()).value_or(Bytes());
    return !table_.empty();
  }

  std::string unwind_records(uint64_t offset) override {
    const bool is_x64 = identity.cpu == stack::Cpu::kAmd64;
    const size_t entry_size = is_x64 ? 12 : 8;
    size_t before = 0;
    for (size_t after = table_.size() / entry_size; before < after;) {
      const size_t middle = (before + after) / 2;
      const bool starts_before = ByteReader(table_.subspan(middle * entry_size)).u32() <= offset;
      starts_before ? before = middle + 1 : after = middle;
    }
    if (before == 0) return "";
    const Bytes entry = table_.subspan((before - 1) * entry_size, entry_size);
    unwind::Records records({identity.cpu, layout, /*is_extended=*/true});
    (is_x64 ? unwind::read_windows_x64 : unwind::read_windows_arm64)(*this, entry, records,
                                                                     workspace_);
    return std::string(from_record_at(records.text(), offset));
  }

  // Only single functions are ever asked for.
  void read_symbols(SymbolTable& /*table*/, Workspace& /*workspace*/) override {}
  void read_unwind_tables(unwind::Records& /*records*/, Workspace& /*workspace*/) const override {}

 private:
  Workspace workspace_;
  Bytes table_;
};

}  // namespace

std::unique_ptr<LoadedImage> LoadedImage::open(stack::Cpu cpu, uint64_t size,
                                               std::span<const Piece> pieces) {
  if (cpu != stack::Cpu::kAmd64 && cpu != stack::Cpu::kArm64) return nullptr;
  auto image = std::make_unique<PiecesOfImage>(cpu, size, pieces);
  return image->find_function_table() ? std::move(image) : nullptr;
}

}  // namespace fwk::debuginfo
