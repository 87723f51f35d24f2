#include "symbols/unwind_rules.h"

#include <algorithm>
#include <array>

#include "symbols/records.h"

namespace fwk::symbols {
namespace {

using Code = RuleOp::Code;

/// The op of an operator or a number.
std::optional<RuleOp> plain_op(std::string_view token) {
  constexpr std::string_view kOperators = "+-*/%@^";
  constexpr std::array kCodes = {Code::kAdd,        Code::kSubtract,  Code::kMultiply,
                                 Code::kDivide,     Code::kRemainder, Code::kAlignDown,
                                 Code::kDereference};
  if (token.size() == 1 && contains(kOperators, token)) {
    return RuleOp{kCodes.at(kOperators.find(token))};
  }
  if (const auto number = parse_integer<int64_t>(token)) {
    return RuleOp{Code::kConstant, static_cast<uint64_t>(*number)};
  }
  if (const auto number = parse_integer<uint64_t>(token)) return RuleOp{Code::kConstant, *number};
  return std::nullopt;
}

/// The latest rule for each register, as text.
class CfiRow {
 public:
  explicit CfiRow(stack::Cpu cpu) : cpu_(cpu) {}

  /// Takes "name: expression name: expression".
  void apply(std::string_view rules) {
    std::string_view unused;
    std::string_view* rule = &unused;
    for (Fields fields(rules); !fields.at_end();) {
      const std::string_view token = fields.word();
      if (!token.ends_with(':')) {
        *rule = {rule->empty() ? token.begin() : rule->begin(), token.end()};
        continue;
      }
      const std::string_view name = token.substr(0, token.size() - 1);
      const std::optional<Slot> slot = slot_of(name);
      rule = slot ? &rules_.at(*slot) : name == ".signal" ? &signal_ : &unused;
      *rule = {};
    }
  }

  std::optional<UnwindRules> compile() const {
    const std::string_view return_address = rules_[kReturnAddressSlot];
    if (return_address == ".undef") return UnwindRules{UnwindRules::Kind::kOutermost};
    if (rules_[kCfaSlot].empty() || return_address.empty()) return std::nullopt;
    UnwindRules compiled{.is_signal_frame = signal_ == "1"};
    compiled.ops.reserve(12);
    compile_rule(kCfaSlot, compiled);
    for (Slot slot = 0; slot <= kReturnAddressSlot; ++slot) {
      if (slot != kCfaSlot && !rules_[slot].empty()) compile_rule(slot, compiled);
    }
    return compiled;
  }

 private:
  std::optional<Slot> slot_of(std::string_view name) const {
    if (name == ".cfa") return kCfaSlot;
    if (name == ".ra") return kReturnAddressSlot;
    return stack::find_register(cpu_, name);
  }

  void compile_rule(Slot target, UnwindRules& compiled) const {
    for (Fields fields(rules_[target]); !fields.at_end();) {
      std::string_view token = fields.word();
      if (const auto op = plain_op(token)) {
        compiled.ops.push_back(*op);
      } else if (const auto slot = slot_of(token)) {
        compiled.add(Code::kLoad, *slot);
      } else if (const auto bytes = take_prefix(token, "dwarf:") ? from_hex(token) : std::nullopt) {
        compiled.add_dwarf(*bytes);
      } else {
        compiled.add(Code::kFail);
      }
    }
    compiled.add_store(target);
  }

  stack::Cpu cpu_;
  std::array<std::string_view, kReturnAddressSlot + 1> rules_;
  std::string_view signal_;
};

/// Compiles "$target expression =" statements.
class WinCompiler {
 public:
  explicit WinCompiler(const WinRecord& record) : record_(record) {}

  void compile(std::string_view program, UnwindRules& compiled) {
    // Splitting here also takes a "=" that is glued to the next token.
    while (contains(program, "=")) {
      Fields fields(trim(take_until(program, '=')));
      const std::optional<Slot> target = slot_of(fields.word());
      if (!target) continue;
      while (!fields.at_end()) compiled.ops.push_back(op_of(fields.word()));
      compiled.add_store(*target);
    }
  }

 private:
  RuleOp op_of(std::string_view token) {
    if (const auto op = plain_op(token)) return *op;
    if (token == ".cbParams") return {Code::kConstant, record_.parameter_size};
    if (token == ".cbSavedRegs") return {Code::kConstant, record_.saved_register_size};
    if (token == ".cbLocals") return {Code::kConstant, record_.local_size};
    const std::optional<Slot> slot = slot_of(token);
    return slot ? RuleOp{Code::kLoad, *slot} : RuleOp{Code::kFail};
  }

  std::optional<Slot> slot_of(std::string_view name) {
    if (name == ".cbCalleeParams") return kCalleeParametersSlot;
    if (name == ".raSearch" || name == ".raSearchStart") return kSearchStartSlot;
    if (!name.starts_with('$')) return std::nullopt;
    if (const auto number = stack::find_register(stack::Cpu::kX86, name)) return number;
    const size_t position = std::ranges::find(scratch_, name) - scratch_.begin();
    if (position == kSlotCount - kFirstScratchSlot) return std::nullopt;
    if (position == scratch_.size()) scratch_.push_back(name);
    return kFirstScratchSlot + position;
  }

  const WinRecord& record_;
  std::vector<std::string_view> scratch_;
};

}  // namespace

void UnwindRules::add_store(Slot target) {
  const auto ends_statement = [](const RuleOp& op) {
    return op.code == Code::kStore || op.code == Code::kSum || op.code == Code::kSaved;
  };
  const auto first = std::find_if(ops.rbegin(), ops.rend(), ends_statement).base();
  const auto is = [&](std::initializer_list<Code> codes) {
    return std::ranges::equal(first, ops.end(), codes.begin(), codes.end(), {}, &RuleOp::code);
  };
  const bool is_saved = is({Code::kLoad, Code::kConstant, Code::kAdd, Code::kDereference});
  if (!is_saved && !is({Code::kLoad, Code::kConstant, Code::kAdd}))
    return add(Code::kStore, target);
  *first = {is_saved ? Code::kSaved : Code::kSum, first[1].value, static_cast<Slot>(first[0].value),
            target};
  ops.erase(first + 1, ops.end());
}

std::optional<UnwindRules> compile_cfi(std::string_view text, uint64_t address, stack::Cpu cpu) {
  const auto init = parse_cfi_init(take_line(text));
  if (!init || address - init->address >= init->size) return std::nullopt;
  CfiRow row(cpu);
  row.apply(init->rules);
  while (!text.empty()) {
    Fields fields(take_line(text));
    if (!fields.take("STACK CFI ")) continue;
    const uint64_t from = fields.hex();
    if (fields.ok() && from >= init->address && from <= address) row.apply(fields.rest());
  }
  return row.compile();
}

std::optional<UnwindRules> compile_win(std::string_view line) {
  const auto record = parse_win(line);
  if (!record) return std::nullopt;
  UnwindRules compiled{
      .kind = record->has_program ? UnwindRules::Kind::kFrameData : UnwindRules::Kind::kFpo,
      .parameter_size = record->parameter_size,
      .frame_size = record->local_size + record->saved_register_size,
      .is_realigned = record->has_program && contains(record->last, "@")};
  WinCompiler compiler(*record);
  if (record->has_program) {
    compiler.compile(record->last, compiled);
    return compiled;
  }
  // A function that uses ebp for itself saved the caller's second to last.
  if (trim(record->last) != "0") {
    compiler.compile("$ebp $esp .cbCalleeParams + .cbSavedRegs + 8 - ^ =", compiled);
  }
  compiler.compile("$eip .raSearch ^ = $esp .raSearch 4 + =", compiled);
  return compiled;
}

}  // namespace fwk::symbols
