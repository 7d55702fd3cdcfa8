// Call trees that the tests know by heart. It knows nothing of shmtrace, and uses no inline
// function of the standard library, so every compiler makes the same calls.
#include <dlfcn.h>
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define CALLED __attribute__((noinline))
#define UNTRACED __attribute__((noinline, no_instrument_function))

static volatile int sink;

namespace tree {

CALLED static void leaf() { sink = sink + 1; }

template <class T>
CALLED void middle(T count) {
  for (T i = 0; i < count; ++i) leaf();
}

struct Disk {
  CALLED void flush() const { leaf(); }
};

CALLED void top() {
  middle(2);
  middle(2);
  Disk().flush();
}

}  // namespace tree

extern "C" {

static std::jmp_buf landing;
static ucontext_t main_context;
static ucontext_t fiber_context;

CALLED void afterwards() { usleep(2000); }

CALLED void jumper() { std::longjmp(landing, 1); }
CALLED void thrower() { throw 1; }
CALLED void between(void (*callee)()) { callee(); }

CALLED void jumps() {
  for (volatile int i = 0; i < 100;) {
    i = i + 1;
    if (setjmp(landing) == 0) between(jumper);
  }
  afterwards();
}

CALLED void throws() {
  for (int i = 0; i < 100; ++i) {
    try {
      between(thrower);
    } catch (int) {
      sink = i;
    }
  }
  afterwards();
}

CALLED void handler(int /*signal*/) { tree::leaf(); }

CALLED void signals() {
  static char other_stack[1 << 16];
  const stack_t stack{other_stack, 0, sizeof other_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = handler;
  for (int i = 0; i < 100; ++i) {
    action.sa_flags = i % 2 == 0 ? SA_ONSTACK : 0;
    sigaction(SIGUSR1, &action, nullptr);
    raise(SIGUSR1);
  }
  afterwards();
}

CALLED void yields() { swapcontext(&fiber_context, &main_context); }
CALLED void fiber() {
  for (int i = 0; i < 100; ++i) yields();
}
CALLED void resumes() { swapcontext(&main_context, &fiber_context); }

CALLED void switches() {
  static char fiber_stack[1 << 16];
  getcontext(&fiber_context);
  fiber_context.uc_stack = {fiber_stack, 0, sizeof fiber_stack};
  fiber_context.uc_link = &main_context;
  makecontext(&fiber_context, fiber, 0);
  for (int i = 0; i <= 100; ++i) resumes();
  afterwards();
}

CALLED void recurse(long levels) {
  if (levels != 1) recurse(levels - 1);
  sink = 1;
}

CALLED void small_frame() {
  volatile char bytes[100];
  bytes[sink & 1] = 1;
  sink = bytes[sink & 1];
}
UNTRACED void untraced_frame() {
  volatile char bytes[3000];
  bytes[sink & 1] = 1;
  small_frame();
  sink = bytes[sink & 1];
}
CALLED void large_frame() {
  volatile char bytes[20000];
  bytes[sink & 1] = 1;
  untraced_frame();
  sink = bytes[sink & 1];
}

CALLED void* worker(void* /*unused*/) {
  tree::top();
  return nullptr;
}

}  // extern "C"

UNTRACED static void call_plugin(const char* path) {
  void* plugin = dlopen(path, RTLD_NOW);
  sink = reinterpret_cast<int (*)(int)>(dlsym(plugin, "plugin_entry"))(1);
  dlclose(plugin);
}

UNTRACED static void act(const char* word) {
  if (std::strcmp(word, "tree") == 0) tree::top();
  if (std::strcmp(word, "jumps") == 0) jumps();
  if (std::strcmp(word, "throws") == 0) throws();
  if (std::strcmp(word, "signals") == 0) signals();
  if (std::strcmp(word, "switches") == 0) switches();
  if (std::strcmp(word, "frames") == 0) large_frame();
  if (std::strncmp(word, "recurse=", 8) == 0) recurse(std::strtol(word + 8, nullptr, 10));
  if (std::strncmp(word, "plugin=", 7) == 0) call_plugin(word + 7);
  if (std::strcmp(word, "thread") == 0) {
    pthread_t thread{};
    pthread_create(&thread, nullptr, worker, nullptr);
    pthread_join(thread, nullptr);
  }
}

/// Acts on its arguments, or without any on each word of its input.
int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) act(argv[i]);
  char word[4096];
  for (int count = 1; argc == 1 && std::scanf("%4095s", word) == 1; ++count) {
    act(word);
    dprintf(STDOUT_FILENO, "done %d\n", count);
  }
}
