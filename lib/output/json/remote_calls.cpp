#include "output/json/remote_calls.hpp"

#include "output/json/latency.hpp"

namespace shmtrace::output {
namespace {

Json party_json(const analysis::TypeName& type) {
  return {{"process", type.is_pooled ? Json(nullptr) : Json(type.process)},
          {"type", type.number ? Json(*type.number) : Json(type.name)},
          {"prefix", std::string(1, type.prefix)}};
}

}  // namespace

void add_remote_calls(Json& document, const analysis::RemoteCalls& remote) {
  if (remote.matchings.empty()) return;
  document["calls"] = Json::array();
  for (const analysis::RemoteCall& call : remote.calls) {
    Json json = {{"caller", party_json(call.caller)},
                 {"callee", party_json(call.callee)},
                 {"unsplit", call.unsplit},
                 {"error_ns", or_null(call.error_ns)}};
    add_statistics(json["outbound"], call.outbound);
    add_statistics(json["remote"], call.remote);
    add_statistics(json["return"], call.back);
    document["calls"].push_back(std::move(json));
  }
  for (const analysis::Matching& each : remote.matchings) {
    Json json = party_json(each.type);
    json["role"] = each.is_caller ? "caller" : "callee";
    json["objects"] = each.objects;
    json["unmatched"] = each.unmatched;
    document["matching"].push_back(std::move(json));
  }
}

}  // namespace shmtrace::output
