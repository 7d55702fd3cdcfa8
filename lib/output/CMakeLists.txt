shmtrace_library(output shmtrace_analysis nlohmann_json::nlohmann_json Threads::Threads)
