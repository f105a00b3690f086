; error: 'counter' is thread-local, which is not supported
@counter = thread_local global i32 0
