#include "formats/spdk/liveness.hpp"

#include <fcntl.h>

#include <csignal>

namespace shmtrace::spdk {

Liveness probe_liveness(const File& file) {
  // A read lease is refused while there is a writer. Should one open the file in the moment that
  // we hold it, the kernel sends a signal; SIGURG is ignored by default, where SIGIO would kill.
  fcntl(file.fd(), F_SETSIG, SIGURG);
  if (fcntl(file.fd(), F_SETLEASE, F_RDLCK) != 0) {
    return errno == EAGAIN ? Liveness::live : Liveness::unknown;
  }
  fcntl(file.fd(), F_SETLEASE, F_UNLCK);
  return Liveness::dead;
}

}  // namespace shmtrace::spdk
