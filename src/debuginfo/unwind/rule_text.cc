#include "debuginfo/unwind/rule_text.h"

#include <fmt/compile.h>

#include "base/text.h"

namespace fwk::debuginfo::unwind {
namespace {

using Kind = cfi::Rule::Kind;
using MaybeText = std::optional<std::string>;

constexpr uint64_t kPpcLinkColumn = 65;
/// Far above what compilers write. Every FDE can repeat an expression of its CIE.
constexpr size_t kMaxExpressionSize = 256;

MaybeText expression_text(Bytes expression, bool starts_with_cfa, const Dialect& dialect) {
  if (expression.size() > kMaxExpressionSize) return std::nullopt;
  MaybeText text = to_postfix(expression, starts_with_cfa, dialect);
  return text || !dialect.is_extended ? text : "dwarf:" + to_hex(expression);
}

MaybeText cfa_text(const cfi::CfaRule& cfa, const Dialect& dialect) {
  if (!cfa.expression.empty()) return expression_text(cfa.expression, false, dialect);
  const MaybeText name = dialect.register_name(cfa.number);
  return name ? fmt::format(FMT_COMPILE("{} {} +"), *name, cfa.offset) : name;
}

MaybeText rule_text(const cfi::Rule& rule, uint64_t column, const Dialect& dialect) {
  switch (rule.kind()) {
    case Kind::kUndefined: return ".undef";
    case Kind::kAtOffset: return fmt::format(FMT_COMPILE(".cfa {} + ^"), rule.offset());
    case Kind::kIsOffset: return fmt::format(FMT_COMPILE(".cfa {} +"), rule.offset());
    case Kind::kInRegister: return dialect.register_name(rule.number());
    case Kind::kIsExpression: return expression_text(rule.expression(), true, dialect);
    case Kind::kAtExpression: {
      const MaybeText address = expression_text(rule.expression(), true, dialect);
      return address ? *address + " ^" : address;
    }
    default:
      // A rule can't be taken back, so what held without one is spelled out.
      return column == stack::facts_of(dialect.cpu).sp && rule.kind() == Kind::kUnspecified
                 ? ".cfa"
                 : dialect.register_name(column);
  }
}

bool same_cfa(const cfi::CfaRule& a, const cfi::CfaRule& b) {
  return a.number == b.number && a.offset == b.offset && a.expression.data() == b.expression.data();
}

/// The rules for `.cfa` and `.ra`. As `.ra: .undef` ends a walk, a return address that can't be
/// written makes the CFA fail instead, and the walker tries its other methods.
std::pair<std::string, std::string> frame_texts(const cfi::Row& row, FrameKind kind,
                                                const Dialect& dialect) {
  MaybeText return_address = rule_text(row.return_address, kind.return_column, dialect);
  if (!return_address) return {".undef", ".cfa"};
  return {cfa_text(row.cfa, dialect).value_or(".undef"), *std::move(return_address)};
}

}  // namespace

std::optional<std::string> Dialect::register_name(uint64_t number) const {
  using enum stack::Cpu;
  const stack::CpuFacts& facts = stack::facts_of(cpu);
  if ((cpu == kPpc || cpu == kPpc64) && number == kPpcLinkColumn) return "lr";
  if (number >= std::min<size_t>(facts.registers.size(), cfi::kColumns)) return std::nullopt;
  const bool has_dollar = cpu == kX86 || cpu == kAmd64 || cpu == kMips || cpu == kMips64;
  return std::string(has_dollar ? "$" : "").append(facts.registers[number]);
}

void append_rules(std::string& out, const cfi::Row& row, const cfi::Row* before, FrameKind kind,
                  const Dialect& dialect) {
  const auto append = [&](std::string_view name, std::string_view text) {
    out.append(" ").append(name).append(": ").append(text);
  };
  if (before == nullptr || !same_cfa(row.cfa, before->cfa) ||
      row.return_address != before->return_address) {
    const auto [cfa, return_address] = frame_texts(row, kind, dialect);
    const auto old = before != nullptr ? frame_texts(*before, kind, dialect)
                                       : std::pair<std::string, std::string>();
    if (cfa != old.first) append(".cfa", cfa);
    if (return_address != old.second) append(".ra", return_address);
  }
  for (uint32_t column = 0; column < cfi::kColumns; ++column) {
    const cfi::Rule& rule = row.registers[column];
    if (rule == (before != nullptr ? before->registers[column] : cfi::Rule())) continue;
    if (const MaybeText name = dialect.register_name(column);
        name && column != kind.return_column) {
      append(*name, rule_text(rule, column, dialect).value_or(".undef"));
    }
  }
  if (before == nullptr && kind.is_signal_frame && dialect.is_extended) append(".signal", "1");
}

}  // namespace fwk::debuginfo::unwind
