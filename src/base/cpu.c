#include "base/cpu.h"

#include "base/file.h"

#include <stdlib.h>
#include <unistd.h>

#ifdef __APPLE__
#include <sys/sysctl.h>
#else
#include <sched.h>
#endif

#ifdef __x86_64__
#include <cpuid.h>

bool engram_cpu_has_avx2(void)
{
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}

bool engram_cpu_has_avx512(void)
{
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vnni");
}

#else

bool engram_cpu_has_avx2(void)
{
    return false;
}

bool engram_cpu_has_avx512(void)
{
    return false;
}

#endif

#ifdef __APPLE__

static long usable_cores(void)
{
    int32_t n = 0;
    size_t size = sizeof n;
    if (sysctlbyname("hw.perflevel0.physicalcpu", &n, &size, NULL, 0) == 0) return n;
    if (sysctlbyname("hw.physicalcpu", &n, &size, NULL, 0) == 0) return n;
    return sysconf(_SC_NPROCESSORS_ONLN);
}

#else

/* Reads up to two numbers from a file of the kernel's. What is not there is 0. */
static void read_numbers(const char *path, long numbers[2])
{
    engram_buffer text = {0};
    char *rest = NULL;
    engram_file_read(path, 1 << 16, &text, NULL);
    numbers[0] = strtol(engram_buffer_text(&text), &rest, 10);
    numbers[1] = strtol(rest, NULL, 10);
    engram_buffer_free(&text);
}

static long usable_cores(void)
{
    long n = sysconf(_SC_NPROCESSORS_ONLN), smt[2], quota[2];
    read_numbers("/sys/devices/system/cpu/smt/active", smt);
    if (smt[0] == 1) n = (n + 1) / 2;

    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) < n)
        n = CPU_COUNT(&allowed);

    read_numbers("/sys/fs/cgroup/cpu.max", quota);
    return quota[0] > 0 && quota[1] > 0 && quota[0] / quota[1] < n ? quota[0] / quota[1] : n;
}

#endif

uint32_t engram_cpu_count(void)
{
    long n = usable_cores();
    return n > 1 ? (uint32_t)n : 1;
}
