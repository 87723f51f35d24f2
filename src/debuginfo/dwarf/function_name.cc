#include "debuginfo/dwarf/function_name.h"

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
