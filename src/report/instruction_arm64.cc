#include "report/code_names.h"
#include "report/instruction.h"

namespace fwk::report {
namespace {

constexpr stack::Register kZeroOrSp = 31;

/// The encodings and field names are those of Arm's reference manual, chapter C4.
class Arm64Reader {
 public:
  Arm64Reader(uint32_t word, const snapshot::Registers& registers)
      : word_(word), registers_(registers) {}

  std::optional<Instruction> read() const {
    if (matches(0xffff0000, 0)) return trap(fmt::format("udf #{}", bits(0, 16)));
    if (matches(0xffe0001f, 0xd4200000)) return trap(fmt::format("brk #{:#x}", bits(5, 16)));
    if (matches(0xff9ffc1f, 0xd61f0000) && bits(21, 2) != 3) return jump();
    if (matches(0x3f000000, 0x08000000)) return exclusive();
    if (matches(0x3a000000, 0x28000000)) return pair();
    if (matches(0x3f200c00, 0x38200000)) return atomic();
    if (matches(0x3a000000, 0x38000000)) return single();
    return std::nullopt;
  }

 private:
  bool matches(uint32_t mask, uint32_t value) const { return (word_ & mask) == value; }
  uint32_t bits(unsigned lowest, unsigned count) const {
    return word_ >> lowest & ((1U << count) - 1);
  }
  bool bit(unsigned position) const { return bits(position, 1) != 0; }
  int64_t signed_bits(unsigned lowest, unsigned count) const {
    return static_cast<int32_t>(word_ << (32 - lowest - count)) >> (32 - count);
  }

  stack::Register base() const { return bits(5, 5); }
  std::string base_name() const { return base() == kZeroOrSp ? "sp" : fmt::format("x{}", base()); }

  /// The register whose number is at bit `lowest`; `kind` is its letter.
  std::string name_at(unsigned lowest, char kind) const {
    const bool is_zero = bits(lowest, 5) == kZeroOrSp && (kind == 'w' || kind == 'x');
    return is_zero ? fmt::format("{}zr", kind) : fmt::format("{}{}", kind, bits(lowest, 5));
  }

  /// The letter of a general register, and the suffix of a mnemonic, for the `size` field.
  char general_kind() const { return bits(30, 2) == 3 ? 'x' : 'w'; }
  std::string_view size_suffix() const { return name_of_code(bits(30, 2), {{0, "b h"}}); }

  static Instruction trap(std::string text) { return {std::move(text), std::vector<Access>()}; }

  Instruction jump() const {
    const std::string_view name = name_of_code(bits(21, 2), {{0, "br blr ret"}});
    Instruction instruction =
        trap(name == "ret" && base() == 30 ? "ret" : fmt::format("{} {}", name, name_at(5, 'x')));
    instruction.jumps = true;
    if (const auto target = registers_.get(base())) instruction.jump_target = jump_to(*target);
    return instruction;
  }

  Instruction with_access(std::string text, std::optional<uint64_t> offset, uint32_t size,
                          AccessKind kind) const {
    Instruction instruction{.text = std::move(text), .address_registers = {base()}};
    const auto start = registers_.get(base());
    if (!start || !offset) return instruction;
    // The CPU ignores an address's top byte, where Android keeps a tag.
    const auto address = static_cast<uint64_t>(static_cast<int64_t>((*start + *offset) << 8) >> 8);
    instruction.accesses = {{address, size, kind, *start == 0}};
    return instruction;
  }

  /// Mode 1 adds the offset to the base after the access, and mode 3 before it.
  Instruction with_offset(const std::string& head, int64_t offset, uint32_t mode, uint32_t size,
                          bool loads) const {
    const std::string from = base_name();
    const std::string address = mode == 1     ? fmt::format("[{}], #{}", from, offset)
                                : mode == 3   ? fmt::format("[{}, #{}]!", from, offset)
                                : offset == 0 ? fmt::format("[{}]", from)
                                              : fmt::format("[{}, #{}]", from, offset);
    return with_access(head + ", " + address, mode == 1 ? 0 : offset, size,
                       loads ? AccessKind::kRead : AccessKind::kWrite);
  }

  std::optional<Instruction> with_index(const std::string& head, uint32_t scale, bool loads) const {
    const uint32_t option = bits(13, 3);
    const std::string_view extension = name_of_code(option, {{2, "uxtw lsl"}, {6, "sxtw sxtx"}});
    if (extension.empty()) return std::nullopt;
    const stack::Register number = bits(16, 5);
    std::optional<uint64_t> index = number == kZeroOrSp ? 0 : registers_.get(number);
    if (index && option == 2) index = static_cast<uint32_t>(*index);
    if (index && option == 6) index = static_cast<int32_t>(*index);
    if (index && bit(12)) *index <<= scale;
    std::string text =
        fmt::format("{}, [{}, {}", head, base_name(), name_at(16, bit(13) ? 'x' : 'w'));
    if (bit(12) || extension != "lsl") text += fmt::format(", {}", extension);
    if (bit(12)) text += fmt::format(" #{}", scale);
    Instruction instruction =
        with_access(text + ']', index, 1U << scale, loads ? AccessKind::kRead : AccessKind::kWrite);
    if (number != kZeroOrSp) instruction.address_registers.push_back(number);
    return instruction;
  }

  std::optional<Instruction> single() const {
    const uint32_t size = bits(30, 2);
    const uint32_t opc = bits(22, 2);
    const bool is_vector = bit(26);
    const bool extends_sign = !is_vector && opc >= 2;
    const uint32_t scale = is_vector && opc >= 2 ? size + 4 : size;
    if (scale > 4 || (extends_sign && size + opc >= 5)) return std::nullopt;  // a prefetch, at best
    const bool loads = is_vector ? bit(22) : opc != 0;
    const uint32_t mode = bits(10, 2);
    const bool has_small_offset = !bit(24) && !bit(21);
    if (is_vector && has_small_offset && mode == 2) return std::nullopt;

    std::string head = loads ? "ld" : "st";
    head += !has_small_offset ? "r" : mode == 0 ? "ur" : mode == 2 ? "tr" : "r";
    if (extends_sign) head += size == 2 ? "sw" : "s";
    if (!is_vector) head += size_suffix();
    head += ' ' + name_at(0, is_vector ? "bhsdq"[scale] : opc == 2 ? 'x' : general_kind());
    if (bit(24)) return with_offset(head, bits(10, 12) << scale, 0, 1U << scale, loads);
    if (has_small_offset) return with_offset(head, signed_bits(12, 9), mode, 1U << scale, loads);
    return mode == 2 ? with_index(head, scale, loads) : std::nullopt;
  }

  std::optional<Instruction> pair() const {
    const uint32_t opc = bits(30, 2);
    const uint32_t mode = bits(23, 2);
    const bool is_vector = bit(26);
    const bool loads = bit(22);
    const bool extends_sign = !is_vector && opc == 1;
    if (opc == 3 || (extends_sign && (!loads || mode == 0))) return std::nullopt;
    const uint32_t size = is_vector ? 4U << opc : opc == 2 ? 8 : 4;
    const char kind = is_vector ? "sdq"[opc] : opc == 0 ? 'w' : 'x';
    const std::string head =
        fmt::format("{}{}p{} {}, {}", loads ? "ld" : "st", mode == 0 ? "n" : "",
                    extends_sign ? "sw" : "", name_at(0, kind), name_at(10, kind));
    return with_offset(head, signed_bits(15, 7) * size, mode, 2 * size, loads);
  }

  /// An instruction whose address is its base register alone.
  Instruction at_base(const std::string& name, const std::string& first, AccessKind kind) const {
    return with_access(fmt::format("{}{} {}{}, [{}]", name, size_suffix(), first,
                                   name_at(0, general_kind()), base_name()),
                       0, 1U << bits(30, 2), kind);
  }

  std::optional<Instruction> exclusive() const {
    const bool loads = bit(22);
    const bool is_ordered = bit(15);
    if (bits(10, 5) != 31 || (bit(21) && !bit(23))) return std::nullopt;  // those of a pair
    if (bit(21)) {
      return at_base(fmt::format("cas{}{}", loads ? "a" : "", is_ordered ? "l" : ""),
                     name_at(16, general_kind()) + ", ", AccessKind::kReadWrite);
    }
    std::string name;
    if (bit(23)) {
      name = fmt::format("{}{}{}", loads ? "ld" : "st", is_ordered ? "" : "l", loads ? "ar" : "lr");
    } else {
      name = fmt::format("{}{}xr", loads ? "ld" : "st", !is_ordered ? "" : loads ? "a" : "l");
    }
    return at_base(name, loads || bit(23) ? "" : name_at(16, 'w') + ", ",
                   loads ? AccessKind::kRead : AccessKind::kWrite);
  }

  std::optional<Instruction> atomic() const {
    if (matches(0x00dff000, 0x009fc000)) return at_base("ldapr", "", AccessKind::kRead);
    const std::string_view name =
        name_of_code(bits(12, 4), {{0, "ldadd ldclr ldeor ldset ldsmax ldsmin ldumax ldumin swp"}});
    if (name.empty()) return std::nullopt;
    return at_base(fmt::format("{}{}{}", name, bit(23) ? "a" : "", bit(22) ? "l" : ""),
                   name_at(16, general_kind()) + ", ", AccessKind::kReadWrite);
  }

  const uint32_t word_;
  const snapshot::Registers& registers_;
};

}  // namespace

std::optional<Instruction> decode_arm64(const snapshot::Snapshot& snapshot,
                                        const snapshot::Registers& registers) {
  const auto pc = registers.get(stack::facts_of(stack::Cpu::kArm64).pc);
  ByteReader code(pc ? snapshot.memory.bytes_at(*pc, 4) : Bytes());
  const uint32_t word = code.u32();
  return code.ok() ? Arm64Reader(word, registers).read() : std::nullopt;
}

}  // namespace fwk::report
