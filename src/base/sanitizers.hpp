// Which sanitizer this file is compiled for. GCC and clang say so in different ways.
#pragma once

#ifdef __has_feature
#define BRAID_HAS_FEATURE(name) __has_feature(name)
#else
#define BRAID_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || BRAID_HAS_FEATURE(address_sanitizer)
#define BRAID_ASAN
#endif
#if defined(__SANITIZE_THREAD__) || BRAID_HAS_FEATURE(thread_sanitizer)
#define BRAID_TSAN
#endif
