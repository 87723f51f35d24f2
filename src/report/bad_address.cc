#include "report/bad_address.h"

namespace fwk::report {
namespace {

constexpr uint64_t kLargestGuard = 32 << 10;
/// How far below the stack pointer a push, a red zone or a stack probe reaches.
constexpr uint64_t kStackReach = 64 << 10;
constexpr uint64_t kLargestFrame = 64 << 20;

bool is_accessible(const snapshot::Mapping* mapping) {
  return mapping != nullptr && (mapping->readable || mapping->writable || mapping->executable);
}

/// The lowest address from `start` on that a stack could use, as far as the snapshot tells.
std::optional<uint64_t> first_usable(const snapshot::Snapshot& snapshot, uint64_t start) {
  for (const snapshot::Mapping& mapping : snapshot.mappings) {
    if (!mapping.writable || mapping.guard) continue;
    if (start - mapping.address < mapping.size) return start;
    if (mapping.address > start) return mapping.address;
  }
  if (!snapshot.mappings.empty()) return std::nullopt;
  for (const snapshot::MemoryRange& range : snapshot.memory.ranges()) {
    if (range.contains(start)) return start;
    if (range.address > start) return range.address;
  }
  return std::nullopt;
}

std::string_view meaning_of_fill(uint32_t pattern) {
  switch (pattern) {
    case 0xdeadbeef: return "memory that the program marked as dead";
    case 0xbaadf00d: return "Windows heap memory that was never set";
    case 0xfeeefeee: return "memory that the Windows heap has freed";
    default: break;
  }
  const uint8_t byte = pattern & 0xff;
  if (pattern != byte * 0x01010101U) return "";
  switch (byte) {
    case 0x5a:
    case 0xe5: return "memory that jemalloc has freed";
    case 0xa5:
    case 0xe4: return "memory from jemalloc that was never set";
    case 0xdd: return "memory that Microsoft's debug heap has freed";
    case 0xcd:
      return "heap memory that was never set (Microsoft's debug heap) or is freed (Chromium)";
    case 0xab:
    case 0xfd: return "the fence around a block in a debug heap";
    case 0x55: return "memory that Apple's allocator has freed";
    case 0xaa:
    case 0xcc:
    case 0xfe: return "a variable that was never set";
    case 0x6b: return "freed memory";
    default: break;
  }
  constexpr std::string_view kSpiderMonkeyFills =
      "\x2b\x2d\x2f\x49\x4b\x4d\x4f\x8b\x9b\x9f\xbb\xce\xdb";
  const bool is_collected =
      kSpiderMonkeyFills.find(static_cast<char>(byte)) != std::string_view::npos;
  return is_collected ? "memory that SpiderMonkey has collected or not yet used" : "";
}

}  // namespace

bool allows(const snapshot::Mapping* mapping, AccessKind kind) {
  if (mapping == nullptr) return false;
  switch (kind) {
    case AccessKind::kRead: return mapping->readable;
    case AccessKind::kExecute: return mapping->executable;
    default: return mapping->writable;
  }
}

bool is_in_guard_page(const snapshot::Snapshot& snapshot, uint64_t address) {
  const snapshot::Mapping* mapping = snapshot.mapping_at(address);
  if (mapping == nullptr) return false;
  if (mapping->guard) return true;
  return !is_accessible(mapping) && mapping->size <= kLargestGuard &&
         (is_accessible(snapshot.mapping_at(mapping->address - 1)) ||
          is_accessible(snapshot.mapping_at(mapping->address + mapping->size)));
}

bool is_past_stack_end(const snapshot::Snapshot& snapshot, uint64_t sp, uint64_t address) {
  // A stack pointer that is itself garbage comes from a smashed stack, not a full one.
  if (address < kNullPageEnd || sp % 4 != 0) return false;
  if (address < sp && sp - address > kStackReach) return false;
  const std::optional<uint64_t> stack = first_usable(snapshot, sp);
  if (stack && *stack - sp <= kLargestFrame) return address < *stack;
  // Writers that save no memory map often save no stack either, once its pointer is in the guard.
  const bool is_guarded = snapshot.exception->flags == 2;  // SEGV_ACCERR, KERN_PROTECTION_FAILURE
  return snapshot.mappings.empty() && is_guarded && distance(address, sp) <= kStackReach;
}

std::optional<Poison> poison_near(uint64_t value, unsigned word_size, uint64_t slack) {
  // An offset changes only the low bytes, so the pattern is read from the high ones.
  const auto high = static_cast<uint32_t>(value >> 32 != 0 ? value >> 32 : value);
  for (const uint32_t pattern :
       {(high >> 24) * 0x01010101U, 0xdeadbeefU, 0xbaadf00dU, 0xfeeefeeeU}) {
    const std::string_view marks = meaning_of_fill(pattern);
    const bool is_one_byte = pattern >> 24 == (pattern & 0xff);
    const bool is_narrow = word_size == 4 || (value >> 32 == 0 && !is_one_byte);
    const uint64_t whole = is_narrow ? pattern : pattern * uint64_t{0x1'0000'0001};
    if (!marks.empty() && distance(value, whole) <= slack) return Poison{pattern, marks};
  }
  return std::nullopt;
}

}  // namespace fwk::report
