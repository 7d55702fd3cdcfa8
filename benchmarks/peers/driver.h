/* The work that every tracer is given. The including file defines start_tracer(), attach_tracer(),
 * trace_io() and trace_text() first, so that they are inlined as they would be in an application.
 *
 *   PROGRAM integers|string WRITERS    prints ns per event: the median, and p99.9 of single events
 *   PROGRAM paced EVENTS MILLIONS      writes I/O events at that rate, and prints the rate reached
 *   PROGRAM bursts EVENTS MILLIONS     the same in bursts, and prints ns per event within a burst
 */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <shmtrace/detail/counter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_WRITERS = 2, BATCHES = 21, BATCH_EVENTS = 100000, WARM_UP_EVENTS = 1000000 };
enum { PACED_EVENTS = 256, BURSTS = 400 };

struct inputs {
  uint32_t owner;
  uint64_t size;
  uint64_t queue;
  const char* text;
};

struct writer {
  pthread_t thread;
  unsigned index;
  int has_string;
  double median_ns;
  double p999_ns;
};

static volatile struct inputs inputs = {0, 4096, 7, "twelve bytes"};
static cpu_set_t allowed_cpus;
static pthread_barrier_t all_attached;

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare_doubles(const void* left, const void* right) {
  const double difference = *(const double*)left - *(const double*)right;
  return (difference > 0) - (difference < 0);
}

static double quantile(double* values, size_t count, double share) {
  qsort(values, count, sizeof *values, compare_doubles);
  return values[(size_t)((double)count * share)];
}

/* Counts from the last CPU, since the first has more of the machine's interrupts. */
static void pin_and_attach(unsigned index) {
  cpu_set_t own;
  CPU_ZERO(&own);
  for (int cpu = CPU_SETSIZE - 1, seen = 0; cpu >= 0; --cpu) {
    if (CPU_ISSET(cpu, &allowed_cpus) && seen++ == (int)index) CPU_SET(cpu, &own);
  }
  sched_setaffinity(0, sizeof own, &own);
  attach_tracer(index);
}

__attribute__((noinline)) static void write_integers(uint64_t count) {
  const struct inputs in = inputs;
  for (uint64_t i = count; i != 0; --i) trace_io(in.owner, in.size, i, i, in.queue);
}

__attribute__((noinline)) static void write_strings(uint64_t count) {
  const struct inputs in = inputs;
  for (uint64_t i = count; i != 0; --i) trace_text(i, in.size, in.queue, in.text);
}

/* Each time includes a call and one more read of the counter. */
static double p999_of_single_events(void (*write_events)(uint64_t)) {
  static __thread double ticks[BATCH_EVENTS];
  memset(ticks, 0, sizeof ticks);
  const double start_ns = now_ns();
  const uint64_t start = shmtrace_read_counter();
  uint64_t last = start;
  for (size_t i = 0; i < BATCH_EVENTS; ++i) {
    write_events(1);
    const uint64_t now = shmtrace_read_counter();
    ticks[i] = (double)(now - last);
    last = now;
  }
  const double ns_per_tick = (now_ns() - start_ns) / (double)(last - start);
  return quantile(ticks, BATCH_EVENTS, 0.999) * ns_per_tick;
}

static void* measure_writer(void* argument) {
  struct writer* writer = argument;
  void (*write_events)(uint64_t) = writer->has_string ? write_strings : write_integers;
  pin_and_attach(writer->index);
  write_events(WARM_UP_EVENTS); /* More than a lap, so that no tracer pays for page faults. */
  pthread_barrier_wait(&all_attached);
  double batches[BATCHES];
  for (size_t i = 0; i < BATCHES; ++i) {
    const double start = now_ns();
    write_events(BATCH_EVENTS);
    batches[i] = (now_ns() - start) / BATCH_EVENTS;
  }
  writer->median_ns = quantile(batches, BATCHES, 0.5);
  writer->p999_ns = p999_of_single_events(write_events);
  return NULL;
}

static void print_cost(int has_string, unsigned count) {
  struct writer writers[MOST_WRITERS];
  pthread_barrier_init(&all_attached, NULL, count);
  for (unsigned i = 0; i < count; ++i) {
    writers[i] = (struct writer){.index = i, .has_string = has_string};
    pthread_create(&writers[i].thread, NULL, measure_writer, &writers[i]);
  }
  double median_ns = 0;
  double p999_ns = 0;
  for (unsigned i = 0; i < count; ++i) {
    pthread_join(writers[i].thread, NULL);
    median_ns += writers[i].median_ns / count;
    p999_ns += writers[i].p999_ns / count;
  }
  printf("%.2f %.0f\n", median_ns, p999_ns);
}

/* 32 I/Os in turn at random, with random sizes and offsets, so that nothing compresses unduly. */
__attribute__((noinline)) static void write_random_ios(uint64_t count) {
  static uint64_t state = 1;
  const struct inputs in = inputs;
  uint64_t bits = state;
  for (uint64_t i = count; i != 0; --i) {
    bits = bits * UINT64_C(6364136223846793005) + 1;
    trace_io(in.owner, UINT64_C(4096) << (bits >> 62), 0x7f0000000000 + (bits >> 57 & 31) * 256,
             (bits >> 33 & 0xffffff) * 4096, in.queue);
  }
  state = bits;
}

static void print_paced_rate(uint64_t events, double millions_a_second) {
  pin_and_attach(0);
  const double start = now_ns();
  for (uint64_t i = 0; i < events; i += PACED_EVENTS) {
    while (now_ns() - start < (double)i * 1e3 / millions_a_second) continue;
    write_random_ios(events - i < PACED_EVENTS ? events - i : PACED_EVENTS);
  }
  printf("%.2f\n", (double)events * 1e3 / (now_ns() - start));
}

/* The pauses let a recorder keep up, so it reads every line of the ring that the writer returns to.
 */
static void print_cost_in_bursts(uint64_t events, double millions_a_second) {
  static double costs[BURSTS];
  pin_and_attach(0);
  const double start = now_ns();
  for (uint64_t i = 0; i < BURSTS; ++i) {
    const uint64_t first = events * i / BURSTS;
    const uint64_t count = events * (i + 1) / BURSTS - first;
    while (now_ns() - start < (double)first * 1e3 / millions_a_second) continue;
    const double burst_start = now_ns();
    write_random_ios(count);
    costs[i] = (now_ns() - burst_start) / (double)count;
  }
  printf("%.3f\n", quantile(costs, BURSTS, 0.5));
}

int main(int argc, char** argv) {
  const int is_paced = argc == 4 && strcmp(argv[1], "paced") == 0;
  const int in_bursts = argc == 4 && strcmp(argv[1], "bursts") == 0;
  const uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
  if (count == 0 || (!is_paced && !in_bursts && count > MOST_WRITERS)) {
    fputs("usage: PROGRAM integers|string WRITERS, or PROGRAM paced|bursts EVENTS MILLIONS\n",
          stderr);
    return 2;
  }
  sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus);
  inputs.owner = start_tracer();
  if (inputs.owner == 0) {
    fprintf(stderr, "%s: the tracer did not start, or its events are off\n", argv[0]);
    return 1;
  }
  if (is_paced) {
    print_paced_rate(count, strtod(argv[3], NULL));
  } else if (in_bursts) {
    print_cost_in_bursts(count, strtod(argv[3], NULL));
  } else {
    print_cost(strcmp(argv[1], "string") == 0, (unsigned)count);
  }
}
