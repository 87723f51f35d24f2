#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "base/bytes.h"

// Nothing in this folder allocates, locks or throws, so a signal handler may call all of it.

namespace fwk::cfi {

/// The caller's view of the target's memory. It may have holes.
class Memory {
 public:
  /// The bytes from `address` to the end of the range that holds it; none if no range does.
  virtual Bytes from(uint64_t address) const = 0;

 protected:
  ~Memory() = default;
};

/// Memory that is one range, such as a section.
class Range final : public Memory {
 public:
  Range(uint64_t address, Bytes bytes) : address_(address), bytes_(bytes) {}

  Bytes from(uint64_t address) const override {
    const uint64_t offset = address - address_;
    return offset < bytes_.size() ? bytes_.subspan(offset) : Bytes();
  }

 private:
  uint64_t address_;
  Bytes bytes_;
};

/// How the target stores an address.
struct Layout {
  uint8_t address_size = sizeof(void*);
  std::endian order = std::endian::native;

  uint64_t truncated(uint64_t value) const {
    return address_size == 8 ? value : static_cast<uint32_t>(value);
  }
};

enum class Flavor : uint8_t {
  kEhFrame,
  kDebugFrame,  ///< Its memory must hold the section at address 0.
};

/// A common information entry: what many functions' descriptions share.
struct Cie {
  Layout layout;
  uint8_t pointer_encoding = 0;
  bool has_augmentation_data = false;
  /// The "caller" was interrupted: its program counter is exact, and not a return address.
  bool is_signal_frame = false;
  uint32_t return_address_column = 0;
  uint64_t code_alignment = 0;
  int64_t data_alignment = 0;
  Bytes instructions;
  /// The whole entry, and where it is in the target.
  Bytes record;
  uint64_t address = 0;
};

/// A frame description entry: how to unwind from `size` bytes of code. Its bytes are the Memory's.
struct Fde {
  Cie cie;
  uint64_t start = 0;
  uint64_t size = 0;
  Bytes instructions;
  /// The whole entry, and where it is in the target.
  Bytes record;
  uint64_t address = 0;

  bool covers(uint64_t pc) const { return pc - start < size; }
};

/// Reads the FDE at `address` and its CIE. Each must lie within one range; no more is touched.
std::optional<Fde> read_fde(const Memory& memory, uint64_t address, Layout layout,
                            Flavor flavor = Flavor::kEhFrame);

/// Searches the `.eh_frame_hdr` at `header` for the last FDE that starts at or before `pc`, and
/// gives that FDE's address. The FDE may end before `pc`: check `Fde::covers`.
std::optional<uint64_t> find_fde(const Memory& memory, uint64_t header, uint64_t pc, Layout layout);

/// The address of the `.eh_frame` that an `.eh_frame_hdr` describes.
std::optional<uint64_t> find_eh_frame(const Memory& memory, uint64_t header, Layout layout);

/// Goes through a whole section in order. A damaged entry is skipped; a damaged length ends it.
class FdeReader {
 public:
  FdeReader(Bytes section, uint64_t address, Layout layout, Flavor flavor = Flavor::kEhFrame)
      : section_(address, section), next_(address), layout_(layout), flavor_(flavor) {}

  std::optional<Fde> next();

 private:
  Range section_;
  uint64_t next_;
  Layout layout_;
  Flavor flavor_;
  std::optional<Cie> last_cie_;
};

}  // namespace fwk::cfi
