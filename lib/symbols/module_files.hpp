// Finds the files of a traced module on this machine. Nothing is fetched from a network.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/trace_info.hpp"
#include "symbols/binary.hpp"

namespace shmtrace::symbols {

/// Only files of the very build that was traced.
struct ModuleFiles {
  std::shared_ptr<Binary> code;   ///< May be null.
  std::shared_ptr<Binary> names;  ///< The same or its debug file; null if there is neither.
  std::string complaint;          ///< Why names are missing that the user will want, if they are.
};

[[nodiscard]] ModuleFiles find_files(const abi::Module& module, const model::TraceInfo& info);

struct InstrumentedModule {
  std::string path;
  std::vector<std::string> functions;  ///< Sorted.
};

/// The functions that call the hooks: in the trace's modules, and in all that a running process has
/// loaded. Modules that cannot be read add to `complaints`.
[[nodiscard]] std::vector<InstrumentedModule> instrumented_functions(
    const model::TraceInfo& info, std::vector<std::string>& complaints);

}  // namespace shmtrace::symbols
