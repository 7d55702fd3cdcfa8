shmtrace_library(output shmtrace_model nlohmann_json::nlohmann_json Threads::Threads)
