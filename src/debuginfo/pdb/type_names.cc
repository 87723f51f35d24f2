#include "debuginfo/pdb/type_names.h"

#include "debuginfo/model/workspace.h"

namespace fwk::debuginfo::pdb {
namespace {

/// LF_*
enum Leaf : uint16_t {
  kModifier = 0x1001,
  kPointer = 0x1002,
  kProcedure = 0x1008,
  kMemberFunction = 0x1009,
  kArguments = 0x1201,
  kArray = 0x1503,
  kClass = 0x1504,
  kStructure = 0x1505,
  kUnion = 0x1506,
  kEnum = 0x1507,
  kInterface = 0x1519,
  kFunctionId = 0x1601,
  kMemberFunctionId = 0x1602,
  kStringId = 0x1605,
  kClass2 = 0x1608,
  kStructure2 = 0x1609,
};

constexpr uint32_t kFirstDefinedType = 0x1000;
constexpr uint32_t kNullPointerType = 0x0103;

std::string_view built_in_name(uint32_t type) {
  constexpr std::pair<uint8_t, std::string_view> kNames[] = {
      {0x00, "..."},           {0x03, "void"},
      {0x08, "HRESULT"},       {0x10, "signed char"},
      {0x11, "short"},         {0x12, "long"},
      {0x13, "long long"},     {0x14, "int128_t"},
      {0x20, "unsigned char"}, {0x21, "unsigned short"},
      {0x22, "unsigned long"}, {0x23, "unsigned long long"},
      {0x24, "uint128_t"},     {0x30, "bool"},
      {0x40, "float"},         {0x41, "double"},
      {0x42, "long double"},   {0x68, "int8_t"},
      {0x69, "uint8_t"},       {0x70, "char"},
      {0x71, "wchar_t"},       {0x72, "int16_t"},
      {0x73, "uint16_t"},      {0x74, "int"},
      {0x75, "unsigned int"},  {0x76, "int64_t"},
      {0x77, "uint64_t"},      {0x78, "int128_t"},
      {0x79, "uint128_t"},     {0x7a, "char16_t"},
      {0x7b, "char32_t"},      {0x7c, "char8_t"}};
  for (const auto& [code, name] : kNames) {
    if (code == (type & 0xff)) return name;
  }
  return "?";
}

/// The name that ends the record of a class or union, after `fixed_size` bytes and its size.
std::string_view name_after_size(ByteReader fields, size_t fixed_size) {
  constexpr uint8_t kNumberSizes[] = {1, 2, 2, 4, 4, 4, 8, 10, 16, 8, 8};
  fields.skip(fixed_size);
  const size_t wide_kind = fields.u16() - size_t{0x8000};
  if (wide_kind < std::size(kNumberSizes)) fields.skip(kNumberSizes[wide_kind]);
  return fields.c_string();
}

}  // namespace

/// Prints one name. Types can refer to each other without end, so its work is bounded.
class TypeNames::Printer {
 public:
  explicit Printer(const Table& types) : types_(types) {}

  std::string text;

  /// `marks` are the `*` and `&` of the pointers through which the type was reached.
  void add_type(uint32_t index, const std::string& marks = "") {
    if (--steps_left_ < 0 || text.size() > kMaxNameSize) return;
    if (index < kFirstDefinedType) {
      const bool is_pointer = index > 0xff && index != kNullPointerType;
      text.append(index == kNullPointerType ? "std::nullptr_t" : built_in_name(index));
      text.append(is_pointer ? "*" : "").append(marks);
      return;
    }
    auto [kind, fields] = types_.at(index);
    switch (kind) {
      case kModifier: {
        const uint32_t inner = fields.u32();
        const bool is_const = (fields.u16() & 1) != 0;
        if (is_const && marks.empty()) text += "const ";
        return add_type(inner, is_const && !marks.empty() ? " const" + marks : marks);
      }
      case kPointer: return add_pointer(fields, marks);
      case kProcedure:
      case kMemberFunction:
        add_type(fields.u32());
        text += " (" + marks + ")";
        return add_parameters(index);
      case kArray:
        add_type(fields.u32());
        text += marks.empty() ? "[]" : " (" + marks + ")[]";
        return;
      case kClass:
      case kStructure:
      case kInterface: text += name_after_size(fields, 16); break;
      case kClass2:
      case kStructure2: text += name_after_size(fields, 18); break;
      case kUnion: text += name_after_size(fields, 8); break;
      case kEnum:
        fields.skip(12);
        text += fields.c_string();
        break;
      default: text += '?';
    }
    text += marks;
  }

  void add_parameters(uint32_t function) {
    auto [kind, fields] = types_.at(function);
    if (kind != kProcedure && kind != kMemberFunction) return;
    fields.skip(kind == kProcedure ? 4 : 8);
    const bool is_const = kind == kMemberFunction && points_to_const(fields.u32());
    fields.skip(4);
    Record list = types_.at(fields.u32());
    const uint32_t count = list.kind == kArguments ? list.fields.u32() : 0;
    text += '(';
    for (uint32_t i = 0; i < count && steps_left_ > 0; ++i) {
      if (i > 0) text += ", ";
      add_type(list.fields.u32());
    }
    text += is_const ? ") const" : ")";
  }

 private:
  void add_pointer(ByteReader fields, const std::string& marks) {
    enum Mode { kReference = 1, kToData, kToMethod, kRvalueReference };
    const uint32_t target = fields.u32();
    const uint32_t attributes = fields.u32();
    const uint32_t mode = attributes >> 5 & 7;
    std::string mark = mode == kReference ? "&" : (mode == kRvalueReference ? "&&" : "*");
    if (mode == kToData || mode == kToMethod) {
      const size_t start = text.size();
      add_type(fields.u32());
      mark = (mode == kToData ? " " : "") + text.substr(start) + "::*";
      text.resize(start);
    }
    if ((attributes >> 10 & 1) != 0) mark += " const";
    if (marks.size() < kMaxNameSize) add_type(target, mark + marks);
  }

  bool points_to_const(uint32_t pointer) const {
    Record target = types_.at(types_.at(pointer).fields.u32());
    target.fields.skip(4);
    return target.kind == kModifier && (target.fields.u16() & 1) != 0;
  }

  const Table& types_;
  int steps_left_ = 512;
};

TypeNames::Table::Table(Unpacked stream) : stream_(std::move(stream)) {
  ByteReader reader(stream_.bytes);
  reader.skip(4);
  const uint32_t header_size = reader.u32();
  first_index_ = reader.u32();
  for (reader.seek(header_size); !reader.at_end(); read_record(reader)) {
    offsets_.push_back(reader.position());
  }
}

Record TypeNames::Table::at(uint32_t index) const {
  if (index - first_index_ >= offsets_.size()) return {};
  ByteReader reader(stream_.bytes.subspan(offsets_[index - first_index_]));
  return read_record(reader);
}

std::string TypeNames::parameters(uint32_t type) const {
  Printer printer(types_);
  printer.add_parameters(type);
  return std::move(printer.text);
}

uint32_t TypeNames::type_of_function(uint32_t id) const {
  ByteReader fields = ids_.at(id).fields;
  fields.skip(4);
  return fields.u32();
}

std::string TypeNames::function(uint32_t id) const {
  auto [kind, fields] = ids_.at(id);
  if (kind != kFunctionId && kind != kMemberFunctionId) return {};
  const uint32_t scope = fields.u32();
  const uint32_t type = fields.u32();
  Printer printer(types_);
  if (kind == kMemberFunctionId) {
    printer.add_type(scope);
  } else if (Record name = ids_.at(scope); name.kind == kStringId) {
    // A long string begins with a list of others.
    ByteReader parts = ids_.at(name.fields.u32()).fields;
    for (parts.skip(4); parts.remaining() >= 4 && printer.text.size() < kMaxNameSize;) {
      ByteReader part = ids_.at(parts.u32()).fields;
      part.skip(4);
      printer.text += part.c_string();
    }
    printer.text += name.fields.c_string();
  }
  printer.text.append(printer.text.empty() ? "" : "::").append(fields.c_string());
  printer.add_parameters(type);
  return std::move(printer.text);
}

}  // namespace fwk::debuginfo::pdb
