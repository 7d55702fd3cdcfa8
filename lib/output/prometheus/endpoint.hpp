// Serves metrics over HTTP.
#pragma once

#include <memory>
#include <string>

#include "output/prometheus/metrics.hpp"

namespace prometheus {
class Exposer;
}

namespace shmtrace::output {

struct Address {
  std::string host = "127.0.0.1";  ///< An IPv6 address is in brackets.
  std::uint16_t port = 0;          ///< 0 is any that is free.

  /// Takes "[HOST:]PORT". Throws UsageError, naming `what`.
  [[nodiscard]] static Address parse(std::string_view what, std::string_view text);
};

/// It answers on threads of its own, which hold no lock of the metrics while they wait for a
/// client.
class Endpoint {
 public:
  /// Throws Error.
  Endpoint(const Address& address, const Metrics& metrics);
  ~Endpoint();

  [[nodiscard]] const std::string& url() const noexcept { return url_; }

 private:
  std::unique_ptr<prometheus::Exposer> exposer_;
  std::string url_;
};

}  // namespace shmtrace::output
