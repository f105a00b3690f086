// Whether the tests are built with a sanitizer that has an allocator and an address space of its
// own.
#pragma once

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define LATHE_IS_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define LATHE_IS_SANITIZED 1
#endif
#endif

#ifndef LATHE_IS_SANITIZED
#define LATHE_IS_SANITIZED 0
#endif
