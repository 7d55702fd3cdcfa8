shmtrace_library(
  SOURCES blocking.cpp conclusion.cpp fields.cpp inquiry.cpp marked.cpp marks.cpp paths.cpp
    sampler.cpp standstills.cpp survey.cpp table.cpp why.cpp
  USES base shared/catalog shared/filter_vm shared/filter model read/core analysis/common
    analysis/causes)
