// The OpenAPI document, made from the routes themselves so that it lists each of them.

#include "base/text.h"
#include "http/routes/routes.h"

namespace fwk::http {
namespace {

void write_parameter(JsonWriter& json, std::string_view name, std::string_view place) {
  json.object([&] {
    json.member("name", name);
    json.member("in", place);
    json.member("required", place == "path");
    json.key("schema").raw(R"({"type":"string"})");
  });
}

void write_request_body(JsonWriter& json, std::string_view members) {
  JsonWriter properties;
  properties.object([&] {
    for (std::string_view type : split(members, ' ')) {
      properties.key(take_until(type, ':')).object([&] {
        properties.member("type", type);
        if (type == "array") properties.key("items").raw(R"({"type":"string"})");
      });
    }
  });
  json.key("requestBody")
      .raw(fmt::format(
          R"({{"content":{{"application/json":{{"schema":{{"type":"object","properties":{}}}}}}}}})",
          properties.text()));
}

void write_operation(JsonWriter& json, const Route& route, std::string_view path) {
  constexpr std::array<std::string_view, 5> kWho = {
      "Needs no token.", "Needs the viewer role, unless anonymous access is on.",
      "Needs the viewer role.", "Needs the developer role.", "Needs the admin role."};
  json.member("summary", route.summary);
  json.member("description", kWho.at(static_cast<size_t>(route.access)));
  if (route.access == Access::kOpen) json.key("security").raw("[]");
  json.key("parameters").begin_array();
  for (std::string_view segment : split(path, '/')) {
    if (take_prefix(segment, "{")) write_parameter(json, take_until(segment, '}'), "path");
  }
  for (const std::string_view name : split(route.parameters, ' ')) {
    if (!name.empty()) write_parameter(json, name, "query");
  }
  json.end_array();
  if (!route.members.empty()) write_request_body(json, route.members);
  json.key("responses")
      .raw(
          R"({"2XX":{"description":"Success"},"default":{"$ref":"#/components/responses/Error"}})");
}

Result<Response> get_openapi(service::Service& /*service*/, Request& /*request*/) {
  std::map<std::string, std::vector<const Route*>> paths;
  for (const Route& route : all_routes()) {
    std::string path(route.pattern);
    if (path.ends_with("...}")) path.erase(path.size() - 4, 3);
    paths[path].push_back(&route);
  }
  return json_object([&](JsonWriter& json) {
    json.member("openapi", "3.0.3");
    json.key("info").raw(R"({"title":"Faultwake","version":")" FAULTWAKE_VERSION R"("})");
    json.key("security").raw(R"([{"bearer":[]},{"authToken":[]}])");
    json.key("components")
        .raw(
            R"({"securitySchemes":{"bearer":{"type":"http","scheme":"bearer"},)"
            R"("authToken":{"type":"apiKey","in":"header","name":"Auth-Token"}},)"
            R"("responses":{"Error":{"description":"The cause, in one line","content":{"application/json":)"
            R"({"schema":{"type":"object","properties":{"error":{"type":"string"}}}}}}}})");
    json.key("paths").begin_object();
    for (const auto& entry : paths) {
      json.key(entry.first).object([&] {
        for (const Route* route : entry.second) {
          json.key(ascii_lower(route->method)).object([&] {
            write_operation(json, *route, entry.first);
          });
        }
      });
    }
    json.end_object();
  });
}

}  // namespace

Routes openapi_routes() {
  return {{"GET", "/api/v1/openapi.json", Access::kPublic, get_openapi, "This document"}};
}

}  // namespace fwk::http
