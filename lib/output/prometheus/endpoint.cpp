#include "output/prometheus/endpoint.hpp"

#include <CivetServer.h>
#include <fmt/format.h>
#include <prometheus/exposer.h>

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/strings.hpp"

namespace shmtrace::output {
namespace {

/// The server's exception never names a cause, but its log does, on the thread that starts it.
std::string& first_complaint() {
  thread_local std::string complaint;
  return complaint;
}

int note_complaint(const mg_connection* /*connection*/, const char* message) {
  if (first_complaint().empty()) first_complaint() = message;
  return 1;
}

/// Of "cannot bind to 127.0.0.1:80: 13 (Permission denied)", what is in the parentheses.
std::string cause_in(const std::string& complaint) {
  if (complaint.find("invalid port spec") != std::string::npos)
    return "that host is unknown, or it needs IPv6 and the web server is built without";
  const std::size_t start = complaint.rfind(" (");
  if (!complaint.starts_with("cannot bind") || start == std::string::npos) return complaint;
  return complaint.substr(start + 2, complaint.size() - start - 3);
}

/// The server would take a comma, among others, for a second address.
bool is_host(std::string_view text) {
  const bool is_bracketed = text.size() > 2 && text.starts_with('[') && text.ends_with(']');
  if (is_bracketed) text = text.substr(1, text.size() - 2);
  return std::ranges::all_of(text, [&](unsigned char each) {
    return std::isalnum(each) != 0 || each == '.' || each == (is_bracketed ? ':' : '-');
  });
}

}  // namespace

Address Address::parse(std::string_view what, std::string_view text) {
  text = trim(text);
  const std::size_t colon = text.rfind(':');
  const bool has_host = colon != std::string_view::npos;
  const std::string_view host = text.substr(0, has_host ? colon : 0);
  const std::optional<std::uint64_t> port = parse_unsigned(text.substr(has_host ? colon + 1 : 0));
  if (!port || *port > UINT16_MAX || !is_host(host)) {
    throw UsageError(fmt::format("{}: {} is no address; write it as 9464 or 0.0.0.0:9464", what,
                                 in_quotes(text)));
  }
  Address address{.port = static_cast<std::uint16_t>(*port)};
  if (!host.empty()) address.host = host;
  return address;
}

Endpoint::Endpoint(const Address& address, const Metrics& metrics) {
  const std::string place = fmt::format("{}:{}", address.host, address.port);
  CivetCallbacks callbacks;
  callbacks.log_message = note_complaint;
  first_complaint().clear();
  try {
    // A client that hangs keeps one thread, until the timeout.
    exposer_ = std::make_unique<prometheus::Exposer>(
        std::vector<std::string>{"listening_ports", place, "num_threads", "8", "request_timeout_ms",
                                 "5000"},
        &callbacks);
  } catch (const std::runtime_error&) {
    throw Error(fmt::format("cannot listen on {}: {}", place, cause_in(first_complaint())));
  }
  exposer_->RegisterCollectable(metrics.collectable());
  url_ = fmt::format("http://{}:{}/metrics", address.host, exposer_->GetListeningPorts().at(0));
}

Endpoint::~Endpoint() = default;

}  // namespace shmtrace::output
