// Names for the locations of a trace.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "model/problems.hpp"
#include "model/trace_info.hpp"

namespace shmtrace::symbols {

struct Symbol {
  abi::Location start = 0;
  std::uint64_t size = 0;
  std::string name;  ///< Demangled, without parameters. It is not escaped.
};

/// Takes names from the trace, or else from files of the traced build. For one thread at a time.
class Symbols {
 public:
  /// Each module whose names are missing gets one warning.
  Symbols(const model::TraceInfo& info, model::Problems& problems);
  Symbols(const Symbols&) = delete;
  Symbols& operator=(const Symbols&) = delete;
  ~Symbols();

  /// The function that holds `location`, or null. It lasts as long as this object.
  [[nodiscard]] const Symbol* find(abi::Location location);
  /// That function's name, or "libplugin.so+0x1139".
  [[nodiscard]] std::string name(abi::Location location);
  /// The same for the function that a return address leads back to.
  [[nodiscard]] std::string caller_name(abi::Location return_address);
  /// The module's file name, or "" if the trace does not have it.
  [[nodiscard]] std::string module_name(abi::Location location);
  /// After find() has failed: whether other files could have given a name.
  [[nodiscard]] bool lacks_files(abi::Location location) const;

 private:
  struct Module;

  void take_attachments();
  [[nodiscard]] const Symbol* find_in_files(abi::Location location, bool warns);
  [[nodiscard]] std::string offset_name(abi::Location location);

  const model::TraceInfo& info_;
  model::Problems& problems_;
  std::uint64_t attachments_version_ = 0;
  std::map<std::uint32_t, std::unique_ptr<Module>> modules_;
  std::map<abi::Location, Symbol> known_;
  std::set<abi::Location> nameless_;  ///< The recorder had their files, and found no name there.
};

}  // namespace shmtrace::symbols
