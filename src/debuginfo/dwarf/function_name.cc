#include "debuginfo/dwarf/function_name.h"

#include "base/text.h"
#include "debuginfo/names/demangle.h"

namespace fwk::debuginfo::dwarf {
namespace {

// Damage can make either chain a loop.
constexpr int kMaxOrigins = 16;
constexpr int kMaxScopes = 64;

/// The node that encloses an entry, past any inlined calls.
const Node* scope_of(EntryPlace place) {
  const Node* node = place.unit->node_at(place.offset);
  for (int steps = 0; node != nullptr && node->parent != Node::kNoParent && steps < kMaxScopes;
       ++steps) {
    node = &place.unit->nodes()[node->parent];
    if (node->role != Role::kInlinedCall) return node;
  }
  return nullptr;
}

/// glibc defines `free` as `__GI___libc_free`. A stack should read the same with and without debug
/// files, so an exported alias stands in for an internal name.
const Symbol* exported_alias(std::string_view name, std::span<const Symbol> symbols) {
  const Symbol* first = nullptr;
  for (const Symbol& symbol : symbols) {
    if (symbol.binding == Symbol::Binding::kLocal || is_mangled(symbol.name)) continue;
    if (symbol.name == name && !name.starts_with('_')) return &symbol;
    if (first == nullptr) first = &symbol;
  }
  return first;
}

/// The symbol of a function that has only a plain name. Folded code has other functions' too.
const Symbol* own_symbol(std::string_view plain, std::span<const Symbol> symbols) {
  const std::string_view identifier = plain.substr(0, plain.find('<'));
  // Symbols spell operators and destructors in code.
  const bool is_coded = identifier.starts_with("operator") || identifier.starts_with('~');
  const auto found = std::ranges::find_if(symbols, [&](const Symbol& symbol) {
    return plain.empty() || symbol.name == plain ||
           (is_mangled(symbol.name) && (is_coded || contains(symbol.name, identifier)));
  });
  return found != symbols.end() ? &*found : nullptr;
}

}  // namespace

EntryPlace follow(const Unit& unit, Value reference) {
  const DwarfFile* supplement = unit.file().supplement();
  switch (reference.meaning) {
    case Meaning::kUnitReference: return {&unit, reference.number};
    case Meaning::kFileReference: return unit.file().entry_at(reference.number);
    case Meaning::kSupplementReference:
      return supplement != nullptr ? supplement->entry_at(reference.number) : EntryPlace();
    default: return {};
  }
}

FunctionName FunctionName::of(EntryPlace place) {
  FunctionName name;
  for (int i = 0; i < kMaxOrigins && place.unit != nullptr && name.linkage.empty(); ++i) {
    const Unit& unit = *place.unit;
    const Entry entry = unit.entry_at(place.offset);
    name.linkage = unit.text(entry[Attribute::kLinkageName]);
    if (name.plain.empty()) name.plain = unit.text(entry[Attribute::kName]);
    name.declaration = place;
    place = follow(unit, entry[Attribute::kOrigin]);
  }
  return name;
}

std::string FunctionName::best(std::span<const Symbol> symbols) const {
  if (is_mangled(linkage)) return std::string(linkage);
  // A mangled symbol has the parameters that a plain name lacks.
  const Symbol* own = linkage.empty() ? own_symbol(plain, symbols) : nullptr;
  if (own != nullptr && is_mangled(own->name)) return std::string(own->name);
  const std::string_view name = own != nullptr ? own->name : linkage;
  if (const Symbol* alias = exported_alias(name, symbols)) return std::string(alias->name);
  return name.empty() ? qualified() : std::string(name);
}

std::string FunctionName::qualified() const {
  std::string text(plain);
  EntryPlace place = declaration;
  for (int i = 0; i < kMaxScopes && !text.empty() && text.size() < kMaxNameSize; ++i) {
    const Node* scope = scope_of(place);
    if (scope == nullptr) break;
    const FunctionName outer = of({place.unit, scope->offset});
    std::string_view part = outer.plain;
    if (part.empty() && scope->role == Role::kNamespace) part = "(anonymous namespace)";
    if (part.empty() && scope->role == Role::kType) {
      part = text.starts_with("operator()") ? "{lambda}" : "{unnamed type}";
    }
    // C's nested functions have no qualified names.
    if (i == 0 && scope->role != Role::kNamespace && scope->role != Role::kType) break;
    if (!part.empty()) text = fmt::format("{}::{}", part, text);
    place = outer.declaration;
  }
  return text;
}

}  // namespace fwk::debuginfo::dwarf
