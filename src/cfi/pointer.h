#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "cfi/table.h"

namespace fwk::cfi {

// Parts of a pointer encoding (DW_EH_PE_*): a format in the low four bits, then what it counts
// from.
inline constexpr uint8_t kPointerFormat = 0x0f;
inline constexpr uint8_t kPointerBase = 0x70;
inline constexpr uint8_t kPointerIndirect = 0x80;
inline constexpr uint8_t kPointerOmitted = 0xff;

/// Reads an encoded pointer, and does not follow an indirect one. `origin` is the target's address
/// of the reader's first byte. Fails the reader on an encoding that it does not know.
inline uint64_t read_pointer(ByteReader& reader, uint8_t encoding, uint64_t origin, Layout layout) {
  uint64_t base = 0;
  switch (encoding & kPointerBase) {
    case 0x00: break;
    case 0x10: base = origin + reader.position(); break;
    // Relative to the data base. Only `.eh_frame_hdr` uses it, where that base is its own start.
    case 0x30: base = origin; break;
    case 0x50: reader.skip(-(origin + reader.position()) % layout.address_size); break;
    default: reader.fail();
  }
  switch (encoding & kPointerFormat) {
    case 0x00:
    case 0x08: return layout.truncated(base + reader.word(layout.address_size));
    case 0x01: return layout.truncated(base + reader.uleb128());
    case 0x02: return layout.truncated(base + reader.u16());
    case 0x03: return layout.truncated(base + reader.u32());
    case 0x09: return layout.truncated(base + reader.sleb128());
    case 0x0a: return layout.truncated(base + reader.read<int16_t>());
    case 0x0b: return layout.truncated(base + reader.read<int32_t>());
    case 0x04:
    case 0x0c: return layout.truncated(base + reader.u64());
    default: reader.fail(); return 0;
  }
}

}  // namespace fwk::cfi
